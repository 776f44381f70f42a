//! The maximum or average of a run of windows that all have the same size.

use dunnock_core::{Fault, doubling_high_multiply};

use crate::base::part;
use crate::tuned::Routine;
use crate::tuned::routine::{checked, in_order, routine, times};

/// The loop of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The channels of a pixel.
    pub channels: usize,
    /// What it computes.
    pub reduction: Reduction,
    /// The rows and columns of the windows, if it unrolls them and takes no others.
    pub unrolled: Option<[usize; 2]>,
}

/// What a [`Pool`] computes, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The maximum.
    Max,
    /// The average, summed in 16 bits.
    Mean,
    /// The average, summed in 32 bits.
    WideMean,
}

impl Reduction {
    /// The channels that it takes at once.
    pub const fn lanes(self) -> usize {
        if matches!(self, Self::WideMean) { 4 } else { 16 }
    }

    /// The most taps for which the result is exact.
    pub const fn most_taps(self) -> usize {
        match self {
            Self::Max => usize::MAX,
            Self::Mean => 256,
            // The reciprocal's error, at most 128 n / 2^31, must stay below 1 / 2n.
            Self::WideMean => 2896,
        }
    }
}

/// Windows that lie wholly in the input, the first at its start.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Windows {
    /// The number of windows.
    pub count: usize,
    /// The height of each.
    pub rows: usize,
    /// The width of each.
    pub columns: usize,
    /// The length of an input row.
    pub row_bytes: usize,
    /// The bytes from one window to the next.
    pub step: usize,
    /// Just over `2^31 / taps`, so that a rounding multiply takes ties away from zero.
    pub reciprocal: i32,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

/// The lengths of both operands follow from the channels and the [`Windows`].
#[derive(Clone, Copy, Debug)]
pub struct Reach {}

impl Pool {
    /// The most taps of an unrolled window.
    const MOST_UNROLLED: usize = 16;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let [rows, columns] = self.window();
        match (self.channels, checked!(times(rows, columns))) {
            (1..0x4000_0000, 1..=Self::MOST_UNROLLED) => Some(Reach {}),
            _ => None,
        }
    }

    /// The taps that the code holds.
    const fn window(&self) -> [usize; 2] {
        if let Some(window) = self.unrolled { window } else { [1, 1] }
    }

    #[cfg(helium)]
    const fn groups(&self) -> usize {
        self.channels.div_ceil(self.reduction.lanes())
    }
}

impl Routine<Pool> {
    /// Computes a pixel of `output` for each window.
    #[inline(always)]
    pub fn run(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Result<(), Fault> {
        self.check(windows, input, output).ok_or(Fault::Buffer)?;
        cfg_select! {
            helium => { self.call(windows, input, output) }
            _ => { self.twin(windows, input, output) }
        }
    }

    #[inline(always)]
    fn check(&self, windows: &Windows, input: &[i8], output: &[i8]) -> Option<()> {
        let Pool { channels, unrolled, .. } = self.shape;
        if unrolled
            .is_some_and(|[rows, columns]| (rows, columns) != (windows.rows, windows.columns))
        {
            return None;
        }
        let last_window = windows.count.checked_sub(1)?.checked_mul(windows.step)?;
        let last_row = windows.rows.checked_sub(1)?.checked_mul(windows.row_bytes)?;
        let row = windows.columns.checked_mul(channels).filter(|&bytes| bytes > 0)?;
        input.get(..last_window.checked_add(last_row)?.checked_add(row)?)?;
        output.get(..windows.count.checked_mul(channels)?).map(drop)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Result<(), Fault> {
        self.check(windows, input, output).ok_or(Fault::Buffer)?;
        let Pool { channels, reduction, .. } = self.shape;
        for (window, pixel) in output.chunks_mut(channels.max(1)).take(windows.count).enumerate() {
            for (channel, output) in pixel.iter_mut().enumerate() {
                let (mut greatest, mut sum) = (i32::MIN, 0i32);
                for row in 0..windows.rows {
                    let first = window * windows.step + row * windows.row_bytes;
                    let row = part(input, first, windows.columns * channels)?;
                    for value in row.iter().skip(channel).step_by(channels.max(1)) {
                        let value = i32::from(*value);
                        (greatest, sum) = (greatest.max(value), sum.wrapping_add(value));
                    }
                }
                let value = match reduction {
                    Reduction::Max => greatest,
                    Reduction::Mean => {
                        doubling_high_multiply((sum as i16).into(), windows.reciprocal)
                    }
                    Reduction::WideMean => doubling_high_multiply(sum, windows.reciprocal),
                };
                *output = value.max(windows.min).min(windows.max) as i8;
            }
        }
        Ok(())
    }

    #[cfg(helium)]
    #[inline(always)]
    fn call(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Result<(), Fault> {
        // SAFETY: `run` has checked that no count is zero and that the slices hold every window.
        unsafe { (self.code)(input.as_ptr(), output.as_mut_ptr(), windows) };
        Ok(())
    }
}

const _: () =
    assert!(in_order!(Windows: count, rows, columns, row_bytes, step, reciprocal, min, max));

routine! {
    helium: Pool -> Reach,
    fn(input: *const i8, output: *mut i8, windows: &Windows),
    ["pool_s8.s"],
    |shape| {
        channels = shape.channels,
        max = matches!(shape.reduction, Reduction::Max),
        wide = matches!(shape.reduction, Reduction::WideMean),
        lanes = shape.reduction.lanes(),
        groups = shape.groups(),
        short = shape.groups() * shape.reduction.lanes() - shape.channels,
        unrolled = shape.unrolled.is_some(),
        rows = shape.window()[0],
        columns = shape.window()[1],
    }
}
