//! `dunnock check`: whether a model compiles, and what it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::Result;
use dunnock_compiler::tooling::{self, Cause, LayerInfo, Origin, Problem, Program};
use dunnock_compiler::{Cpu, Error};
use dunnock_core::DType;
use serde_json::{Value, json};

use super::Verdict;
use crate::model::{self, DEFAULT_CPU, Model, cpu_parser};
use crate::text::{count, describe, dimensions, grouped};
use crate::{json, terminal};

/// From here on the schedule rivals the code, and would come as a surprise.
const LARGE_SCHEDULE_BYTES: usize = 16 << 10;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    model: Model,
    /// The core to plan for
    #[arg(long, default_value_t = DEFAULT_CPU, value_parser = cpu_parser())]
    cpu: Cpu,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn execute(&self) -> Result<Verdict> {
        let options = self.model.budgets.options(self.cpu);
        let compiled = match self.model.read() {
            Ok(file) => terminal::with_progress("Compiling", || tooling::compile(&file, &options)),
            Err(error) if self.json => Err(Cause::Unreadable(format!("{error:#}")).into()),
            Err(error) => return Err(error),
        };
        match (&compiled, self.json) {
            (Ok(program), false) => terminal::print(&self.describe_program(program)?)?,
            (Err(error), false) => terminal::print(&self.describe_refusal(error)?)?,
            (Ok(program), true) => terminal::print_json(&self.program_json(program))?,
            (Err(error), true) => terminal::print_json(&self.refusal_json(error))?,
        }
        Ok(Verdict::passed_if(compiled.is_ok()))
    }

    fn describe_program(&self, program: &Program) -> Result<String> {
        let mut text =
            format!("{} is compatible with {}.\n\n", self.model.path.display(), self.cpu);
        writeln!(text, "{}\n", operator_table(&program.operators, &[]))?;
        for (role, ports) in [("Input", &program.inputs), ("Output", &program.outputs)] {
            for port in ports {
                writeln!(text, "{role:<7} {}", describe(&model::tensor(port)))?;
            }
        }
        let plan = &program.plan;
        let (ram, arena, state) = (plan.ram_bytes(), plan.arena_bytes, plan.state.len());
        writeln!(
            text,
            "RAM     {ram} bytes: {arena} of arena, inputs included, and {state} of state"
        )?;
        let (constants, schedule) = (plan.constant_bytes(), model::schedule_bytes(program));
        writeln!(
            text,
            "Flash   {constants} bytes of constants; `dunnock profile` adds the schedule and the code"
        )?;
        let (macs, layers) = (grouped(model::macs(program)), count(program.layers.len(), "layer"));
        writeln!(text, "Work    {macs} multiply-accumulates in {layers}\n")?;

        if schedule >= LARGE_SCHEDULE_BYTES {
            writeln!(
                text,
                "Note: The schedule of so many layers takes about {schedule} bytes or more."
            )?;
        }
        for note in &program.notes {
            writeln!(text, "Note: {note}")?;
        }
        let slow = model::layers_by_operator(program).into_iter().filter_map(|layers| {
            layers.into_iter().map(|index| &program.layers[index]).find(|layer| layer.slow)
        });
        for LayerInfo { origin, dtype, shape, .. } in slow {
            let shape = dimensions(shape);
            writeln!(
                text,
                "Slow: {origin}, with {dtype} output {shape}, runs on the general kernel."
            )?;
        }
        if program.layers.iter().any(|layer| layer.slow && layer.dtype != DType::Int8) {
            writeln!(
                text,
                "Convert the model with full int8 quantization to get the tuned kernels."
            )?;
        }
        Ok(text)
    }

    fn describe_refusal(&self, error: &Error) -> Result<String> {
        let mut text = self.model.path.display().to_string();
        match error.cause() {
            Cause::Refused { operators, problems } => {
                writeln!(text, " is not compatible.\n\n{}\n", operator_table(operators, problems))?;
                list_problems(&mut text, problems)?;
            }
            Cause::RamBudget { .. } | Cause::FlashBudget { .. } => {
                write!(text, ", for {}: {error}", self.cpu)?;
            }
            _ => write!(text, ": {error}")?,
        }
        Ok(text)
    }

    fn program_json(&self, program: &Program) -> Value {
        json!({
            "compatible": true,
            "cpu": self.cpu.name(),
            "operators": operators_json(&program.operators, &[]),
            "problems": [],
            "inputs": Vec::from_iter(program.inputs.iter().map(json::port)),
            "outputs": Vec::from_iter(program.outputs.iter().map(json::port)),
            "ram_bytes": program.plan.ram_bytes(),
            "arena_bytes": program.plan.arena_bytes,
            "state_bytes": program.plan.state.len(),
            "constant_bytes": program.plan.constant_bytes(),
            "notes": program.notes,
            "layers": Vec::from_iter(program.layers.iter().map(json::layer)),
        })
    }

    fn refusal_json(&self, error: &Error) -> Value {
        let mut result = json!({
            "compatible": false,
            "cpu": self.cpu.name(),
            "operators": [],
            "problems": [{ "message": error.to_string() }],
        });
        match error.cause() {
            Cause::Refused { operators, problems } => {
                result["operators"] = operators_json(operators, problems);
                result["problems"] = problems.iter().map(problem_json).collect();
            }
            Cause::RamBudget { smallest, .. } => result["smallest_ram_budget"] = json!(smallest),
            Cause::FlashBudget { smallest, .. } => {
                result["smallest_flash_budget"] = json!(smallest)
            }
            _ => {}
        }
        result
    }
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

/// The problems of each kind of operator that has any.
fn by_operator(problems: &[Problem]) -> BTreeMap<&str, Vec<&Problem>> {
    let mut groups = BTreeMap::<&str, Vec<_>>::new();
    for problem in problems {
        if let Some(Origin { operator, .. }) = problem.origin.as_deref() {
            groups.entry(operator).or_default().push(problem);
        }
    }
    groups
}

fn operator_table(operators: &BTreeMap<String, usize>, problems: &[Problem]) -> String {
    let problems = by_operator(problems);
    let rows = operators.iter().map(|(name, number)| {
        let status = match problems.get(name.as_str()).map(Vec::as_slice) {
            Some([first, more @ ..]) => {
                let alike = more.iter().all(|other| other.what == first.what);
                format!("refused: {}{}", first.what, if alike { "" } else { "; more below" })
            }
            _ => "ok".into(),
        };
        vec![name.clone(), number.to_string(), status]
    });
    terminal::table(&["Operator", "Count", "Status"], rows, |column| column == 1)
}

fn operators_json(operators: &BTreeMap<String, usize>, problems: &[Problem]) -> Value {
    let problems = by_operator(problems);
    let entry = |(name, count): (&String, _)| {
        let supported = !problems.contains_key(name.as_str());
        json!({ "name": name, "count": count, "supported": supported })
    };
    operators.iter().map(entry).collect()
}

fn problem_json(problem: &Problem) -> Value {
    let mut entry = problem.origin.as_deref().map_or(json!({}), json::origin);
    entry["tensor"] = json!(problem.tensor);
    entry["message"] = json!(problem.what);
    entry["remedy"] = json!(problem.remedy);
    entry
}
