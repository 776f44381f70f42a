use core::ops::Range;

use dunnock_core::{Fault, Multiplier};

use crate::base::{Layer, Operands};
use crate::general::elementwise::{Integer, for_each_row, interpolate};

/// SOFTMAX in int16. Input 1 samples `e^x` from -10 to 0, and input 2 `1 / x` from 1 to 2.
#[derive(Clone, Copy, Debug)]
pub struct Softmax16 {
    /// The length of a row.
    pub length: usize,
    /// From steps of the input to those of the first table's argument.
    pub multiplier: Multiplier,
    /// A distance below the row's greatest value at which the table has ended.
    pub radius: i32,
}

impl Layer for Softmax16 {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let exponentials = operands.input(1)?.first_chunk().ok_or(Fault::Buffer)?;
        let reciprocals = operands.input(2)?.first_chunk().ok_or(Fault::Buffer)?;
        for_each_row::<i16, i16>(operands, self.length, |row| {
            let greatest = row.values().iter().copied().max().unwrap_or(0).into();
            let row = row.map(|value| {
                let gap = value.centre(greatest).max(self.radius.wrapping_neg());
                let argument = self.multiplier.apply(gap).wrapping_add(i16::GREATEST);
                interpolate(exponentials, i16::saturate(argument))
            });
            let sum = row.iter().fold(0i32, |sum, &value| sum.saturating_add(value.into())) as u32;

            // The sum as a power of two times 1 to 2, the latter with 16 fraction bits.
            let zeros = sum.leading_zeros();
            let mantissa = ((sum.wrapping_shl(zeros) >> 14).wrapping_add(1) >> 1) as i32;
            let inverse = interpolate(reciprocals, i16::saturate(mantissa.wrapping_sub(3 << 15)));
            for value in row {
                let share = i32::from(*value).wrapping_mul(inverse.into());
                let halves = share.wrapping_shr(30u32.wrapping_sub(zeros));
                *value = i16::saturate(halves.wrapping_add(1) >> 1);
            }
        })
    }
}
