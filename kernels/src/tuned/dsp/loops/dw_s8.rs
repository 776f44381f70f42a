//! The inner loop of depthwise filters of any size: five neighbouring outputs of one channel.

use core::ops::Range;

use dunnock_core::Fault;

use super::{MAX_DISTANCE, extent, holds, near};
use crate::base::part;
use crate::tuned::Routine;
use crate::tuned::dsp::{Form, Scale, Values};
use crate::tuned::routine::{checked, routine, span, times};

/// Computes a *tile* of neighbouring pixels, channel by channel. The inputs slide through five
/// registers as the taps go by, so a tap costs two loads and five multiplications. Taps in the
/// padding are left out.
///
/// A channel's record is a [`Header`], then its weights as bytes, padded to a word. *Positions*
/// count input pixels from the first window's first tap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dw {
    /// The outputs, at most [`Self::PIXELS`].
    pub pixels: usize,
    /// The first position to read.
    pub first: usize,
    /// One more than the last position to read.
    pub end: usize,
    /// The rows of the filter.
    pub height: usize,
    /// The columns of the filter.
    pub width: usize,
    /// The positions from one window to the next.
    pub stride: usize,
    /// The positions from one tap to the next.
    pub dilation: usize,
    /// The channels of an input pixel.
    pub channels: usize,
    /// The outputs of one input channel, of which a call computes one.
    pub multiplier: usize,
    /// The bytes from the input under one row of the filter to that under the next.
    pub pitch: usize,
    /// What to subtract from each input, so that padding counts for nothing.
    pub zero_point: i8,
    /// How sums become outputs.
    pub form: Form,
    /// The type of the inputs and the outputs.
    pub values: Values,
    /// Whether to load with LDRD.
    pub wide_loads: bool,
}

/// The start of a channel's record.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Header {
    /// The sum to start from.
    pub start: i32,
    /// How it becomes an output.
    pub scale: Scale,
}
dunnock_core::pod!(Header { start, scale });

const HEADER_WORDS: usize = size_of::<Header>() / 4;

/// What a [`Dw`] touches.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The input bytes under one row of the filter; none for a tile that lies in the padding.
    pub row: usize,
    /// The words of all records.
    pub records: usize,
    /// The bytes from the first output to the last.
    pub output: usize,
}

impl Dw {
    /// The outputs of a full tile.
    pub const PIXELS: usize = 5;
    /// The code is unrolled over a row of the filter, and the assembler goes through that once for
    /// each position of the stride.
    const MAX_WIDTH: usize = 128;

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { pixels, first, end, width, stride, dilation, channels, multiplier, .. } = *self;
        let fits = matches!(pixels, 1..=Self::PIXELS)
            && matches!((width, stride), (1..=Self::MAX_WIDTH, 1..=Self::MAX_WIDTH))
            && span(width, dilation, pixels * stride).is_some()
            && self.pitch <= MAX_DISTANCE;
        let (size, bytes) = (self.values.size(), checked!(times(channels, self.values.size())));
        let row = checked!(times(checked!(end.checked_sub(first)), bytes));
        if !fits || row > MAX_DISTANCE {
            return None;
        }
        let pixel = checked!(near(times(bytes, multiplier)));
        Some(Reach {
            row,
            records: checked!(times(channels, checked!(self.record_words()))),
            output: checked!(near(times(pixels, pixel))) - (multiplier - 1) * size,
        })
    }

    /// The bytes of an input pixel.
    #[inline(always)]
    pub const fn pixel_bytes(&self) -> usize {
        self.channels.wrapping_mul(self.values.size())
    }

    const fn record_words(&self) -> Option<usize> {
        Some(HEADER_WORDS + checked!(near(times(self.height, self.width))).div_ceil(4))
    }
}

/// The operands of a [`Dw`].
pub struct Job<'a> {
    /// From position `first` of the first of `rows`.
    pub input: &'a [i8],
    /// One for each input channel.
    pub records: &'a [i32],
    /// From the first output.
    pub output: &'a mut [i8],
    /// The rows of the filter that are inside the image.
    pub rows: Range<usize>,
}

impl Routine<Dw> {
    /// Computes one output for each input channel and pixel.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    /// Returns the number of rows to read.
    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<usize, Fault> {
        if job.rows.end > self.shape.height {
            return Err(Fault::Shape);
        }
        let rows = if self.reach.row == 0 { 0 } else { job.rows.len() };
        if rows > 0 {
            holds(job.input, extent(rows, self.shape.pitch, self.reach.row))?;
        }
        holds(job.records, self.reach.records)?;
        holds(job.output, self.reach.output)?;
        Ok(rows)
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Dw { pixels, first, end, width, stride, dilation, channels, pitch, .. } = self.shape;
        let (words, values) = (self.shape.record_words().ok_or(Fault::Shape)?, self.shape.values);
        for channel in 0..channels {
            let record = part(job.records, channel * words, words)?;
            let (&header, weights) =
                record.split_first_chunk::<HEADER_WORDS>().ok_or(Fault::Buffer)?;
            let Header { start, scale } = bytemuck::cast(header);
            let weights: &[i8] = bytemuck::cast_slice(weights);
            for pixel in 0..pixels {
                let mut sum = start;
                for (index, row) in job.rows.clone().enumerate() {
                    for (tap, &weight) in part(weights, row * width, width)?.iter().enumerate() {
                        let position = pixel * stride + tap * dilation;
                        if (first..end).contains(&position) {
                            let at = index * pitch
                                + ((position - first) * channels + channel) * values.size();
                            let value = values.load(job.input, at).ok_or(Fault::Buffer)?;
                            let centred = i32::from(value) - i32::from(self.shape.zero_point);
                            sum = sum.wrapping_add(centred * i32::from(weight));
                        }
                    }
                }
                let at = (pixel * channels + channel) * self.shape.multiplier * values.size();
                values
                    .store(job.output, at, scale.apply(self.shape.form, false, sum))
                    .ok_or(Fault::Buffer)?;
            }
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        let rows = self.check(&job)?;
        let (input, records) = (job.input.as_ptr(), job.records.as_ptr());
        let end = input.wrapping_add(self.shape.pixel_bytes());
        let first_weight = job.rows.start.wrapping_mul(self.shape.width);
        // SAFETY: `check` has held each slice to what the code touches, and the rows to the filter's.
        unsafe { (self.code)(input, records, job.output.as_mut_ptr(), end, first_weight, rows) };
        Ok(())
    }
}

routine! {
    dsp: Dw -> Reach,
    fn(
        input: *const i8, records: *const i32, output: *mut i8, input_end: *const i8,
        first_weight: usize, rows: usize,
    ),
    ["dw_s8.s"],
    |shape| {
        pixels = shape.pixels,
        first = shape.first,
        end = shape.end,
        height = shape.height,
        width = shape.width,
        stride = shape.stride,
        dilation = shape.dilation,
        size = shape.values.size(),
        bits = shape.values.bits(),
        pixel_bytes = shape.pixel_bytes(),
        channel_step = shape.multiplier * shape.values.size(),
        output_step = shape.multiplier * shape.pixel_bytes(),
        pitch = shape.pitch,
        zero_point = shape.zero_point,
        rectified = shape.form.is_rectified(),
        general = shape.form.is_general(),
        wide_loads = shape.wide_loads,
        record_bytes = 4 * shape.record_words().expect("the shape has a reach"),
        start = core::mem::offset_of!(Header, start),
        scale_multiplier = core::mem::offset_of!(Header, scale.multiplier),
        scale_shifts = core::mem::offset_of!(Header, scale.shifts),
        weights = size_of::<Header>(),
    }
}
