//! Convolutions, depthwise convolutions and pools, over pixels whose windows have the same taps.

use dunnock_core::Fault;

use super::{at, extent, holds};
use crate::tuned::Routine;
use crate::tuned::float::{Clamp, Unit};
use crate::tuned::routine::routine;

/// What becomes of the values under a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// Each channel weighs all the inputs of each tap, and the taps of a row adjoin.
    Conv,
    /// The same with taps at any distance, for dilation and groups.
    SpacedConv,
    /// Each channel weighs its own input.
    Depthwise,
    /// The greatest of each channel's inputs. NaN is passed over.
    Maximum,
    /// Their mean.
    Mean,
}

impl Fold {
    /// Whether all channels read the same inputs.
    pub const fn is_conv(self) -> bool {
        matches!(self, Self::Conv | Self::SpacedConv)
    }

    /// Whether there are weights and biases.
    pub const fn is_weighted(self) -> bool {
        !matches!(self, Self::Maximum | Self::Mean)
    }
}

/// Folds the windows of a rectangle of pixels, for groups of channels. A group's weights are
/// `[row][column][input][channel]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Windows {
    /// What computes.
    pub unit: Unit,
    /// What it computes.
    pub fold: Fold,
    /// The channels of a group.
    pub width: usize,
    /// The bounds of the outputs.
    pub clamp: Clamp,
}

impl Windows {
    /// The most channels of a group.
    pub const fn greatest_width(unit: Unit) -> usize {
        match unit {
            Unit::Fpu => 4,
            Unit::Helium => 8,
        }
    }

    /// The values that are read after the last weight, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<usize> {
        let fits = self.width >= 1 && self.width <= Self::greatest_width(self.unit);
        if fits && self.clamp.is_valid() { Some(self.unit.overread(self.width)) } else { None }
    }
}

/// The distances within a layer's operands, in values. Each pair is down, then across.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    /// Between the windows of neighbouring pixels.
    pub input: [usize; 2],
    /// Between their outputs.
    pub output: [usize; 2],
    /// Between the taps of a window. [`Fold::Conv`] takes `depth` for the second.
    pub tap: [usize; 2],
    /// The inputs that a channel reads at one tap, which only for a convolution is more than one.
    pub depth: usize,
    /// The weights of one channel in a whole row of the filter, which for a pool are none.
    pub filter_row: usize,
    /// The same in the whole filter.
    pub filter: usize,
}

/// The operands of a [`Windows`].
pub struct Job<'a> {
    /// From the first tap of the first pixel.
    pub input: &'a [f32],
    /// From that tap's, in the first group.
    pub weights: &'a [f32],
    /// From the first channel's.
    pub biases: &'a [f32],
    /// From the first channel of the first pixel.
    pub output: &'a mut [f32],
    /// The distances.
    pub steps: &'a Steps,
    /// The rows and columns of pixels.
    pub pixels: [usize; 2],
    /// The rows and columns of taps.
    pub taps: [usize; 2],
    /// The number of groups.
    pub groups: usize,
}

