//! The loops of `tuned::dsp`, in shapes on both sides of each condition in their assembly.

mod audio;
mod dense;
mod dots;
mod kronecker;
mod winograd;

use bytemuck::{cast, cast_slice_mut};
use dunnock_core::Multiplier;
use dunnock_kernels::general::recurrent::{CHUNK, CellUpdate, Finish, GATES, Rescale};
use dunnock_kernels::tuned::dsp::loops::dw_s8::Header;
use dunnock_kernels::tuned::dsp::loops::dw3x3_s8::{Place, Record};
use dunnock_kernels::tuned::dsp::loops::{
    Clamp, Dw, Dw3x3, Gemm, Gemv, Im2col, Pool, Zip, copy_s32, dw_s8, dw3x3_s8, fill_s16, gemm_s8,
    gemv_s8, im2col_s8, lstm_finish_s8, lstm_s8, pool_s8,
};
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};
use dunnock_kernels::tuned::dsp::{Form, Line, Scale, Values};
use dunnock_kernels::tuned::zip::Operation::{Difference, Product, SquaredDifference, Sum};
use dunnock_kernels::tuned::zip::Side::{Column, Full, Row};
use fastrand::Rng;

use crate::{Suite, call, routines, zip};

const RECTIFIED: Format =
    Format { form: Form::Rectified, deep: false, shift: None, values: Values::Int8 };
const SIGNED: Format = Format { form: Form::Signed, ..RECTIFIED };
const GENERAL: Format = Format { form: Form::General, ..RECTIFIED };
const DEEP_RECTIFIED: Format = Format { deep: true, ..RECTIFIED };
const DEEP_SIGNED: Format = Format { deep: true, ..SIGNED };
const ONE_SHIFT: Format = Format { shift: Some(8), ..RECTIFIED };
const DEEP_ONE_SHIFT: Format = Format { shift: Some(11), ..DEEP_RECTIFIED };
const INT16: Format = Format { values: Values::Int16, ..SIGNED };
const INT16_RECTIFIED: Format = Format { values: Values::Int16Rectified, ..RECTIFIED };
const INT16_GENERAL: Format = Format { values: Values::Int16, ..GENERAL };

pub fn cases(suite: &mut Suite<'_>) {
    gemm(suite);
    gemv(suite);
    audio::cases(suite);
    dense::cases(suite);
    dots::cases(suite);
    kronecker::cases(suite);
    winograd::cases(suite);
    zip(suite);
    im2col(suite);
    fill(suite);
    copy(suite);
    dw(suite);
    dw3x3(suite);
    pool(suite);
    clamp(suite);
    lstm(suite);
    lstm_finish(suite);
}

/// A scale that brings most sums of `depth` random products within a byte.
fn scale(form: Form, high: bool, depth: usize, rng: &mut Rng) -> Scale {
    let right = 7 + depth.ilog2() as i32 / 2;
    let shifts = match form {
        Form::Rectified if high => right + 7,
        Form::Rectified | Form::Signed => right,
        Form::General => rng.i32(1..=2) | rng.i32(31..=32) << 8 | right << 16,
    };
    Scale { multiplier: rng.i32(1 << 30..), offset: rng.i32(-3000..3000), shifts }
}

/// Fills the scales of consecutive channels of a stream.
fn fill_scales(scales: &mut [Scale], format: Format, depth: usize, rng: &mut Rng) {
    for (channel, slot) in scales.iter_mut().enumerate() {
        *slot =
            scale(format.form, channel % 2 == 0 && !format.deep && !format.is_plain(), depth, rng);
    }
}

/// The same for the words of a group's scales or lines.
fn fill_group_scales(scales: &mut [i32], format: Format, depth: usize, rng: &mut Rng) {
    if format.shift.is_some() {
        let line = || Line { multiplier: rng.i32(1 << 29..), offset: rng.i32(-3000..3000) };
        cast_slice_mut(scales).fill_with(line);
    } else {
        fill_scales(cast_slice_mut(scales), format, depth, rng);
    }
}

/// Gives each group of `stream`, which may be cut short, fitting starting sums and scales.
fn fill_stream(stream: &mut [i32], [group, depth]: [usize; 2], format: Format, rng: &mut Rng) {
    for group in stream.chunks_exact_mut(group) {
        group[..GROUP].fill_with(|| rng.i32(-3000..3000));
        fill_group_scales(&mut group[GROUP + depth.next_multiple_of(2)..], format, depth, rng);
    }
}

