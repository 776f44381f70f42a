//! Maximum and average pools. Units are output pixels.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops;
use super::loops::pool_s8::{Fold, Windows};
use crate::base::{Layer, Operands, Window, cut, from, keep_rolled, part_mut};
use crate::tuned::pooling::{Run, each_run, window_step};

/// What both pools have in common. No window is empty.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The window, which has no dilation.
    pub window: Window,
    /// The channels of a pixel.
    pub channels: usize,
    /// The least and the greatest output.
    pub clamp: [i32; 2],
}

/// The offsets of a window's pixels from its first.
struct Taps {
    offset: usize,
    /// The pixels left in all, and in this row.
    left: usize,
    left_in_row: usize,
    width: usize,
    channels: usize,
    /// From the end of one of the window's rows to the next.
    gap: usize,
}

impl Taps {
    /// The next offset, or the first again once there is none.
    #[inline(always)]
    fn next(&mut self) -> usize {
        let Some(left) = self.left.checked_sub(1) else { return 0 };
        let tap = self.offset;
        (self.left, self.left_in_row) = (left, self.left_in_row.wrapping_sub(1));
        self.offset = self.offset.wrapping_add(self.channels);
        if self.left_in_row == 0 {
            (self.offset, self.left_in_row) = (self.offset.wrapping_add(self.gap), self.width);
        }
        tap
    }
}

impl Pool {
    /// Whether the loop has a reach for the longest run of windows.
    pub const fn fits(&self) -> bool {
        let Window { rows, columns } = &self.window;
        let windows = if columns.output == 1 { rows.output } else { columns.output };
        let step = window_step(&self.window).saturating_mul(self.channels);
        loops::Pool { windows, step, channels: self.channels }.reach().is_some()
    }

    #[inline(always)]
    fn taps(&self, &Run { rows, columns, .. }: &Run) -> Taps {
        Taps {
            offset: 0,
            left: rows.wrapping_mul(columns),
            left_in_row: columns,
            width: columns,
            channels: self.channels,
            gap: self.window.columns.input.wrapping_sub(columns).wrapping_mul(self.channels),
        }
    }

    /// The windows of `run`, with `count` channels from `first` on.
    #[inline(always)]
    fn windows<'a>(
        &self,
        input: &'a [i8],
        run: &Run,
        [first, count]: [usize; 2],
    ) -> Result<Windows<'a>, Fault> {
        let input = from(input, run.start.wrapping_mul(self.channels).wrapping_add(first))?;
        let step = window_step(&self.window).wrapping_mul(self.channels);
        Windows::new(loops::Pool { windows: run.count, step, channels: count }, input)
            .ok_or(Fault::Buffer)
    }
}

/// The greatest value of each channel: of four taps, then of that and three more, and so on.
#[derive(Clone, Copy, Debug)]
pub struct MaxPool {
    /// The geometry and the clamp.
    pub pool: Pool,
}

impl Layer for MaxPool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut output) = (operands.input(0)?, operands.output(0)?);
        each_run(&self.pool.window, band, |run| {
            self.reduce(input, &run, cut(&mut output, run.count.wrapping_mul(self.pool.channels))?)
        })
    }
}

impl MaxPool {
    #[inline(never)]
    fn reduce(&self, input: &[i8], run: &Run, output: &mut [i8]) -> Result<(), Fault> {
        let windows = self.pool.windows(input, run, [0, self.pool.channels])?;
        let mut taps = self.pool.taps(run);
        let (first, mut again) = (taps.next(), false);
        while !again || taps.left > 0 {
            let four = [first, taps.next(), taps.next(), taps.next()];
            windows.run(&four, Fold::Max { again, clamp: self.pool.clamp, output })?;
            again = true;
        }
        Ok(())
    }
}

/// The mean of each channel, with ties away from zero. The scratch holds `tile * block` sums.
#[derive(Clone, Copy, Debug)]
pub struct AveragePool {
    /// The geometry and the clamp. A window has fewer than 2^16 taps.
    pub pool: Pool,
    /// The pixels that are summed together: one, unless a block is a whole pixel.
    pub tile: usize,
    /// The channels that are summed together.
    pub block: usize,
}

impl Layer for AveragePool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut output) = (operands.input(0)?, operands.output(0)?);
        let (sums, Pool { window, channels, .. }) = (operands.output::<i32>(1)?, &self.pool);
        for sum in &mut *sums {
            keep_rolled();
            *sum = 0;
        }
        each_run(window, band, |mut run| {
            let divisor = Divisor::new(run.rows.wrapping_mul(run.columns) as u32)?;
            let (mut left, mut first) = (run.count, 0);
            while left > 0 {
                run.count = left.min(self.tile);
                let count = self.block.min(channels.wrapping_sub(first));
                let sums = part_mut(sums, 0, run.count.wrapping_mul(count))?;
                self.sum(input, &run, [first, count], sums)?;
                divisor.drain(sums, self.pool.clamp, cut(&mut output, sums.len())?);
                first = first.wrapping_add(count);
                if first == *channels {
                    run.start = run.start.wrapping_add(run.count.wrapping_mul(window_step(window)));
                    (left, first) = (left.wrapping_sub(run.count), 0);
                }
            }
            Ok(())
        })
    }
}

impl AveragePool {
    #[inline(never)]
    fn sum(
        &self,
        input: &[i8],
        run: &Run,
        channels: [usize; 2],
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let (windows, mut taps) = (self.pool.windows(input, run, channels)?, self.pool.taps(run));
        while let count @ 1.. = taps.left {
            let four = [taps.next(), taps.next(), taps.next(), taps.next()];
            windows.run(&four, Fold::Sum { count, sums })?;
        }
        Ok(())
    }
}

/// Divides by multiplying, since Armv6-M cannot divide.
struct Divisor {
    count: u32,
    /// `2^24 / count`, with which a quotient comes out at most one too small.
    reciprocal: u32,
}

impl Divisor {
    fn new(count: u32) -> Result<Self, Fault> {
        Ok(Self { count, reciprocal: (1u32 << 24).checked_div(count).ok_or(Fault::Shape)? })
    }

    /// Writes the means of `sums`, and leaves them zero.
    #[inline(never)]
    fn drain(&self, sums: &mut [i32], [min, max]: [i32; 2], output: &mut [i8]) {
        for (slot, output) in sums.iter_mut().zip(output) {
            let sum = core::mem::take(slot);
            let rounded = sum.unsigned_abs().wrapping_add(self.count / 2);
            let above = (rounded.wrapping_mul(self.reciprocal) >> 24).wrapping_add(1);
            let mean = above.wrapping_sub((above.wrapping_mul(self.count) > rounded).into()) as i32;
            *output = (if sum < 0 { mean.wrapping_neg() } else { mean }).max(min).min(max) as i8;
        }
    }
}
