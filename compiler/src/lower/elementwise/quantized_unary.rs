//! The functions of one tensor in int8, where each is a table, and in int16.

use dunnock_core::{Affine, DType};
use dunnock_kernels::general::elementwise::{
    self as kernels, Logistic16, Magnitude, MapFromZero, QuantizedLeakyRelu, QuantizedRsqrt,
    QuantizedSqrt, Tanh16, Unary as _,
};
use dunnock_kernels::math::SIGMOID_INPUT_ONE;

use super::{Mapping, full_range, rescale, tables};
use crate::base::Problem;
use crate::ir::elementwise::Unary;
use crate::ir::{Check, Tensor};
use crate::task::Function;

pub fn lower(function: Unary, input: &Tensor, output: &Tensor, mapping: &mut Mapping<'_>) -> Check {
    let (from, to, is_int8) = (input.affine()?, output.affine()?, input.dtype == DType::Int8);
    let smooth = |real: &dyn Fn(f32) -> f32, mapping: &mut Mapping<'_>| match is_int8 {
        true => mapping.tabulate(|value| tables::through_float(from, to, real, value)),
        false => mapping.interpolate(&tables::samples(from, to.scale, real)),
    };
    match function {
        Unary::Abs => exactly(Magnitude { rescale: rescale(input, output)? }, is_int8, mapping),
        Unary::Clamp(min, max) => {
            let mut rescale = rescale(input, output)?;
            let range = &mut rescale.output;
            (range.min, range.max) =
                (range.min.max(to.quantize(min)), range.max.min(to.quantize(max)));
            exactly(rescale, is_int8, mapping);
        }
        Unary::LeakyRelu { alpha } => {
            let real = input.scale()? * f64::from(alpha.abs()) / output.scale()?;
            let (slope, sign) = (output.multiplier(real, 30)?, if alpha < 0.0 { -1 } else { 1 });
            exactly(
                QuantizedLeakyRelu { rescale: rescale(input, output)?, slope, sign },
                is_int8,
                mapping,
            );
        }
        Unary::Logistic if is_int8 => mapping.tabulate(|value| tables::logistic(from, value)),
        Unary::Tanh if is_int8 => mapping.tabulate(|value| tables::tanh(from, value)),
        Unary::Logistic => {
            let (multiplier, shift) = sigmoid_scale(input, 0)?;
            mapping.map(Logistic16 { multiplier, shift }, 30.0);
        }
        Unary::Tanh => {
            let (multiplier, shift) = sigmoid_scale(input, 1)?;
            mapping.map(Tanh16 { multiplier, shift }, 30.0);
        }
        Unary::HardSwish => {
            let to_output = output.multiplier(input.scale()? / 128.0 / output.scale()?, 0)?;
            mapping.tabulate(|value| tables::hard_swish(from, to_output, to.zero_point, value));
        }
        Unary::Rsqrt => {
            let real = 1.0 / (libm::sqrt(input.scale()?) * output.scale()?);
            let zero_points = [from.zero_point, to.zero_point];
            let multiplier = output.multiplier(real, 30)?;
            root(QuantizedRsqrt { zero_points, multiplier }, from, is_int8, mapping);
        }
        Unary::Sqrt => root(QuantizedSqrt { input: from, output: to }, from, is_int8, mapping),
        Unary::Elu => smooth(&|x| if x < 0.0 { tables::exp(x) - 1.0 } else { x }, mapping),
        Unary::Exp => smooth(&tables::exp, mapping),
        Unary::Gelu => smooth(&|x| kernels::Gelu {}.apply(x), mapping),
        Unary::GeluByTanh => smooth(&|x| kernels::GeluByTanh {}.apply(x), mapping),
        Unary::Log => {
            let least = to.dequantize(full_range(output)?.min);
            smooth(&|x| if x > 0.0 { libm::log(x.into()) as f32 } else { least }, mapping);
        }
        _ => return input.expect_type(&[DType::Float32]),
    }
    Ok(())
}

/// Tabulates a root for int8, and runs it for int16. An input below the zero point is a fault.
fn root<F>(function: F, input: Affine, is_int8: bool, mapping: &mut Mapping<'_>)
where
    F: kernels::Unary<i8> + kernels::Unary<i16> + Function,
{
    match is_int8 {
        true => mapping.tabulate_from(input.zero_point as i8, |value| function.apply(value)),
        false => mapping.run(MapFromZero { function }, mapping.output.bytes / 2, 250.0, &[]),
    }
}

/// Tabulates a kernel's function for int8, and runs it for int16.
fn exactly<F>(function: F, is_int8: bool, mapping: &mut Mapping<'_>)
where
    F: kernels::Unary<i8> + kernels::Unary<i16> + Function,
{
    match is_int8 {
        true => mapping.tabulate(|value: i8| function.apply(value)),
        false => mapping.map::<i16, i16>(function, 25.0),
    }
}

/// The multiplier and shift from an int16 input to a sigmoid's argument. A scale near `2^-12`, or
/// near that times a power of two up to `2^doublings`, counts as exactly that.
fn sigmoid_scale(input: &Tensor, doublings: i32) -> Result<(i32, u32), Problem> {
    let scale = input.scale()?;
    let near = |power: &i32| (libm::log2(scale) + f64::from(12 - power)).abs() < 1e-3;
    if let Some(power) = (0..=doublings).find(near) {
        return Ok((3 << power, 0));
    }
    let real = |shift: u32| scale * f64::from(SIGMOID_INPUT_ONE) * f64::from(1u32 << shift);
    let shift = (0..30).find(|&shift| real(shift) > 32767.0 / 2.0).unwrap_or(30);
    match real(shift) as i32 {
        multiplier @ ..=32767 => Ok((multiplier, shift)),
        _ => Err(Problem::quantization(format!("its scale {scale} is too large")).on(input)),
    }
}
