//! The general int8 kernels, which take any layer on any core.

use std::rc::Rc;

use dunnock_kernels::general::weighted::{Conv, Dense, Depthwise, Int8};

use super::{Candidate, ConvSpec, DepthwiseSpec, Filters, Units};
use crate::task::{Cost, Kernel, Literal, literal};

literal!(base::OutputRange { zero_point, min, max });
literal!(general::weighted::Int8 { input_zero_point, output });
literal!(general::weighted::Conv<A: Literal> { window, input_channels, group_inputs, group_outputs, arithmetic });
literal!(general::weighted::Depthwise<A: Literal> { window, input_channels, multiplier, arithmetic });
literal!(general::weighted::Dense<A: Literal> { arithmetic });

pub fn conv(spec: &ConvSpec) -> Candidate {
    let ConvSpec { window, input_channels, groups, ref filters } = *spec;
    let (group_inputs, group_outputs) = (input_channels / groups, filters.channels.len() / groups);
    let arithmetic = arithmetic(filters);
    let kernel = Conv { window, input_channels, group_inputs, group_outputs, arithmetic };
    let per_pixel = per_output(filters, window.taps()) * filters.channels.len() as f64;
    candidate(kernel, Units::Pixels, per_pixel, &filters.weights, filters)
}

pub fn depthwise(spec: &DepthwiseSpec) -> Candidate {
    let DepthwiseSpec { window, input_channels, multiplier, ref filters } = *spec;
    let kernel = Depthwise { window, input_channels, multiplier, arithmetic: arithmetic(filters) };
    let taps = window.taps();
    let by_tap = (0..taps).flat_map(|tap| filters.weights.iter().skip(tap).step_by(taps));
    let per_pixel = per_output(filters, taps) * filters.channels.len() as f64;
    candidate(kernel, Units::Pixels, per_pixel, &by_tap.copied().collect::<Vec<_>>(), filters)
}

pub fn dense(filters: &Filters) -> Candidate {
    let kernel = Dense { arithmetic: arithmetic(filters) };
    candidate(kernel, Units::Runs(1), per_output(filters, 1), &filters.weights, filters)
}

fn arithmetic(filters: &Filters) -> Int8 {
    Int8 { input_zero_point: filters.input_zero_point, output: filters.output }
}

fn per_output(filters: &Filters, taps: usize) -> f64 {
    (50 + 30 * taps + 7 * filters.depth()) as f64
}

fn candidate(
    kernel: impl Kernel,
    units: Units,
    per_unit: f64,
    weights: &[i8],
    filters: &Filters,
) -> Candidate {
    let constants = [bytemuck::cast_slice(weights), bytemuck::cast_slice(&filters.channels)];
    Candidate {
        kernel: Rc::new(kernel),
        units,
        cost: Cost::per_unit(per_unit),
        constants: constants.map(<[u8]>::to_vec).into(),
        scratch_bytes: 0,
    }
}
