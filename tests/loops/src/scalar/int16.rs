//! The loops of layers with int16 values.

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::rescale::Line;
use dunnock_kernels::tuned::scalar::loops::dw_s16::{self, Tap};
use dunnock_kernels::tuned::scalar::loops::{dot_s16, requantize_s16};

use crate::{Suite, call};

pub fn cases(suite: &mut Suite<'_>) {
    dot(suite);
    dw(suite);
    requantize(suite);
}

/// No pass, one and several, with each number of values after them.
fn dot(suite: &mut Suite<'_>) {
    for depth in 1..=13 {
        let (groups, pitch) = (1 + depth % 3, depth + depth % 2 * 4);
        suite.check("dot_s16", &depth, &|trial| {
            let (values, words) =
                (trial.any_length().input(depth), trial.input((groups - 1) * pitch + depth));
            let sums = trial.any_length().output(groups);
            call!(trial, dot_s16(values, words, pitch, sums))
        });
    }
}

fn dw(suite: &mut Suite<'_>) {
    const TAPS: [Tap; 3] = [
        Tap { value: 22, weights: 12 },
        Tap { value: 0, weights: 0 },
        Tap { value: 6, weights: 4 },
    ];
    for (count, groups) in [(1, 1), (3, 1), (2, 3), (3, 2)] {
        suite.check("dw_s16", &(count, groups), &|trial| {
            let (input, weights) = (trial.input(11 + 4 * groups), trial.input(4 * groups));
            let sums = trial.any_length().output(groups);
            call!(
                trial,
                dw_s16(dw_s16::Job { taps: &TAPS[..count], input, weights, pitch: 4, sums })
            )
        });
    }
}

fn requantize(suite: &mut Suite<'_>) {
    for (count, min, max) in [(1, -32768, 32767), (40, -32768, 32767), (33, 0, 9000)] {
        suite.check("requantize_s16", &(count, min), &|trial| {
            let lines = trial.output::<Line>(count);
            for line in &mut *lines {
                (line.factor, line.shift) =
                    (trial.rng.i32(1 << 14..1 << 15), trial.rng.u32(12..17));
                line.offset = 1 << (line.shift - 1);
            }
            let (sums, output) = (trial.output(count), trial.any_length().output(count));
            call!(
                trial,
                requantize_s16(lines, sums, output, &OutputRange { zero_point: 0, min, max })
            )
        });
    }
}
