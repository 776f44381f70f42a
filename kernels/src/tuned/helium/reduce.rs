//! The maximum or average of a run of windows that all have the same size.

/// What a [`Reduce`] computes, and how.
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
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Windows {
    pub count: usize,
    pub rows: usize,
    pub columns: usize,
    pub row_bytes: usize,
    /// The bytes from one window to the next.
    pub step: usize,
    /// Just over `2^31 / taps`, so that a rounding multiply takes ties away from zero.
    pub reciprocal: i32,
    pub min: i32,
    pub max: i32,
}

#[cfg(helium)]
type Routine = unsafe extern "C" fn(*const i8, *mut i8, &Windows);

/// The routine of a pool.
#[derive(Clone, Copy, Debug)]
pub struct Reduce {
    channels: usize,
    reduction: Reduction,
    unrolled: Option<[usize; 2]>,
    #[cfg(helium)]
    routine: Routine,
}

impl Reduce {
    /// The instance for pixels of `CHANNELS` and `reduction as u8`. It unrolls windows of `ROWS`
    /// by `COLUMNS` and takes no others; if both are zero, it loops over any.
    pub const fn new<
        const CHANNELS: usize,
        const REDUCTION: u8,
        const ROWS: usize,
        const COLUMNS: usize,
    >() -> Self {
        const { assert!(CHANNELS > 0 && CHANNELS < 1 << 30 && REDUCTION < 3) };
        const { assert!((ROWS == 0) == (COLUMNS == 0)) };
        Self {
            channels: CHANNELS,
            reduction: match REDUCTION {
                0 => Reduction::Max,
                1 => Reduction::Mean,
                _ => Reduction::WideMean,
            },
            unrolled: if ROWS == 0 { None } else { Some([ROWS, COLUMNS]) },
            #[cfg(helium)]
            routine: routine::<CHANNELS, REDUCTION, ROWS, COLUMNS>,
        }
    }

    /// The twin, for a shape that is known only at run time.
    #[cfg(not(helium))]
    pub const fn twin(channels: usize, reduction: Reduction, unrolled: Option<[usize; 2]>) -> Self {
        Self { channels, reduction, unrolled }
    }

    /// The channels of a pixel.
    pub const fn channels(&self) -> usize {
        self.channels
    }

    /// What this instance computes.
    pub const fn reduction(&self) -> Reduction {
        self.reduction
    }

    /// The rows and columns of its windows, if it unrolls them.
    pub const fn unrolled(&self) -> Option<[usize; 2]> {
        self.unrolled
    }

    /// Computes a pixel of `output` for each window.
    #[inline(always)]
    pub(super) fn run(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Option<()> {
        if self
            .unrolled
            .is_some_and(|[rows, columns]| (rows, columns) != (windows.rows, windows.columns))
        {
            return None;
        }
        let last_window = windows.count.checked_sub(1)?.checked_mul(windows.step)?;
        let last_row = windows.rows.checked_sub(1)?.checked_mul(windows.row_bytes)?;
        let row = windows.columns.checked_mul(self.channels).filter(|&bytes| bytes > 0)?;
        let input = input.get(..last_window.checked_add(last_row)?.checked_add(row)?)?;
        self.call(windows, input, output.get_mut(..windows.count.checked_mul(self.channels)?)?)
    }

    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline(always)]
    fn call(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Option<()> {
        // SAFETY: `run` has checked that no count is zero and that the slices hold every window.
        unsafe { (self.routine)(input.as_ptr(), output.as_mut_ptr(), windows) };
        Some(())
    }

    #[cfg(not(helium))]
    fn call(&self, windows: &Windows, input: &[i8], output: &mut [i8]) -> Option<()> {
        for (window, pixel) in output.chunks_mut(self.channels.max(1)).enumerate() {
            for (channel, output) in pixel.iter_mut().enumerate() {
                let (mut greatest, mut sum) = (i32::MIN, 0i32);
                for row in 0..windows.rows {
                    let first = window * windows.step + row * windows.row_bytes + channel;
                    for column in 0..windows.columns {
                        let value = i32::from(*input.get(first + column * self.channels)?);
                        (greatest, sum) = (greatest.max(value), sum.wrapping_add(value));
                    }
                }
                let mean = |sum| dunnock_core::doubling_high_multiply(sum, windows.reciprocal);
                let value = match self.reduction {
                    Reduction::Max => greatest,
                    Reduction::Mean => mean((sum as i16).into()),
                    Reduction::WideMean => mean(sum),
                };
                *output = value.max(windows.min).min(windows.max) as i8;
            }
        }
        Some(())
    }
}

#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<
    const CHANNELS: usize,
    const REDUCTION: u8,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    input: *const i8,
    output: *mut i8,
    windows: &Windows,
) {
    routine!("reduce.s", channels = const CHANNELS, reduction = const REDUCTION, rows = const ROWS, columns = const COLUMNS)
}
