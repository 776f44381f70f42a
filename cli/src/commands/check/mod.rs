//! `dunnock check`: whether a model compiles, and what it needs.

mod savings;
mod stream;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::Result;
use dunnock_compiler::tooling::{
    self, Cause, Difference, Footprint, LayerInfo, Options, Problem, Program, TradeOff, TradeOffs,
};
use dunnock_compiler::{Error, limits};
use dunnock_core::DType;

use super::Verdict;
use crate::device::Device;
use crate::json::{self, SmallestBudget};
use crate::model::{self, Model};
use crate::terminal;
use crate::text::{count, describe, dimensions, grouped};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    device: Device,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Print the compiler's graph, before and after its passes
    #[arg(long, hide = true, conflicts_with = "json")]
    graph: bool,
}

/// A program, and the plans that other RAM budgets would give.
struct Checked {
    program: Program,
    plans: Vec<json::Plan>,
    stream: Option<json::Stream>,
}

impl Checked {
    fn new(file: &[u8], device: Device, mut options: Options) -> Result<Self, Error> {
        let program = device.compile(file, &mut options)?;
        let stream = stream::gain(file, &options, &program)?;
        if program.layers.len() > limits::SEARCHED_LAYERS {
            return Ok(Self { program, plans: Vec::new(), stream });
        }
        let TradeOffs { curve, default } =
            terminal::with_progress("Planning", || tooling::trade_offs(file, &options, 0))?;
        let named =
            [("smallest", curve.first()), ("default", default.as_ref()), ("fastest", curve.last())];
        let plans = named.into_iter().filter_map(|(name, plan)| {
            let &TradeOff { ram_bytes, estimated_cycles } = plan?;
            Some(json::Plan { name, ram_bytes, estimated_cycles: estimated_cycles.round() })
        });
        Ok(Self { program, plans: plans.collect(), stream })
    }
}

impl Check {
    pub fn execute(&self) -> Result<Verdict> {
        let options = self.model.options(self.device.cpu())?;
        if self.graph {
            let [imported, simplified] = tooling::dump(&self.model.read()?, &options)?;
            terminal::print(&format!(
                "# As imported\n{imported}\n# After the passes\n{simplified}"
            ))?;
            return Ok(Verdict::Passed);
        }
        let (compiled, savings) = match self.model.read() {
            Ok(file) => {
                let compiled = Checked::new(&file, self.device, options.clone());
                let savings = find_savings(&file, &options, &compiled);
                (compiled, savings)
            }
            Err(error) if self.json => {
                (Err(Cause::Unreadable(format!("{error:#}")).into()), Vec::new())
            }
            Err(error) => return Err(error),
        };
        let advice = savings::describe(&savings);
        match (&compiled, self.json) {
            (Ok(checked), false) => terminal::print(&self.describe_program(checked, &advice)?)?,
            (Err(error), false) => terminal::print(&self.describe_refusal(error, &advice)?)?,
            (_, true) => terminal::print_json(&self.json(&compiled, &savings))?,
        }
        Ok(Verdict::passed_if(compiled.is_ok()))
    }

