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
            let under = Under { lines, left, width, row_length, count };
            // Only int16 has no tuned pool on any core, so only it spends flash on speed here.
            let (fours, rest) =
                if size_of::<T>() == 2 { pixel.as_chunks_mut::<4>() } else { (&mut [][..], pixel) };
            let mut channel = 0usize;
            for four in fours {
                (*four, channel) = (self.channels(&under, channel), channel.wrapping_add(4));
            }
            for slot in rest {
                ([*slot], channel) = (self.channels(&under, channel), channel.wrapping_add(1));
            }
            column = column.wrapping_add(1);
            if column == columns.output {
                (row, column) = (row.wrapping_add(1), 0);
            }
        }
        Ok(())
    }
}

/// The part of a window that lies inside the image.
struct Under<'a, T> {
    /// Its rows, whole.
    lines: &'a [T],
    /// Its first value in each of those, and its number of them.
    left: usize,
    width: usize,
    row_length: usize,
    /// Its pixels.
    count: usize,
}

impl<T: Pod + PartialOrd, S: Copy, F: Pooling<T, S>> Pool<T, S, F> {
    /// The outputs of `N` channels from `first` on.
    #[inline(always)]
    fn channels<const N: usize>(&self, under: &Under<'_, T>, first: usize) -> [T; N] {
        let (mut states, mut start, Clamped { function, .. }) =
            ([self.start; N], under.left, &self.pooling);
        while let Ok(line @ [_, ..]) = part(under.lines, start, under.width) {
            let mut index = first;
            while let Some(values) = line.get(index..).and_then(<[T]>::first_chunk::<N>) {
                for (state, &value) in states.iter_mut().zip(values) {
                    *state = function.step(*state, value);
                }
                index = index.wrapping_add(self.channels);
            }
            start = start.wrapping_add(under.row_length);
        }
        let mut outputs = [T::zeroed(); N];
        for (output, state) in outputs.iter_mut().zip(states) {
            *output = self.pooling.clamp(function.finish(state, under.count));
        }
        outputs
    }
}
