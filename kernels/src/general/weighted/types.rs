//! The combinations of integer value, weight and accumulator types.

use dunnock_core::{Fault, Multiplier};

use super::arithmetic::BLOCK;
use super::{Arithmetic, Channel, Rows};
use crate::base::{OutputRange, cut};

#[inline(always)]
pub(super) fn at<W: Copy>(weights: &[W], index: usize) -> Result<W, Fault> {
    weights.get(index).copied().ok_or(Fault::Buffer)
}

/// int8 values with int8 weights.
#[derive(Clone, Copy, Debug)]
pub struct Int8 {
    /// The input's zero point.
    pub input_zero_point: i32,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl Int8 {
    #[inline(always)]
    fn add(&self, sum: i32, value: i8, weight: impl Into<i32>) -> i32 {
        let centred = i32::from(value).wrapping_sub(self.input_zero_point);
        sum.wrapping_add(centred.wrapping_mul(weight.into()))
    }
}

impl Arithmetic for Int8 {
    type Value = i8;
    type Weight = i8;
    type Channel = Channel;
    type Sum = i32;

    #[inline(always)]
    fn product(&self, sum: i32, value: i8, weights: &[i8], index: usize) -> Result<i32, Fault> {
        Ok(self.add(sum, value, at(weights, index)?))
    }

    #[inline(never)]
    fn dots(&self, sums: &mut [i32], values: &[i8], rows: Rows<'_, i8>) -> Result<(), Fault> {
        rows.fold(sums, values, |sum, &value, weight| self.add(sum, value, weight))
    }

    #[inline]
    fn finish(&self, sum: i32, channel: &Channel) -> i8 {
        self.output.apply(channel.multiplier.apply(sum.wrapping_add(channel.bias))) as i8
    }
}

/// int8 values with int8 weights that have a zero point, as a second activation does.
#[derive(Clone, Copy, Debug)]
pub struct Asymmetric {
    /// Everything else.
    pub int8: Int8,
    /// The weights' zero point.
    pub weight_zero_point: i32,
}

impl Arithmetic for Asymmetric {
    type Value = i8;
    type Weight = i8;
    type Channel = Channel;
    type Sum = i32;

    #[inline(always)]
    fn product(&self, sum: i32, value: i8, weights: &[i8], index: usize) -> Result<i32, Fault> {
        let centred = i32::from(at(weights, index)?).wrapping_sub(self.weight_zero_point);
        Ok(self.int8.add(sum, value, centred))
    }

    fn dots(&self, sums: &mut [i32], values: &[i8], rows: Rows<'_, i8>) -> Result<(), Fault> {
        // The zero point takes the same from every sum, so it stays out of the inner loop.
        let add = |sum, &value| self.int8.add(sum, value, self.weight_zero_point);
        let excess = values.iter().fold(0, add);
        sums.iter_mut().for_each(|sum| *sum = sum.wrapping_sub(excess));
        self.int8.dots(sums, values, rows)
    }

    #[inline]
    fn finish(&self, sum: i32, channel: &Channel) -> i8 {
        self.int8.finish(sum, channel)
    }
}

/// int8 values with int4 weights, two to a byte with the low nibble first. Rows are not padded, so
/// one can start and end in the middle of a byte.
#[derive(Clone, Copy, Debug)]
pub struct Int4 {
    /// Everything else.
    pub int8: Int8,
}

impl Int4 {
    /// The same as `dots`, for rows that all start in the same half of a byte.
    fn dots_in_step(
        &self,
        sums: &mut [i32],
        values: &[i8],
        rows: Rows<'_, i8>,
    ) -> Result<(), Fault> {
        let (head, rest) = values.split_at_checked(rows.first % 2).unwrap_or_default();
        let (pairs, tail) = rest.as_chunks::<2>();
        let bytes = Rows { first: rows.first.div_ceil(2), stride: rows.stride / 2, ..rows };
        bytes.fold(sums, pairs, |sum, &[low, high], byte| {
            self.int8.add(self.int8.add(sum, low, byte << 4 >> 4), high, byte >> 4)
        })?;
        for (odd, offset) in [(head, 0), (tail, values.len().wrapping_sub(1))] {
            let &[value] = odd else { continue };
            let mut index = rows.first.wrapping_add(offset);
            for sum in &mut *sums {
                *sum = self.product(*sum, value, rows.weights, index)?;
                index = index.wrapping_add(rows.stride);
            }
        }
        Ok(())
    }
}

impl Arithmetic for Int4 {
    type Value = i8;
    type Weight = i8;
    type Channel = Channel;
    type Sum = i32;

    #[inline(always)]
    fn product(&self, sum: i32, value: i8, weights: &[i8], index: usize) -> Result<i32, Fault> {
        let byte = at(weights, index / 2)?;
        Ok(self.int8.add(sum, value, if index.is_multiple_of(2) { byte << 4 } else { byte } >> 4))
    }

