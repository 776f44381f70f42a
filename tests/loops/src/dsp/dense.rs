//! The loop of dense layers.

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::dsp::Scale;
use dunnock_kernels::tuned::dsp::loops::Dense;
use dunnock_kernels::tuned::dsp::loops::dense_s8::Scaling::{Compact, General, Uniform};
use dunnock_kernels::tuned::dsp::loops::dense_s8::{CompactScales, Job, Piece, Reach, Scaling};
use fastrand::Rng;

use super::scale;
use crate::{Suite, call, routines};

const fn layer(depth: usize, remainder: u8, scaling: Scaling) -> Dense {
    Dense {
        depth,
        whole: true,
        remainder,
        scaling,
        signed: true,
        deep: false,
        shift: None,
        partial: false,
        dual_issue: false,
    }
}

const fn rectified(shape: Dense) -> Dense {
    Dense { signed: false, ..shape }
}

const fn deep(shape: Dense) -> Dense {
    Dense { deep: true, ..shape }
}

const fn dual(shape: Dense) -> Dense {
    Dense { dual_issue: true, ..shape }
}

fn fill_scales(words: &mut [i32], shape: &Dense, rng: &mut Rng) {
    for (at, slot) in cast_slice_mut::<_, Scale>(words).iter_mut().enumerate() {
        *slot = scale(shape.form(), at == 0 && !shape.deep, shape.depth, rng);
    }
}

pub fn cases(suite: &mut Suite<'_>) {
    finished(suite);
    partial(suite);
}

fn partial(suite: &mut Suite<'_>) {
    const fn partial(shape: Dense) -> Dense {
        Dense { partial: true, ..deep(shape) }
    }
    let routines = routines![Dense:
        partial(layer(12, 1, Uniform)), partial(dual(layer(160, 4, Compact))), partial(layer(500, 5, Uniform)),
    ];
    for dense in routines {
        let shape @ Dense { depth, remainder, .. } = *dense.shape();
        let Reach { group, pair, record, common } = shape.reach().unwrap();
        for outputs in [0, 2 * group].map(|whole| whole + usize::from(remainder)) {
            suite.check("dense_s8", &(shape, outputs), &|trial| {
                let (inputs, common, pairs) =
                    (trial.input(depth), trial.input(common), outputs.div_ceil(2));
                let (weights, records) = (trial.input(pairs * pair), trial.output(pairs * record));
                let piece = Piece { inputs, weights, common, records, outputs };
                if trial.wants_twin() { dense.add_twin(piece) } else { dense.add(piece) }
            });
        }
    }
}

fn finished(suite: &mut Suite<'_>) {
    let routines = routines![Dense:
        // Each number of inputs after the octets and each remainder, in straight code.
        layer(1, 1, Uniform), layer(2, 2, General), rectified(layer(3, 3, Compact)),
        layer(12, 4, Compact), layer(13, 5, Uniform), layer(14, 3, General), layer(32, 0, Uniform),
        // Loops that start at their top and further in, with the longest code of each kind.
        rectified(layer(64, 2, Uniform)), dual(layer(40, 5, Uniform)), layer(56, 1, General),
        dual(layer(48, 4, Compact)), dual(layer(35, 0, Compact)), dual(layer(31, 5, Compact)),
        Dense { whole: false, ..layer(55, 4, Uniform) },
        Dense { shift: Some(9), ..rectified(layer(64, 3, Uniform)) },
        Dense { shift: Some(12), ..rectified(deep(layer(600, 2, Uniform))) },
        // Deep layers: straight, in one chunk, and in several.
        deep(layer(7, 2, Compact)), rectified(deep(layer(487, 3, Uniform))),
        dual(deep(layer(488, 5, Compact))), deep(layer(967, 1, Compact)),
    ];
    for dense in routines {
        let shape @ Dense { depth, whole, remainder, scaling, .. } = *dense.shape();
        let Reach { group, pair, record, common } = shape.reach().unwrap();
        let (group, remainder) = (if whole { group } else { 0 }, usize::from(remainder));
        for outputs in [remainder, group, 2 * group + remainder].into_iter().filter(|&it| it > 0) {
            suite.check("dense_s8", &(shape, outputs), &|trial| {
                let (output, inputs) = (trial.any_length().output(outputs), trial.input(depth));
                let pairs = outputs.div_ceil(2);
                let (weights, records) = (trial.input(pairs * pair), trial.output(pairs * record));
                let common = if common > 0 { trial.output(common) } else { &mut [] };
                let rng = &mut trial.rng;
                match (scaling, &mut *common) {
                    (Uniform, words @ [_, _, _, _, _, _]) => fill_scales(words, &shape, rng),
                    (_, words) => words.fill(-19),
                }
                for record in records.chunks_exact_mut(record) {
                    let (starts, scales) = record.split_at_mut(2);
                    starts.fill_with(|| rng.i32(-3000..3000));
                    if scaling == Compact {
                        let scales: &mut CompactScales = &mut cast_slice_mut(scales)[0];
                        scales.multipliers = scales.multipliers.map(|bits| bits | i32::MIN);
                        scales.shifts.fill_with(|| rng.u16(6..8) + depth.ilog2() as u16 / 2);
                    } else {
                        fill_scales(scales, &shape, rng);
                    }
                }
                call!(trial, dense.(Job { inputs, weights, common, records, output }))
            });
        }
    }
}
