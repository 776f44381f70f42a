//! What a chip adds to its core's cycles: wait states, unaligned accesses and mispredictions.

use std::collections::HashMap;

use super::flash::Reader;
use super::{Block, Flash, Pipeline, Replay, m7};

pub struct Stalls {
    pipeline: Pipeline,
    flash: Reader,
    replay: Replay,
    /// A counter of two bits for the branch that ends at each address. From 2 it predicts a jump.
    predictions: HashMap<u32, u8>,
}

impl Stalls {
    pub fn new(pipeline: Pipeline, flash: Flash, replay: Replay) -> Self {
        Self { pipeline, flash: Reader::new(flash), replay, predictions: HashMap::new() }
    }

    /// The stalls of `block`, which starts with `registers` and otherwise takes `cycles`.
    pub fn of(
        &mut self,
        before: Option<&Block>,
        block: &Block,
        registers: &[u32; 16],
        cycles: u32,
    ) -> u32 {
        if block.instructions.is_empty() {
            return 0;
        }
        let mut stalls = self.flash.fetch(block.start, block.end, cycles);
        if let (Pipeline::M7, Some(before)) = (self.pipeline, before)
            && before.last().is_conditional_branch()
        {
            let jumped = before.end != block.start;
            let counter = self.predictions.entry(before.end).or_insert(1);
            stalls += if jumped == (*counter >= 2) { 0 } else { m7::MISPREDICTION };
            *counter = if jumped { 3.min(*counter + 1) } else { counter.saturating_sub(1) };
        }
        self.replay.run(registers, &block.instructions, &mut |access| {
            stalls += match (access.address % access.bytes, self.pipeline) {
                (0, _) | (_, Pipeline::M0 | Pipeline::M0Plus) => 0,
                (_, Pipeline::M7) => 3,
                // An odd word takes three transfers, and anything else two.
                (1 | 3, _) if access.bytes == 4 => 2,
                _ => 1,
            };
            if access.in_flash {
                stalls += self.flash.read(access.address, access.bytes);
            }
        });
        stalls
    }
}