/// Makes noise into widened bytes.
fn narrow(values: &mut [i16]) {
    values.iter_mut().for_each(|value| *value >>= 8);
}

fn gemm(suite: &mut Suite<'_>) {
    const fn widened(steps: usize, remainder: u8, format: Format) -> Gemm {
        Gemm { steps, distance: 2 * steps, channels: 0, remainder, format, interleaved: false }
    }
    const fn pointwise(channels: usize, remainder: u8, format: Format) -> Gemm {
        Gemm { channels, ..widened(channels.div_ceil(2), remainder, format) }
    }
    const fn interleaved(shape: Gemm) -> Gemm {
        Gemm { interleaved: true, ..shape }
    }
    let routines = routines![Gemm:
        // Straight code with each remainder, and the narrow loop on both sides of looping.
        widened(1, 0, RECTIFIED), widened(10, 1, SIGNED), widened(10, 0, GENERAL), widened(11, 2, GENERAL),
        widened(14, 3, SIGNED), widened(16, 0, RECTIFIED), widened(16, 2, ONE_SHIFT), widened(12, 2, RECTIFIED),
        // Passes, whose first is a whole one or not.
        widened(17, 1, RECTIFIED), widened(30, 0, GENERAL), widened(49, 2, SIGNED),
        widened(32, 0, ONE_SHIFT), widened(31, 3, ONE_SHIFT), widened(64, 0, RECTIFIED),
        widened(56, 0, SIGNED),
        // The same in the order for dual issue.
        interleaved(widened(1, 3, ONE_SHIFT)), interleaved(widened(14, 1, SIGNED)),
        interleaved(widened(32, 2, ONE_SHIFT)), interleaved(widened(49, 0, RECTIFIED)),
        interleaved(widened(7, 0, DEEP_ONE_SHIFT)), interleaved(widened(24, 1, DEEP_ONE_SHIFT)),
        // Deep streams: straight, in one chunk, and in several.
        widened(5, 2, DEEP_SIGNED), widened(252, 1, DEEP_RECTIFIED), widened(253, 3, DEEP_SIGNED),
        interleaved(widened(721, 2, DEEP_RECTIFIED)),
        // Windows that overlap, and the farthest second pixel.
        Gemm { distance: 9, ..widened(14, 0, SIGNED) },
        Gemm { distance: 2000, ..widened(16, 3, GENERAL) },
        // Pixels that are widened together, in turn, and in blocks.
        pointwise(1, 2, SIGNED), pointwise(7, 3, GENERAL), interleaved(pointwise(32, 0, ONE_SHIFT)),
        pointwise(33, 1, SIGNED), pointwise(119, 0, RECTIFIED), pointwise(120, 2, DEEP_SIGNED),
        pointwise(187, 3, RECTIFIED),
        // int16.
        widened(3, 1, INT16), widened(12, 2, INT16_RECTIFIED), widened(31, 3, INT16_GENERAL),
        widened(24, 0, INT16), pointwise(7, 2, INT16), pointwise(133, 0, INT16_RECTIFIED),
    ];
    for gemm in routines {
        let shape @ Gemm { steps, distance, channels, remainder, format, .. } = *gemm.shape();
        let group = shape.reach().unwrap().group;
        let least = if remainder == 0 { GROUP } else { remainder.into() };
        // One group and several; outputs that are adjacent, apart, and kept for one pixel only; and
        // a block that has no remainder.
        for (outputs, output_step, pairs) in
            [(least, least, 1), (least + 8, 15, 2), (least + 4, 0, 1), (8, 11, 2)]
        {
            suite.check("gemm_s8", &(shape, outputs), &|trial| {
                let (size, output_step) =
                    (format.values.size(), output_step * format.values.size());
                let output = trial.output((2 * pairs - 1) * output_step + outputs * size);
                let held = if channels > 0 { 2 } else { 2 * pairs };
                let widened = trial.output((held - 1) * distance + 2 * steps);
                narrow(widened);
                let stream = trial.output(outputs.div_ceil(GROUP) * group);
                fill_stream(stream, [group, 2 * steps], format, &mut trial.rng);
                let bytes =
                    if channels > 0 { trial.input(2 * pairs * channels * size) } else { &[] };
                let job =
                    gemm_s8::Job { bytes, widened, stream, output, outputs, output_step, pairs };
                call!(trial, gemm.(job))
            });
        }
    }
}

