//! CAST, QUANTIZE and DEQUANTIZE.

use std::rc::Rc;

use dunnock_core::DType::{self, Bfloat16, Float16, Float32, Int4, Int8, Int16, Int32, Uint8};
use dunnock_core::{bf16, f16};
use dunnock_kernels::cast::{Castable, Convert, ToFlag};
use dunnock_kernels::general::elementwise::{self as kernels, Unary};

use super::pairing::Pairing;
use super::{Broadcast, Mapping, Scalar, rescale, with_type};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site};

const INTEGERS: &[DType] = &[Int8, Int16, Int32, Uint8];

pub const OPERATORS: &[Registration] = &[
    Registration::new("CAST", Registration::ANY_TYPE, |_| Ok(Rc::new(Cast)))
        .note("Between any two. Integers wrap; floats saturate, and NaN gives 0"),
    Registration::new("QUANTIZE", &[Int8, Int16, Int32, Uint8, Float32], |_| Ok(Rc::new(Quantize))),
    Registration::new("DEQUANTIZE", &[Int4, Int8, Int16, Int32, Uint8, Float16, Bfloat16], |_| {
        Ok(Rc::new(Dequantize))
    })
    .note("Per tensor or per axis; int4 only for constants"),
];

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

pub struct Cast;

impl Operator for Cast {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.output(0).expect_type(Registration::ANY_TYPE)]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output) = (site.input(0), site.output(0));
        let keeps_bits = input.dtype.bits() == output.dtype.bits()
            && output.dtype.integer_range().is_some()
            && (input.dtype.integer_range().is_some() || input.dtype == DType::Bool);
        if keeps_bits || input.dtype == output.dtype {
            let source = lowering.view(input);
            lowering.alias(output, source);
            return Ok(());
        }
        with_any_type!(input, I, cast::<I>(output, &mut Mapping::of(site, lowering))?)
    }
}

fn cast<I: Scalar + Castable>(output: &Tensor, mapping: &mut Mapping<'_>) -> Check {
    if output.dtype == DType::Bool {
        mapping.map::<I, u8>(ToFlag { zero: false }, 8.0);
        return Ok(());
    }
    with_any_type!(output, O, mapping.map::<I, O>(Convert {}, 10.0))
}

pub struct Quantize;

impl Operator for Quantize {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Cast.shapes(site)
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        let (types, input_check) = match input.dtype {
            Float32 => (&[Int8, Int16, Uint8][..], Ok(())),
            _ => (INTEGERS, input.affine().map(drop)),
        };
        vec![input_check, output.expect_type(types).and_then(|()| output.affine().map(drop))]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output) = (site.input(0), site.output(0));
        if input.dtype == output.dtype && input.quantization == output.quantization {
            return Cast.lower(site, lowering);
        }
        let mut mapping = Mapping::of(site, lowering);
        if input.dtype == Float32 {
            let function = kernels::Quantize { output: output.affine()? };
            return with_type!(output, O in [Int8: i8, Int16: i16, Uint8: u8], {
                mapping.map::<f32, O>(function, 30.0)
            });
        }
        let function = rescale(input, output)?;
        with_type!(input, I in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8], {
            with_type!(output, O in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8], {
                if const { size_of::<I>() == 1 && size_of::<O>() == 1 } {
                    mapping.tabulate(|value: I| -> O { function.apply(value) })
                } else {
                    mapping.map::<I, O>(function, 25.0)
                }
            })?
        })
    }
}

pub struct Dequantize;

impl Operator for Dequantize {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Cast.shapes(site)
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let input = site.input(0);
        let input_check = match (input.dtype, input.quantization.len()) {
            (Float16 | Bfloat16, _) => Ok(()),
            (_, 0 | 1) => input.affine().map(drop),
            _ => input.channel_affines(input.quantized_axis).map(drop),
        };
        vec![input_check, site.output(0).expect_type(&[Float32])]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let mut input = site.input(0).clone();
        if matches!(input.dtype, Float16 | Bfloat16) {
            return Cast.lower(site, lowering);
        }
        let mut mapping = Mapping::of(site, lowering);
        if input.dtype == Int4 {
            let pairs = input.constant()?.iter().map(|&byte| [(byte << 4) as i8, byte as i8]);
            let values: Vec<_> =
                pairs.flatten().map(|high| high >> 4).take(input.elements()).collect();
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
