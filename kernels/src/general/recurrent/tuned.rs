//! int8 LSTM cells whose sums come from an instruction set's own loop.

use core::marker::PhantomData;

use dunnock_core::{Fault, Multiplier};

use super::cells::{Width, activate, saturate};
use super::{CellUpdate, Cells, GATES, GateSums, Step};
use crate::base::{cut, part, part_mut};

/// A [`Multiplier`] without branches, for sums that stay within 2^30 after its left shift.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rescale {
    /// One more than the left shift, so that the product's high word is the first rounding.
    pub left: u32,
    /// The multiplier's fraction.
    pub fraction: i32,
    /// Half of `2^right`, negated. It is zero where there is no second rounding.
    pub minus_half: i32,
    /// The right shift.
    pub right: u32,
}

impl Rescale {
    /// The same factor, if that is exact for sums of up to `magnitude`.
    pub fn new(multiplier: Multiplier, magnitude: u64) -> Option<Self> {
        let (fraction, shift) = (multiplier.bits(), multiplier.shift());
        let (left, right) = (shift.max(0) as u32, shift.min(0).unsigned_abs());
        let minus_half = ((1u32.wrapping_shl(right) >> 1) as i32).wrapping_neg();
        (shift < 30 && magnitude < (1u64 << 30).wrapping_shr(left)).then_some(Self {
            left: left.wrapping_add(1),
            fraction,
            minus_half,
            right,
        })
    }

    #[inline(always)]
    pub(super) fn apply(&self, sum: i32) -> i32 {
        let high = rounded_high_word(sum.wrapping_shl(self.left), self.fraction);
        let away_from_zero = (high & self.minus_half) >> 31;
        let rounded = high.wrapping_sub(self.minus_half).wrapping_add(away_from_zero);
        rounded.wrapping_shr(self.right)
    }
}

/// One instruction on cores with the DSP extension.
#[cfg(any(thumb2, not(thumb1)))]
#[inline(always)]
fn rounded_high_word(even: i32, fraction: i32) -> i32 {
    (i64::from(even).wrapping_mul(fraction.into()).wrapping_add(1 << 31) >> 32) as i32
}

#[cfg(all(thumb1, not(thumb2)))]
#[inline(always)]
fn rounded_high_word(even: i32, fraction: i32) -> i32 {
    crate::math::multiply(even >> 1, fraction)
}

/// The most cells whose sums are held at once. The hidden state's start this far behind the input's.
pub const CHUNK: usize = 32;

/// Everything in a cell after its sums.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Finish {
    /// For each gate, from the input's and the hidden state's sums to Q3.12.
    pub rescales: [[Rescale; 2]; GATES],
    /// The rest of the cell. Both its rescalings shift right.
    pub update: CellUpdate<Rescale>,
    /// The hidden state's zero point.
    pub zero_point: i32,
}

impl Finish {
    /// Updates up to [`CHUNK`] cells from their `sums`, which it overwrites.
    pub fn apply(
        &self,
        sums: &mut [[i32; GATES]],
        memory: &mut [i16],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        let (gates, recurrent) = sums.split_at_mut_checked(CHUNK).ok_or(Fault::Buffer)?;
        let [input, forget, candidate, out] = &self.rescales;
        finish_gate::<0>(input, gates, recurrent);
        finish_gate::<1>(forget, gates, recurrent);
        finish_gate::<2>(candidate, gates, recurrent);
        finish_gate::<3>(out, gates, recurrent);
        for ((&gates, memory), output) in gates.iter().zip(memory).zip(output) {
            let hidden = self.update.apply(gates, memory, Rescale::apply);
            *output = i8::narrow(hidden.wrapping_add(self.zero_point));
        }
        Ok(())
    }
}

/// int8 cells. The constants are the [`GateSums`] streams for the input and for the hidden state.
#[derive(Clone, Copy, Debug)]
pub struct Tuned<S> {
    /// What follows the sums.
    pub finish: Finish,
    /// The loop that sums.
    pub sums: PhantomData<S>,
}

impl<S: GateSums> Tuned<S> {
    /// The words of scratch that a layer needs.
    pub fn scratch_words(inputs: usize, cells: usize) -> usize {
        let sums = cells.min(CHUNK).wrapping_add(CHUNK).wrapping_mul(GATES);
        S::prepared_words(inputs).wrapping_add(S::prepared_words(cells)).wrapping_add(sums)
    }
}

impl<S: GateSums> Cells for Tuned<S> {
    type Value = i8;
    type Memory = i16;

    fn update<const ALIGNED: bool>(&self, step: Step<'_, i8, i16>) -> Result<(), Fault> {
        let Step { mut first, values: [input, hidden], mut memory, mut output, .. } = step;
        let ([forward, back], mut scratch) = (step.constants, step.scratch);
        let mut prepare = |values: &[i8]| {
            let prepared = cut(&mut scratch, S::prepared_words(values.len()))?;
            S::prepare::<ALIGNED>(values, prepared);
            Ok((&*prepared, S::stream_words(values.len())))
        };
        let (input, hidden) = (prepare(input)?, prepare(hidden)?);
        let rows = bytemuck::cast_slice_mut::<_, i32>(scratch).as_chunks_mut().0;
        while !output.is_empty() {
            let count = output.len().min(CHUNK);
            let sums = part_mut(rows, 0, count.wrapping_add(CHUNK))?;
            let mut sum = |streams, (prepared, words): (&[u32], usize), row: usize| {
                let streams = part(streams, first.wrapping_mul(words), count.wrapping_mul(words))?;
                S::sum(streams, prepared, part_mut(sums, row, count)?)
            };
            sum(forward, input, 0)?;
            sum(back, hidden, CHUNK)?;
            S::finish(&self.finish, sums, cut(&mut memory, count)?, cut(&mut output, count)?)?;
            first = first.wrapping_add(count);
        }
        Ok(())
    }
}

/// Turns one gate's two sums into its activation, for every cell. Taking one gate at a time, out of
/// line, keeps its constants in registers.
#[inline(never)]
fn finish_gate<const GATE: usize>(
    &[forward, back]: &[Rescale; 2],
    gates: &mut [[i32; GATES]],
    recurrent: &[[i32; GATES]],
) {
    for (gates, recurrent) in gates.iter_mut().zip(recurrent) {
        if let (Some(gate), Some(&recurrent)) = (gates.get_mut(GATE), recurrent.get(GATE)) {
            let sum = saturate(forward.apply(*gate)).wrapping_add(saturate(back.apply(recurrent)));
            *gate = activate(GATE, saturate(sum));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rescaling_equals_the_multiplier_up_to_the_stated_magnitude() {
        for shift in -31..8 {
            let limit = (1 << 30 >> shift.max(0)) - 1;
            for fraction in [1 << 30, 0x5555_5555, i32::MAX] {
                let multiplier = Multiplier::from_bits(fraction, shift);
                assert!(Rescale::new(multiplier, limit as u64 + 1).is_none());
                let rescale = Rescale::new(multiplier, limit as u64).unwrap();
                for sum in (-600..600).chain([limit, -limit]) {
                    assert_eq!(
                        rescale.apply(sum),
                        multiplier.apply(sum),
                        "{sum} by {multiplier:?}"
                    );
                }
            }
        }
    }
}