fn gemv(suite: &mut Suite<'_>) {
    const fn bytes(depth: usize, unroll: u8, format: Format) -> Gemv {
        Gemv { depth, widened: false, unroll, format, wide_loads: false }
    }
    const fn wide(shape: Gemv) -> Gemv {
        Gemv { wide_loads: true, ..shape }
    }
    let routines = routines![Gemv:
        // Each number of inputs after the quads, in straight code and after a loop.
        bytes(1, 2, RECTIFIED), bytes(2, 2, GENERAL), wide(bytes(7, 2, SIGNED)),
        bytes(64, 16, SIGNED), bytes(68, 16, RECTIFIED), wide(bytes(135, 10, GENERAL)),
        Gemv { widened: true, ..bytes(2, 4, SIGNED) }, Gemv { widened: true, ..bytes(46, 4, GENERAL) },
        wide(Gemv { widened: true, ..bytes(54, 4, RECTIFIED) }),
        bytes(9, 16, GENERAL),
        wide(bytes(130, 16, SIGNED)),
        bytes(22, 2, ONE_SHIFT), wide(bytes(600, 8, DEEP_ONE_SHIFT)),
        // Deep streams: straight, and in chunks of four passes and of eight.
        bytes(12, 16, DEEP_SIGNED), bytes(1024, 16, DEEP_RECTIFIED),
        wide(bytes(1083, 16, DEEP_SIGNED)),
        // int16, of which there may be an odd number.
        Gemv { widened: true, ..bytes(1, 4, INT16) }, Gemv { widened: true, ..bytes(47, 4, INT16_RECTIFIED) },
        wide(Gemv { widened: true, ..bytes(54, 4, INT16_GENERAL) }),
    ];
    for gemv in routines {
        let shape @ Gemv { depth, widened, format, .. } = *gemv.shape();
        let group = shape.reach().unwrap().group;
        for outputs in [1, 2, 3, 4, 7, 8] {
            suite.check("gemv_s8", &(shape, outputs), &|trial| {
                let output = trial.any_length().output(outputs * format.values.size());
                let inputs = if widened {
                    let halves = trial.output(depth);
                    narrow(halves);
                    cast_slice_mut(halves)
                } else {
                    trial.output(depth)
                };
                let stream = trial.output(outputs.div_ceil(GROUP) * group);
                fill_stream(stream, [group, depth], format, &mut trial.rng);
                call!(trial, gemv.(gemv_s8::Job { inputs, stream, output }))
            });
        }
    }
}

fn im2col(suite: &mut Suite<'_>) {
    const ROWS: usize = 2;
    const fn words(channels: usize) -> Im2col {
        Im2col {
            channels,
            input_step: channels,
            output_step: ROWS * channels,
            bytewise: false,
            values: Values::Int8,
        }
    }
    const fn bytewise(channels: usize) -> Im2col {
        Im2col { bytewise: true, ..words(channels) }
    }
    const fn int16(shape: Im2col) -> Im2col {
        Im2col { input_step: 2 * shape.channels, values: Values::Int16, ..shape }
    }
    let routines = routines![Im2col:
        // Eight pixels at a time, then four, two and one; then blocks, with and without a rest.
        words(1), words(4), words(3), words(7), words(30), words(119), words(120), words(187),
        bytewise(5), bytewise(30), bytewise(127),
        int16(words(1)), int16(words(7)), int16(words(131)), int16(bytewise(5)),
        // Steps that leave immediate offsets too short for more pixels.
        Im2col { input_step: 1000, ..words(4) }, Im2col { output_step: 1000, ..words(2) },
    ];
    for im2col in routines {
        let shape @ Im2col { channels, input_step, output_step, .. } = *im2col.shape();
        for (rows, columns) in [(1, 1), (ROWS, 8), (ROWS, 15)] {
            suite.check("im2col_s8", &(shape, rows, columns), &|trial| {
                let output = trial.output((columns - 1) * output_step + rows * channels);
                let row = (columns - 1) * input_step + shape.pixel_bytes();
                let pitch = row + 6;
                let input = trial.input((rows - 1) * pitch + row);
                call!(trial, im2col.(im2col_s8::Job { input, pitch, output, rows, columns }))
            });
        }
    }
}

