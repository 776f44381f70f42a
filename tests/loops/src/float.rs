//! The loops of `tuned::float`, for each unit that the enabled sets have.

use dunnock_kernels::tuned::float::loops::windows_f32::Steps;
use dunnock_kernels::tuned::float::loops::{
    Fold, Gemv, Operation, Windows, Zip, gemv_f32, windows_f32,
};
use dunnock_kernels::tuned::float::{Clamp, Unit};
use dunnock_kernels::tuned::zip::Job;
use dunnock_kernels::tuned::zip::Side::{Column, Full, Row};

use crate::{Suite, Trial, call, routines, zip};

const OPEN: Clamp = Clamp::OPEN;
const FINITE: Clamp = Clamp { min: f32::MIN, max: f32::MAX };
const RELU: Clamp = Clamp { min: 0.0, ..FINITE };
const NARROW: Clamp = Clamp { min: -1.0, max: 1.0 };

/// The routines of shapes that lack their `unit`, for each unit in turn.
macro_rules! for_each_unit {
    ($type:ident: $({ $($fields:tt)* }),+ $(,)?) => {
        [
            #[cfg(feature = "dsp")]
            routines![$type: $($type { unit: Unit::Fpu, $($fields)* }),+],
            #[cfg(feature = "helium")]
            routines![$type: $($type { unit: Unit::Helium, $($fields)* }),+],
        ].into_iter().flatten()
    };
}

pub fn cases(suite: &mut Suite<'_>) {
    gemv(suite);
    windows(suite);
    zip(suite);
}

/// Values near one, among which are zeros of both signs and subnormals.
fn values<'a>(trial: &mut Trial<'a>, length: usize) -> &'a mut [f32] {
    let values = trial.output::<f32>(length);
    values.fill_with(|| match trial.rng.u8(..16) {
        0..=2 => 0.0,
        3 => -0.0,
        4 => 1e-39,
        _ => trial.rng.i32(-20_000..20_000) as f32 / 15_000.0,
    });
    values
}

fn gemv(suite: &mut Suite<'_>) {
    let routines = for_each_unit![Gemv:
        { width: 1, sparse: false, clamp: OPEN }, { width: 3, sparse: true, clamp: RELU },
        { width: 4, sparse: false, clamp: NARROW }, { width: 9, sparse: true, clamp: FINITE },
        { width: 14, sparse: false, clamp: RELU }, { width: 16, sparse: true, clamp: OPEN },
    ];
    for gemv in routines {
        let (shape, overread) = (gemv.shape(), gemv.shape().reach().unwrap());
        for (depth, groups) in [(1, 1), (2, 2), (3, 1), (4, 1), (13, 3)] {
            suite.check("gemv_f32", &(shape, depth), &|trial| {
                let (channels, input) = (groups * shape.width, &*values(trial.any_length(), depth));
                let weights = values(trial, channels * depth + overread);
                let biases = (depth % 2 == 1).then(|| &*values(trial, channels));
                let output = values(trial, channels);
                call!(trial, gemv.(gemv_f32::Job { input, weights, biases, output, groups }))
            });
        }
    }
}

fn windows(suite: &mut Suite<'_>) {
    use Fold::{Conv, Depthwise, Maximum, Mean, SpacedConv};
    let either = for_each_unit![Windows:
        { fold: Conv, width: 1, clamp: OPEN }, { fold: Conv, width: 4, clamp: RELU },
        { fold: SpacedConv, width: 3, clamp: NARROW }, { fold: Depthwise, width: 4, clamp: FINITE },
        { fold: Depthwise, width: 2, clamp: RELU }, { fold: Maximum, width: 3, clamp: FINITE },
        { fold: Mean, width: 4, clamp: NARROW },
    ];
    #[cfg(feature = "helium")]
    let either = either.chain(routines![Windows:
        Windows { unit: Unit::Helium, fold: Conv, width: 8, clamp: RELU },
        Windows { unit: Unit::Helium, fold: SpacedConv, width: 5, clamp: OPEN },
        Windows { unit: Unit::Helium, fold: Depthwise, width: 7, clamp: NARROW },
        Windows { unit: Unit::Helium, fold: Maximum, width: 8, clamp: RELU },
        Windows { unit: Unit::Helium, fold: Mean, width: 6, clamp: FINITE },
    ]);
    for windows in either {
        let shape @ Windows { fold, width, .. } = *windows.shape();
        // Each size of a tile, with rows that end inside one.
        for (pixels, taps, inputs, groups) in
            [([1, 1], [1, 1], 1, 1), ([1, 2], [2, 3], 3, 2), ([3, 5], [3, 2], 6, 1)]
        {
            let channels = groups * width;
            let (depth, tap) = if fold.is_conv() { (inputs, inputs) } else { (1, channels) };
            let across = if fold == Conv { tap } else { tap + 1 };
            let filter_row = if fold.is_weighted() { (taps[1] + 1) * depth } else { 0 };
            let steps = &Steps {
                input: [9 * across, across],
                output: [6 * channels + 7, channels + 1],
                tap: [9 * across, across],
                depth,
                filter_row,
                filter: (taps[0] + 1) * filter_row,
            };
            let last = |[rows, columns]: [usize; 2], [down, across]: [usize; 2]| {
                (rows - 1) * down + (columns - 1) * across
            };
            suite.check("windows_f32", &(shape, pixels), &|trial| {
                let input = values(trial, last(pixels, steps.input) + last(taps, steps.tap) + tap);
                let output = values(trial, last(pixels, steps.output) + channels);
                let filters = (groups - 1) * steps.filter + last(taps, [filter_row, depth]) + depth;
                let [weights, biases] = [filters * width + shape.reach().unwrap(), channels]
                    .map(|length| if fold.is_weighted() { &*values(trial, length) } else { &[] });
                let job = windows_f32::Job {
                    input,
                    weights,
                    biases,
                    output,
                    steps,
                    pixels,
                    taps,
                    groups,
                };
                call!(trial, windows.(job))
            });
        }
    }
}

fn zip(suite: &mut Suite<'_>) {
    use Operation::{Add, Multiply, SquaredDifference, Subtract};
    let routines = for_each_unit![Zip:
        { operation: Add, sides: [Full, Full], clamp: RELU },
        { operation: Subtract, sides: [Column, Row], clamp: FINITE },
        { operation: Multiply, sides: [Row, Full], clamp: NARROW },
        { operation: SquaredDifference, sides: [Full, Column], clamp: OPEN },
    ];
    for routine in routines {
        for counts @ [rows, length] in zip::COUNTS {
            suite.check("zip_f32", &(routine.shape(), counts), &|trial| {
                let input = |side| Some(&*values(trial, zip::elements(side, counts)));
                let (inputs, output) =
                    (routine.shape().sides.map(input), values(trial, rows * length));
                call!(trial, routine.(Job { inputs, output, rows, length }))
            });
        }
    }
}