    fn describe_program(
        &self,
        Checked { program, plans, stream }: &Checked,
        savings: &str,
    ) -> Result<String> {
        let mut text =
            format!("{} is compatible with {}.\n\n", self.model.path.display(), self.device);
        writeln!(text, "{}\n", operator_table(&program.operators, &[]))?;
        for (role, ports) in [("Input", &program.inputs), ("Output", &program.outputs)] {
            for port in ports {
                writeln!(text, "{role:<7} {}", describe(&model::tensor(port)))?;
            }
        }
        let plan = &program.plan;
        let (ram, arena, state) = (program.ram_bytes(), plan.arena_bytes, program.state_bytes());
        writeln!(
            text,
            "RAM     {ram} bytes: {arena} of arena, inputs included, and {state} of state"
        )?;
        let footprint = program.footprint();
        let Footprint { constant_bytes, schedule_bytes, code_bytes, stack_bytes } = footprint;
        writeln!(text, "Stack   {stack_bytes} bytes at most, in a release build")?;
        writeln!(
            text,
            "Flash   {} bytes at most: {constant_bytes} of constants, {schedule_bytes} of schedule \
             and {code_bytes} of code",
            footprint.flash_bytes()
        )?;
        let (macs, layers) = (grouped(model::macs(program)), count(program.layers.len(), "layer"));
        writeln!(text, "Work    {macs} multiply-accumulates in {layers}\n")?;

        text.extend(stream.as_ref().map(stream::describe));
        if plans.windows(2).any(|pair| pair[0].ram_bytes != pair[1].ram_bytes) {
            writeln!(text, "{}", plan_table(plans, program))?;
            writeln!(text, "A RAM budget takes the fastest plan that fits it.\n")?;
        }
        text += savings;
        for note in &program.notes {
            writeln!(text, "Note: {note}")?;
        }
        for Difference { origin, fault } in &program.differences {
            writeln!(
                text,
                "Differs from TFLM: {origin} gives the real result, where TFLM {fault}."
            )?;
        }
        if let Some(question) = model::lstm_question(program) {
            writeln!(text, "Before a build, or a run of several samples: {question}")?;
        }
        describe_slow_layers(&mut text, program)?;
        Ok(text)
    }

    fn describe_refusal(&self, error: &Error, savings: &str) -> Result<String> {
        let mut text = self.model.path.display().to_string();
        match error.cause() {
            Cause::Refused { operators, problems } => {
                writeln!(text, " is not compatible.\n\n{}\n", operator_table(operators, problems))?;
                list_problems(&mut text, problems)?;
            }
            Cause::RamBudget { .. } | Cause::FlashBudget { .. } => {
                write!(text, ", for {}: {error}\n{savings}", self.device)?;
            }
            _ => write!(text, ": {error}")?,
        }
        Ok(text)
    }

    fn json<'a>(
        &self,
        compiled: &'a Result<Checked, Error>,
        savings: &'a [json::Saving],
    ) -> json::Check<'a> {
        let mut check = json::Check {
            compatible: compiled.is_ok(),
            cpu: self.device.cpu().name(),
            chip: self.device.chip.map(|chip| chip.name),
            operators: Vec::new(),
            problems: Vec::new(),
            savings,
            compiled: compiled.as_ref().ok().map(program_json),
            smallest_budget: None,
        };
        match compiled.as_ref().map_err(|error| (error, error.cause())) {
            Ok(Checked { program, .. }) => check.operators = operators(&program.operators, &[]),
            Err((_, Cause::Refused { operators: counts, problems })) => {
                check.operators = operators(counts, problems);
                check.problems = problems.iter().map(json::Problem::from).collect();
            }
            Err((error, cause)) => {
                check.problems.push(json::Problem::Other { message: error.to_string() });
                check.smallest_budget = match *cause {
                    Cause::RamBudget { smallest, .. } => Some(SmallestBudget::Ram(smallest)),
                    Cause::FlashBudget { smallest, .. } => Some(SmallestBudget::Flash(smallest)),
                    _ => None,
                };
            }
        }
        check
    }
}

fn find_savings(
    file: &[u8],
    options: &Options,
    compiled: &Result<Checked, Error>,
) -> Vec<json::Saving> {
    let (converts, smallest) = match compiled.as_ref().map_err(Error::cause) {
        Ok(Checked { program, plans, .. }) => (
            program.inputs.iter().chain(&program.outputs).any(|it| it.quantized_as.is_some()),
            plans.first().map(|plan| plan.ram_bytes),
        ),
        Err(&Cause::RamBudget { smallest, .. }) => (true, Some(smallest)),
        Err(_) => (false, None),
    };
    let find = |smallest| savings::find(file, options, converts, smallest);
    terminal::with_progress("Planning", || smallest.map(find).unwrap_or_default())
}