fn fill(suite: &mut Suite<'_>) {
    for length in (0..=8).chain([23]) {
        suite.check("fill_s16", &length, &|trial| {
            let values = trial.any_length().output(length);
            call!(trial, fill_s16(values, -77));
            Ok(())
        });
    }
}

fn copy(suite: &mut Suite<'_>) {
    for length in (0..=5).chain([31, 32, 71]) {
        suite.check("copy_s32", &length, &|trial| {
            let (from, to) = (trial.any_length().input(length), trial.any_length().output(length));
            call!(trial, copy_s32(from, to));
            Ok(())
        });
    }
}

fn dw(suite: &mut Suite<'_>) {
    /// A whole tile of three channels, under a filter of three rows.
    const fn tile(width: usize, stride: usize, dilation: usize, form: Form) -> Dw {
        Dw {
            pixels: Dw::PIXELS,
            first: 0,
            end: (Dw::PIXELS - 1) * stride + (width - 1) * dilation + 1,
            height: 3,
            width,
            stride,
            dilation,
            channels: 3,
            multiplier: 1,
            pitch: 100,
            zero_point: 0,
            form,
            values: Values::Int8,
            wide_loads: false,
        }
    }
    let routines = routines![Dw:
        tile(5, 1, 1, Form::Rectified), tile(4, 2, 3, Form::Signed), tile(1, 3, 1, Form::General),
        // Tiles that the padding cuts or holds, and short ones.
        Dw { first: 2, end: 7, zero_point: -128, ..tile(5, 1, 1, Form::Signed) },
        Dw { end: 0, ..tile(2, 1, 9, Form::General) },
        Dw { pixels: 1, end: 3, height: 1, zero_point: 9, wide_loads: true, ..tile(3, 1, 1, Form::Signed) },
        Dw { pixels: 3, end: 4, multiplier: 3, ..tile(2, 1, 1, Form::Rectified) },
        // Offsets beyond 12 bits: forwards and back along the input, and between outputs.
        Dw { channels: 500, pitch: 6000, wide_loads: true, ..tile(2, 2, 1, Form::General) },
        Dw { channels: 1100, height: 1, ..tile(1, 1, 1, Form::Signed) },
        Dw { pixels: 2, end: 3, multiplier: 4099, ..tile(2, 1, 1, Form::Signed) },
        Dw { values: Values::Int16, multiplier: 2, ..tile(5, 1, 1, Form::General) },
        Dw { values: Values::Int16Rectified, first: 2, end: 7, ..tile(5, 1, 1, Form::Rectified) },
    ];
    for dw in routines {
        let shape @ Dw { pixels, first, end, height, width, channels, multiplier, pitch, .. } =
            *dw.shape();
        let record = (size_of::<Header>() + height * width).div_ceil(4);
        for rows in [0..height, height - 1..height, 0..0] {
            suite.check("dw_s8", &(shape, &rows), &|trial| {
                let size = shape.values.size();
                let output = trial.output(((pixels * channels - 1) * multiplier + 1) * size);
                let records = trial.output::<i32>(channels * record);
                for record in records.chunks_exact_mut(record) {
                    let scale = scale(shape.form, false, height * width, &mut trial.rng);
                    let header = Header { start: trial.rng.i32(-3000..3000), scale };
                    *record.first_chunk_mut::<4>().unwrap() = cast(header);
                }
                let input = match (rows.len(), (end - first) * channels * size) {
                    (0, _) | (_, 0) => &[],
                    (rows, row) => trial.input((rows - 1) * pitch + row),
                };
                call!(trial, dw.(dw_s8::Job { input, records, output, rows: rows.clone() }))
            });
        }
    }
}

