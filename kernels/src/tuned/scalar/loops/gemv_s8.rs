//! The dense layer's inner loop: one input vector times up to three pairs of channels.
//!
//! A *step* is two inputs `a` and `b`. A word of weights holds, each plus 128, the first channel's
//! two and then the second's, so it is `u + 256 * v` with a channel in each lane of `u` and `v`.
//! Since `a * u + b * v = a * word + (b - 256 * a) * v`, only `v` has to be masked out. One more
//! term takes off the 128s and leaves both lanes positive.

use dunnock_core::Fault;

use super::{at, require};
use crate::base::{part, part_mut};

/// What each step adds to each sum, beyond its products.
pub const STEP_BIAS: i32 = 255 * 128;

/// One group of channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemv {
    /// Half the inputs.
    pub steps: usize,
    /// Half the channels: from 1 to 3.
    pub pairs: usize,
}

/// The elements of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub input: usize,
    pub weights: usize,
    pub sums: usize,
}

impl Gemv {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { steps, pairs } = *self;
        // Dense layers can be deeper than `LIMIT`, and one factor is at most three.
        if !matches!(steps, 1..0x4000_0000) || !matches!(pairs, 1..=3) {
            return None;
        }
        Some(Reach { input: steps, weights: steps.wrapping_mul(pairs), sums: pairs })
    }

    /// Writes two sums for each pair. `weights` has a word for each step and pair.
    #[inline(always)]
    pub fn run(
        &self,
        input: &[[i8; 2]],
        weights: &[u32],
        sums: &mut [[i32; 2]],
    ) -> Result<(), Fault> {
        // The shape is made of lengths, and one kind of fault keeps the inlined checks short.
        let reach = self.reach().ok_or(Fault::Buffer)?;
        require(reach.input <= input.len() && reach.weights <= weights.len())?;
        require(reach.sums <= sums.len())?;
        cfg_select! {
            thumb1 => { self.call(input, weights, sums) }
            _ => { self.twin(input, weights, sums) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        input: &[[i8; 2]],
        weights: &[u32],
        sums: &mut [[i32; 2]],
    ) -> Result<(), Fault> {
        for (pair, sums) in part_mut(sums, 0, self.pairs)?.iter_mut().enumerate() {
            *sums = [0; 2];
            for (index, &inputs) in part(input, 0, self.steps)?.iter().enumerate() {
                add_step(sums, inputs, at(weights, index * self.pairs + pair)?);
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, input: &[[i8; 2]], weights: &[u32], sums: &mut [[i32; 2]]) -> Result<(), Fault> {
        let assembly = match self.pairs {
            3 => assembly::<3, 8>,
            2 => assembly::<2, 4>,
            _ => assembly::<1, 2>,
        };
        // SAFETY: `run` has held the operands to the reach.
        unsafe { assembly(input.as_ptr(), weights.as_ptr(), self.steps, sums.as_mut_ptr()) };
        Ok(())
    }
}

/// Adds one step to the sums of one pair.
#[inline(always)]
pub fn add_step([low, high]: &mut [i32; 2], [a, b]: [i8; 2], word: u32) {
    let (a, b) = (i32::from(a), i32::from(b));
    let odd_bytes = (word >> 8 & 0x00FF_00FF) as i32;
    let offset = a.wrapping_add(b).wrapping_sub(255).wrapping_mul(0x0080_0080);
    let products = a.wrapping_mul(word as i32);
    let products = products.wrapping_add(b.wrapping_sub(a << 8).wrapping_mul(odd_bytes));
    let both = products.wrapping_sub(offset) as u32;
    *low = low.wrapping_add_unsigned(both & 0xFFFF);
    *high = high.wrapping_add_unsigned(both >> 16);
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const PAIRS: usize, const UNROLL: usize>(
    input: *const [i8; 2],
    weights: *const u32,
    steps: usize,
    sums: *mut [i32; 2],
) {
    crate::tuned::routine::assembly!(
        ["gemv_s8.s"],
        thumb2 = cfg!(thumb2),
        pairs = PAIRS,
        unroll = UNROLL,
    )
}
