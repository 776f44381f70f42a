//! The arithmetic of a depthwise convolution: each channel's taps times its own weights.

#[cfg(helium)]
use core::mem::offset_of;

use dunnock_core::Fault;

use crate::tuned::Routine;
use crate::tuned::helium::requantize::group_starts;
use crate::tuned::helium::walk::{Footprint, Scan};
use crate::tuned::helium::{Form, Limits, Types, Walk, lane_channel};
use crate::tuned::routine::{checked, routine, times};

/// The loop of a depthwise convolution. Layers that differ by whole groups of channels share it.
///
/// The filters are a stream of groups of output channels: the biases in lane order; for each tap,
/// row by row, the weights in channel order and of the values' type; then the vectors of [`Form::vectors`] for every four
/// lanes. The last group overlaps the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dw {
    /// The filter's height.
    pub rows: usize,
    /// The filter's width.
    pub columns: usize,
    /// What a group holds.
    pub lanes: Lanes,
    /// The bytes of output that the last group shares with the one before.
    pub overlap: usize,
    /// Whether the products of neighbouring taps are added in 16 bits. That holds them unless both
    /// weights are -128.
    pub paired: bool,
    /// The requantization.
    pub form: Form,
}

/// How the outputs that are computed together map onto the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Sixteen channels.
    Sixteen,
    /// Eight channels.
    Eight,
    /// Sixteen channels of two neighbouring pixels, taken as one pixel of twice the channels. The
    /// stride must be one, and a row at least as long as the window.
    TwoPixels,
    /// Eight input channels, with two filters each.
    Doubled,
    /// Four input channels, with four filters each.
    Quadrupled,
    /// Eight channels of int16 values.
    Halfwords,
}

impl Lanes {
    /// Every mapping.
    pub const ALL: [Self; 6] = [
        Self::Sixteen,
        Self::Eight,
        Self::TwoPixels,
        Self::Doubled,
        Self::Quadrupled,
        Self::Halfwords,
    ];

    /// The types of the values.
    pub const fn types(self) -> Types {
        if matches!(self, Self::Halfwords) { Types::Int16 } else { Types::Int8 }
    }

    /// The output channels of a group.
    pub const fn channels(self) -> usize {
        self.outputs() / self.types().size()
    }

    /// The bytes of a group's outputs.
    pub const fn outputs(self) -> usize {
        if matches!(self, Self::Eight) { 8 } else { 16 }
    }

    /// The base-two logarithm of the outputs that read one input.
    pub const fn sharing(self) -> u32 {
        match self {
            Self::Sixteen | Self::Eight | Self::TwoPixels | Self::Halfwords => 0,
            Self::Doubled => 1,
            Self::Quadrupled => 2,
        }
    }
}

/// What gives the [`Lengths`] for any number of groups. The fields are so narrow that none of those
/// can overflow.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The outputs of a whole group, and those that the overlapping one adds.
    outputs: [u8; 2],
    /// The words of the stream for a whole group, and for the overlapping one.
    stream: [u16; 2],
    sharing: u8,
    /// The words that start the scratch: each tap's address, three for the spill of a vector store
    /// and, with a table, each tap's offset.
    table: u16,
    /// The pixels of zero points that follow: one for taps in the padding and, for two pixels at a
    /// time, one for each row's tap that is half in it.
    padding: u16,
}

/// The lengths of a layer's operands. The input may have any: what it lacks is padding.
#[derive(Clone, Copy, Debug)]
pub struct Lengths {
    /// The bytes of an input pixel.
    pub inputs: usize,
    /// The bytes of an output pixel.
    pub outputs: usize,
    /// The words of the stream.
    pub stream: usize,
    /// The words of the scratch.
    pub scratch: usize,
}

impl Dw {
    /// An offset of 12 bits must span a row of the table.
    const MOST_TAPS: usize = 1023;

    /// The number of taps.
    pub const fn taps(&self) -> usize {
        self.rows.wrapping_mul(self.columns)
    }

    /// Whether the taps' addresses are read from a table. Registers hold nine, but a load of fewer
    /// than sixteen bytes can use only the low ones.
    pub const fn is_tabled(&self) -> bool {
        self.taps() > 9
            || !matches!(self.lanes, Lanes::Sixteen | Lanes::TwoPixels | Lanes::Halfwords)
    }

    /// The words of the scratch before the taps' offsets.
    const fn addresses(&self) -> usize {
        self.taps() + 3
    }

