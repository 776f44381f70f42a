//! Winograd's transform and products.

use dunnock_kernels::tuned::dsp::loops::winograd_s8::{Job, PLANES};
use dunnock_kernels::tuned::dsp::loops::{Transform, Winograd};
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};

use super::{ONE_SHIFT, RECTIFIED, SIGNED, fill_group_scales, narrow};
use crate::{Suite, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    transform(suite);
    products(suite);
}

fn transform(suite: &mut Suite<'_>) {
    for transform in
        routines![Transform: Transform { plane: 22 }, Transform { plane: Transform::MAX_PLANE }]
    {
        let plane = transform.shape().plane;
        for words in [1, 2, 5] {
            suite.check("transform_s8", &(plane, words), &|trial| {
                let rows = [(); 4].map(|()| trial.input(4 * words));
                let planes = trial.output((PLANES - 1) * plane + 4 * words);
                call!(trial, transform.(rows, words, planes))
            });
        }
    }
}

fn products(suite: &mut Suite<'_>) {
    const fn shape(steps: usize, format: Format) -> Winograd {
        Winograd { steps, distance: 2 * steps.div_ceil(3), plane: 6 * steps + 8, format }
    }
    // One pass and several, of each length.
    let routines = routines![Winograd:
        shape(1, SIGNED), shape(6, ONE_SHIFT), shape(6, RECTIFIED), shape(7, ONE_SHIFT),
        shape(15, ONE_SHIFT), shape(24, SIGNED), shape(96, ONE_SHIFT),
    ];
    for winograd in routines {
        let shape @ Winograd { steps, distance, plane, format } = *winograd.shape();
        let (words, scales) = (shape.reach().unwrap(), format.scale_words());
        // All outputs, and those of the upper row or the first column alone.
        for (groups, pairs, output_steps) in
            [(1, 1, [8, 4]), (3, 2, [51, 12]), (2, 1, [0, 9]), (1, 1, [5, 0])]
        {
            suite.check("winograd_s8", &(shape, groups, output_steps), &|trial| {
                let [down, across] = output_steps;
                let output = trial.output(down + (2 * pairs - 1) * across + groups * GROUP);
                let planes =
                    trial.output((PLANES - 1) * plane + (2 * pairs - 1) * distance + 2 * steps);
                narrow(planes);
                let stream = trial.output::<i32>(groups * words);
                for group in stream.chunks_exact_mut(words) {
                    let (sums, rows) = group.split_at_mut(GROUP + 2 * GROUP * steps);
                    narrow(bytemuck::cast_slice_mut(sums));
                    sums[..GROUP].fill_with(|| trial.rng.i32(-3000..3000));
                    for row in rows.chunks_exact_mut(2 * steps + scales) {
                        fill_group_scales(&mut row[2 * steps..], format, 6 * steps, &mut trial.rng);
                    }
                }
                call!(trial, winograd.(Job { planes, stream, output, groups, output_steps, pairs }))
            });
        }
    }
}
