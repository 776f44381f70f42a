//! The loops of `tuned::plain`, with the bodies of each enabled set.

use dunnock_core::{Fault, Multiplier};
use dunnock_kernels::base::{CopyRuns, OutputRange};
use dunnock_kernels::general::weighted::Channel;
use dunnock_kernels::tuned::plain::loops::{conv_s8, gemm_s8, requantize_s8, runs_u8, taps_s8};
use dunnock_kernels::tuned::plain::{GROUP, Isa, Sums};

use crate::{Suite, Trial, call};

const ISAS: &[Isa] = &[
    #[cfg(feature = "scalar")]
    Isa::Scalar,
    #[cfg(feature = "dsp")]
    Isa::Dsp,
    #[cfg(feature = "helium")]
    Isa::Helium,
];

/// Zero points, each with a clamp.
const RANGES: [[i32; 3]; 3] = [[-128, -128, 127], [40, -128, 127], [-7, -7, 90]];

pub fn cases(suite: &mut Suite<'_>) {
    for &isa in ISAS {
        gemm(suite, isa);
        taps(suite, isa);
        requantize(suite, isa);
        if isa != Isa::Scalar {
            conv(suite, isa);
        }
        for (bytes, count) in
            [(1, 1), (4, 2), (7, 3), (8, 1), (9, 3), (15, 2), (16, 2), (17, 1), (48, 5)]
        {
            let runs = CopyRuns { bytes, from_stride: 5, to_stride: bytes + 3 };
            suite.check("runs_u8", &(isa, runs), &|trial| {
                let from = trial.input((count - 1) * runs.from_stride + bytes);
                let to = trial.output((count - 1) * runs.to_stride + bytes);
                call!(trial, runs_u8(isa, runs, count, from, to))
            });
        }
    }
}

/// Runs `sum` on so many `pixels`, from starts if their number is odd. Only the `channels` are kept.
fn with_sums(
    trial: &mut Trial<'_>,
    [pixels, channels]: [usize; 2],
    sum: impl FnOnce(&mut Trial<'_>, Option<&Sums>, &mut [Sums]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (starts, sums) =
        ([(); GROUP].map(|()| trial.rng.i32(..)), trial.any_length().output(pixels));
    sum(trial, (pixels % 2 == 1).then_some(&starts), sums)?;
    sums.iter_mut().for_each(|sums| sums[channels..].fill(0));
    Ok(())
}

fn gemm(suite: &mut Suite<'_>, isa: Isa) {
    // Each number of bytes after the words and of quads in a pass, on both sides of a vector and a piece.
    let depths = [1, 2, 3, 4, 7, 8, 13, 16, 17, 32, 33, 70];
    for (index, depth) in depths.into_iter().enumerate() {
        for (pixels, channels) in [(1 + index % 3, 1 + index), (6 + index % 4, GROUP - index % 3)] {
            let pitches = [depth + index % 2, depth + 2];
            suite.check("gemm_s8", &(isa, depth, pixels, channels), &|trial| {
                let inputs = trial.input((pixels - 1) * pitches[0] + depth);
                let weights = trial.output::<i8>((channels - 1) * pitches[1] + depth);
                if isa == Isa::Scalar {
                    weights.iter_mut().for_each(|weight| *weight = (*weight).max(-127));
                }
                with_sums(trial, [pixels, channels], |trial, _, sums| {
                    let job = gemm_s8::Job { inputs, weights, pitches, depth, channels, sums };
                    call!(trial, gemm_s8(isa, job))
                })
            });
        }
    }
}

fn conv(suite: &mut Suite<'_>, isa: Isa) {
    for (index, depth) in [1, 3, 4, 6, 8, 13, 16, 27, 70].into_iter().enumerate() {
        let [zero_point, min, max] = RANGES[index % 3];
        let (range, pixels, count) =
            (&OutputRange { zero_point, min, max }, 2 + index % 4, 2 + index);
        let pitches = [depth + index % 2, count + index % 3];
        suite.check("conv_s8", &(range, depth, pixels, count), &|trial| {
            let channels = trial.any_length().output::<Channel>(count);
            for channel in channels.iter_mut() {
                let multiplier =
                    Multiplier::from_bits(trial.rng.i32(1 << 30..), trial.rng.i32(-10..-5));
                *channel = Channel { bias: trial.rng.i32(-9999..9999), multiplier };
            }
            let inputs = trial.input((pixels - 1) * pitches[0] + depth);
            let (weights, output) =
                (trial.input(count * depth), trial.output((pixels - 1) * pitches[1] + count));
            call!(
                trial,
                conv_s8(
                    isa,
                    conv_s8::Job { inputs, weights, depth, pixels, channels, output, pitches },
                    range
                )
            )
        });
    }
}

fn taps(suite: &mut Suite<'_>, isa: Isa) {
    let shapes = [
        ([1, 1], 4, 0),
        ([3, 3], 16, 0),
        ([2, 3], 7, 16),
        ([3, 2], 13, 3),
        ([4, 5], 8, 1),
        ([3, 1], 15, 0),
    ];
    for (index, (taps @ [rows, columns], channels, first)) in shapes.into_iter().enumerate() {
        let (pixels, step, zero_point) =
            (1 + index % 4, first + channels, [-128, 127, 9][index % 3]);
        let (row_steps, pixel_step) = ([9 * step + 1, columns * step], 2 * step);
        suite.check("taps_s8", &(isa, taps, channels), &|trial| {
            let input =
                trial.input((pixels - 1) * pixel_step + (rows - 1) * row_steps[0] + columns * step);
            let weights = trial.input(rows * columns * step);
            with_sums(trial, [pixels, channels], |trial, starts, sums| {
                let job = taps_s8::Job {
                    input,
                    weights,
                    first,
                    channels,
                    multiplier: 1,
                    taps,
                    row_steps,
                    step,
                    pixel_step,
                    zero_point,
                    starts,
                    sums,
                };
                call!(trial, taps_s8(isa, job))
            })
        });
    }
}

fn requantize(suite: &mut Suite<'_>, isa: Isa) {
    for (index, count) in [1, 2, 3, 4, 5, 11, 16].into_iter().enumerate() {
        let ([zero_point, min, max], pixels, pitch) =
            (RANGES[index % 3], 1 + index, count + index % 2);
        let (range, shifts_right) = (&OutputRange { zero_point, min, max }, isa != Isa::Helium);
        suite.check("requantize_s8", &(isa, range, pixels, count), &|trial| {
            let (sums, channels) = (
                trial.any_length().output::<Sums>(pixels),
                trial.any_length().output::<Channel>(count),
            );
            for (lane, channel) in channels.iter_mut().enumerate() {
                let shift = trial.rng.i32(-31..if shifts_right { 0 } else { 4 });
                channel.multiplier = Multiplier::from_bits(trial.rng.i32(1 << 30..), shift);
                // Most outputs lie inside the range, and some sums at the ends of theirs.
                for sum in sums.iter_mut().map(|sums| &mut sums[lane]) {
                    *sum = if trial.rng.u8(..8) == 0 {
                        *sum >> 31 ^ i32::MAX
                    } else {
                        *sum >> (23 + shift).max(0)
                    };
                }
            }
            let output = trial.output((pixels - 1) * pitch + count);
            call!(
                trial,
                requantize_s8(
                    isa,
                    requantize_s8::Job { sums, channels, output, pitch },
                    range,
                    shifts_right
                )
            )
        });
    }
}
