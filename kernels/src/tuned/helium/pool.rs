//! Maximum and average pooling.

use core::ops::Range;

use dunnock_core::Fault;

use super::Reduce;
use super::reduce::Windows;
use crate::base::{Layer, Operands, Window, cut};
use crate::tuned::pooling::{Run, each_run, window_step};

/// A pool over the taps inside the input. Units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The geometry.
    pub window: Window,
    /// The arithmetic.
    pub reduce: Reduce,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl Layer for Pool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, mut output) = (operands.input(0)?, operands.output::<i8>(0)?);
        each_run(&self.window, band, |run| {
            self.pool(run, input, output).ok_or(Fault::Buffer)?;
            cut(&mut output, run.count.wrapping_mul(self.reduce.channels())).map(drop)
        })
    }
}

impl Pool {
    #[inline(always)]
    fn pool(&self, run: Run, input: &[i8], output: &mut [i8]) -> Option<()> {
        let (Run { start, count, rows, columns }, channels) = (run, self.reduce.channels());
        let share = (1usize << 31).checked_div(rows.wrapping_mul(columns))?;
        let windows = Windows {
            count,
            rows,
            columns,
            row_bytes: self.window.columns.input.wrapping_mul(channels),
            step: window_step(&self.window).wrapping_mul(channels),
            reciprocal: share.wrapping_add(1).min(i32::MAX as usize) as i32,
            min: self.min,
            max: self.max,
        };
        self.reduce.run(&windows, input.get(start.wrapping_mul(channels)..)?, output)
    }
}
