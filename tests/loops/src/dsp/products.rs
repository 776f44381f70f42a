//! The loops that multiply pixels by a stream, and rows by a matrix.

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::dsp::loops::matmul_s8::{self, Terms};
use dunnock_kernels::tuned::dsp::loops::{Gemm, Gemv, gemm_s8, gemv_s8};
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};

use super::{
    DEEP_ONE_SHIFT, DEEP_RECTIFIED, DEEP_SIGNED, GENERAL, INT16, INT16_GENERAL, INT16_RECTIFIED,
    ONE_SHIFT, RECTIFIED, SIGNED, fill_stream, narrow,
};
use crate::{Suite, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    gemm(suite);
    gemv(suite);
    matmul(suite);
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

/// Each length of the first quad and each way into the loop, with odd and even rows and outputs.
fn matmul(suite: &mut Suite<'_>) {
    for depth in (4..=24).chain([49]) {
        let (rows, outputs) = (1 + depth % 3, 2 + depth / 2 % 4);
        suite.check("matmul_s8", &(rows, depth, outputs), &|trial| {
            let (zero_points, fraction) =
                ([trial.rng.i8(..), trial.rng.i8(..)], trial.rng.i32(1 << 30..));
            let terms =
                Terms { depth, outputs, zero_points, fraction, offset: -17 << 9, right: 10 };
            let job = matmul_s8::Job {
                rows,
                values: trial.input(rows * depth),
                matrix: trial.input(outputs * depth),
                widened: trial.scratch(terms.widened_words()),
                output: trial.output(rows * outputs),
            };
            call!(trial, matmul_s8(&terms, job))
        });
    }
}
