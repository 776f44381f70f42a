//! The depthwise loops.

use bytemuck::cast;
use dunnock_kernels::tuned::dsp::loops::dw_s8::Header;
use dunnock_kernels::tuned::dsp::loops::dw3x3_s8::{Place, Record};
use dunnock_kernels::tuned::dsp::loops::{Dw, Dw3x3, dw_s8, dw3x3_s8};
use dunnock_kernels::tuned::dsp::{Form, Values};

use super::scale;
use crate::{Suite, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    dw(suite);
    dw3x3(suite);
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
