//! Models the cycles of Thumb code. docs/timing.md has the rules, and what they were checked against.

mod flash;
mod m55;
mod m7;
mod replay;
mod scoreboard;
mod sequential;
mod stalls;

pub use flash::{Cache, Flash};
pub use replay::Replay;
pub use stalls::Stalls;

use super::thumb::{self, Class, Instruction};

/// The rules by which a core issues instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    M0,
    M0Plus,
    M3,
    M4,
    M7,
    M52,
    M55,
}

/// A run of instructions that only its last can leave.
pub struct Block {
    pub start: u32,
    pub end: u32,
    code: Vec<u16>,
    pub instructions: Vec<Instruction>,
}

impl Block {
    /// `code` is empty for a block that is not counted.
    pub fn new(start: u32, end: u32, code: &[u16]) -> Self {
        Self { start, end, code: code.to_vec(), instructions: thumb::decode(start, code) }
    }

    /// The code, in hexadecimal, if it has an instruction that no rule times.
    pub fn untimed(&self) -> Option<String> {
        let is_unknown = |instruction: &Instruction| instruction.class == Class::Unknown;
        self.instructions.iter().any(is_unknown).then(|| format!("{:04x?}", self.code))
    }

    fn last(&self) -> Instruction {
        self.instructions.last().copied().unwrap_or_default()
    }
}

impl Pipeline {
    /// The cycles of `block` on memory without wait states, when it runs after `before`.
    pub fn cycles(self, before: Option<&Block>, block: &Block) -> u32 {
        let left = before.filter(|before| before.end != block.start);
        match self {
            Self::M7 => scoreboard::cycles(m7::issue, before, block),
            Self::M52 | Self::M55 => {
                // The pipeline refills as the M4's does, but for a low-overhead loop.
                let left = left.filter(|left| left.last().class != Class::LoopEnd);
                let issue = if self == Self::M52 { m55::issue_by_single_beats } else { m55::issue };
                scoreboard::cycles(issue, before, block)
                    + left.map_or(0, |left| Self::M4.block(left.start, &left.code).leaving)
            }
            Self::M0 | Self::M0Plus | Self::M3 | Self::M4 => {
                let cost = self.block(block.start, &block.code);
                let refill = |left: &Block| self.block(left.start, &left.code).leaving;
                cost.cycles + left.map_or(0, |left| refill(left) + cost.arriving)
            }
        }
    }
}
