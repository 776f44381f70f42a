//! Quick forms of the int8 layers that ordinary networks use. None needs a 64-bit product.

use core::ops::Range;

use dunnock_core::{Fault, Multiplier};

use super::{Binary, Integer, Reversible, Row};
use crate::base::{Copying, Layer, Operands, keep_rolled};

/// Any function of one byte, from the 256 results in input 1.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {}

impl Copying for Lookup {
    #[inline(always)]
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let table: &[u8; 256] = operands.input(1)?.first_chunk().ok_or(Fault::Buffer)?;
        let look_up = |byte: u8| table.get(usize::from(byte)).copied().unwrap_or(0);
        let one_by_one = |row: Row<'_, u8, u8>| {
            row.map(|byte| {
                keep_rolled();
                look_up(byte)
            });
        };
        let Row { input, output } = Row::<u8, u8>::whole(operands)?;
        // rustc is free to load neighbouring inputs as a word.
        if ALIGNED && !input.unwrap_or(output).as_ptr().cast::<u32>().is_aligned() {
            one_by_one(Row { input, output });
            return Ok(());
        }
        let (runs, rest) = output.as_chunks_mut::<8>();
        let input = input.map(<[u8]>::as_chunks::<8>);
        match input {
            Some((inputs, _)) => {
                for (results, bytes) in runs.iter_mut().zip(inputs) {
                    look_up_eight(look_up, Some(bytes), results);
                }
            }
            None => runs.iter_mut().for_each(|results| look_up_eight(look_up, None, results)),
        }
        one_by_one(Row { input: input.map(|(_, rest)| rest), output: rest });
        Ok(())
    }
}

/// Loads that follow each other take one cycle, so they all come before the stores. Without `bytes`, the
/// inputs are in `results`.
#[inline(always)]
fn look_up_eight(look_up: impl Fn(u8) -> u8, bytes: Option<&[u8; 8]>, results: &mut [u8; 8]) {
    let [a, b, c, d, e, f, g, h] = bytes.unwrap_or(results);
    let first = (look_up(*a), look_up(*b), look_up(*c), look_up(*d));
    let second = (look_up(*e), look_up(*f), look_up(*g), look_up(*h));
    let [a, b, c, d, e, f, g, h] = results;
    ((*a, *b, *c, *d), (*e, *f, *g, *h)) = (first, second);
    keep_rolled();
}

/// A [`Lookup`] of a function such as a root, for which an input below `least` is a fault.
#[derive(Clone, Copy, Debug)]
pub struct LookupFrom {
    /// The least input in the function's domain.
    pub least: i8,
}

impl Layer for LookupFrom {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let table = operands.input::<u8>(1)?;
        let row = Row::<i8, u8>::whole(operands)?;
        if row.values().iter().any(|&value| value < self.least) {
            return Err(Fault::Domain);
        }
        row.map(|value| table.get(usize::from(value as u8)).copied().unwrap_or(0));
        Ok(())
    }
}

/// `(left * slopes[0] + right * slopes[1] + offset) >> shift`, which the compiler has proved equal
/// to an ADD or SUB for every pair of inputs.
#[derive(Clone, Copy, Debug)]
pub struct LinearSum {
    /// The factor of each input.
    pub slopes: [i32; 2],
    /// The zero points and the rounding.
    pub offset: i32,
    /// The fraction bits of the slopes and the offset.
    pub shift: u32,
}

impl Binary<i8> for LinearSum {
    #[inline(always)]
    fn apply(&self, left: i8, right: i8) -> Result<i8, Fault> {
        let [left_slope, right_slope] = self.slopes;
        let sum = self.offset.wrapping_add(left_slope.wrapping_mul(left.into()));
        let sum = sum.wrapping_add(right_slope.wrapping_mul(right.into()));
        Ok(i8::saturate(sum.wrapping_shr(self.shift)))
    }
}

impl Reversible<i8> for LinearSum {
    type Reversed = Self;

    #[inline]
    fn reversed(self) -> Self {
        let [left, right] = self.slopes;
        Self { slopes: [right, left], ..self }
    }
}

/// An int8 MUL. The product of two centred bytes is below 2^16, so its product with each half of
/// the multiplier fits a word.
#[derive(Clone, Copy, Debug)]
pub struct ShortProduct {
    /// The zero points of the inputs.
    pub zero_points: [i32; 2],
    /// The multiplier's fraction is `high * 2^16 + low`.
    pub high: i32,
    /// A signed halfword.
    pub low: i32,
    /// The output's zero point and a half, times `2^shift`.
    pub offset: i32,
    /// The multiplier's right shift.
    pub shift: u32,
}

impl ShortProduct {
    /// `None` unless the multiplier shifts right by 1 to 23 bits.
    pub fn new(zero_points: [i32; 2], multiplier: Multiplier, zero_point: i32) -> Option<Self> {
        let (fraction, shift) = (multiplier.bits(), multiplier.shift());
        let (low, right) = (i32::from(fraction as i16), shift.unsigned_abs());
        (-23..0).contains(&shift).then(|| Self {
            zero_points,
            high: (fraction >> 16).wrapping_add((low < 0).into()),
            low,
            offset: (zero_point << 1 | 1).wrapping_shl(right.wrapping_sub(1)),
            shift: right,
        })
    }
}

impl Binary<i8> for ShortProduct {
    #[inline(always)]
    fn apply(&self, left: i8, right: i8) -> Result<i8, Fault> {
        let [left_zero, right_zero] = self.zero_points;
        let product = left.centre(left_zero).wrapping_mul(right.centre(right_zero));
        let upper = product.wrapping_mul(self.high).wrapping_add(1 << 14);
        let rounded = upper.wrapping_add(product.wrapping_mul(self.low) >> 16) >> 15;
        // Subtracting one from a negative value sends its ties away from zero.
        let offset = self.offset.wrapping_add(product >> 31);
        Ok(i8::saturate(rounded.wrapping_add(offset).wrapping_shr(self.shift)))
    }
}

impl Reversible<i8> for ShortProduct {
    type Reversed = Self;

    #[inline]
    fn reversed(self) -> Self {
        let [left, right] = self.zero_points;
        Self { zero_points: [right, left], ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_products_equal_long_ones_for_every_pair() {
        let fractions = [1 << 30, 0x4000_8000, 0x5555_7FFF, 0x6DB6_DB6D, i32::MAX];
        for (fraction, shift) in fractions.into_iter().flat_map(|f| [(f, -1), (f, -8), (f, -23)]) {
            let multiplier = Multiplier::from_bits(fraction, shift);
            for [left_zero, right_zero, zero] in [[-128, -128, -128], [127, -128, 127], [3, -9, 5]]
            {
                let short = ShortProduct::new([left_zero, right_zero], multiplier, zero).unwrap();
                for [left, right] in (0..=u16::MAX).map(|pair| pair.to_le_bytes().map(|b| b as i8))
                {
                    let long = multiplier.apply(left.centre(left_zero) * right.centre(right_zero));
                    assert_eq!(short.apply(left, right), Ok(i8::saturate(long + zero)));
                }
            }
        }
    }
}
