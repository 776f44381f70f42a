//! Dot products for dense layers of int16 values or int4 weights, and for BATCH_MATMUL.

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::loops::dot_s16;
use crate::base::part;
use crate::general::elementwise::{Integer, Shrink};
use crate::tuned::dots::{Dots, GROUP};
use crate::tuned::matmul::RowDots;

/// For int16 values. Each has a word of weights.
#[derive(Clone, Copy, Debug)]
pub struct HalfwordDots {}

impl HalfwordDots {
    /// The most products whose sum fits a word.
    const RUN: usize = 511;
}

impl Dots for HalfwordDots {
    type Value = i16;
    const BLOCK: usize = 1;
    const WORDS: usize = 1;

    fn pack(weights: &[[i8; GROUP]], words: &mut [u32]) -> Option<()> {
        *words.first_mut()? = bytemuck::cast(*weights.first()?);
        Some(())
    }

    #[inline(always)]
    fn sums(values: &[i16], mut words: &[u32]) -> Result<[i64; GROUP], Fault> {
        let mut totals = [0i64; GROUP];
        for values in values.chunks(Self::RUN) {
            let mut sums = [[0; GROUP]];
            dot_s16::run(values, words, 0, &mut sums)?;
            for (total, &sum) in totals.iter_mut().zip(sums.as_flattened()) {
                *total = total.wrapping_add(sum.into());
            }
            words = words.get(Self::RUN..).unwrap_or_default();
        }
        Ok(totals)
    }
}

/// For int4 weights. Each value has a halfword of them, with the first channel's at the top.
#[derive(Clone, Copy, Debug)]
pub struct NibbleDots {}

impl Dots for NibbleDots {
    type Value = i8;
    const BLOCK: usize = 2;
    const WORDS: usize = 1;

    fn pack(weights: &[[i8; GROUP]], words: &mut [u32]) -> Option<()> {
        for (channels, halfword) in weights.iter().zip(cast_slice_mut::<_, u16>(words)) {
            *halfword = channels.iter().fold(0, |all, &weight| all << 4 | (weight & 15) as u16);
        }
        Some(())
    }

    #[inline(never)]
    fn sums(values: &[i8], words: &[u32]) -> Result<[i64; GROUP], Fault> {
        let mut sums = [0i32; GROUP];
        for (&value, &nibbles) in
            values.iter().zip(part::<u16>(cast_slice(words), 0, values.len())?)
        {
            let weights = [16, 20, 24, 28].map(|shift| i32::from(nibbles) << shift >> 28);
            accumulate(&mut sums, value.into(), weights);
        }
        Ok(sums.map(i64::from))
    }
}

#[inline(always)]
fn accumulate([a, b, c, d]: &mut [i32; GROUP], value: i32, weights: [i32; GROUP]) {
    for (sum, weight) in [a, b, c, d].into_iter().zip(weights) {
        *sum = sum.wrapping_add(value.wrapping_mul(weight));
    }
}

/// For two int8 activations.
#[derive(Clone, Copy, Debug)]
pub struct ByteDots {
    /// From a sum to an output.
    pub output: Shrink,
}

impl RowDots for ByteDots {
    #[inline(never)]
    fn dots(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        let (depth, mut rows) = (values.len(), rows);
        for sums in sums.as_chunks_mut().0 {
            let mut next = || rows.split_off(..depth).ok_or(Fault::Buffer);
            let (a, b, c, d) = (next()?, next()?, next()?, next()?);
            let mut four = [0; GROUP];
            for ((((&value, &a), &b), &c), &d) in values.iter().zip(a).zip(b).zip(c).zip(d) {
                accumulate(&mut four, value.into(), [a, b, c, d].map(i32::from));
            }
            *sums = four;
        }
        Ok(())
    }

    #[inline(never)]
    fn rescale(
        &self,
        [sums, terms]: [&[i32]; 2],
        own: i32,
        output: &mut [i8],
    ) -> Result<(), Fault> {
        for ((output, sum), &term) in output.iter_mut().zip(sums).zip(terms) {
            *output = i8::saturate(self.output.apply(sum.wrapping_sub(term).wrapping_sub(own)));
        }
        Ok(())
    }
}
