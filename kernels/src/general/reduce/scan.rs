//! Walks along one axis. Units are the blocks of `length * stride` inputs that the outer axes index.

use core::mem::replace;
use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut};
use crate::general::elementwise::{Number, Types, for_each_row};

/// The index of the first greatest or least element along an axis.
#[derive(Clone, Copy, Debug)]
pub struct ArgBest<T, O> {
    /// The length of the axis.
    pub length: usize,
    /// The elements from one index of the axis to the next.
    pub stride: usize,
    /// Whether the greatest is wanted.
    pub greatest: bool,
    /// The input and output types.
    pub types: Types<(T, O)>,
}

impl<T: Pod + PartialOrd, O: Pod + From<i32>> Layer for ArgBest<T, O> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut output) = (operands.input::<T>(0)?, operands.output::<O>(0)?);
        for _ in band {
            let block = input.split_off(..self.length.wrapping_mul(self.stride));
            let (block, slots) =
                block.zip(output.split_off_mut(..self.stride)).ok_or(Fault::Buffer)?;
            for (mut position, (slot, mut best)) in slots.iter_mut().zip(block).enumerate() {
                let (mut index, mut best_index) = (0i32, 0);
                while let Some(value) = block.get(position) {
                    if if self.greatest { value > best } else { value < best } {
                        (best, best_index) = (value, index);
                    }
                    (index, position) = (index.wrapping_add(1), position.wrapping_add(self.stride));
                }
                *slot = best_index.into();
            }
        }
        Ok(())
    }
}

/// The greatest elements of each row in order, and their indices.
#[derive(Clone, Copy, Debug)]
pub struct Top<T> {
    /// The length of a row.
    pub length: usize,
    /// How many are kept.
    pub count: usize,
    /// The element type.
    pub types: Types<T>,
}

impl<T: Pod + PartialOrd> Layer for Top<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut values, mut indices) =
            (operands.input::<T>(0)?, operands.output::<T>(0)?, operands.output::<i32>(1)?);
        for _ in band {
            let row = input.split_off(..self.length).ok_or(Fault::Buffer)?;
            let (values, indices) = (cut(&mut values, self.count)?, cut(&mut indices, self.count)?);
            for (seen, &value) in row.iter().enumerate() {
                let kept = values.get(..seen).unwrap_or(values);
                let place = kept
                    .iter()
                    .rposition(|&other| value <= other)
                    .map_or(0, |above| above.wrapping_add(1));
                let mut moving = (value, seen as i32);
                for (value, index) in values.iter_mut().zip(&mut *indices).skip(place) {
                    moving = (replace(value, moving.0), replace(index, moving.1));
                }
            }
        }
        Ok(())
    }
}

/// The sum of the elements so far along an axis. It can run in place.
#[derive(Clone, Copy, Debug)]
pub struct RunningSum<T> {
    /// The length of the axis.
    pub length: usize,
    /// The elements from one index of the axis to the next.
    pub stride: usize,
    /// Whether an element is left out of its own sum.
    pub exclusive: bool,
    /// Whether the sums start at the axis's end.
    pub reverse: bool,
    /// The element type.
    pub types: Types<T>,
}

impl<T: Number> Layer for RunningSum<T> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let block_length = self.length.wrapping_mul(self.stride);
        let (first, step) = match self.reverse {
            true => (block_length.wrapping_sub(self.stride), self.stride.wrapping_neg()),
            false => (0, self.stride),
        };
        for_each_row::<T, T>(operands, block_length, |row| {
            let block = row.map(|value| value);
            for lane in 0..self.stride {
                let (mut sum, mut position) = (T::default(), first.wrapping_add(lane));
                while let Some(slot) = block.get_mut(position) {
                    let before = sum;
                    sum = sum.plus(*slot);
                    *slot = if self.exclusive { before } else { sum };
                    position = position.wrapping_add(step);
                }
            }
        })
    }
}
