//! `dunnock profile`: where a model's time and memory go.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::Cost;
use dunnock_compiler::tooling::{LayerInfo, Program};

use super::Verdict;
use crate::device::Device;
use crate::input::Inputs;
use crate::measure::{Clock, Measurement, caveat, milliseconds};
use crate::model::{Model, macs};
use crate::text::{dimensions, grouped, kernels, position};
use crate::{json, terminal};

#[derive(clap::Args)]
pub struct Profile {
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    device: Device,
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
        let (program, _) = self.device.compile_model(&self.model, &self.model.read()?)?;
        program.notes.iter().for_each(|note| terminal::note(note));
        let measured = Measurement::take(&program, self.device, &self.inputs)?;
        match self.json {
            true => terminal::print_json(&self.json(&program, &measured))?,
            false => terminal::print(&self.describe(&program, &measured)?)?,
        }
        Ok(Verdict::Passed)
    }

    fn table(&self, program: &Program, measured: &Measurement) -> String {
        let row = |words: [String; 4], macs: u64, cost: Cost, ram: usize| {
            let mut row = Vec::from(words);
            row.extend([macs, cost.instructions, cost.cycles].map(grouped));
            row.extend(self.device.chip.map(|_| grouped(cost.stalls)));
            row.push(format!("{:.3}", milliseconds(cost.cycles, self.clock.mhz(self.device))));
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

        let mut header =
            vec!["#", "Operator", "Output", "Kernel", "MACs", "Instructions", "Cycles*"];
        header.extend(self.device.chip.map(|_| "Stalls*"));
        header.extend(["ms*", "Share", "Live RAM"]);
        terminal::table(&header, layers.chain([total]), |column| !(1..4).contains(&column))
    }

    fn describe(&self, program: &Program, measured: &Measurement) -> Result<String> {
        let (model, device, plan) = (self.model.path.display(), self.device, &program.plan);
        let mut text = format!("{model} on {device}\n\n{}\n\n", self.table(program, measured));
        let (total, mhz) = (measured.total, self.clock.mhz(device));
        let [instructions, cycles, stalls] =
            [total.instructions, total.cycles, total.stalls].map(grouped);
        write!(
            text,
            "Time    {instructions} instructions, counted in QEMU; {cycles} modelled cycles"
        )?;
        if device.chip.is_some() {
            write!(text, " ({stalls} of stalls)")?;
        }
        write!(text, ", {:.3} ms at {mhz} MHz", milliseconds(total.cycles, mhz))?;
        let [arena, state, stack] = [plan.arena_bytes, program.state_bytes(), measured.stack_bytes];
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
        if let Some(front_end) = measured.describe_front_end(program, mhz) {
            writeln!(text, "The audio front end takes {front_end}\n")?;
        }
        text.extend(measured.describe_rows(mhz).map(|rows| rows + "\n\n"));
        write!(text, "* {}", caveat(device))?;
        Ok(text)
    }

    fn json<'a>(&self, program: &'a Program, measured: &Measurement) -> json::Profile<'a> {
        let mhz = self.clock.mhz(self.device);
        let costs = |cost: Cost| json::Costs {
            instructions: cost.instructions,
            modelled_cycles: cost.cycles,
            modelled_ms: milliseconds(cost.cycles, mhz),
            stall_cycles: self.device.chip.map(|_| cost.stalls),
        };
        let layers = program.layers.iter().zip(&measured.layers);
        let layers = layers
            .map(|(layer, &cost)| json::MeasuredLayer { layer: layer.into(), costs: costs(cost) });
        json::Profile {
            cpu: self.device.cpu().name(),
            chip: self.device.chip.map(|chip| chip.name),
            mhz,
            macs: macs(program),
            costs: costs(measured.total),
            arena_bytes: program.plan.arena_bytes,
            state_bytes: program.state_bytes(),
            stack_bytes: measured.stack_bytes,
            flash_bytes: measured.flash.total(),
            code_bytes: measured.flash.code,
            front_end: measured.front_end.map(|(frame, _)| costs(frame)),
            costliest_row: measured.costliest_row().map(|(row, _)| costs(row)),
            layers: layers.collect(),
        }
    }
}
