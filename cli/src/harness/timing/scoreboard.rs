//! Issues instructions in order, up to two a cycle, as their operands and their units come free.

use super::super::thumb::{Instruction, REGISTERS, Registers, each};
use super::Block;

/// What may issue in the same cycle as an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    Any,
    /// Only what follows it.
    First,
    /// Only what comes before it.
    Last,
    None,
}

/// How one instruction goes down a core's pipeline.
#[derive(Clone, Copy)]
pub struct Issue {
    pub pairing: Pairing,
    /// One bit for each unit that it takes.
    pub units: u64,
    /// The cycles for which it holds those.
    pub holds: u32,
    /// The cycles for which nothing else issues, beyond its own.
    pub blocks: u32,
    /// The cycles until its result can be used.
    pub latency: u32,
    /// Whether the result reaches a late operand sooner than that.
    pub forwards: bool,
    /// The cycles until its base register can be used.
    pub update_latency: u32,
    /// How much sooner its early operands are needed, and how much later its late ones.
    pub early_by: u32,
    pub late_by: u32,
}

impl Issue {
    pub const SIMPLE: Self = Self {
        pairing: Pairing::Any,
        units: 0,
        holds: 1,
        blocks: 0,
        latency: 1,
        forwards: true,
        update_latency: 1,
        early_by: 0,
        late_by: 0,
    };
}

struct Scoreboard {
    /// The cycle in which the last instruction issued.
    now: u32,
    /// Whether another can issue in it.
    has_slot: bool,
    ready: [u32; REGISTERS],
    /// Those whose last result is not forwarded.
    unforwarded: Registers,
    free: [u32; 8],
    /// Results are written in order.
    written: u32,
}

/// The cycles that `block` adds to `before`, so that what one leaves in flight delays the other.
pub fn cycles(rules: fn(&Instruction) -> Issue, before: Option<&Block>, block: &Block) -> u32 {
    let mut board = Scoreboard {
        now: 0,
        has_slot: false,
        ready: [0; REGISTERS],
        unforwarded: 0,
        free: [0; 8],
        written: 0,
    };
    let mut run = |instructions: &[Instruction]| {
        instructions.iter().for_each(|instruction| board.issue(instruction, rules(instruction)));
        board.now
    };
    let start = before.map_or(0, |before| run(&before.instructions));
    run(&block.instructions) - start
}

impl Scoreboard {
    fn issue(&mut self, instruction: &Instruction, issue: Issue) {
        let &Instruction { reads, early, late, writes, updates, .. } = instruction;
        let ready = |registers| each(registers).map(|register| self.ready[register]).max();
        let pairs = self.has_slot && matches!(issue.pairing, Pairing::Any | Pairing::Last);
        let first_result = if updates == 0 { issue.latency } else { issue.update_latency };
        let bounds = [
            Some(self.now + u32::from(!pairs)),
            ready(reads | late & self.unforwarded),
            ready(early).map(|cycle| cycle + issue.early_by),
            ready(late).map(|cycle| cycle.saturating_sub(issue.late_by)),
            each(issue.units).map(|unit| self.free[unit]).max(),
            (writes | updates != 0).then(|| self.written.saturating_sub(first_result)),
        ];
        let cycle = bounds.into_iter().flatten().max().unwrap_or(0);

        self.has_slot = cycle > self.now && matches!(issue.pairing, Pairing::Any | Pairing::First);
        self.now = cycle + issue.blocks;
        each(issue.units).for_each(|unit| self.free[unit] = cycle + issue.holds);
        each(updates).for_each(|register| self.ready[register] = cycle + issue.update_latency);
        each(writes).for_each(|register| self.ready[register] = self.now + issue.latency);
        self.unforwarded = self.unforwarded & !writes | if issue.forwards { 0 } else { writes };
        if writes != 0 {
            self.written = self.now + issue.latency;
        }
    }
}
