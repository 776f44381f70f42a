//! The convolution's inner loop: up to three pairs of pixels times one channel after another.
//!
//! A *step* is two weights. For each step and pair, the patches hold two words, each with the
//! inputs of both pixels in its lanes. The sum of two products fits a lane unless both weights are
//! -128. Whole words add up to `low + (high << 16)` modulo 2^32, and `high` is also summed on its
//! own, which gives both.

#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at, require, upper_lane};
use crate::base::{part, part_mut};

/// One tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// Half the weights of a channel.
    pub steps: usize,
    /// Half the pixels: from 1 to 3.
    pub pairs: usize,
    /// The output channels.
    pub channels: usize,
}

/// The words of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub patches: usize,
    pub weights: usize,
    pub sums: usize,
}

impl Gemm {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { steps, pairs, channels } = *self;
        if steps | channels >= LIMIT || steps == 0 || channels == 0 || !matches!(pairs, 1..=3) {
            return None;
        }
        Some(Reach {
            patches: steps.wrapping_mul(pairs << 1),
            weights: steps.div_ceil(2).wrapping_mul(channels),
            sums: channels.wrapping_mul(pairs << 1),
        })
    }

    /// Writes each channel's sums in turn.
    ///
    /// A word of `weights` has one step in its outer bytes and the next in its inner bytes. Each
    /// channel ends with a full word, so with an odd number of steps it begins with inner bytes.
    #[inline(never)]
    pub fn run(&self, patches: &[i32], weights: &[u32], sums: &mut [i32]) -> Result<(), Fault> {
        let reach = self.reach().ok_or(Fault::Shape)?;
        require(reach.patches <= patches.len() && reach.weights <= weights.len())?;
        let sums = part_mut(sums, 0, reach.sums)?;
        cfg_select! {
            thumb1 => { self.call(patches, weights, sums) }
            _ => { self.twin(patches, weights, sums) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, patches: &[i32], weights: &[u32], sums: &mut [i32]) -> Result<(), Fault> {
        let (Self { steps, pairs, .. }, reach) = (*self, self.reach().ok_or(Fault::Shape)?);
        for (index, sums) in part_mut(sums, 0, reach.sums)?.as_chunks_mut().0.iter_mut().enumerate()
        {
            let (channel, pair) = (index / pairs, index % pairs);
            let words = part(weights, channel * steps.div_ceil(2), steps.div_ceil(2))?;
            let (mut mixed, mut high) = (0i32, 0i32);
            for step in 0..steps {
                let (slot, input) = (step + steps % 2, 2 * (step * pairs + pair));
                let [a, b, c, d] = at(words, slot / 2)?.to_le_bytes();
                let (first, second) = if slot % 2 == 0 { (a, d) } else { (b, c) };
                let first = at(patches, input)?.wrapping_mul((first as i8).into());
                let second = at(patches, input + 1)?.wrapping_mul((second as i8).into());
                let both = first.wrapping_add(second);
                (mixed, high) = (mixed.wrapping_add(both), high.wrapping_add(upper_lane(both)));
            }
            *sums = [mixed.wrapping_sub(high << 16), high];
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, patches: &[i32], weights: &[u32], sums: &mut [i32]) -> Result<(), Fault> {
        let core::ops::Range { start: sums, end: sums_end } = sums.as_mut_ptr_range();
        let (patches, weights) = (patches.as_ptr(), weights.as_ptr());
        let assembly = match self.pairs {
            3 => assembly::<3, 16>,
            2 => assembly::<2, 8>,
            _ => assembly::<1, 4>,
        };
        // SAFETY: `run` has held the operands to the reach, and cut the sums to it.
        unsafe { assembly(Job { patches, weights, sums, steps: self.steps, sums_end }) };
        Ok(())
    }
}

#[cfg(thumb1)]
#[repr(C)]
struct Job {
    patches: *const i32,
    weights: *const u32,
    sums: *mut i32,
    steps: usize,
    sums_end: *mut i32,
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const PAIRS: usize, const UNROLL: usize>(job: Job) {
    crate::tuned::routine::assembly!(
        ["gemm_s8.s"],
        thumb2 = cfg!(thumb2),
        pairs = PAIRS,
        unroll = UNROLL,
        sums_end = offset_of!(Job, sums_end),
    )
}