fn dw3x3(suite: &mut Suite<'_>) {
    /// One row of outputs with as much padding at its end as at its start, if the stride allows.
    const fn row(inputs: usize, channels: usize, stride: u8, padding: u8, place: Place) -> Dw3x3 {
        Dw3x3 {
            inputs,
            outputs: (inputs + 2 * padding as usize - 3) / stride as usize + 1,
            channels,
            multiplier: 1,
            pitch: inputs * channels,
            row_step: 0,
            stride,
            padding,
            place,
            input_zero_point: -128,
            output_zero_point: -20,
            signed: false,
            shift: None,
            values: Values::Int8,
            wide_loads: false,
        }
    }
    const fn rows(shape: Dw3x3) -> Dw3x3 {
        Dw3x3 { row_step: shape.pitch, input_zero_point: 7, signed: true, ..shape }
    }
    const fn int16(shape: Dw3x3, values: Values) -> Dw3x3 {
        let (pitch, row_step) = (2 * shape.pitch, 2 * shape.row_step);
        Dw3x3 { pitch, row_step, input_zero_point: 0, output_zero_point: 0, values, ..shape }
    }
    let routines = routines![Dw3x3:
        // Straight code and loops, in each place.
        row(1, 2, 1, 1, Place::Middle), row(13, 3, 1, 1, Place::Middle), rows(row(41, 2, 1, 0, Place::Middle)),
        row(7, 2, 1, 2, Place::Top), rows(row(22, 1, 2, 1, Place::Top)),
        row(5, 3, 2, 0, Place::Bottom), row(30, 2, 1, 1, Place::Bottom),
        // Inputs that no window reads, and a multiplier.
        Dw3x3 { outputs: 9, wide_loads: true, ..row(33, 2, 2, 2, Place::Middle) },
        Dw3x3 { multiplier: 3, wide_loads: true, ..rows(row(4, 3, 1, 1, Place::Middle)) },
        Dw3x3 { multiplier: 2, ..row(4, 3, 2, 1, Place::Top) },
        // Offsets beyond 12 bits: to the last row, to the middle one, and along a row.
        rows(row(8, 300, 1, 1, Place::Middle)), row(20, 520, 1, 1, Place::Middle),
        row(20, 520, 2, 1, Place::Bottom),
        Dw3x3 { shift: Some(8), ..row(13, 3, 1, 1, Place::Middle) },
        Dw3x3 { shift: Some(9), wide_loads: true, ..row(30, 2, 2, 0, Place::Top) },
        int16(rows(row(21, 3, 1, 1, Place::Middle)), Values::Int16),
        int16(Dw3x3 { multiplier: 2, ..row(6, 2, 2, 1, Place::Bottom) }, Values::Int16Rectified),
    ];
    for dw3x3 in routines {
        let shape @ Dw3x3 { inputs, outputs, channels, multiplier, pitch, row_step, .. } =
            *dw3x3.shape();
        let gaps = if shape.place == Place::Middle { 2 } else { 1 };
        for rows in 1..=if row_step == 0 { 1 } else { 3 } {
            suite.check("dw3x3_s8", &(shape, rows), &|trial| {
                let size = shape.values.size();
                let output =
                    trial.output(((rows * outputs * channels - 1) * multiplier + 1) * size);
                let input =
                    trial.input((rows - 1) * row_step + gaps * pitch + inputs * channels * size);
                let records = trial.output::<Record>(channels);
                for record in &mut *records {
                    (record.rounding, record.start) = (trial.rng.u16(7..=9), record.start >> 20);
                    record.last_weight >>= 8;
                    record.multiplier = match (shape.shift, size) {
                        (None, 1) => record.multiplier | i32::MIN,
                        (None, _) => trial.rng.i32(1 << 23..1 << 24),
                        _ => trial.rng.i32(1 << 29..),
                    };
                    if shape.shift.is_some() {
                        record.last_weight = trial.rng.i16(-1..=1);
                    }
                }
                call!(trial, dw3x3.(dw3x3_s8::Job { input, records, output, rows }))
            });
        }
    }
}

fn pool(suite: &mut Suite<'_>) {
    const fn maximum(channels: usize, stride: usize) -> Pool {
        Pool { channels, pitch: 9 * channels, stride, average: false }
    }
    const fn average(channels: usize, stride: usize) -> Pool {
        Pool { average: true, ..maximum(channels, stride) }
    }
    // Blocks of each size; one, several, and a last one that overlaps.
    let routines = routines![Pool:
        maximum(4, 1), maximum(7, 2), maximum(8, 3), maximum(13, 1), maximum(32, 2), maximum(35, 1),
        average(4, 2), average(5, 1), average(16, 1), average(19, 3),
    ];
    for pool in routines {
        let shape @ Pool { channels, pitch, stride, .. } = *pool.shape();
        for (rows, columns, pixels) in [(1, 1, 1), (3, 2, 3)] {
            suite.check("pool_s8", &(shape, rows, columns), &|trial| {
                let output = trial.output(pixels * channels);
                let row = ((pixels - 1) * stride + columns) * channels;
                let input = trial.input((rows - 1) * pitch + row);
                call!(trial, pool.(pool_s8::Job { input, output, rows, columns, pixels }))
            });
        }
    }
}

