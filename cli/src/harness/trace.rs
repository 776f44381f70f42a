//! Counts instructions from QEMU's execution log, `-d in_asm,exec,nochain`, which unlike its plugin
//! interface is in every build and stays the same across versions.
//!
//! QEMU lists each block of code once, when it translates it, and then logs a line every time the
//! block runs. The firmware says what it is working on by calling into a table of returns, one for
//! each *mark*, so the log needs to show nothing but addresses.

use std::collections::HashMap;
use std::io::BufRead;
use std::iter::Sum;
use std::ops::Range;

use anyhow::{Context, Result};

use super::cycles::{BlockCost, Pipeline};
use super::protocol::mark::HARNESS;

/// What some code cost to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Exact.
    pub instructions: u64,
    /// Modelled, and meaningful only for a core that has a [`Pipeline`].
    pub cycles: u64,
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            instructions: sum.instructions + cost.instructions,
            cycles: sum.cycles + cost.cycles,
        })
    }
}

/// What is needed of the firmware to read its log.
pub(super) struct Meter {
    pub pipeline: Pipeline,
    /// The address of `code`.
    pub origin: u32,
    pub code: Vec<u16>,
    /// The addresses of the marks, two bytes each.
    pub marks: Range<u32>,
}

#[derive(Clone, Copy)]
struct Block {
    start: u32,
    end: u32,
    cost: BlockCost,
}

impl Meter {
    /// The cost of what ran after each mark, and the lines that were no part of the log.
    pub fn read(&self, mut log: impl BufRead) -> Result<(Vec<Cost>, String)> {
        let mut costs = vec![Cost::default(); self.marks.len() / 2];
        let mut blocks = HashMap::<u64, Block>::new();
        let (mut listed, mut previous, mut mark) = (None::<Range<u32>>, None::<Block>, HARNESS);
        let (mut line, mut messages) = (String::new(), String::new());
        while log.read_line(&mut line)? > 0 {
            if let Some(entry) = line.strip_prefix("Trace ") {
                let unknown = || format!("cannot follow QEMU's log at: {line}");
                // One address may be translated several ways, so blocks go by QEMU's own pointer.
                let pointer = host_pointer(entry).with_context(unknown)?;
                if let Some(span) = listed.take() {
                    blocks.insert(pointer, self.block(span));
                }
                let block = *blocks.get(&pointer).with_context(unknown)?;
                if self.marks.contains(&block.start) {
                    (mark, previous) = ((block.start - self.marks.start) as usize / 2, None);
                } else {
                    let branch = previous.replace(block).filter(|last| last.end != block.start);
                    let refill = branch.map_or(0, |last| last.cost.leaving + block.cost.arriving);
                    costs[mark].instructions += u64::from(block.cost.instructions);
                    costs[mark].cycles += u64::from(block.cost.cycles + refill);
                }
            } else if line.starts_with("Stopped execution of TB") {
                // The block that was logged last did not start after all, and will be logged again.
                if let Some(block) = previous.take() {
                    costs[mark].instructions -= u64::from(block.cost.instructions);
                    costs[mark].cycles -= u64::from(block.cost.cycles);
                }
            } else if line.starts_with("IN:") {
                listed = None;
            } else if let Some(span) = listed_span(&line) {
                listed.get_or_insert(span.start..span.start).end = span.end;
            } else if let Some((hex, span)) = line.strip_prefix("OBJD-T: ").zip(listed.as_mut()) {
                // A QEMU without a disassembler lists the first address and then raw bytes.
                span.end += hex.trim_end().len() as u32 / 2;
            } else if line.starts_with("qemu") {
                messages += &line;
            }
            line.clear();
        }
        Ok((costs, messages))
    }

    /// Nothing for addresses outside the model's code, which is all that gets counted.
    fn code_at(&self, span: Range<u32>) -> &[u16] {
        let index = |address: u32| address.wrapping_sub(self.origin) as usize / 2;
        self.code.get(index(span.start)..index(span.end)).unwrap_or_default()
    }

    fn block(&self, span: Range<u32>) -> Block {
        let cost = self.pipeline.block(span.start, self.code_at(span.clone()));
        Block { start: span.start, end: span.end, cost }
    }
}

/// From `0: 0x7f3a40000100 [00800400/00000120/00000110/ff200000] main`.
fn host_pointer(entry: &str) -> Option<u64> {
    let pointer = entry.split_once(": ")?.1.split_once(' ')?.0;
    u64::from_str_radix(pointer.trim_start_matches("0x"), 16).ok()
}

/// From `0x00000120:  f04f 5000  mov.w    r0, #0x20000000`. A line need not be an instruction: the
/// disassembler takes each half of a Helium instruction that it does not know for one of its own.
fn listed_span(line: &str) -> Option<Range<u32>> {
    let (address, rest) = line.strip_prefix("0x")?.split_once(':')?;
    let start = u32::from_str_radix(address, 16).ok()?;
    let halves = rest.trim_start().split("  ").next()?.split_whitespace().count();
    Some(start..start + 2 * halves as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `subs r0, #1; bne` three times after mark 1, given the listing of that loop.
    fn cost_of_loop(listing: &str) -> Vec<Cost> {
        cost_of(vec![0x3801, 0xD1FD], listing)
    }

    fn cost_of(code: Vec<u16>, listing: &str) -> Vec<Cost> {
        let meter = Meter { pipeline: Pipeline::M4, origin: 0x100, code, marks: 0x40..0x44 };
        let mark =
            "IN: marks\n0x00000042:  4770  bx lr\n\nTrace 0: 0x7f00 [0/00000042/0/0] marks\n";
        let pass = "Trace 0: 0x7f40 [0/00000100/0/0] spin\n";
        let log = format!("{mark}----\nIN: spin\n{listing}\n{}", pass.repeat(3));
        meter.read(log.as_bytes()).unwrap().0
    }

    #[test]
    fn a_loop_is_charged_to_the_mark_before_it() {
        let costs = cost_of_loop("0x00000100:  3801  subs r0, #1\n0x00000102:  d1fd  bne #0x100\n");
        assert_eq!(costs, [Cost::default(), Cost { instructions: 6, cycles: 8 }]);
    }

    #[test]
    fn a_block_ends_with_a_helium_instruction_whose_second_half_looks_like_a_first() {
        // `vctp.8 r2`, and then another block's `subs r0, #1`.
        let listing = "0x00000100:  f002       .byte    0x02, 0xf0\n\
                       0x00000102:  e801       .byte    0x01, 0xe8\n";
        assert_eq!(cost_of(vec![0xF002, 0xE801, 0x3801], listing)[1].instructions, 3);
    }

    #[test]
    fn a_listing_without_a_disassembler_counts_the_same() {
        let costs = cost_of_loop("0x00000100:  \nOBJD-T: 0138fdd1\n");
        assert_eq!(costs[1], Cost { instructions: 6, cycles: 8 });
    }
}