    fn dots(
        &self,
        mut sums: &mut [i32],
        values: &[i8],
        mut rows: Rows<'_, i8>,
    ) -> Result<(), Fault> {
        let together = if rows.stride.is_multiple_of(2) { sums.len() } else { 1 };
        while !sums.is_empty() {
            self.dots_in_step(cut(&mut sums, together)?, values, rows)?;
            rows = rows.skip(rows.stride);
        }
        Ok(())
    }

    #[inline]
    fn finish(&self, sum: i32, channel: &Channel) -> i8 {
        self.int8.finish(sum, channel)
    }
}

/// The product of two values of at most 16 bits, which cannot overflow.
#[inline(always)]
fn multiply(value: i16, weight: impl Into<i32>) -> i32 {
    i32::from(value).wrapping_mul(weight.into())
}

/// [`Arithmetic::product`] with a 64-bit accumulator.
#[inline(always)]
fn wide_product<W>(sum: i64, value: i16, weights: &[W], index: usize) -> Result<i64, Fault>
where
    W: Copy + Into<i32>,
{
    Ok(sum.wrapping_add(multiply(value, at(weights, index)?).into()))
}

/// int16 values with int8 weights and a 32-bit accumulator.
#[derive(Clone, Copy, Debug)]
pub struct Int16 {
    /// The output's clamp.
    pub output: OutputRange,
}

impl Arithmetic for Int16 {
    type Value = i16;
    type Weight = i8;
    type Channel = Channel;
    type Sum = i32;

    #[inline(always)]
    fn product(&self, sum: i32, value: i16, weights: &[i8], index: usize) -> Result<i32, Fault> {
        Ok(sum.wrapping_add(multiply(value, at(weights, index)?)))
    }

    #[inline(never)]
    fn dots(&self, sums: &mut [i32], values: &[i16], rows: Rows<'_, i8>) -> Result<(), Fault> {
        rows.fold(sums, values, |sum, &value, weight| sum.wrapping_add(multiply(value, weight)))
    }

    #[inline]
    fn finish(&self, sum: i32, channel: &Channel) -> i16 {
        self.output.apply(channel.multiplier.apply(sum.wrapping_add(channel.bias))) as i16
    }
}

/// The constants of one output channel with a 64-bit accumulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct WideChannel {
    /// A little-endian `i64`, as bytes because constants are aligned only to four.
    pub bias: [u8; 8],
    /// From the accumulator's scale to the output's.
    pub multiplier: Multiplier,
}
dunnock_core::pod!(WideChannel { bias, multiplier });

/// int16 values with int8 weights and a 64-bit accumulator.
#[derive(Clone, Copy, Debug)]
pub struct Int16Wide {
    /// The output's clamp.
    pub output: OutputRange,
}

impl Arithmetic for Int16Wide {
    type Value = i16;
    type Weight = i8;
    type Channel = WideChannel;
    type Sum = i64;

    #[inline(always)]
    fn product(&self, sum: i64, value: i16, weights: &[i8], index: usize) -> Result<i64, Fault> {
        wide_product(sum, value, weights, index)
    }

    fn dots(
        &self,
        sums: &mut [i64],
        mut values: &[i16],
        mut rows: Rows<'_, i8>,
    ) -> Result<(), Fault> {
        /// A product is at most 2^22, so this many have a sum that fits 32 bits.
        const RUN: usize = 511;
        while !values.is_empty() {
            let (run, later) = values.split_at_checked(RUN).unwrap_or((values, &[]));
            let mut narrow = [0; BLOCK];
            let narrow = narrow.get_mut(..sums.len()).ok_or(Fault::Buffer)?;
            Int16 { output: self.output }.dots(narrow, run, rows)?;
            for (sum, &narrow) in sums.iter_mut().zip(&*narrow) {
                *sum = sum.wrapping_add(narrow.into());
            }
            (values, rows) = (later, rows.skip(RUN));
        }
        Ok(())
    }

    #[inline]
    fn finish(&self, sum: i64, channel: &WideChannel) -> i16 {
        let sum = sum.wrapping_add(i64::from_le_bytes(channel.bias));
        self.output.apply(channel.multiplier.apply_wide(sum)) as i16
    }
}

/// int16 values with int16 weights and a 64-bit accumulator.
#[derive(Clone, Copy, Debug)]
pub struct Int16Weights {
    /// Everything else.
    pub wide: Int16Wide,
}

impl Arithmetic for Int16Weights {
    type Value = i16;
    type Weight = i16;
    type Channel = WideChannel;
    type Sum = i64;

    #[inline(always)]
    fn product(&self, sum: i64, value: i16, weights: &[i16], index: usize) -> Result<i64, Fault> {
        wide_product(sum, value, weights, index)
    }

    fn dots(&self, sums: &mut [i64], values: &[i16], rows: Rows<'_, i16>) -> Result<(), Fault> {
        rows.fold(sums, values, |sum, &value, weight| {
            sum.wrapping_add(multiply(value, weight).into())
        })
    }

    #[inline]
    fn finish(&self, sum: i64, channel: &WideChannel) -> i16 {
        self.wide.finish(sum, channel)
    }
}
