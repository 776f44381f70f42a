//! The Cortex-M7, which issues two instructions a cycle.

use super::super::thumb::{Class, Instruction};
use super::scoreboard::{Issue, Pairing};

/// What a mispredicted branch costs.
pub const MISPREDICTION: u32 = 6;

// The units that there is one of. Any two other instructions find an ALU or a load port each.
const SHIFTER: u64 = 1;
const MULTIPLIER: u64 = 2;
const STORE: u64 = 4;
const FPU: u64 = 8;

pub fn issue(instruction: &Instruction) -> Issue {
    let any = Issue { early_by: 1, late_by: 1, update_latency: 0, ..Issue::SIMPLE };
    let first = Issue { pairing: Pairing::First, ..any };
    let alone = Issue { pairing: Pairing::None, ..any };
    let float = Issue { units: FPU, latency: 3, ..any };
    match instruction.class {
        Class::Shift => Issue { units: SHIFTER, ..any },
        Class::Lanes if instruction.early == 0 => first,
        Class::Lanes | Class::Field => Issue { units: SHIFTER, ..first },
        Class::Saturate => Issue { units: SHIFTER, latency: 2, ..first },
        Class::Multiply => Issue { units: MULTIPLIER, latency: 2, ..any },
        Class::Divide => Issue { blocks: 6, ..alone },
        Class::LoadPart => Issue { latency: 2, ..any },
        Class::Store => Issue { units: STORE, ..any },
        Class::Multiple(words) => Issue { blocks: words.saturating_sub(1) / 2, ..alone },
        Class::Branch => Issue { pairing: Pairing::Last, late_by: 2, ..any },
        Class::FloatStore => Issue { units: STORE, late_by: 2, ..any },
        Class::FloatMove => Issue { units: 0, ..float },
        Class::FloatStatus => Issue { latency: 1, ..float },
        Class::Float => float,
        Class::FloatChained => Issue { latency: 6, late_by: 3, ..float },
        Class::FloatFused => Issue { latency: 5, late_by: 2, ..float },
        Class::FloatDivide => Issue { latency: 16, ..float },
        Class::Alu | Class::Load | Class::Hint | Class::FloatLoad => any,
        // The M7 has none of these.
        Class::LoopEnd | Class::Vector(..) | Class::Gather(_) | Class::Predicate => alone,
        Class::Unknown => alone,
    }
}