fn clamp(suite: &mut Suite<'_>) {
    let routines = routines![Clamp:
        Clamp { min: -20, max: 37, values: Values::Int8, strict_align: false },
        Clamp { min: 5, max: 60, values: Values::Int8, strict_align: true },
        Clamp { min: -9000, max: 300, values: Values::Int16, strict_align: false },
        Clamp { min: 0, max: 20000, values: Values::Int16, strict_align: true },
    ];
    for clamp in routines {
        // Against the end of its room, each length starts at another alignment.
        for length in (0..=8).chain([31]) {
            suite.check("clamp_s8", &(clamp.shape(), length), &|trial| {
                let values = match clamp.shape().values {
                    Values::Int8 => trial.any_length().output(length),
                    _ => cast_slice_mut(trial.any_length().output::<i16>(length)),
                };
                call!(trial, clamp.(values));
                Ok(())
            });
        }
    }
}

fn zip(suite: &mut Suite<'_>) {
    use Values::{Int8, Int16, Int16Rectified};
    let routines = routines![Zip:
        Zip { operation: Sum, sides: [Full, Full], values: Int8 },
        Zip { operation: Sum, sides: [Column, Row], values: Int16 },
        Zip { operation: Sum, sides: [Row, Column], values: Int16Rectified },
        Zip { operation: Product, sides: [Full, Column], values: Int8 },
        Zip { operation: Product, sides: [Column, Full], values: Int16 },
        Zip { operation: SquaredDifference, sides: [Full, Column], values: Int8 },
        Zip { operation: SquaredDifference, sides: [Row, Full], values: Int8 },
        Zip { operation: Difference, sides: [Full, Full], values: Int8 },
    ];
    for routine in routines {
        let shape @ Zip { operation, sides, values } = *routine.shape();
        for counts in zip::COUNTS {
            suite.check("zip_s8", &(shape, counts), &|trial| {
                let (terms, job) = zip::quantized(trial, (operation, sides, values.size()), counts);
                call!(trial, routine.(&terms, job))
            });
        }
    }
}

fn lstm(suite: &mut Suite<'_>) {
    // Each way into the unrolled loop, and a second and a third pass.
    for (blocks, cells) in (1..=14).chain([30]).zip([1, 3].into_iter().cycle()) {
        suite.check("lstm_s8", &(blocks, cells), &|trial| {
            let sums = trial.output(cells);
            let values = trial.input(blocks * lstm_s8::BLOCK / 2);
            let streams = trial.input(cells * (GATES + blocks * lstm_s8::BLOCK));
            call!(trial, lstm_s8(streams, values, sums))
        });
    }
}

fn lstm_finish(suite: &mut Suite<'_>) {
    /// The greatest magnitude of a sum.
    const SUM: i32 = 1 << 15;
    for (cells, factor, shift) in [(1, 3, 0), (7, 3, 2), (CHUNK, 24, 0)] {
        suite.check("lstm_finish_s8", &cells, &|trial| {
            let (output, memory) = (trial.output(cells), trial.output(cells));
            let sums = trial.scratch::<[i32; GATES]>(cells + CHUNK);
            let rng = &mut trial.rng;
            sums.as_flattened_mut().fill_with(|| rng.i32(-SUM..=SUM));
            let mut rescale = |shift| {
                Rescale::new(Multiplier::from_bits(rng.i32(1 << 30..), shift), SUM as u64).unwrap()
            };
            let constants = Finish {
                rescales: [[-1, 0], [1, -2], [-3, -1], [0, 2]]
                    .map(|shifts| shifts.map(&mut rescale)),
                update: CellUpdate {
                    to_memory: rescale(-17),
                    to_hidden: rescale(-22),
                    max: 12000,
                    min: -12000,
                    factor,
                    half: 1 << shift >> 1,
                    shift,
                },
                zero_point: -9,
            };
            call!(trial, lstm_finish_s8(&constants, sums, memory, output))
        });
    }
}