    /// The lengths of the operands, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let (taps, lanes) = (checked!(times(self.rows, self.columns)), self.lanes.outputs());
        let two_pixels = matches!(self.lanes, Lanes::TwoPixels);
        let together =
            if two_pixels { 2 } else { self.lanes.types().size() << self.lanes.sharing() };
        let overlaps_well = self.overlap < lanes && self.overlap.is_multiple_of(together);
        if !matches!(taps, 1..=Self::MOST_TAPS)
            || !overlaps_well
            || !self.lanes.types().takes(self.form)
        {
            return None;
        }
        let group = (self.lanes.channels() * (1 + self.form.vectors()) + lanes / 4 * taps) as u16;
        Some(Reach {
            outputs: [lanes as u8, ((lanes - self.overlap) % lanes) as u8],
            stream: [group, if self.overlap > 0 { group } else { 0 }],
            sharing: self.lanes.sharing() as u8,
            table: (self.addresses() + if self.is_tabled() { taps } else { 0 }) as u16,
            padding: if two_pixels { self.rows as u16 + 1 } else { 1 },
        })
    }
}

impl Reach {
    /// The lengths for pixels of `whole_groups` groups and, if the shape has an overlap, one more.
    #[inline(always)]
    pub fn lengths(&self, whole_groups: u16) -> Lengths {
        let total = |[whole, last]: [usize; 2]| whole * usize::from(whole_groups) + last;
        let outputs = total(self.outputs.map(usize::from));
        let inputs = outputs.wrapping_shr(self.sharing.into());
        let padding = inputs.wrapping_mul(self.padding.into()).div_ceil(4);
        let stream = total(self.stream.map(usize::from));
        Lengths { inputs, outputs, stream, scratch: padding + usize::from(self.table) }
    }
}

impl Routine<Dw> {
    /// Starts on a band, at its first output pixel.
    #[inline(always)]
    pub fn start<'a>(
        &'a self,
        whole_groups: u16,
        walk: &Walk,
        input: &'a [i8],
        pixel: usize,
    ) -> Windows<'a> {
        let (Dw { rows, columns, .. }, run) = (self.shape, self.reach.lengths(whole_groups).inputs);
        let scan = walk.scan(input, (pixel, 0), Footprint { rows, columns, run }, run);
        Windows { routine: self, whole_groups, input, scan }
    }
}

/// A [`Dw`] on its way through a band. It ties the scan to the shape that it was made for.
pub struct Windows<'a> {
    routine: &'a Routine<Dw>,
    whole_groups: u16,
    input: &'a [i8],
    scan: Scan<'a>,
}

