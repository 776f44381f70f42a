//! The loops of `tuned::dsp`, in shapes on both sides of each condition in their assembly.

mod audio;
mod dense;
mod depthwise;
mod dots;
mod kronecker;
mod lstm;
mod products;
mod winograd;

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::dsp::loops::{
    Clamp, Im2col, Pool, Zip, copy_s32, fill_s16, im2col_s8, pool_s8,
};
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};
use dunnock_kernels::tuned::dsp::{Form, Line, Scale, Values};
use dunnock_kernels::tuned::zip::Operation::{Product, SquaredDifference, Sum};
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
    products::cases(suite);
    audio::cases(suite);
    dense::cases(suite);
    dots::cases(suite);
    kronecker::cases(suite);
    winograd::cases(suite);
    zip(suite);
    im2col(suite);
    fill(suite);
    copy(suite);
    depthwise::cases(suite);
    pool(suite);
    clamp(suite);
    lstm::cases(suite);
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
