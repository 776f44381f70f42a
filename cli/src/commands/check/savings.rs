//! What the options for a model's ends would save, where they were not given.

use dunnock_compiler::tooling::{self, Cause, Options};

use crate::json::Saving;

/// A smaller saving is not worth a change to the firmware.
const NOTABLE_SHARE: f64 = 0.05;

/// Each option that lowers the `smallest` RAM budget, on top of those before it. `converts` says
/// whether the model has float ends that could go.
pub fn find(file: &[u8], options: &Options, converts: bool, mut smallest: usize) -> Vec<Saving> {
    type Switch = fn(&mut Options) -> &mut bool;
    let switches: [(&str, bool, Switch); 2] = [
        ("--integer-io", converts, |it| &mut it.integer_io),
        ("--input-by-rows", options.stream.is_none(), |it| &mut it.input_by_rows),
    ];
    let mut options = Options { ram_budget: Some(0), flash_budget: None, ..options.clone() };
    let (mut savings, mut flags) = (Vec::new(), Vec::new());
    for (flag, applies, switch) in switches {
        let mut changed = options.clone();
        if !applies || std::mem::replace(switch(&mut changed), true) {
            continue;
        }
        let refusal = tooling::compile(file, &changed).err();
        if let Some(&Cause::RamBudget { smallest: ram_bytes, .. }) =
            refusal.as_ref().map(|it| it.cause())
            && (ram_bytes as f64) < (1.0 - NOTABLE_SHARE) * smallest as f64
        {
            flags.push(flag);
            savings.push(Saving { options: flags.join(" "), smallest_ram_budget: ram_bytes });
            (options, smallest) = (changed, ram_bytes);
        }
    }
    savings
}

pub fn describe(savings: &[Saving]) -> String {
    let line = |Saving { options, smallest_ram_budget }: &Saving| {
        format!("With `{options}` the smallest plan takes {smallest_ram_budget} bytes of RAM.\n")
    };
    savings.iter().map(line).collect()
}
