use core::ops::Range;

use dunnock_core::{Fault, Multiplier, rounding_shift_right};

use crate::base::{Layer, Operands, keep_rolled};
use crate::general::elementwise::{Integer, Types, for_each_row};
use crate::math::{
    I1F31, I6F26, I13F19, exp_of_negative, inverse_square_root, log, multiply, reciprocal,
};

const LN_2: I6F26 = I6F26::from_bits(46_516_319);

/// A source of exponentials for the inputs of a row.
pub trait Exponentials: Sync {
    /// Whether the layer has a table as input 1.
    const HAS_TABLE: bool;

    /// The exponential of an input `gap` steps below the row's greatest.
    fn get(&self, table: &[i32], gap: u8) -> I1F31;
}

/// Exponentials from a table that ends where they stop mattering.
#[derive(Clone, Copy, Debug)]
pub struct Tabulated {}

impl Exponentials for Tabulated {
    const HAS_TABLE: bool = true;

    #[inline(always)]
    fn get(&self, table: &[i32], gap: u8) -> I1F31 {
        I1F31::from_bits(table.get(usize::from(gap)).copied().unwrap_or(0))
    }
}

/// Exponentials worked out each time, for when a flash budget has no room for a table.
#[derive(Clone, Copy, Debug)]
pub struct Computed {
    /// From steps of the input to the bits of an exponent.
    pub multiplier: Multiplier,
    /// The greatest gap whose exponent fits its type. Beyond it, the exponential is zero.
    pub radius: u8,
}

impl Computed {
    /// For inputs whose step is `step / 2^26`.
    pub const fn new(step: Multiplier) -> Self {
        let multiplier = if step.shift() > 31 { Multiplier::from_bits(i32::MAX, 31) } else { step };
        let radius = match 26i32.wrapping_sub(multiplier.shift()) {
            4.. => u8::MAX,
            left @ 0.. => 31 << left,
            right => 31u8.wrapping_shr(right.unsigned_abs()),
        };
        Self { multiplier, radius }
    }

    fn exponent(&self, gap: u8) -> I6F26 {
        I6F26::from_bits(self.multiplier.apply(i32::from(gap).wrapping_neg()))
    }
}

impl Exponentials for Computed {
    const HAS_TABLE: bool = false;

    #[inline(never)]
    fn get(&self, _: &[i32], gap: u8) -> I1F31 {
        if gap > self.radius { I1F31::ZERO } else { exp_of_negative(self.exponent(gap)) }
    }
}

/// SOFTMAX from int8 to int8 or int16, where the output's range stands for zero to one.
#[derive(Clone, Copy, Debug)]
pub struct Softmax<O, E> {
    /// The length of a row.
    pub length: usize,
    /// Where the exponentials come from.
    pub exponentials: E,
    /// The output type.
    pub types: Types<O>,
}

impl<O: Integer, E: Exponentials> Layer for Softmax<O, E> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let table = if E::HAS_TABLE { operands.input(1)? } else { &[] };
        let exponential = |gap| self.exponentials.get(table, gap);
        for_each_row::<i8, O>(operands, self.length, |row| {
            let (greatest, sum, halvings) = sum_exponentials(row.values(), exponential);
            let (inverse, shift) = reciprocal(sum.to_bits() as u32);
            // To halves of an output step, from 31 fraction bits over the sum's 19.
            let shift = shift.wrapping_add(halvings).wrapping_add(30 - 19);
            let shift = shift.wrapping_sub(const { size_of::<O>() as u32 * 8 }).min(31);
            row.map(|value| {
                keep_rolled();
                let share =
                    multiply(inverse.to_bits(), exponential(gap(greatest, value)).to_bits());
                let steps = share.wrapping_shr(shift).wrapping_add(1) >> 1;
                O::wrap(steps.wrapping_add(O::LEAST).min(O::GREATEST))
            });
        })
    }
}

/// The same from int8 to int8 in half the time, for a layer with enough elements to repay its flash.
/// Input 1 has all 256 exponentials.
#[derive(Clone, Copy, Debug)]
pub struct LongSoftmax {
    /// The length of a row, at most [`Self::MAX_LENGTH`].
    pub length: usize,
}

impl LongSoftmax {
    /// The most exponentials whose sum fits a word.
    pub const MAX_LENGTH: usize = 4095;
}