impl Routine<Windows> {
    /// Folds the job's windows.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// Returns the inputs of a tap for one channel, and the distance to the next tap.
    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(usize, usize), Fault> {
        let Windows { fold, width, .. } = self.shape;
        let Job { steps, pixels, taps, groups, .. } = *job;
        let depth = if fold.is_conv() { steps.depth } else { 1 };
        let across = if fold == Fold::Conv { depth } else { steps.tap[1] };
        let (Some(1..), 1.., 1.., 1.., 1..) =
            (pixels[0].checked_mul(pixels[1]), taps[0], taps[1], groups, depth)
        else {
            return Err(Fault::Shape);
        };
        let area = |[rows, columns]: [usize; 2], [down, across]: [usize; 2], piece| {
            extent(rows, down, extent(columns, across, piece))
        };
        let channels = groups.saturating_mul(width);
        let tap = if fold.is_conv() { depth } else { channels };
        holds(job.input, area(pixels, steps.input, area(taps, [steps.tap[0], across], tap)))?;
        holds(job.output, area(pixels, steps.output, channels))?;
        if fold.is_weighted() {
            let window = area(taps, [steps.filter_row, depth], depth);
            let weights = extent(groups, steps.filter, window).saturating_mul(width);
            holds(job.weights, weights.saturating_add(self.reach))?;
            holds(job.biases, channels)?;
        }
        Ok((depth, across))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        let (depth, across) = self.check(&job)?;
        let Windows { unit, fold, width, clamp } = self.shape;
        let Job { input, weights, biases, output, steps, pixels, taps, groups } = job;
        let area = |[rows, columns]: [usize; 2]| {
            (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
        };
        for (y, x) in area(pixels) {
            for channel in 0..groups * width {
                let corner = y * steps.input[0] + x * steps.input[1];
                let corner = corner + if fold.is_conv() { 0 } else { channel };
                let mut sum = if fold == Fold::Maximum { f32::MIN } else { 0.0 };
                for (row, column) in area(taps) {
                    let tap = corner + row * steps.tap[0] + column * across;
                    let first = channel / width * steps.filter + row * steps.filter_row;
                    for index in 0..depth {
                        let value = at(input, tap + index)?;
                        let weight = (first + column * depth + index) * width + channel % width;
                        sum = match fold {
                            Fold::Maximum => unit.greater(sum, value),
                            Fold::Mean => unit.add(sum, value),
                            _ => unit.add(sum, unit.multiply(value, at(weights, weight)?)),
                        };
                    }
                }
                let result = match fold {
                    Fold::Maximum => sum,
                    Fold::Mean => sum / (taps[0] * taps[1]) as f32,
                    _ => unit.add(sum, at(biases, channel)?),
                };
                let slot = output.get_mut(y * steps.output[0] + x * steps.output[1] + channel);
                *slot.ok_or(Fault::Buffer)? = unit.clamp(result, clamp);
            }
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        let (depth, across) = self.check(&job)?;
        let Windows { unit, fold, width, .. } = self.shape;
        let Job { input, weights, biases, output, steps, pixels, taps, groups } = job;
        let bytes = |values: usize| values.wrapping_mul(size_of::<f32>());
        // From the end of `count` pieces of `piece` values to the start of the next step.
        let skip = |step: usize, count: usize, piece: usize| {
            bytes(step.wrapping_sub(count.wrapping_mul(piece)))
        };
        let loaded = match unit {
            _ if fold.is_conv() => depth,
            Unit::Fpu => width,
            Unit::Helium => 0,
        };
        let call = Call {
            input: input.as_ptr(),
            output: output.as_mut_ptr(),
            columns_left: pixels[1],
            columns: pixels[1],
            across: [bytes(steps.input[1]), bytes(steps.output[1])],
            down: [steps.input, steps.output].map(|[down, across]| skip(down, pixels[1], across)),
            pixels: pixels[0].wrapping_mul(pixels[1]),
            weights: weights.as_ptr(),
            biases: biases.as_ptr(),
            channel_bytes: bytes(groups.wrapping_mul(width)),
            tap_rows: taps[0],
            tap_columns: taps[1],
            run: if fold == Fold::Conv { taps[1].wrapping_mul(depth) } else { depth },
            tap_skip: skip(across, 1, loaded),
            row_skip: skip(steps.tap[0], taps[1], across),
            weights_row_skip: skip(steps.filter_row, taps[1], depth).wrapping_mul(width),
            weights_group_skip: skip(steps.filter, taps[0], steps.filter_row).wrapping_mul(width),
        };
        // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
        unsafe { (self.code)(call) };
        Ok(())
    }
}

/// A [`Job`] as the assembly takes it, and changes it. Distances are in bytes, and may wrap. A skip
/// is what a pointer lacks for its next step once the loop before has moved it.
#[cfg(dsp)]
#[repr(C)]
pub struct Call {
    input: *const f32,
    output: *mut f32,
    columns_left: usize,
    columns: usize,
    /// For the input and the output.
    across: [usize; 2],
    /// Their skips after a row of pixels.
    down: [usize; 2],
    pixels: usize,
    weights: *const f32,
    biases: *const f32,
    channel_bytes: usize,
    tap_rows: usize,
    tap_columns: usize,
    /// The inputs that adjoin.
    run: usize,
    tap_skip: usize,
    row_skip: usize,
    weights_row_skip: usize,
    weights_group_skip: usize,
}

#[cfg(dsp)]
const _: () = assert!(
    crate::tuned::routine::in_order!(Call: input, output, columns_left, columns, across, down)
);

routine! {
    dsp: Windows -> usize,
    fn(call: Call),
    ["windows_f32_fpu.s", "windows_f32_helium.s", "windows_f32.s"],
    |shape| {
        helium = matches!(shape.unit, Unit::Helium),
        conv = shape.fold.is_conv(),
        spaced = matches!(shape.fold, Fold::SpacedConv),
        weighted = shape.fold.is_weighted(),
        maximum = matches!(shape.fold, Fold::Maximum),
        width = shape.width,
        min = shape.clamp.min.to_bits(),
        max = shape.clamp.max.to_bits(),
        pixels = core::mem::offset_of!(Call, pixels),
        weights = core::mem::offset_of!(Call, weights),
        biases = core::mem::offset_of!(Call, biases),
        channel_bytes = core::mem::offset_of!(Call, channel_bytes),
        tap_rows = core::mem::offset_of!(Call, tap_rows),
        tap_columns = core::mem::offset_of!(Call, tap_columns),
        run = core::mem::offset_of!(Call, run),
        tap_skip = core::mem::offset_of!(Call, tap_skip),
        row_skip = core::mem::offset_of!(Call, row_skip),
        weights_row_skip = core::mem::offset_of!(Call, weights_row_skip),
        weights_group_skip = core::mem::offset_of!(Call, weights_group_skip),
    }
}
