use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use super::{Fold, Greatest, Sum};
use crate::base::{Layer, Operands, Window, part};
use crate::general::elementwise::{Clamped, Integer, Unary};

/// A fold over a window, and its last step.
pub trait Pooling<T, S>: Fold<T, S> {
    /// The output for the state after `count` elements.
    fn finish(&self, state: S, count: usize) -> T;
}

impl<T: Integer> Pooling<T, i32> for Greatest {
    #[inline(always)]
    fn finish(&self, greatest: i32, _: usize) -> T {
        T::wrap(greatest)
    }
}

impl Pooling<f32, f32> for Greatest {
    #[inline(always)]
    fn finish(&self, greatest: f32, _: usize) -> f32 {
        greatest
    }
}

impl<T: Integer> Pooling<T, i32> for Sum {
    #[inline(always)]
    fn finish(&self, sum: i32, count: usize) -> T {
        Average { count }.apply(sum)
    }
}

impl Pooling<f32, f32> for Sum {
    #[inline(always)]
    fn finish(&self, sum: f32, count: usize) -> f32 {
        Average { count }.apply(sum)
    }
}

/// From a sum to its mean. Integers round ties away from zero.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    /// The number of terms.
    pub count: usize,
}

impl<T: Integer> Unary<i32, T> for Average {
    #[inline]
    fn apply(&self, sum: i32) -> T {
        let count = self.count as u32;
        let magnitude = sum.unsigned_abs().wrapping_add(count / 2).checked_div(count).unwrap_or(0);
        T::wrap(if sum < 0 { magnitude.wrapping_neg() } else { magnitude } as i32)
    }
}

impl Unary<f32> for Average {
    #[inline]
    fn apply(&self, sum: f32) -> f32 {
        sum / self.count as f32
    }
}

/// The pooling of L2_POOL_2D.
#[derive(Clone, Copy, Debug)]
pub struct RootMeanSquare {}

impl Fold<f32> for RootMeanSquare {
    #[inline(always)]
    fn step(&self, sum: f32, value: f32) -> f32 {
        sum + value * value
    }
}

impl Pooling<f32, f32> for RootMeanSquare {
    fn finish(&self, sum: f32, count: usize) -> f32 {
        libm::sqrtf(sum / count as f32)
    }
}

/// Pools each channel over the part of a window that lies inside the image. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pool<T, S, F> {
    /// The window, which has no dilation.
    pub window: Window,
    /// The number of channels.
    pub channels: usize,
    /// The state before the first element.
    pub start: S,
    /// How elements combine, and the fused activation.
    pub pooling: Clamped<T, F>,
}

impl<T: Pod + PartialOrd + Sync, S: Copy + Sync, F: Pooling<T, S>> Layer for Pool<T, S, F> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut output) = (operands.input::<T>(0)?, operands.output::<T>(0)?);
        let Window { rows, columns } = &self.window;
        let (mut row, mut column) = self.window.locate(band.start);
        let first_row = rows.covered(row).start;
        let row_length = columns.input.wrapping_mul(self.channels);
        for _ in band {
            let (ys, xs) = (rows.covered(row), columns.covered(column));
            let top = ys.start.wrapping_sub(first_row).wrapping_mul(row_length);
            let lines = part(input, top, ys.len().wrapping_mul(row_length))?;
            let (left, width) =
                (xs.start.wrapping_mul(self.channels), xs.len().wrapping_mul(self.channels));
            let count = ys.len().wrapping_mul(xs.len());
            let pixel = output.split_off_mut(..self.channels).ok_or(Fault::Buffer)?;
            for (channel, slot) in pixel.iter_mut().enumerate() {
                let (mut state, mut start) = (self.start, left);
                while let Ok(line @ [_, ..]) = part(lines, start, width) {
                    let mut index = channel;
                    while let Some(&value) = line.get(index) {
                        state = self.pooling.function.step(state, value);
                        index = index.wrapping_add(self.channels);
                    }
                    start = start.wrapping_add(row_length);
                }
                *slot = self.pooling.clamp(self.pooling.function.finish(state, count));
            }
            column = column.wrapping_add(1);
            if column == columns.output {
                (row, column) = (row.wrapping_add(1), 0);
            }
        }
        Ok(())
    }
}
