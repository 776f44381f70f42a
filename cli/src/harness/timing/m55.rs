//! The Cortex-M55, where a vector instruction holds one of three pipes for two cycles.

use super::super::thumb::{Class, Instruction, Pipe};
use super::scoreboard::{Issue, Pairing};

const MEMORY: u64 = 1;
const INTEGER: u64 = 2;
const MULTIPLY: u64 = 4;
const ALU: u64 = 8;

pub fn issue(instruction: &Instruction) -> Issue {
    let alone = Issue { pairing: Pairing::None, ..Issue::SIMPLE };
    // Two 16-bit instructions pair if one of them needs no ALU.
    let scalar = match instruction.narrow {
        Some(code) if needs_no_alu(code) => Issue::SIMPLE,
        Some(_) => Issue { units: ALU, ..Issue::SIMPLE },
        None => alone,
    };
    let float = Issue { units: MULTIPLY, latency: 2, ..alone };
    match instruction.class {
        Class::Alu | Class::Lanes | Class::Hint | Class::Store => scalar,
        Class::Shift if instruction.early == 0 => scalar,
        Class::Shift | Class::Field | Class::Saturate | Class::Multiply => {
            Issue { latency: 2, ..scalar }
        }
        Class::Load | Class::LoadPart => Issue { latency: 2, ..scalar },
        Class::Divide => Issue { blocks: 6, ..alone },
        Class::Multiple(words) => {
            Issue { blocks: words.saturating_sub(1) / 2, latency: 2, ..alone }
        }
        Class::Branch if instruction.narrow.is_some() => Issue { pairing: Pairing::Last, ..scalar },
        Class::Branch | Class::LoopEnd | Class::Predicate | Class::Unknown => alone,
        Class::FloatLoad => Issue { units: MEMORY, ..float },
        Class::FloatStore => Issue { units: MEMORY, ..alone },
        Class::FloatStatus => Issue { latency: 1, ..float },
        Class::FloatMove | Class::Float | Class::FloatFused => float,
        Class::FloatChained => Issue { latency: 4, ..float },
        Class::FloatDivide => Issue { latency: 16, ..float },
        Class::Vector(pipe, latency) => {
            let units = match pipe {
                Pipe::Memory => MEMORY,
                Pipe::Integer => INTEGER,
                Pipe::Multiply => MULTIPLY,
            };
            Issue { units, holds: 2, latency, forwards: latency == 2, late_by: 1, ..alone }
        }
        // Two elements a cycle, beside nothing else.
        Class::Gather(elements) => Issue { units: MEMORY, blocks: elements / 2, ..alone },
    }
}

/// The Cortex-M52 takes four cycles for a vector, and overlaps none.
pub fn issue_by_single_beats(instruction: &Instruction) -> Issue {
    match instruction.class {
        Class::Vector(..) => Issue { blocks: 3, latency: 1, ..issue(instruction) },
        Class::Gather(elements) => Issue { blocks: elements, ..issue(instruction) },
        _ => issue(instruction),
    }
}

/// Moves, extends, sums with a constant, IT and NOP.
fn needs_no_alu(code: u16) -> bool {
    matches!(
        code,
        0x1C00..0x2800 | 0x3000..0x4000 | 0x4600..0x4700 | 0xB200..0xB300 | 0xBF00..0xC000
    )
}
