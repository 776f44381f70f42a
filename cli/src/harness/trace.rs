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

use anyhow::{Context, Result, bail};

use super::protocol::mark::HARNESS;
use super::timing::{Block, Pipeline, Stalls};

/// What some code cost to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Exact.
    pub instructions: u64,
    /// Modelled, with the stalls.
    pub cycles: u64,
    /// The cycles that a chip adds to those of its core.
    pub stalls: u64,
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            instructions: sum.instructions + cost.instructions,
            cycles: sum.cycles + cost.cycles,
            stalls: sum.stalls + cost.stalls,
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
    /// For a named chip.
    pub stalls: Option<Stalls>,
}

/// A block that QEMU has translated.
struct Known {
    block: Block,
    /// Its cycles when nothing runs before it.
    alone: u32,
    /// Its cycles after each block that has run before it.
    after: Vec<(usize, u32)>,
}

/// How far the log has been read.
struct Tally {
    known: Vec<Known>,
    costs: Vec<Cost>,
    mark: usize,
    previous: Option<usize>,
    /// r0 to r14 and the status register.
    registers: [u32; 16],
}

impl Meter {
    /// The arguments that make QEMU write the log.
    pub fn qemu_arguments(&self) -> Vec<&'static str> {
        let items = match self.stalls {
            Some(_) => "in_asm,exec,cpu,nochain",
            None => "in_asm,exec,nochain",
        };
        // As a named file the stream is buffered; otherwise each register is a system call.
        let file: &[_] = if cfg!(target_os = "linux") { &["-D", "/dev/stderr"] } else { &[] };
        [&["-d", items], file].concat()
    }

    /// The cost of what ran after each mark, and the lines that were no part of the log.
    pub fn read(mut self, mut log: impl BufRead) -> Result<(Vec<Cost>, String)> {
        let mut tally = Tally {
            known: Vec::new(),
            costs: vec![Cost::default(); self.marks.len() / 2],
            mark: HARNESS,
            previous: None,
            registers: [0; 16],
        };
        let mut indices = HashMap::<u64, usize>::new();
        let (mut listed, mut running) = (None::<Range<u32>>, None);
        let (mut line, mut messages) = (String::new(), String::new());
        while log.read_line(&mut line)? > 0 {
            let unknown = || format!("cannot follow QEMU's log at: {line}");
            if let Some(entry) = line.strip_prefix("Trace ") {
                self.count(&mut tally, running)?;
                // One address may be translated several ways, so blocks go by QEMU's own pointer.
                let pointer = host_pointer(entry).with_context(unknown)?;
                if let Some(span) = listed.take() {
                    indices.insert(pointer, tally.known.len());
                    tally.known.push(self.translate(span));
                }
                running = Some(*indices.get(&pointer).with_context(unknown)?);
            } else if matches!(line.as_bytes(), [b'R', b'0' | b'1', ..] | [b'X', b'P', ..]) {
                read_registers(&line, &mut tally.registers).with_context(unknown)?;
            } else if line.starts_with("Stopped execution of TB") {
                // The block that was logged last did not start after all, and will be logged again.
                running = None;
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
        self.count(&mut tally, running)?;
        Ok((tally.costs, messages))
    }

    /// There is no code at addresses outside the model's, which is all that gets counted.
    fn translate(&self, Range { start, end }: Range<u32>) -> Known {
        let index = |address: u32| address.wrapping_sub(self.origin) as usize / 2;
        let code = self.code.get(index(start)..index(end)).unwrap_or_default();
        let block = Block::new(start, end, code);
        Known { alone: self.pipeline.cycles(None, &block), block, after: Vec::new() }
    }

    /// Charges the block that has just run to the mark before it.
    fn count(&mut self, tally: &mut Tally, ran: Option<usize>) -> Result<()> {
        let Some(index) = ran else { return Ok(()) };
        let Known { block, alone, after } = &tally.known[index];
        if self.marks.contains(&block.start) {
            (tally.mark, tally.previous) = ((block.start - self.marks.start) as usize / 2, None);
            return Ok(());
        }
        let previous = tally.previous.replace(index);
        let before = previous.map(|previous| &tally.known[previous].block);
        let seen = after.iter().find(|&&(seen, _)| Some(seen) == previous).map(|seen| seen.1);
        if seen.is_none()
            && let Some(code) = block.untimed()
        {
            bail!("no timing rule covers an instruction of {code}; please report this");
        }
        let cycles = seen.unwrap_or_else(|| self.pipeline.cycles(before, block));
        let stalls = self.stalls.as_mut();
        let stalls = stalls.map_or(0, |stalls| stalls.of(before, block, &tally.registers, *alone));

        let cost = &mut tally.costs[tally.mark];
        cost.instructions += block.instructions.len() as u64;
        cost.cycles += u64::from(cycles + stalls);
        cost.stalls += u64::from(stalls);
        if let (None, Some(previous)) = (seen, previous) {
            tally.known[index].after.push((previous, cycles));
        }
        Ok(())
    }
}

/// From `R04=00000000 R05=200100f8 R06=00000040 R07=2000ffd0`, or `XPSR=61000000 -ZC- T priv-thread`.
/// The status comes last, and takes the PC's place.
fn read_registers(line: &str, registers: &mut [u32; 16]) -> Option<()> {
    let word = |start: usize| u32::from_str_radix(line.get(start..start + 8)?, 16).ok();
    if line.starts_with("XPSR=") {
        registers[15] = word(5)?;
    } else {
        let first: usize = line.get(1..3)?.parse().ok()?;
        for (place, register) in registers.get_mut(first..first + 4)?.iter_mut().enumerate() {
            *register = word(13 * place + 4)?;
        }
    }
    Some(())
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
        cost_of(vec![0x3801, 0xD1FD], listing).unwrap()
    }

    fn cost_of(code: Vec<u16>, listing: &str) -> Result<Vec<Cost>> {
        let meter =
            Meter { pipeline: Pipeline::M4, origin: 0x100, code, marks: 0x40..0x44, stalls: None };
        let mark =
            "IN: marks\n0x00000042:  4770  bx lr\n\nTrace 0: 0x7f00 [0/00000042/0/0] marks\n";
        let pass = "Trace 0: 0x7f40 [0/00000100/0/0] spin\n";
        let log = format!("{mark}----\nIN: spin\n{listing}\n{}", pass.repeat(3));
        Ok(meter.read(log.as_bytes())?.0)
    }

    #[test]
    fn a_loop_is_charged_to_the_mark_before_it() {
        let costs = cost_of_loop("0x00000100:  3801  subs r0, #1\n0x00000102:  d1fd  bne #0x100\n");
        assert_eq!(costs, [Cost::default(), Cost { instructions: 6, cycles: 8, stalls: 0 }]);
    }

    #[test]
    fn a_block_ends_with_a_helium_instruction_whose_second_half_looks_like_a_first() {
        // `vctp.8 r2`, and then another block's `subs r0, #1`.
        let listing = "0x00000100:  f002       .byte    0x02, 0xf0\n\
                       0x00000102:  e801       .byte    0x01, 0xe8\n";
        assert_eq!(cost_of(vec![0xF002, 0xE801, 0x3801], listing).unwrap()[1].instructions, 3);
    }

    #[test]
    fn an_instruction_without_a_rule_is_not_guessed_at() {
        let error = cost_of(vec![0xF3BF, 0x8F5F], "0x00000100:  f3bf 8f5f  dmb sy\n").unwrap_err();
        assert!(error.to_string().contains("[f3bf, 8f5f]"), "{error}");
    }

    #[test]
    fn a_listing_without_a_disassembler_counts_the_same() {
        let costs = cost_of_loop("0x00000100:  \nOBJD-T: 0138fdd1\n");
        assert_eq!(costs[1], Cost { instructions: 6, cycles: 8, stalls: 0 });
    }
}
