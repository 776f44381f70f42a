//! The inner loop of 3x3 depthwise filters: one channel's weights stay in registers along a row.

use core::ops::Range;

use dunnock_core::Fault;

use super::{MAX_DISTANCE, extent, holds, near};
use crate::base::from;
use crate::tuned::Routine;
use crate::tuned::dsp::stream::MAX_SHIFT;
use crate::tuned::dsp::{Line, Values, compact};
use crate::tuned::routine::{checked, in_order, routine, span, times};

/// Computes rows of outputs, channel by channel. Each column of the input is loaded once, and added
/// to the sums of the windows that it lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dw3x3 {
    /// The pixels of an input row.
    pub inputs: usize,
    /// The pixels of an output row. Each window starts before the input's end.
    pub outputs: usize,
    /// The channels of an input pixel.
    pub channels: usize,
    /// The outputs of one input channel, of which a call computes one.
    pub multiplier: usize,
    /// The bytes from the input under one row of the filter to that under the next.
    pub pitch: usize,
    /// The bytes from the input of one row of outputs to that of the next. If this is zero, a call
    /// computes just one row, and is a little quicker.
    pub row_step: usize,
    /// One or two.
    pub stride: u8,
    /// The padding before a row, at most two.
    pub padding: u8,
    /// Where the filter lies.
    pub place: Place,
    /// The input's zero point.
    pub input_zero_point: i8,
    /// The output's zero point.
    pub output_zero_point: i8,
    /// Whether negative sums can survive the activation.
    pub signed: bool,
    /// The right shift, if all channels share one.
    pub shift: Option<u8>,
    /// The type of the inputs and the outputs. An int16 output is the rounded high word of the sum
    /// times the multiplier.
    pub values: Values,
    /// Whether to load with LDRD.
    pub wide_loads: bool,
}

/// Where a filter lies between the top and the bottom of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Its first row is in the padding.
    Top,
    /// It is wholly inside.
    Middle,
    /// Its last row is in the padding.
    Bottom,
}

impl Place {
    /// The rows of the filter that are inside the image.
    const fn rows(self) -> Range<usize> {
        match self {
            Self::Top => 1..3,
            Self::Middle => 0..3,
            Self::Bottom => 0..2,
        }
    }
}

/// The constants of one channel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Record {
    /// The weights at the indices [`Self::TAPS`], so that SXTB16 pairs each column's top and bottom.
    pub weights: [i8; 8],
    /// The right shift, less one. In a layer with one shift, this and the next field are together the
    /// offset of a [`Line`], as no register is left for it.
    pub rounding: u16,
    /// The weight at index 5, which ends the middle row.
    pub last_weight: i16,
    /// Twice the multiplier's fraction, wrapped to 32 bits, or the slope of that line.
    pub multiplier: i32,
    /// The bias, for inputs that keep their zero point.
    pub start: i32,
}
dunnock_core::pod!(Record { weights, rounding, last_weight, multiplier, start });

const _: () = assert!(in_order!(Record: weights, rounding, last_weight, multiplier, start));

impl Record {
    /// Which weights, counted along the rows, [`weights`](Self::weights) holds.
    pub const TAPS: [usize; 8] = [0, 1, 6, 7, 2, 3, 8, 4];
}

/// What a [`Dw3x3`] touches for one row of outputs.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The bytes from the first input to the last.
    pub input: usize,
    /// The bytes of the whole output row.
    pub row: usize,
}

impl Dw3x3 {
    /// One instruction has to reach the filter's last row.
    const MAX_PITCH: usize = 1 << 18;

    /// The bytes from one channel's output to the next one's.
    #[inline(always)]
    const fn channel_step(&self) -> usize {
        self.multiplier.wrapping_mul(self.values.size())
    }

    /// `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        let Self { inputs, outputs, channels, multiplier, pitch, stride, padding, .. } = *self;
        let pixel = checked!(times(channels, self.values.size()));
        let input_row = checked!(near(times(inputs, pixel)));
        let row = checked!(near(times(outputs, checked!(times(pixel, multiplier)))));
        let fits = matches!((stride, padding), (1 | 2, 0..=2))
            && (outputs - 1) * (stride as usize) < inputs + padding as usize
            && matches!(self.shift, None | Some(1..=MAX_SHIFT))
            && pitch <= Self::MAX_PITCH
            && self.row_step <= MAX_DISTANCE;
        if !fits {
            return None;
        }
        let rows = self.place.rows();
        Some(Reach { input: checked!(span(rows.end - rows.start, pitch, input_row)), row })
    }
}

/// The operands of a [`Dw3x3`].
pub struct Job<'a> {
    /// From the first row that is inside the image.
    pub input: &'a [i8],
    /// One for each input channel.
    pub records: &'a [Record],
    /// From the first output.
    pub output: &'a mut [i8],
    /// The rows of outputs.
    pub rows: usize,
}

impl Routine<Dw3x3> {
    /// Computes one output for each input channel and pixel.
    #[inline(always)]
    pub fn run(&self, job: Job<'_>) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(job) } _ => { self.twin(job) } }
    }

