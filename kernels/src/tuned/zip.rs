//! What the loops over two broadcast inputs have in common.

use bytemuck::Pod;
use dunnock_core::{Fault, Multiplier};

use crate::base::Operands;

/// How an input lines up with the output's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// As bytes, two of them would be loaded as one halfword, which may be unaligned.
#[repr(u32)]
pub enum Side {
    /// It has an element for each output.
    Full,
    /// It is one row, which serves all.
    Row,
    /// It has one element for each row.
    Column,
}

/// The operands of such a loop.
pub struct Job<'a, T> {
    /// A [full](Side::Full) one may be `None`, and then lies in the output.
    pub inputs: [Option<&'a [T]>; 2],
    /// The output.
    pub output: &'a mut [T],
    /// Its rows.
    pub rows: usize,
    /// The elements of each.
    pub length: usize,
}

impl<'a, T: Pod> Job<'a, T> {
    /// A layer's band. Its units are rows of `row` elements, or else the elements of one row.
    #[inline(always)]
    pub(super) fn of(
        row: Option<usize>,
        units: usize,
        operands: &mut Operands<'a>,
    ) -> Result<Self, Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        let (rows, length) = row.map_or((1, units), |length| (units, length));
        Ok(Self { inputs, output: operands.output(0)?, rows, length })
    }

    /// Holds the operands to the counts, given the `T`s of an input element and of an output one.
    #[inline(always)]
    pub(super) fn check(
        &self,
        [left, right]: [Side; 2],
        [input, output]: [usize; 2],
    ) -> Result<(), Fault> {
        let elements @ 1.. = self.rows.saturating_mul(self.length) else {
            return Err(Fault::Shape);
        };
        let holds = |values: Option<&[T]>, side| match side {
            Side::Full => {
                values.map_or(input == output, |it| it.len() >= elements.saturating_mul(input))
            }
            Side::Row => values.unwrap_or_default().len() >= self.length.saturating_mul(input),
            Side::Column => values.unwrap_or_default().len() >= self.rows.saturating_mul(input),
        };
        let fits = holds(self.inputs[0], left) && holds(self.inputs[1], right);
        if fits && self.output.len() >= elements.saturating_mul(output) {
            Ok(())
        } else {
            Err(Fault::Buffer)
        }
    }

    /// The `size` units of input `side` that output `index` takes.
    pub(super) fn element(
        &self,
        sides: [Side; 2],
        side: usize,
        index: usize,
        size: usize,
    ) -> Option<&[T]> {
        let at = match sides.get(side)? {
            Side::Full => index,
            Side::Row => index.checked_rem(self.length)?,
            Side::Column => index.checked_div(self.length)?,
        };
        self.inputs.get(side)?.unwrap_or(self.output).get(at * size..)?.get(..size)
    }

    /// The addresses of the inputs and of the output.
    #[cfg(dsp)]
    #[inline(always)]
    pub(super) fn pointers(self) -> (*const T, *const T, *mut T) {
        let ([left, right], output) = (self.inputs, self.output.as_mut_ptr());
        let start = |input: Option<&[T]>| input.map_or(output.cast_const(), <[T]>::as_ptr);
        (start(left), start(right), output)
    }
}

/// A function of two quantized values, whose result is then rescaled. Where they need a common scale,
/// that is twice the left one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The sum.
    Sum,
    /// The product.
    Product,
    /// The square of the difference, of int8 values.
    SquaredDifference,
    /// The difference of two int32 sums, for an int8 output.
    Difference,
}

impl Operation {
    /// The bits that inputs of `size` bytes gain before they are brought to a common scale, if they are.
    pub const fn headroom(self, size: usize) -> u32 {
        match (self, size) {
            (Self::Sum, 1) => 20,
            (Self::Sum, _) => 15,
            (Self::SquaredDifference, _) => 7,
            (Self::Product | Self::Difference, _) => 0,
        }
    }

    /// The bytes of an input, given those of an output.
    pub const fn input_size(self, size: usize) -> usize {
        if matches!(self, Self::Difference) { 4 } else { size }
    }
}

/// The numbers of an [`Operation`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Terms {
    /// Those of the inputs. int16 values have none, and nor has the right input of a difference.
    pub zero_points: [i32; 2],
    /// From the right input to the common scale. It shifts right by 1 to 23 bits.
    pub fine: Multiplier,
    /// From the result to the output. So does this.
    pub multiplier: Multiplier,
    /// The output's zero point and clamp.
    pub output: [i32; 3],
}

const _: () = assert!(super::routine::in_order!(Terms: zero_points, fine, multiplier, output));

impl Terms {
    /// The result of `operation` on values of `size` bytes, before it is rescaled.
    pub fn combine(&self, operation: Operation, size: usize, [left, right]: [i32; 2]) -> i32 {
        let (left, right) =
            (left.wrapping_sub(self.zero_points[0]), right.wrapping_sub(self.zero_points[1]));
        let headroom = operation.headroom(size);
        let scaled = || ((left << headroom) >> 1, self.fine.apply(right << headroom));
        match operation {
            Operation::Sum => scaled().0.wrapping_add(scaled().1),
            Operation::Product => left.wrapping_mul(right),
            Operation::SquaredDifference => scaled().0.wrapping_sub(scaled().1).wrapping_pow(2),
            Operation::Difference => left.wrapping_sub(right),
        }
    }

    /// The twin of the loops: `rescale` takes each result to an output of `size` bytes.
    pub(super) fn fill(
        &self,
        (operation, sides, size): (Operation, [Side; 2], usize),
        job: Job<'_, i8>,
        rescale: impl Fn(i32) -> i32,
    ) -> Option<()> {
        for index in 0..job.rows * job.length {
            let value = |side| {
                let bytes = job.element(sides, side, index, operation.input_size(size))?;
                let (&top, rest) = bytes.split_last()?;
                Some(
                    rest.iter()
                        .rev()
                        .fold(top.into(), |value: i32, &byte| value << 8 | i32::from(byte as u8)),
                )
            };
            let output =
                rescale(self.combine(operation, size, [value(0)?, value(1)?])).to_le_bytes();
            let place = job.output.get_mut(index * size..)?.get_mut(..size)?;
            place.iter_mut().zip(output).for_each(|(slot, byte)| *slot = byte as i8);
        }
        Some(())
    }
}
