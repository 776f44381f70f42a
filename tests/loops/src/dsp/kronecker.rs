//! The products by Kronecker substitution, and the pairs that they take.

use dunnock_kernels::tuned::dsp::Line;
use dunnock_kernels::tuned::dsp::loops::kronecker_s8::{BIAS, Channel, Job, pair};
use dunnock_kernels::tuned::dsp::loops::{Kronecker, Pairs};

use crate::{Suite, Trial, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    products(suite);
    let routines = routines![Pairs:
        Pairs { length: 1, padding: 0, phases: 1, pitch: 1, zero_point: -128 },
        Pairs { length: 40, padding: 3, phases: 2, pitch: 13, zero_point: 127 },
        Pairs { length: 150, padding: 6, phases: 6, pitch: 12, zero_point: -7 },
    ];
    for pairs in routines {
        let shape @ Pairs { length, phases, pitch, .. } = *pairs.shape();
        suite.check("pair_s8", &shape, &|trial| {
            let (row, lines) = (trial.input(length), trial.output(phases * pitch));
            call!(trial, pairs.(row, lines))
        });
    }
}

fn pairs<'a>(trial: &mut Trial<'a>, length: usize) -> &'a [i32] {
    let words = trial.output(length);
    words.fill_with(|| pair(trial.rng.i8(..), trial.rng.i8(..)));
    words
}

fn products(suite: &mut Suite<'_>) {
    const fn shape(
        columns: usize,
        lines: usize,
        steps: usize,
        pitch: usize,
        channels: usize,
    ) -> Kronecker {
        Kronecker {
            columns,
            lines,
            steps,
            pitch,
            filter: 2 * steps * lines + 6,
            channels,
            shift: 7,
        }
    }
    // Each width of a tile, in one pass and in several, and passes that long lines cut short.
    let routines = routines![Kronecker:
        shape(1, 1, 1, 2, 1), shape(2, 8, 2, 9, 3), shape(3, 20, 1, 12, 8), shape(3, 3, 9, 30, 2),
        shape(3, 6, 1, 700, 5),
    ];
    for kronecker in routines {
        let shape @ Kronecker { columns, lines, steps, pitch, filter, channels: count, .. } =
            *kronecker.shape();
        let tiles = 1 + count % 3;
        suite.check("kronecker_s8", &shape, &|trial| {
            let inputs = pairs(trial, (lines - 1) * pitch + 2 * steps - 1 + tiles * columns);
            let weights = pairs(trial, (count - 1) * filter + 2 * steps * lines);
            let (channels, output) =
                (trial.output::<Channel>(count), trial.output(2 * tiles * columns * count));
            for channel in &mut *channels {
                let line = Line { multiplier: trial.rng.i32(1 << 28..1 << 30), offset: 99 };
                *channel = Channel { start: 500 - BIAS, line, carry: channel.carry >> 8 };
            }
            call!(trial, kronecker.(Job { inputs, weights, channels, output, tiles }))
        });
    }
}
