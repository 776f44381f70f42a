//! The quick walk over two inputs, of which one has the output's shape.

use core::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::{Binary, Clamped, Types};
use crate::base::copy::copy;
use crate::base::{Copying, Operands, keep_rolled};

/// A function of two values that can take them in either order.
pub trait Reversible<T>: Binary<T> + Copy {
    /// The type of [`reversed`](Self::reversed).
    type Reversed: Reversible<T, Reversed = Self>;

    /// The function with its left and right exchanged.
    fn reversed(self) -> Self::Reversed;
}

impl<T: Copy + PartialOrd + Sync, F: Reversible<T>> Reversible<T> for Clamped<T, F> {
    type Reversed = Clamped<T, F::Reversed>;

    #[inline]
    fn reversed(self) -> Self::Reversed {
        Clamped { function: self.function.reversed(), min: self.min, max: self.max }
    }
}

/// Applies a function to input 0 and as many repeats of input 1 as fit beside it. That is one value
/// for each channel, with pixels as units, or else a whole tensor.
#[derive(Clone, Copy, Debug)]
pub struct Repeated<T, F> {
    /// The function.
    pub function: F,
    /// The type of the values.
    pub types: Types<T>,
}

impl<T: Pod, F: Reversible<T>> Copying for Repeated<T, F> {
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let output = operands.output::<T>(0)?;
        // The planner nearly always runs this in place, so that is the only quick loop.
        match (operands.input_unless_in_place::<T>(0)?, operands.input_unless_in_place(1)?) {
            (None, Some(right)) => in_place(&self.function, output, right),
            (Some(left), None) => in_place(&self.function.reversed(), output, left),
            (Some(left), Some(right)) => {
                copy::<ALIGNED>(cast_slice(left), cast_slice_mut(output))?;
                in_place(&self.function, output, right)
            }
            (None, None) => output.iter_mut().try_for_each(|slot| {
                keep_rolled();
                self.function.apply(*slot, *slot).map(|result| *slot = result)
            }),
        }
    }
}

#[inline(never)]
fn in_place<T: Pod, F: Reversible<T>>(
    &function: &F,
    mut output: &mut [T],
    others: &[T],
) -> Result<(), Fault> {
    while let Some(row @ [_, ..]) = output.split_off_mut(..others.len()) {
        for (slot, &other) in row.iter_mut().zip(others) {
            *slot = function.apply(*slot, other)?;
        }
    }
    Ok(())
}