impl Windows<'_> {
    /// Computes the next `pixels`, which must be all that `output` holds.
    #[inline(always)]
    pub fn run(
        &mut self,
        (pixels, output): (usize, &mut [i8]),
        stream: &[i32],
        scratch: &mut [i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let lengths = self.routine.reach.lengths(self.whole_groups);
        let fits = pixels.checked_mul(lengths.outputs) == Some(output.len())
            && stream.len() >= lengths.stream
            && scratch.len() >= lengths.scratch;
        if !fits || pixels == 0 || self.whole_groups == 0 {
            return Err(Fault::Buffer);
        }
        cfg_select! {
            helium => { self.call(lengths, output, stream, scratch, limits) }
            _ => { self.twin((pixels, output), stream, scratch, limits) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &mut self,
        (pixels, output): (usize, &mut [i8]),
        stream: &[i32],
        _scratch: &mut [i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let Routine { shape, reach, .. } = self.routine;
        let outputs = reach.lengths(self.whole_groups).outputs;
        for pixel in output.chunks_mut(outputs.max(1)).take(pixels) {
            let mut rest = stream;
            for first in group_starts(outputs, shape.lanes.outputs()) {
                let group = rest.split_off(..reach.stream[0].into()).ok_or(Fault::Buffer)?;
                self.twin_group(group, first, pixel, limits).ok_or(Fault::Buffer)?;
            }
            self.scan.advance();
        }
        Ok(())
    }

    /// Computes the group of channels that starts at `first`.
    fn twin_group(
        &self,
        group: &[i32],
        first: usize,
        pixel: &mut [i8],
        limits: Limits,
    ) -> Option<()> {
        let shape @ Dw { rows, columns, form, .. } = self.routine.shape;
        let (lanes, bytes, types) =
            (shape.lanes.channels(), shape.lanes.outputs(), shape.lanes.types());
        let (biases, rest) = group.split_at_checked(lanes)?;
        let (weights, scales) = rest.split_at_checked(bytes / 4 * shape.taps())?;
        let weights: &[i8] = bytemuck::try_cast_slice(weights).ok()?;
        for (lane, &bias) in biases.iter().enumerate() {
            let (channel, size, mut sum) = (lane_channel(lanes, lane), types.size(), bias);
            let taps = (0..rows).flat_map(|row| (0..columns).map(move |column| [row, column]));
            for (index, tap) in taps.enumerate() {
                let at = (first + channel * size) >> shape.lanes.sharing();
                let read = |byte| self.scan.read(self.input, tap, at + byte);
                let value = [read(0)?, read(size - 1)?];
                let weight = weights.get(index * bytes + channel * size..)?.get(..size)?;
                sum = sum.wrapping_add(Types::value(value.get(..size)?) * Types::value(weight));
            }
            let value = form.apply(sum, form.scale(scales, lane)?, limits);
            types.store(pixel.get_mut(first..)?, channel, value)?;
        }
        Some(())
    }

    #[cfg(helium)]
    #[inline(always)]
    fn call(
        &mut self,
        lengths: Lengths,
        output: &mut [i8],
        stream: &[i32],
        scratch: &mut [i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let (output, table) = (output.as_mut_ptr_range(), scratch.as_mut_ptr());
        let work = Work {
            stream: stream.as_ptr(),
            whole_groups: self.whole_groups.into(),
            stream_end: stream.as_ptr().wrapping_add(lengths.stream),
            output_end: output.end,
            table,
            padding: table.wrapping_add(self.routine.reach.table.into()),
            inputs: lengths.inputs,
            limits,
        };
        // With only this copy's address taken, the rest of `self` stays off the stack.
        let mut scan = self.scan;
        // SAFETY: `run` has checked the slices, and the scan was made for this shape.
        unsafe {
            (self.routine.code)((&raw mut scan).cast(), output.start, (&raw const work).cast())
        };
        self.scan = scan;
        Ok(())
    }
}

/// The loop's operands besides the scan.
#[cfg(helium)]
#[repr(C)]
struct Work {
    stream: *const i32,
    whole_groups: usize,
    stream_end: *const i32,
    output_end: *mut i8,
    table: *mut i32,
    padding: *mut i32,
    inputs: usize,
    limits: Limits,
}

#[cfg(helium)]
const _: () = assert!(crate::tuned::routine::in_order!(
    Work: stream, whole_groups, stream_end, output_end, table, padding, inputs, limits
));

/// Where the loop's frame has its copy of the work, after the scan's address.
#[cfg(helium)]
const WORK: usize = 4;

routine! {
    helium: Dw -> Reach,
    fn(scan: *mut (), output: *mut i8, work: *const ()),
    ["dw_s8_group.s", "dw_s8.s"],
    |shape| {
        rows = shape.rows,
        columns = shape.columns,
        taps = shape.taps(),
        lanes = shape.lanes.outputs(),
        wide = shape.lanes.outputs() == 16,
        sharing = shape.lanes.sharing(),
        two_pixels = matches!(shape.lanes, Lanes::TwoPixels),
        tabled = shape.is_tabled(),
        offsets = 4 * shape.addresses(),
        overlap = shape.overlap,
        paired = shape.paired,
        quads = shape.lanes.channels() / 4,
        halfwords = matches!(shape.lanes, Lanes::Halfwords),
        rectified = matches!(shape.form, Form::Rectified),
        signed = matches!(shape.form, Form::Signed),
        general = matches!(shape.form, Form::General | Form::Wide),
        once = shape.form.rounds_once(),
        limits_zero_point = offset_of!(Limits, zero_point),
        limits_min = offset_of!(Limits, min),
        limits_max = offset_of!(Limits, max),
        frame = WORK + size_of::<Work>(),
        stream = WORK + offset_of!(Work, stream),
        stream_end = WORK + offset_of!(Work, stream_end),
        output_end = WORK + offset_of!(Work, output_end),
        table = WORK + offset_of!(Work, table),
        padding = WORK + offset_of!(Work, padding),
        inputs = WORK + offset_of!(Work, inputs),
        limits = WORK + offset_of!(Work, limits),
        scan_x = Scan::X,
        scan_column_step = Scan::COLUMN_STEP,
        scan_left = Scan::LEFT,
        scan_row_bytes = Scan::ROW_BYTES,
        scan_zero_point = Scan::ZERO_POINT,
    }
}
