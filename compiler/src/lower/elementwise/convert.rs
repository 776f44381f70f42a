//! Casts, and conversions between scales.

use dunnock_core::DType::{self, Bfloat16, Float16, Float32, Int4, Int8};
use dunnock_core::{bf16, f16};
use dunnock_kernels::cast::{Castable, Convert, ToFlag};
use dunnock_kernels::general::elementwise::{self as kernels, Unary};

use super::pairing::Pairing;
use super::{Broadcast, Mapping, rescale, with_type};
use crate::ir::elementwise::Conversion;
use crate::ir::{Check, Site, Tensor};
use crate::task::{Lowering, Scalar};

/// Evaluates `$body` with `$T` as any byte-addressable type, a flag being a `u8`.
macro_rules! with_any_type {
    ($tensor:expr, $T:ident, $body:expr) => {
        with_type!(
            $tensor,
            $T in [
                Bool: u8, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Uint8: u8, Uint16: u16,
                Uint32: u32, Float16: f16, Bfloat16: bf16, Float32: f32
            ],
            $body
        )
    };
}

pub fn lower(op: Conversion, site: Site<'_>, lowering: &mut Lowering) -> Check {
    match op {
        Conversion::Cast => cast(site, lowering),
        Conversion::Quantize => quantize(site, lowering),
        Conversion::Dequantize => dequantize(site, lowering),
    }
}

fn cast(site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    let keeps_bits = input.dtype.bits() == output.dtype.bits()
        && output.dtype.integer_range().is_some()
        && (input.dtype.integer_range().is_some() || input.dtype == DType::Bool);
    if keeps_bits || input.dtype == output.dtype {
        let source = lowering.view(input);
        lowering.alias(output, source);
        return Ok(());
    }
    with_any_type!(input, I, cast_from::<I>(output, &mut Mapping::of(site, lowering))?)
}

fn cast_from<I: Scalar + Castable>(output: &Tensor, mapping: &mut Mapping<'_>) -> Check {
    if output.dtype == DType::Bool {
        mapping.map::<I, u8>(ToFlag { zero: false }, 8.0);
        return Ok(());
    }
    with_any_type!(output, O, mapping.map::<I, O>(Convert {}, 10.0))
}

fn quantize(site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    if input.dtype == output.dtype && input.quantization == output.quantization {
        return cast(site, lowering);
    }
    let mut mapping = Mapping::of(site, lowering);
    if input.dtype == Float32 {
        let function = kernels::Quantize { output: output.affine()? };
        return with_type!(output, O in [Int8: i8, Int16: i16, Uint8: u8], {
            match kernels::QuantizeByte::new(function) {
                Some(quick) if size_of::<O>() == 1 => mapping.map::<f32, O>(quick, 16.0),
                _ => mapping.map::<f32, O>(function, 30.0),
            }
        });
    }
    let function = rescale(input, output)?;
    with_type!(input, I in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8], {
        with_type!(output, O in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8], {
            if const { size_of::<I>() == 1 && size_of::<O>() == 1 } {
                mapping.tabulate(|value: I| -> O { function.apply(value) })
            } else if const { size_of::<I>() == 4 || size_of::<O>() == 4 } {
                mapping.map::<I, O>(kernels::LongRescale { rescale: function }, 60.0)
            } else {
                mapping.map::<I, O>(function, 25.0)
            }
        })?
    })
}

fn dequantize(site: Site<'_>, lowering: &mut Lowering) -> Check {
    let mut input = site.input(0).clone();
    if matches!(input.dtype, Float16 | Bfloat16) {
        return cast(site, lowering);
    }
    let mut mapping = Mapping::of(site, lowering);
    if input.dtype == Int4 {
        let pairs = input.constant()?.iter().map(|&byte| [(byte << 4) as i8, byte as i8]);
        let values: Vec<_> = pairs.flatten().map(|high| high >> 4).take(input.elements()).collect();
        (mapping.input, input.dtype) = (mapping.lowering.constant(&values), Int8);
    }
    if input.quantization.len() > 1 {
        return dequantize_per_axis(&input, mapping);
    }
    let function = kernels::Dequantize { input: input.affine()? };
    with_type!(input, I in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8], {
        mapping.map::<I, f32>(function, 10.0)
    })
}

/// Casts, subtracts each channel's zero point, and multiplies by its scale.
fn dequantize_per_axis(
    input: &Tensor,
    Mapping { lowering, input: view, output }: Mapping<'_>,
) -> Check {
    let affines = input.channel_affines(input.quantized_axis)?;
    let mut channels = vec![1; input.rank() - input.quantized_axis];
    channels[0] = affines.len();
    let broadcast = Broadcast::new(&input.shape, [&input.shape, &channels])?;
    let (zero_points, scales): (Vec<_>, Vec<_>) =
        affines.iter().map(|affine| (affine.zero_point as f32, affine.scale)).unzip();
    let (zero_points, scales) = (lowering.constant(&zero_points), lowering.constant(&scales));

    let mut mapping = Mapping::to_words(lowering, view, input.elements());
    with_any_type!(input, I, mapping.map::<I, f32>(Convert {}, 10.0))?;
    let (floats, centred) = (mapping.output, lowering.temporary(output.bytes, 4));
    Pairing::new(lowering, broadcast, [floats, zero_points], centred)
        .zip::<f32, f32>(kernels::Subtract {}, 2.0);
    Pairing::new(lowering, broadcast, [centred, scales], output)
        .zip::<f32, f32>(kernels::Multiply {}, 2.0);
    Ok(())
}