    #[inline(always)]
    fn check(&self, job: &Job<'_>) -> Result<(), Fault> {
        let Dw3x3 { channels, row_step, values, .. } = self.shape;
        if job.rows == 0 || (row_step == 0 && job.rows > 1) {
            return Err(Fault::Shape);
        }
        holds(job.input, extent(job.rows, row_step, self.reach.input))?;
        holds(job.records, channels)?;
        // The last pixel ends with the outputs of the other calls.
        let bytes = job.rows.saturating_mul(self.reach.row);
        holds(job.output, bytes.wrapping_sub(self.shape.channel_step().wrapping_sub(values.size())))
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Dw3x3 { outputs, channels, row_step, values, .. } = self.shape;
        for pixel in 0..job.rows * outputs {
            let (row, column) = (pixel / outputs, pixel % outputs);
            for (channel, record) in job.records.iter().take(channels).enumerate() {
                let input = from(job.input, row * row_step + channel * values.size())?;
                let at = (pixel * channels + channel) * self.shape.channel_step();
                values
                    .store(job.output, at, self.output(input, record, column))
                    .ok_or(Fault::Buffer)?;
            }
        }
        Ok(())
    }

    /// The twin's result for one pixel, from an input that starts at the record's channel.
    fn output(&self, input: &[i8], record: &Record, pixel: usize) -> i32 {
        let values = self.shape.values;
        let Dw3x3 { inputs, channels, pitch, stride, padding, place, signed, .. } = self.shape;
        let taps = Record::TAPS.into_iter().zip(record.weights.map(i16::from));
        let sum = taps.chain([(5, record.last_weight)]).fold(record.start, |sum, (tap, weight)| {
            let row = tap / 3;
            let column = (pixel * usize::from(stride) + tap % 3).wrapping_sub(padding.into());
            let value = (place.rows().contains(&row) && column < inputs).then(|| {
                values.load(
                    input,
                    (row - place.rows().start) * pitch + column * channels * values.size(),
                )
            });
            let value = value.flatten().unwrap_or(self.shape.input_zero_point.into());
            sum.wrapping_add(i32::from(value) * i32::from(weight))
        });
        let Record { rounding, last_weight, multiplier, .. } = *record;
        let offset = i32::from(last_weight) << 16 | i32::from(rounding);
        let zero_point = self.shape.output_zero_point.into();
        match self.shape.shift {
            _ if values != Values::Int8 => {
                ((i64::from(sum) * i64::from(multiplier) + (1 << 31)) >> 32) as i32
            }
            Some(shift) => Line { multiplier, offset }.apply(shift, sum).into(),
            None => compact::apply(sum, multiplier, rounding as u8, signed, zero_point).into(),
        }
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, job: Job<'_>) -> Result<(), Fault> {
        self.check(&job)?;
        let Dw3x3 { channels, row_step, values, .. } = self.shape;
        let (records, output) = (job.records.as_ptr(), job.output.as_mut_ptr());
        let bytes = job.rows.wrapping_mul(self.reach.row);
        // SAFETY: `check` has held each slice to what the code touches, and there is a row.
        unsafe {
            (self.code)(
                job.input.as_ptr(),
                output,
                records,
                records.wrapping_add(channels),
                output.wrapping_add(bytes),
                job.rows.wrapping_mul(row_step).wrapping_sub(values.size()),
                bytes.wrapping_sub(self.shape.channel_step()),
            );
        }
        Ok(())
    }
}

/// How the columns under a row of windows are divided: two, then passes of a loop, then the rest.
#[derive(Clone, Copy, Debug)]
pub struct Passes {
    /// The columns of the padded input that are read.
    pub columns: usize,
    /// The times that the loop runs, or none.
    pub passes: usize,
    /// The columns of a pass; an even number.
    pub body: usize,
    /// What follows the loop as straight code.
    pub rest: usize,
}

impl Passes {
    /// How the loop is laid out.
    pub const fn of(shape: &Dw3x3) -> Self {
        let columns = (shape.outputs - 1) * shape.stride as usize + 3;
        // Columns from the third on repeat while they are inside the input and have three uses.
        let (used, inside) = (columns - 2, shape.inputs + shape.padding as usize);
        let steady = if used < inside { used } else { inside }.saturating_sub(2);
        let longest = if matches!(shape.place, Place::Middle) { 12 } else { 6 };
        // The longest body that keeps the loop and what is left over within the limit.
        let mut body = 12;
        while body + steady % body > longest + 2 {
            body -= 2;
        }
        let passes = if steady > longest { steady / body } else { 0 };
        Self { columns, passes, body, rest: columns - 2 - passes * body }
    }
}

routine! {
    dsp: Dw3x3 -> Reach,
    // The rewinds lead from below one channel's last row to the first of the next channel.
    fn(
        input: *const i8, output: *mut i8, records: *const Record, end: *const Record,
        below: *mut i8, input_rewind: usize, output_rewind: usize,
    ),
    ["dw3x3_s8.s"],
    |shape| {
        inputs = shape.inputs,
        outputs = shape.outputs,
        size = shape.values.size(),
        bits = shape.values.bits(),
        pixel_bytes = shape.channels * shape.values.size(),
        channel_step = shape.channel_step(),
        output_step = shape.channels * shape.channel_step(),
        pitch = shape.pitch,
        row_step = shape.row_step,
        stride = shape.stride,
        padding = shape.padding,
        top = matches!(shape.place, Place::Top),
        whole = matches!(shape.place, Place::Middle),
        bottom = matches!(shape.place, Place::Bottom),
        input_zero_point = shape.input_zero_point,
        output_zero_point = shape.output_zero_point,
        signed = shape.signed,
        shift = if let Some(shift) = shape.shift { shift } else { 0 },
        wide_loads = shape.wide_loads,
        columns = Passes::of(&shape).columns,
        passes = Passes::of(&shape).passes,
        body = Passes::of(&shape).body,
        rest = Passes::of(&shape).rest,
    }
}
