//! Finds the operators on which TensorFlow Lite Micro goes wrong. `docs/differences.md` lists them.

use std::cmp::Ordering;

use dunnock_core::DType::{Int8, Int16, Int32};
use dunnock_core::Multiplier;

use crate::ir::elementwise::{Arithmetic, Binary, Comparison, Conversion, Unary};
use crate::ir::movement::Resize;
use crate::ir::recurrent::Svdf;
use crate::ir::reduce::Combine;
use crate::ir::weighted::Weighted;
use crate::ir::{Activation, Op, Site, Tensor};

pub const IGNORES_SCALES: &str = "passes raw values through, though the scales differ";

/// The steps of the output from which a rescaling can overflow, as its fraction is at least a half.
const OVERFLOW: f64 = (1 << 30) as f64;

/// What TFLM does wrong on a node that has been verified, if anything.
pub fn fault(site: Site<'_>) -> Option<&'static str> {
    let input = site.optional(0)?;
    let (dtype, affine) = (input.dtype, input.per_tensor());
    let zero_point = affine.map_or(0, |affine| affine.zero_point);
    let narrow_bias = dtype == Int16 && site.optional(2).is_some_and(|bias| bias.dtype == Int32);
    let sum_goes_wrong = |terms: usize| dtype == Int8 && (zero_point != 0 || terms * 128 > 4095);
    Some(match &site.node.op {
        Op::Unary(Unary::Clamp(0.0, 6.0)) if input.rescaling_to(site.output(0)).ok()?.is_some() => {
            "ignores the output's scale"
        }
        Op::Unary(Unary::Logistic | Unary::Tanh) if dtype == Int8 && affine?.scale >= 8.0 => {
            "gives the least output for an input of zero"
        }
        Op::Binary(Binary::Arithmetic(Arithmetic::Add, activation))
            if dtype == Int32 && *activation != Activation::None =>
        {
            "ignores the fused activation"
        }
        Op::Binary(Binary::Arithmetic(Arithmetic::Divide, _)) if dtype == Int8 => {
            "overflows where a quotient is near zero"
        }
        Op::Binary(Binary::Compare(Comparison::Greater)) if dtype == Int16 && affine.is_some() => {
            "ignores the scales"
        }
        Op::Binary(Binary::Compare(comparison))
            if dtype == Int8 && compares_wrongly(*comparison, site)? =>
        {
            "compares in steps of 1/256"
        }
        Op::AddN(_) if sum_goes_wrong(site.inputs().len()) => {
            "miscounts the zero point, or overflows"
        }
        Op::CumulativeSum(sum) if sum_goes_wrong(input.shape[sum.axis]) => {
            "miscounts the zero point, or overflows"
        }
        Op::Conv(conv) if conv.depthwise && narrow_bias => "reads the int32 bias as int64",
        Op::TransposedConv(_) if narrow_bias => "reads the int32 bias as int64",
        Op::Resize(resize) if resize.bilinear && dtype == Int8 && leaves_image(resize, input) => {
            "reads past the image's edge"
        }
        Op::SpaceToBatch(op) if op.0.margins.iter().any(|&sides| sides != [0, 0]) => {
            "pads with whatever is in memory"
        }
        Op::Svdf(svdf) if dtype == Int8 => return svdf_fault(svdf, site),
        Op::Detection(detection)
            if detection.classes_per_detection > 1 && detection.per_class.is_none() =>
        {
            "skips slots, and writes past its outputs"
        }
        _ if reach(site)? >= OVERFLOW * site.output(0).scale().ok()? => {
            "wraps a result that is far beyond the output's range"
        }
        _ => return None,
    })
}

/// A bound on the real results of an operator that rescales integers in 32 bits.
fn reach(site: Site<'_>) -> Option<f64> {
    let of = |index: usize| {
        let tensor = site.optional(index)?;
        let (min, max) = tensor.dtype.integer_range()?;
        let reaches = tensor.quantization.iter().map(|affine| {
            let zero_point = i64::from(affine.zero_point);
            f64::from(affine.scale) * (max - zero_point).max(zero_point - min) as f64
        });
        reaches.reduce(f64::max)
    };
    let weighted = |layer: Weighted<'_>| {
        Some(of(0)? * of(1)? * (layer.weights.elements() / layer.channel_count().max(1)) as f64)
    };
    let input = of(0)?;
    match &site.node.op {
        Op::Conversion(Conversion::Quantize) | Op::Unary(Unary::Abs | Unary::Clamp(..)) => {
            Some(input)
        }
        Op::Unary(Unary::LeakyRelu { alpha }) => Some(input * f64::from(alpha.abs().max(1.0))),
        Op::Binary(Binary::Arithmetic(Arithmetic::Multiply, _)) => Some(input * of(1)?),
        Op::Binary(Binary::Prelu) => Some(input * of(1)?.max(1.0)),
        Op::Binary(Binary::SquaredDifference) => Some((input + of(1)?) * (input + of(1)?)),
        Op::Reduction(op) if matches!(op.combine, Combine::Sum | Combine::Mean) => {
            Some(input * (site.input(0).elements() / site.output(0).elements().max(1)) as f64)
        }
        Op::Conv(op) => weighted(op.layer(site)),
        Op::TransposedConv(op) => weighted(op.layer(site)),
        Op::Dense(op) => weighted(op.layer(site)),
        Op::MatMul(op) => weighted(op.layer(site)),
        _ => None,
    }
}

/// Whether rounding both sides to steps of 1/256 changes the answer for any values that they can have.
fn compares_wrongly(comparison: Comparison, site: Site<'_>) -> Option<bool> {
    let values = |tensor: &Tensor| {
        let affine = tensor.affine().ok()?;
        let (scale, multiplier) =
            (f64::from(affine.scale), Multiplier::from_real(affine.scale.into()));
        let mut occurs = [!tensor.is_constant(); 256];
        tensor
            .constant()
            .unwrap_or_default()
            .iter()
            .for_each(|&byte| occurs[usize::from(byte)] = true);
        let centred = (0..256)
            .filter(|&byte| occurs[byte])
            .map(|byte| i32::from(byte as i8) - affine.zero_point);
        Some(
            centred
                .map(|value| (scale * f64::from(value), multiplier.apply(value << 8)))
                .collect::<Vec<_>>(),
        )
    };
    let (left, right) = (values(site.input(0))?, values(site.input(1))?);
    let holds = |order: Ordering| comparison.truths()[(order as i8 + 1) as usize];
    Some(
        left.iter()
            .any(|a| right.iter().any(|b| holds(a.0.total_cmp(&b.0)) != holds(a.1.cmp(&b.1)))),
    )
}

fn leaves_image(resize: &Resize, input: &Tensor) -> bool {
    input.shape[1..3].iter().zip(resize.size).any(|(&cells, size)| {
        size > 0 && resize.fixed_position(size - 1, cells, size) / Resize::ONE >= cells as i64
    })
}

fn svdf_fault(svdf: &Svdf, site: Site<'_>) -> Option<&'static str> {
    let (range, history) =
        (svdf.activation.output_range(site.output(0)).ok()?, site.input(Svdf::HISTORY));
    if (range.min, range.max) != (i8::MIN.into(), i8::MAX.into()) {
        return Some("ignores the fused activation");
    }
    (history.zero_point().ok()? != 0).then_some("wraps a feature that overflows the state")
}
