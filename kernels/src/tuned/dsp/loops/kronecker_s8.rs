//! Four products from one long multiplication, for filters that slide along a row.

use dunnock_core::Fault;

use super::{extent, holds};
use crate::tuned::Routine;
use crate::tuned::dsp::Line;
use crate::tuned::dsp::stream::MAX_SHIFT;
use crate::tuned::routine::{checked, in_order, routine, times};

/// The bits of a *field*. Three of them make a long sum.
pub const FIELD: u32 = 21;
/// What the two lower fields start from, so that they never borrow. No sum in a field may reach it.
pub const BIAS: i32 = 1 << (FIELD - 1);
/// The taps of a step.
pub const TAPS: usize = 4;

/// Two values as one factor.
#[inline(always)]
pub const fn pair(low: i8, high: i8) -> i32 {
    (low as i32).wrapping_add((high as i32) << FIELD)
}

/// Computes tiles of a row for every channel, by Kronecker substitution.
///
/// The inputs `a, b` times the weights `v, u`, each as a [`pair`], give the fields `av`, `au + bv` and
/// `bu`. With `u, v` as neighbouring taps, the middle one belongs to the output at `a`, and the others
/// to the outputs on either side. So each *column* of long sums gives two outputs: one from its low
/// field and the high field before it, and one from its middle.
///
/// A *line* is a run of pairs that one row of taps slides along. Weights are two pairs for each step of
/// each line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kronecker {
    /// The columns of the tile.
    pub columns: usize,
    /// The number of lines.
    pub lines: usize,
    /// The steps along each.
    pub steps: usize,
    /// The words from one line to the next.
    pub pitch: usize,
    /// The words from one channel's weights to the next one's.
    pub filter: usize,
    /// The number of channels.
    pub channels: usize,
    /// The right shift of all channels.
    pub shift: u8,
}

/// One channel's constants, and what passes from one of its tiles to the next.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Channel {
    /// The starting sum, less [`BIAS`].
    pub start: i32,
    /// From a sum to an output.
    pub line: Line,
    /// The upper word of the last long sum.
    pub carry: i32,
}
dunnock_core::pod!(Channel { start, line, carry });

const _: () = assert!(in_order!(Channel: start, line, carry));

/// The lengths of a [`Kronecker`]'s operands.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    inputs: usize,
    weights: usize,
    outputs: usize,
}

impl Kronecker {
    /// The registers hold so many long sums.
    pub const MAX_COLUMNS: usize = 3;
    const MAX_STEPS: usize = 16;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { columns, lines, steps, pitch, filter, channels, shift } = *self;
        // Inputs and outputs are found by immediate offsets of 12 bits.
        let fits = matches!((columns, steps), (1..=Self::MAX_COLUMNS, 1..=Self::MAX_STEPS))
            && matches!((lines, pitch, channels), (1..=256, 1..=960, 1..=512))
            && matches!((filter, shift), (1..=0xFFFF, 1..=MAX_SHIFT));
        if !fits {
            return None;
        }
        Some(Reach {
            inputs: (lines - 1) * pitch + 2 * steps - 1 + columns,
            weights: checked!(times(channels - 1, filter)) + 2 * steps * lines,
            outputs: 2 * columns * channels,
        })
    }

    /// The lines of a pass, which keep the code within 1 KB. Short lines have short loads.
    pub const fn body(&self) -> usize {
        let mut body = if self.pitch <= 60 { 20 } else { Self::MAX_STEPS } / self.steps;
        while !self.lines.is_multiple_of(body) || (body - 1) * self.pitch > 960 {
            body -= 1;
        }
        body
    }
}

/// The operands of a [`Kronecker`].
pub struct Job<'a> {
    /// From the first pair in the first line.
    pub inputs: &'a [i32],
    /// From the first channel's for that line.
    pub weights: &'a [i32],
    /// Each channel's.
    pub channels: &'a mut [Channel],
    /// Two pixels for each column.
    pub output: &'a mut [i8],
    /// The number of neighbouring tiles.
    pub tiles: usize,
}

impl Routine<Kronecker> {
    /// Computes the job's tiles.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        if job.tiles == 0 {
            return Err(Fault::Shape);
        }
        holds(job.inputs, extent(job.tiles, self.shape.columns, self.reach.inputs))?;
        holds(job.weights, self.reach.weights)?;
        holds(job.channels, self.shape.channels)?;
        holds(job.output, job.tiles.saturating_mul(self.reach.outputs))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Kronecker { columns, lines, steps, pitch, filter, channels, shift } = self.shape;
        let word = |words: &[i32], at: usize| words.get(at).map_or(0, |&word| i64::from(word));
        for (index, channel) in job.channels.iter_mut().take(channels).enumerate() {
            let mut outputs = job.output.iter_mut().skip(index).step_by(channels);
            for column in 0..columns * job.tiles {
                let sum =
                    (0..2 * steps * lines).fold(i64::from(BIAS) * (1 + (1 << FIELD)), |sum, at| {
                        let input =
                            word(job.inputs, at / (2 * steps) * pitch + at % (2 * steps) + column);
                        sum.wrapping_add(input * word(job.weights, index * filter + at))
                    });
                let [low, middle] = [sum, sum >> FIELD].map(|bits| bits as i32 & (2 * BIAS - 1));
                let sums = [low + (channel.carry >> (2 * FIELD - 32)), middle];
                for (sum, output) in sums.into_iter().zip(&mut outputs) {
                    *output = channel.line.apply(shift, sum.wrapping_add(channel.start));
                }
                channel.carry = (sum >> 32) as i32;
            }
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Job { inputs, weights, channels, output, tiles } = job;
        // SAFETY: `check` has held each slice to what the code touches, and there is a tile.
        unsafe {
            (self.code)(
                inputs.as_ptr(),
                weights.as_ptr(),
                channels.as_mut_ptr(),
                output.as_mut_ptr(),
                tiles,
            )
        };
        Ok(())
    }
}

routine! {
    dsp: Kronecker -> Reach,
    fn(inputs: *const i32, weights: *const i32, channels: *mut Channel, output: *mut i8, tiles: usize),
    ["kronecker_s8.s"],
    |shape| {
        columns = shape.columns,
        lines = shape.lines,
        steps = shape.steps,
        body = shape.body(),
        pitch = shape.pitch,
        filter = shape.filter,
        channels = shape.channels,
        shift = shape.shift,
        field = FIELD,
    }
}
