use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands, keep_rolled};
use crate::general::elementwise::Unary;

/// Sums each channel of an int8 image into an `i32`: the first half of a spatial MEAN or a global
/// average pool.
///
/// Units are input pixels, and bands must run in order. The output is passed whole, and holds the
/// sums between bands.
#[derive(Clone, Copy, Debug)]
pub struct ChannelSums {}

/// The most unsigned bytes whose sum is sure to fit a halfword.
const PIXELS_PER_PASS: usize = 257;

impl Layer for ChannelSums {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let sums = sums_so_far(&band, operands)?;
        match (operands.input::<u32>(0), sums.as_chunks_mut()) {
            (Ok(words), (fours, [])) => add_words(words, band.len(), fours),
            _ => add_values::<i8>(operands.input(0)?, sums),
        }
        Ok(())
    }
}

/// The same for an int16 image.
#[derive(Clone, Copy, Debug)]
pub struct WideChannelSums {}

impl Layer for WideChannelSums {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        add_values::<i16>(operands.input(0)?, sums_so_far(&band, operands)?);
        Ok(())
    }
}

#[inline(always)]
fn sums_so_far<'a>(
    band: &Range<usize>,
    operands: &mut Operands<'a>,
) -> Result<&'a mut [i32], Fault> {
    let sums = operands.output::<i32>(0)?;
    if band.start == 0 {
        for sum in &mut *sums {
            keep_rolled();
            *sum = 0;
        }
    }
    Ok(sums)
}

/// Sums four channels at a time, as unsigned bytes in the halves of two words.
fn add_words(mut words: &[u32], mut pixels: usize, sums: &mut [[i32; 4]]) {
    const ALTERNATE_BYTES: u32 = 0x00FF_00FF;
    let stride = sums.len();
    while pixels != 0 {
        let count = pixels.min(PIXELS_PER_PASS);
        let Some(pass) = words.split_off(..count.wrapping_mul(stride)) else { return };
        for (mut index, sums) in sums.iter_mut().enumerate() {
            keep_rolled();
            let (mut all, mut odd) = (0u32, 0u32);
            let mut add = |word: &u32| {
                let unsigned = u32::from_le(*word) ^ 0x8080_8080;
                (all, odd) =
                    (all.wrapping_add(unsigned), odd.wrapping_add(unsigned >> 8 & ALTERNATE_BYTES));
            };
            while let Some([first, .., second]) = pass.get(index..=index.wrapping_add(stride)) {
                keep_rolled();
                add(first);
                add(second);
                index = index.wrapping_add(2 * stride);
            }
            pass.get(index).into_iter().for_each(add);
            let even = all.wrapping_sub(odd << 8);
            let lanes = [even & 0xFFFF, odd & 0xFFFF, even >> 16, odd >> 16];
            for (sum, lane) in sums.iter_mut().zip(lanes) {
                *sum = sum.wrapping_add(lane as i32).wrapping_sub((count as i32) << 7);
            }
        }
        pixels = pixels.wrapping_sub(count);
    }
}

/// Takes four channels at a time, whose loads then overlap, and the last few one by one.
fn add_values<T: Copy + Into<i32>>(values: &[T], sums: &mut [i32]) {
    let (stride, (fours, rest)) = (sums.len(), sums.as_chunks_mut::<4>());
    let mut first = 0;
    for sums in fours {
        let ([mut a, mut b, mut c, mut d], mut later) = (*sums, values.get(first..).unwrap_or(&[]));
        while let Some(four) = later.first_chunk::<4>() {
            let [to_a, to_b, to_c, to_d] = four.map(T::into);
            (a, b) = (a.wrapping_add(to_a), b.wrapping_add(to_b));
            (c, d) = (c.wrapping_add(to_c), d.wrapping_add(to_d));
            let Some(next) = later.get(stride..) else { break };
            later = next;
            keep_rolled();
        }
        (*sums, first) = ([a, b, c, d], first.wrapping_add(4));
    }
    for (mut index, sum) in (first..stride).zip(rest) {
        keep_rolled();
        while let Some(&value) = values.get(index) {
            *sum = sum.wrapping_add(value.into());
            index = index.wrapping_add(stride);
        }
    }
}

/// The second half of an int8 MEAN: what a [`Rescale`](crate::general::elementwise::Rescale) gives if it shifts
/// right, and sums are below 2^30.
#[derive(Clone, Copy, Debug)]
pub struct Shrink {
    /// The sum of as many zero points.
    pub zero_point: i32,
    /// The multiplier's fraction.
    pub bits: i32,
    /// Its shift, from 1 to 30.
    pub right: u32,
    /// The output's zero point.
    pub output_zero_point: i32,
}

impl Unary<i32, i8> for Shrink {
    #[inline(always)]
    fn apply(&self, sum: i32) -> i8 {
        let product = i64::from(sum.wrapping_sub(self.zero_point) << 1) * i64::from(self.bits);
        let high = (product.wrapping_add(1 << 31) >> 32) as i32;
        let rounded =
            high.wrapping_add(1i32.wrapping_shl(self.right) >> 1).wrapping_add(high >> 31);
        rounded.wrapping_shr(self.right).wrapping_add(self.output_zero_point).clamp(-128, 127) as i8
    }
}
