//! Dot products for dense layers of int16 values or int4 weights.

use dunnock_core::Fault;

use super::loops::{dot_s4, dot_s16};
use crate::tuned::dots::{Dots, GROUP};

/// For int16 values. Two channels share each halfword, as in a [`stream`](super::stream), and the sums
/// have 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct HalfwordDots {}

impl Dots for HalfwordDots {
    type Value = i16;
    const BLOCK: usize = 2;
    const WORDS: usize = 2;

    fn pack(weights: &[[i8; GROUP]], words: &mut [u32]) -> Option<()> {
        for (channels, shift) in weights.iter().zip([0, 16]) {
            for (word, &[high, low]) in words.iter_mut().zip(channels.as_chunks().0) {
                let both = (i16::from(high) << 8).checked_add(low.into())?;
                *word |= u32::from(both as u16) << shift;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn sums(values: &[i16], words: &[u32]) -> Result<[i64; GROUP], Fault> {
        dot_s16::run(values, words)
    }
}

/// For int4 weights. Each halfword holds the four channels' weights for one input.
#[derive(Clone, Copy, Debug)]
pub struct NibbleDots {}

impl Dots for NibbleDots {
    type Value = i8;
    const BLOCK: usize = 4;
    const WORDS: usize = 2;

    fn pack(weights: &[[i8; GROUP]], words: &mut [u32]) -> Option<()> {
        for (index, channels) in weights.iter().enumerate() {
            let nibbles = channels.iter().fold(0, |all, &weight| all << 4 | (weight & 15) as u32);
            *words.get_mut(index % 2)? |= nibbles << (index / 2 * 16);
        }
        Some(())
    }

    #[inline(always)]
    fn sums(values: &[i8], mut words: &[u32]) -> Result<[i64; GROUP], Fault> {
        let mut sums = [0; GROUP];
        for values in values.chunks(dot_s4::MOST_VALUES) {
            dot_s4::run(values, words, &mut sums)?;
            words = words.get(dot_s4::MOST_VALUES / 2..).unwrap_or_default();
        }
        Ok(sums.map(i64::from))
    }
}