impl Layer for LongSoftmax {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let table: &[i32; 256] = operands.input(1)?.first_chunk().ok_or(Fault::Buffer)?;
        for_each_row::<i8, i8>(operands, self.length, |row| {
            let greatest =
                row.values().iter().fold(i8::MIN, |greatest, &value| greatest.max(value));
            let exponential =
                |value| table.get(usize::from(gap(greatest, value))).copied().unwrap_or(0);
            let terms = row
                .values()
                .iter()
                .map(|&value| (exponential(value) as u32).wrapping_add(1 << 11) >> 12);
            let (inverse, shift) = reciprocal(terms.fold(0, u32::wrapping_add));
            let shift = shift.wrapping_add(30 - 19 - 8 - 1).min(30);
            row.map(|value| {
                let halves =
                    halved_product(inverse.to_bits(), exponential(value)).wrapping_shr(shift);
                i8::saturate(halves.wrapping_sub(255) >> 1)
            });
        })
    }
}

/// [`multiply`] without its last bit, which is the high word of a long product.
#[inline(always)]
fn halved_product(a: i32, b: i32) -> i32 {
    if cfg!(all(thumb1, not(thumb2))) {
        return multiply(a, b) >> 1;
    }
    (i64::from(a).wrapping_mul(b.into()).wrapping_add(1 << 30) >> 32) as i32
}

/// LOG_SOFTMAX in int8, with an output scale of 1/16 and zero point 127.
#[derive(Clone, Copy, Debug)]
pub struct LogSoftmax {
    /// The length of a row.
    pub length: usize,
    /// The exponents; their exponentials are the [`Tabulated`] ones in input 1.
    pub exponents: Computed,
    /// From the bits of an exponent back to steps of the input.
    pub inverse: Multiplier,
}

impl Layer for LogSoftmax {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let table = operands.input(1)?;
        for_each_row::<i8, i8>(operands, self.length, |row| {
            let (greatest, sum, halvings) =
                sum_exponentials(row.values(), |gap| Tabulated {}.get(table, gap));
            let log_sum =
                log(sum).to_bits().saturating_add(LN_2.to_bits().wrapping_mul(halvings as i32));
            // From this gap on, an exponent less the logarithm would not fit.
            let limit = self.inverse.apply(log_sum.wrapping_add(i32::MIN)).wrapping_neg();
            row.map(|value| match gap(greatest, value) {
                gap if gap > self.exponents.radius || i32::from(gap) >= limit => i8::MIN,
                gap => {
                    let real = self.exponents.exponent(gap).to_bits().saturating_sub(log_sum);
                    i8::saturate(rounding_shift_right(real, 22).wrapping_add(127))
                }
            });
        })
    }
}

#[inline(always)]
fn gap(greatest: i8, value: i8) -> u8 {
    greatest.wrapping_sub(value) as u8
}

/// A row's greatest value, the sum of its exponentials, and how often that was halved to fit.
#[inline(always)]
fn sum_exponentials(values: &[i8], exponential: impl Fn(u8) -> I1F31) -> (i8, I13F19, u32) {
    let greatest = values.iter().fold(i8::MIN, |greatest, &value| {
        keep_rolled();
        greatest.max(value)
    });
    let mut sum = values.iter().fold(0u64, |sum, &value| {
        keep_rolled();
        let bits = exponential(gap(greatest, value)).to_bits() as u32;
        sum.wrapping_add((bits.wrapping_add(1 << 11) >> 12).into())
    });
    let mut halvings = 0u32;
    while sum > i32::MAX as u64 {
        keep_rolled();
        (sum, halvings) = (sum >> 1, halvings.wrapping_add(1));
    }
    (greatest, I13F19::from_bits(sum as i32), halvings)
}

/// L2_NORMALIZATION in int8, with an output scale of 1/128 and zero point 0.
#[derive(Clone, Copy, Debug)]
pub struct L2Normalization {
    /// The length of a row.
    pub length: usize,
    /// The input's zero point.
    pub zero_point: i32,
}

impl Layer for L2Normalization {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        for_each_row::<i8, i8>(operands, self.length, |row| {
            let centred = row.values().iter().map(|value| value.centre(self.zero_point));
            let squares =
                centred.fold(0i32, |sum, value| sum.wrapping_add(value.wrapping_mul(value)));
            let inverse = inverse_square_root(squares);
            let scale = Multiplier::from_bits(inverse.bits(), inverse.shift().wrapping_add(7));
            row.map(|value| i8::saturate(scale.apply(value.centre(self.zero_point))));
        })
    }
}