fn program_json(Checked { program, plans, stream }: &Checked) -> json::Compiled<'_> {
    let footprint = program.footprint();
    json::Compiled {
        inputs: program.inputs.iter().map(json::Port::from).collect(),
        outputs: program.outputs.iter().map(json::Port::from).collect(),
        ram_bytes: program.ram_bytes(),
        arena_bytes: program.plan.arena_bytes,
        state_bytes: program.state_bytes(),
        stack_bytes: footprint.stack_bytes,
        flash_bytes: footprint.flash_bytes(),
        constant_bytes: footprint.constant_bytes,
        plans,
        notes: &program.notes,
        tflm_differences: program.differences.iter().map(json::TflmDifference::from).collect(),
        needs_lstm_state: program.undecided_lstm.is_some(),
        stream: stream.as_ref(),
        layers: program.layers.iter().map(json::Layer::from).collect(),
    }
}

fn plan_table(plans: &[json::Plan], program: &Program) -> String {
    let own = program.estimated_cycles.round().max(1.0);
    let rows = plans.iter().map(|plan| {
        let change = 100.0 * (plan.estimated_cycles / own - 1.0);
        let time = if change == 0.0 { "as above".into() } else { format!("{change:+.1}%") };
        vec![plan.name.into(), plan.ram_bytes.to_string(), time]
    });
    terminal::table(&["Plan", "RAM", "Estimated time"], rows, |column| column > 0)
}

/// A remedy often serves many layers, so it stands once, after all of its problems.
fn list_problems(text: &mut String, problems: &[Problem]) -> Result<()> {
    let mut listed = BTreeSet::new();
    for Problem { remedy, .. } in problems.iter().filter(|problem| listed.insert(&problem.remedy)) {
        for problem in problems.iter().filter(|problem| problem.remedy == *remedy) {
            let alone = Problem { remedy: String::new(), ..problem.clone() };
            writeln!(text, "- {}", alone.to_string().trim_end())?;
        }
        writeln!(text, "  {remedy}\n")?;
    }
    Ok(())
}

/// Each kind of operator, which is supported if no problem lies in one.
fn operators<'a>(
    counts: &'a BTreeMap<String, usize>,
    problems: &[Problem],
) -> Vec<json::Operator<'a>> {
    let origins = problems.iter().filter_map(|problem| problem.origin.as_deref());
    let refused = BTreeSet::from_iter(origins.map(|origin| &origin.operator));
    let operator = |(name, &count): (&'a String, _)| json::Operator {
        name,
        count,
        supported: !refused.contains(name),
    };
    counts.iter().map(operator).collect()
}

fn operator_table(counts: &BTreeMap<String, usize>, problems: &[Problem]) -> String {
    let rows =
        operators(counts, problems).into_iter().map(|json::Operator { name, count, supported }| {
            vec![name.into(), count.to_string(), if supported { "ok" } else { "refused" }.into()]
        });
    terminal::table(&["Operator", "Count", "Status"], rows, |column| column == 1)
}

fn describe_slow_layers(text: &mut String, program: &Program) -> Result<()> {
    let total: f64 = program.layers.iter().map(|layer| layer.estimated_cycles).sum();
    for layers in program.layers_by_operator() {
        let layers = Vec::from_iter(layers.into_iter().map(|index| &program.layers[index]));
        let Some(layer) = layers.iter().find(|layer| layer.slow) else { continue };
        let LayerInfo { origin, dtype, shape, macs, estimated_cycles, general, .. } = layer;
        let share = 100.0 * layers.iter().map(|layer| layer.estimated_cycles).sum::<f64>() / total;
        let (work, unit) = match macs {
            0 => (shape.iter().product::<usize>() as f64, "output"),
            _ => (*macs as f64, "multiply-add"),
        };
        writeln!(
            text,
            "Slow: {origin}, with {dtype} output {}, takes {share:.0}% of the time, at about {:.0} \
             cycles for each {unit}{}.",
            dimensions(shape),
            estimated_cycles / work,
            if *general { " on the general kernel" } else { "" },
        )?;
    }
    if program.layers.iter().any(|layer| layer.slow && layer.dtype == DType::Float32) {
        writeln!(text, "With full int8 quantization the model would be faster.")?;
    }
    Ok(())
}
