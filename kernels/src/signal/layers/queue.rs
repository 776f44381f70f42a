//! The operators that keep samples from run to run. Each has one unit.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use crate::base::{Layer, Operands, copy_u8, cut, from_mut};

/// Frames, delays or stacks rows of int16. Each row has a queue, which takes in a piece at a time and
/// gives a frame if it has one, or else zeros.
///
/// Output 1 is the state: whether it has run and the length of every queue, as words, and then the queues.
/// Output 2, if there is one, is whether every frame was whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queue {
    /// The pieces of a row.
    pub pieces: usize,
    /// The samples of a piece.
    pub piece: usize,
    /// The samples of a frame.
    pub frame: usize,
    /// The samples that go after a frame.
    pub step: usize,
    /// The zeros that a queue starts with.
    pub zeros: usize,
    /// How many more times the very first piece goes in.
    pub repeats: usize,
}

impl Queue {
    /// The int16 values that the state takes before the queues.
    pub const HEADER: usize = 4;

    /// The samples that a queue can come to hold.
    pub const fn capacity(&self) -> usize {
        let longest = if self.zeros > self.frame { self.zeros } else { self.frame };
        longest.saturating_add(self.piece)
    }
}

impl Layer for Queue {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut output) = (operands.input::<i16>(0)?, operands.output::<i16>(0)?);
        let (header, mut queues) = operands
            .output::<i16>(1)?
            .split_first_chunk_mut::<{ Self::HEADER }>()
            .ok_or(Fault::Buffer)?;
        let [has_run, kept]: [u32; 2] = bytemuck::cast(*header);
        let (start, repeats) =
            if has_run == 0 { (self.zeros, self.repeats) } else { (kept as usize, 0) };
        let (mut length, mut is_whole) = (start, true);
        while !input.is_empty() {
            let queue = cut(&mut queues, self.capacity().max(1))?;
            length = start;
            for _ in 0..self.pieces.max(1) {
                let piece = input.split_off(..self.piece.max(1)).ok_or(Fault::Buffer)?;
                for _ in 0..=repeats {
                    copy_u8::run::<true>(
                        cast_slice(piece),
                        cast_slice_mut(from_mut(queue, length)?),
                    );
                    length = length.wrapping_add(piece.len());
                }
                let frame = cut(&mut output, self.frame)?;
                if length < self.frame {
                    frame.fill(0);
                    is_whole = false;
                } else {
                    copy_u8::run::<true>(cast_slice(queue), cast_slice_mut(frame));
                    copy_u8::slide::<true>(cast_slice_mut(queue), self.step.wrapping_mul(2));
                    length = length.wrapping_sub(self.step);
                }
            }
        }
        *header = bytemuck::cast([1, length as u32]);
        operands.output::<u8>(2)?.fill(is_whole.into());
        Ok(())
    }
}

/// A sample that can be added to.
pub trait Saturating: Pod + Default + Sync {
    /// The sum, or the nearest to it.
    fn plus(self, other: Self) -> Self;
}

impl Saturating for i16 {
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }
}

impl Saturating for f32 {
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

/// Adds overlapping frames up. Output 1 is the state, with a frame for each row.
#[derive(Clone, Copy, Debug)]
pub struct OverlapAdd<T> {
    /// The frames of a row.
    pub frames: usize,
    /// The samples of a frame.
    pub frame: usize,
    /// The samples from one frame to the next.
    pub step: usize,
    /// Their type.
    pub samples: PhantomData<T>,
}

impl<T: Saturating> Layer for OverlapAdd<T> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut output) = (operands.input::<T>(0)?, operands.output::<T>(0)?);
        let mut state = operands.output::<T>(1)?;
        while !state.is_empty() {
            let sums = cut(&mut state, self.frame.max(1))?;
            for _ in 0..self.frames {
                let frame = input.split_off(..self.frame).ok_or(Fault::Buffer)?;
                sums.iter_mut().zip(frame).for_each(|(sum, &sample)| *sum = sum.plus(sample));
                copy_u8::run::<true>(
                    cast_slice(sums),
                    cast_slice_mut(cut(&mut output, self.step)?),
                );
                copy_u8::slide::<true>(
                    cast_slice_mut(sums),
                    self.step.wrapping_mul(size_of::<T>()),
                );
                from_mut(sums, self.frame.wrapping_sub(self.step))?.fill(T::default());
            }
        }
        Ok(())
    }
}
