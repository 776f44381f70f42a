//! The shape and the time of the loops that multiply a convolution's pixels by its stream.

use dunnock_kernels::tuned::dsp::Values;
use dunnock_kernels::tuned::dsp::loops::gemm_s8::Passes;
use dunnock_kernels::tuned::dsp::loops::{Gemm, widen};
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};

use super::requantize;
use crate::target::{Target, Timing};

/// The loop for `outputs` channels, over windows of `steps` that have been widened.
pub fn shape(
    steps: usize,
    distance: usize,
    outputs: usize,
    format: Format,
    target: &Target,
) -> Gemm {
    let interleaved = target.timing == Timing::M7 && !format.is_plain();
    Gemm { steps, distance, channels: 0, remainder: (outputs % GROUP) as u8, format, interleaved }
}

/// What is left of an M4's cycles in code that was not ordered for issuing in pairs.
pub fn pace(target: &Target) -> f64 {
    if target.timing == Timing::M7 { 0.75 } else { 1.0 }
}

/// The cycles that two pixels take for `outputs` channels, without their widening.
pub fn pair_cycles(shape: &Gemm, outputs: usize, target: &Target) -> f64 {
    let (Gemm { steps, format, interleaved, .. }, pace) = (*shape, pace(target));
    let plain = pace * if format.is_plain() { 18.0 } else { 15.0 };
    let products = steps as f64 * (if interleaved { 8.0 } else { plain });
    let passes = match Passes::of(shape).passes {
        1 => 0.0,
        2 => 14.0,
        passes => 6.0 + 7.0 * passes as f64,
    };
    let finish = 32.0 + if format.deep { 16.0 } else { 0.0 } + 8.0 * output_cycles(format);
    let narrow = match outputs % GROUP {
        1 | 2 => 0.62 * (plain * steps as f64 + pace * finish),
        _ => 0.0,
    };
    ((outputs + 1) / GROUP) as f64 * (products + pace * (passes + finish)) + narrow
}

/// The cycles that a pixel takes alone.
pub fn single_cycles(shape: &Gemm, outputs: usize, target: &Target) -> f64 {
    let step = if shape.format.is_plain() { 13.2 } else { 10.7 };
    let group = step * shape.steps as f64 + 26.0 + 4.0 * output_cycles(shape.format);
    outputs.div_ceil(GROUP) as f64 * group * pace(target)
}

/// The cycles to widen one pixel.
pub fn widening_cycles(channels: usize, bytewise: bool, values: Values, target: &Target) -> f64 {
    let [words, others] = widen::loads(channels, bytewise, values);
    let word = if values == Values::Int8 { 5.3 } else { 2.3 };
    (word * words as f64 + 2.3 * others as f64 + 1.5) * pace(target)
}

/// The cycles to requantize and store one output.
pub fn output_cycles(format: Format) -> f64 {
    if format.shift.is_some() { 2.5 } else { requantize::cycles(format.form) + 0.25 }
}
