//! What it costs to read the same bytes of flash again for every band.
//!
//! Most users name no chip, so the rates are a mean over memory without wait states, flash behind a
//! few lines of cache (an STM32F4) and serial flash behind 16 KB of it (an RP2350).

use crate::task::Task;

/// The cycles for a byte that only the small cache has lost.
const SMALL_CACHE_MISS: f64 = 0.1;
/// The further cycles for one that the large cache has lost too.
const LARGE_CACHE_MISS: f64 = 2.0;
/// The large cache holds this much beside the schedule, and nothing of twice as much.
const LARGE_CACHE_BYTES: f64 = 12.0 * 1024.0;
/// About the code that one call of a kernel runs.
const CODE_BYTES: usize = 1024;

/// The flash that tasks read when they run band by band in turn.
#[derive(Clone, Copy, Default)]
pub struct Stalls {
    /// At each tick.
    bytes: usize,
    /// In all, after the first reading.
    bytes_again: f64,
}

impl Stalls {
    /// Adds a task that runs in bands of `width`.
    pub fn with(self, task: &Task, width: usize) -> Self {
        let (bytes, bands) = (task.weight_bytes + CODE_BYTES, task.units.div_ceil(width.max(1)));
        let again = bytes as f64 * bands.saturating_sub(1) as f64;
        Self { bytes: self.bytes + bytes, bytes_again: self.bytes_again + again }
    }

    pub fn cycles(self) -> f64 {
        let lost = (self.bytes as f64 / LARGE_CACHE_BYTES - 1.0).clamp(0.0, 1.0);
        self.bytes_again * (SMALL_CACHE_MISS + lost * LARGE_CACHE_MISS)
    }
}
