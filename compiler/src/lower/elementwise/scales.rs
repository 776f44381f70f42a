//! From the scales of tensors to the numbers that kernels take. All of it is done in `f64`.

use dunnock_core::Multiplier;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::elementwise::{Rescale, WideRescale};

use crate::base::Problem;
use crate::ir::{Activation, Tensor};

/// The zero point of `output` and the limits of its type.
pub fn full_range(output: &Tensor) -> Result<OutputRange, Problem> {
    Activation::None.output_range(output)
}

/// From the quantization of `input` to that of `output`.
pub fn rescale(input: &Tensor, output: &Tensor) -> Result<Rescale, Problem> {
    Ok(Rescale {
        zero_point: input.zero_point()?,
        multiplier: output.multiplier(input.scale()? / output.scale()?, 30)?,
        output: full_range(output)?,
    })
}

/// The two ends of a sum of int8 values: from `input` to its distance from zero as an `i32`, and
/// from a sum of those to `output`.
pub fn wide_rescale(input: &Tensor, output: &Tensor) -> Result<(Rescale, WideRescale), Problem> {
    let centre = Rescale {
        zero_point: input.zero_point()?,
        multiplier: Multiplier::from_real(1.0),
        output: OutputRange { zero_point: 0, min: i32::MIN, max: i32::MAX },
    };
    let real = input.scale()? / (f64::from(1 << 19) * output.scale()?);
    let multiplier = output.multiplier(real, 0)?;
    Ok((centre, WideRescale { multiplier, zero_point: output.zero_point()? }))
}
