//! `dunnock profile`: where a model's time and memory go.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::Cost;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{LayerInfo, Program};

use super::Verdict;
use crate::input::Inputs;
use crate::measure::{Clock, Measurement};
use crate::model::{DEFAULT_CPU, Model, cpu_parser, macs};
use crate::text::{dimensions, grouped, kernels, position};
use crate::{json, terminal};

#[derive(clap::Args)]
pub struct Profile {
    #[command(flatten)]
    model: Model,
    /// The core to measure
    #[arg(long, default_value_t = DEFAULT_CPU, value_parser = cpu_parser())]
    cpu: Cpu,
    #[command(flatten)]
    clock: Clock,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Profile {
    pub fn execute(&self) -> Result<Verdict> {
        let program = self.model.compile(self.cpu)?;
        let measured = Measurement::take(&program, self.cpu, &self.inputs)?;
        match self.json {
            true => terminal::print_json(&self.json(&program, &measured))?,
            false => terminal::print(&self.describe(&program, &measured)?)?,
        }
        Ok(Verdict::Passed)
    }

    fn table(&self, program: &Program, measured: &Measurement) -> String {
        let row = |words: [String; 4], macs: u64, cost: Cost, ram: usize| {
            let mut row = Vec::from(words);
            row.extend([grouped(macs), grouped(cost.instructions)]);
            if let Some(cycles) = measured.cycles(cost) {
                row.extend([grouped(cycles), format!("{:.3}", self.clock.milliseconds(cycles))]);
            }
            row.extend([format!("{:.1}%", measured.share(cost)), grouped(ram)]);
            row
        };
        let layers = program.layers_by_operator().into_iter().map(|indices| {
            let passes = || indices.iter().map(|&index| &program.layers[index]);
            let first @ LayerInfo { origin, shape, .. } = &program.layers[indices[0]];
            let operator = match indices.len() {
                1 => origin.operator.clone(),
                times => format!("{} ({times} times)", origin.operator),
            };
            row(
                [position(origin), operator, dimensions(shape), kernels(first)],
                passes().map(|layer| layer.macs).sum(),
                indices.iter().map(|&index| measured.layers[index]).sum(),
                passes().map(|layer| layer.live_bytes).max().unwrap_or(0),
            )
        });
        let words = ["", "Total", "", ""].map(String::from);
        let total = row(words, macs(program), measured.total, program.plan.arena_bytes);

        let mut header = vec!["#", "Operator", "Output", "Kernel", "MACs", "Instructions"];
        if measured.has_cycles {
            header.extend(["Cycles*", "ms*"]);
        }
        header.extend(["Share", "Live RAM"]);
        terminal::table(&header, layers.chain([total]), |column| !(1..4).contains(&column))
    }

    fn describe(&self, program: &Program, measured: &Measurement) -> Result<String> {
        let (model, cpu, plan) = (self.model.path.display(), self.cpu, &program.plan);
        let mut text = format!("{model} on {cpu}\n\n{}\n\n", self.table(program, measured));
        write!(
            text,
            "Time    {} instructions, counted in QEMU",
            grouped(measured.total.instructions)
        )?;
        if let Some(cycles) = measured.cycles(measured.total) {
            let (milliseconds, mhz) = (self.clock.milliseconds(cycles), self.clock.mhz);
            write!(
                text,
                "; {} modelled cycles, {milliseconds:.3} ms at {mhz} MHz",
                grouped(cycles)
            )?;
        }
        let [arena, state, stack] = [plan.arena_bytes, plan.state.len(), measured.stack_bytes];
        let [ram, planned, arena, state, stack] =
            [arena + state + stack, arena + state, arena, state, stack].map(grouped);
        writeln!(
            text,
            "\nRAM     {ram} bytes: the {planned} that `check` gives ({arena} of arena, {state} of \
             state), and {stack} of stack"
        )?;
        let [constants, schedule] = measured.constants_and_schedule(program).map(grouped);
        let [flash, code] = [measured.flash.total(), measured.flash.code].map(grouped);
        writeln!(
            text,
            "Flash   {flash} bytes linked: {constants} of constants, {schedule} of schedule and \
             tables, {code} of code\n"
        )?;
        text += match measured.has_cycles {
            true => "* Modelled for memory without wait states. A real chip takes longer.",
            false => "Cycles are modelled only for cortex-m0plus, cortex-m3 and cortex-m4.",
        };
        Ok(text)
    }

    fn json<'a>(&self, program: &'a Program, measured: &Measurement) -> json::Profile<'a> {
        let costs = |cost: Cost| json::Costs {
            instructions: cost.instructions,
            modelled_cycles: measured.cycles(cost),
            modelled_ms: measured.cycles(cost).map(|cycles| self.clock.milliseconds(cycles)),
        };
        let layers = program.layers.iter().zip(&measured.layers);
        let layers = layers
            .map(|(layer, &cost)| json::MeasuredLayer { layer: layer.into(), costs: costs(cost) });
        json::Profile {
            cpu: self.cpu.name(),
            mhz: self.clock.mhz,
            macs: macs(program),
            costs: costs(measured.total),
            arena_bytes: program.plan.arena_bytes,
            state_bytes: program.plan.state.len(),
            stack_bytes: measured.stack_bytes,
            flash_bytes: measured.flash.total(),
            code_bytes: measured.flash.code,
            layers: layers.collect(),
        }
    }
}
