//! The matrix products.

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::helium::Form::{General, HighWord, Rectified, Signed, Wide};
use dunnock_kernels::tuned::helium::Types::{Int4, Int4Apart, Int8, Int16};
use dunnock_kernels::tuned::helium::loops::gemv_s8::Filters;
use dunnock_kernels::tuned::helium::loops::{Gemm, Gemv};
use dunnock_kernels::tuned::helium::{Form, Scale, Types};

use super::{fill_scales, fill_stream, limits};
use crate::{Suite, Trial, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    gemm(suite);
    gemv(suite);
}

/// An operand of so many `bytes`, aligned as its values must be.
fn values<'a>(trial: &mut Trial<'a>, types: Types, bytes: usize) -> &'a mut [i8] {
    if types == Int16 {
        cast_slice_mut(trial.output::<i16>(bytes / 2))
    } else {
        trial.output(bytes)
    }
}

fn filters<'a>(trial: &mut Trial<'a>, shape: Gemv, channels: usize) -> Filters<'a> {
    let (reach, groups) = (shape.reach().unwrap(), channels.div_ceil(shape.width()));
    let weights = trial.output::<i8>(groups * reach.weights + reach.overread);
    if shape.types == Int4 {
        weights.iter_mut().for_each(|both| *both = (*both).clamp(-120, 119));
    }
    let constants = trial.output(groups * reach.constants);
    let depth = if shape.types.sharing() == 2 { shape.depth / 256 + 1 } else { shape.depth };
    fill_stream(constants, [reach.constants, shape.width(), 0, depth], shape.form, &mut trial.rng);
    Filters { weights, constants }
}

fn gemm(suite: &mut Suite<'_>) {
    const fn typed(types: Types, depth: usize, channels: usize, form: Form) -> Gemm {
        let (depth, pitch) = (depth * types.size(), channels * types.size());
        Gemm { depth, step: depth, channels, pitch, types, form }
    }
    const fn packed(depth: usize, channels: usize, form: Form) -> Gemm {
        typed(Int8, depth, channels, form)
    }
    let routines = routines![Gemm:
        // Short chunks and partial stores.
        packed(1, 1, Rectified), packed(15, 2, Signed), packed(16, 3, General),
        packed(17, 4, Rectified),
        // Each length of the head; the reach of an offset to the second pixel; the step back.
        packed(32, 5, Signed), packed(37, 8, General), packed(64, 7, Signed),
        packed(127, 6, Rectified), packed(130, 4, General),
        // The loop over the depth.
        packed(208, 4, Signed), packed(209, 5, Signed), packed(1030, 9, General),
        // Strips, and a group whose pixels lie beyond a store's offset.
        Gemm { step: 9, ..packed(45, 6, Rectified) }, Gemm { step: 40, ..packed(280, 4, Signed) },
        Gemm { pitch: 128, ..packed(9, 6, Signed) }, Gemm { pitch: 4100, ..packed(5, 3, General) },
        typed(Int4, 3, 3, Signed), typed(Int4, 72, 9, Rectified), typed(Int4, 300, 4, General),
        typed(Int4Apart, 16, 4, General), typed(Int4Apart, 181, 6, Rectified),
        typed(Int16, 1, 1, HighWord), typed(Int16, 9, 6, Wide), typed(Int16, 40, 8, Signed),
        typed(Int16, 131, 3, General), typed(Int16, 200, 5, HighWord),
    ];
    for gemm in routines {
        let shape @ Gemm { depth, step, channels, pitch, types, form } = *gemm.shape();
        for pairs in [1, 3] {
            suite.check("gemm_s8", &(shape, pairs), &|trial| {
                let input = values(trial, types, (2 * pairs - 1) * step + depth);
                let output = values(trial, types, (2 * pairs - 1) * pitch + shape.output_bytes());
                let filters = filters(trial, shape.gemv(), channels);
                call!(trial, gemm.(pairs, input, output, filters, limits(types, form)))
            });
        }
    }
}

fn gemv(suite: &mut Suite<'_>) {
    const fn typed(types: Types, depth: usize, stored: usize, form: Form) -> Gemv {
        Gemv { depth: depth * types.size(), stored, uniform: false, types, form }
    }
    const fn own(depth: usize, stored: usize, form: Form) -> Gemv {
        typed(Int8, depth, stored, form)
    }
    const fn shared(shape: Gemv) -> Gemv {
        Gemv { uniform: true, ..shape }
    }
    let routines = routines![Gemv:
        own(1, 1, Rectified), own(15, 2, Signed), own(16, 3, General), own(17, 4, Signed),
        // Chunks that stay in registers, and the loop over the others.
        own(64, 8, General), own(65, 8, Rectified), own(160, 4, Rectified), own(401, 4, General),
        own(225, 8, Signed), own(4200, 4, Signed),
        shared(own(1, 8, Signed)), shared(own(3, 3, General)), shared(own(96, 8, Rectified)),
        shared(own(21, 4, Signed)), shared(own(400, 4, Rectified)), shared(own(79, 8, General)),
        typed(Int4, 5, 3, Signed), shared(typed(Int4, 300, 8, Rectified)),
        typed(Int4Apart, 70, 4, General), shared(typed(Int4Apart, 300, 8, Signed)),
        typed(Int16, 3, 2, Wide), typed(Int16, 130, 8, HighWord), shared(typed(Int16, 40, 8, Signed)),
        shared(typed(Int16, 9, 4, HighWord)), shared(typed(Int16, 33, 8, Wide)), typed(Int16, 20, 4, General),
    ];
    for gemv in routines {
        let shape @ Gemv { depth, stored, types, form, .. } = *gemv.shape();
        let counts = [stored, 2 * stored, 3 * stored - 1];
        for channels in counts.into_iter().take(if stored < 4 || depth > 1000 { 1 } else { 3 }) {
            suite.check("gemv_s8", &(shape, channels), &|trial| {
                let (input, filters) =
                    (values(trial, types, depth), filters(trial, shape, channels));
                let mut vectors = [0; 12];
                fill_scales(&mut vectors[..4 * form.vectors()], form, depth, &mut trial.rng);
                let scale = Scale { fraction: vectors[0], right: vectors[4], left: vectors[8] };
                if channels > stored {
                    trial.any_length();
                }
                let output = values(trial, types, channels * types.size());
                call!(trial, gemv.(input, output, filters, (scale, limits(types, form))))
            });
        }
    }
}
