//! Reductions, and the operators that scale values by one.

use dunnock_core::DType;

use super::{Operator, one, several};
use crate::base::Problem;
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::elementwise::Arithmetic::{Add, Divide, Multiply, Subtract};
use crate::ir::elementwise::{Binary, Comparison, Select, Unary};
use crate::ir::normalize::Normalize;
use crate::ir::reduce::Combine;
use crate::ir::volume;

const REDUCTION: &str = "axes keepdims noop_with_empty_axes";

pub const OPERATORS: &[Operator] = &[
    one("ReduceMax", REDUCTION, |it| reduce(it, Combine::Greatest, None, None)),
    one("ReduceMin", REDUCTION, |it| reduce(it, Combine::Least, None, None)),
    one("ReduceMean", REDUCTION, |it| reduce(it, Combine::Mean, None, None)),
    one("ReduceProd", REDUCTION, |it| reduce(it, Combine::Product, None, None)),
    one("ReduceSum", REDUCTION, |it| reduce(it, Combine::Sum, None, None)),
    one("ReduceL1", REDUCTION, |it| reduce(it, Combine::Sum, Some(Unary::Abs), None)),
    one("ReduceL2", REDUCTION, |it| {
        reduce(it, Combine::Sum, Some(Unary::Square), Some(Unary::Sqrt))
    }),
    one("ReduceLogSum", REDUCTION, |it| reduce(it, Combine::Sum, None, Some(Unary::Log))),
    one("ReduceSumSquare", REDUCTION, |it| reduce(it, Combine::Sum, Some(Unary::Square), None)),
    one("GlobalAveragePool", "", |it| global(it, Combine::Mean)),
    one("GlobalMaxPool", "", |it| global(it, Combine::Greatest)),
    one("Softmax", "axis", softmax),
    one("LogSoftmax", "axis", |it| along_axis(it, Normalize::LogSoftmax)),
    one("BatchNormalization", "epsilon momentum spatial training_mode", batch_norm),
    one("InstanceNormalization", "epsilon", |it| {
        it.passing(0).and_then(|value| group_norm(it, channels(&value)?))
    }),
    one("GroupNormalization", "epsilon num_groups stash_type", |it| {
        group_norm(it, it.int("num_groups", 0)?.try_into().unwrap_or(0))
    }),
    several("LayerNormalization", "axis epsilon stash_type", layer_norm),
    one("RMSNormalization", "axis epsilon stash_type", rms_norm),
    one("LpNormalization", "axis p", lp_norm),
];

impl Call<'_> {
    /// A reduction's result, without its `axes` unless the node keeps them.
    pub fn kept(&mut self, value: Value, axes: &[usize]) -> Outcome {
        if self.flag("keepdims", true)? {
            return Ok(value);
        }
        self.net.reshape(
            &value,
            value.shape_in(&Vec::from_iter((0..value.rank()).filter(|axis| !axes.contains(axis)))),
        )
    }
}

impl Net {
    /// Divided by a measure of its size along an axis. Zeros stay.
    pub fn unit_size(
        &mut self,
        value: &Value,
        axis: usize,
        each: Option<Unary>,
        combine: Combine,
        root: bool,
    ) -> Outcome {
        let terms = each.map_or(Ok(value.clone()), |op| self.unary(op, value))?;
        let mut size = self.reduce(combine, &terms, &[axis])?;
        if root {
            size = self.unary(Unary::Sqrt, &size)?;
        }
        let (zero, one) = (self.scalar(0.0)?, self.scalar(1.0)?);
        let is_zero = self.binary(Binary::Compare(Comparison::Equal), &size, &zero)?;
        let (inputs, order) = self.aligned(&[&one, &size, &is_zero])?;
        let divisor = self
            .apply(Select { by_row: false }, &inputs)
            .map(|tensor| self.value(tensor, order))?;
        self.compute(value, Divide, &divisor)
    }
}

fn reduce(
    call: &mut Call<'_>,
    combine: Combine,
    before: Option<Unary>,
    after: Option<Unary>,
) -> Outcome {
    let (mut value, axes) = (call.input(0)?, call.list("axes", 1)?.unwrap_or_default());
    let is_all = axes.is_empty() && !call.flag("noop_with_empty_axes", false)?;
    let axes = if is_all { (0..value.rank()).collect() } else { Call::axes(&axes, value.rank())? };
    let combine = match (combine, call.net.dtype(&value)) {
        (Combine::Greatest, DType::Bool) => Combine::Any,
        (Combine::Least, DType::Bool) => Combine::All,
        _ => combine,
    };
    value = before.map_or(Ok(value.clone()), |op| call.net.unary(op, &value))?;
    value = if axes.is_empty() { value } else { call.net.reduce(combine, &value, &axes)? };
    value = after.map_or(Ok(value.clone()), |op| call.net.unary(op, &value))?;
    call.kept(value, &axes)
}

pub fn global(call: &mut Call<'_>, combine: Combine) -> Outcome {
    call.input(0)
        .and_then(|value| call.net.reduce(combine, &value, &Vec::from_iter(2..value.rank())))
}

pub fn softmax(call: &mut Call<'_>) -> Outcome {
    along_axis(call, Normalize::Softmax { beta: 1.0 })
}

/// Before version 13, the axis and all after it count as one.
fn along_axis(call: &mut Call<'_>, op: Normalize) -> Outcome {
    let (value, is_old) = (call.input(0)?, call.opset < 13);
    let axis = value.axis(call.int("axis", if is_old { 1 } else { -1 })?)?;
    if !is_old || volume(&value.shape[axis + 1..]) == 1 {
        return call.net.normalize(op, &value, axis);
    }
    let rows = call
        .net
        .reshape(&value, [&value.shape[..axis], &[volume(&value.shape[axis..])]].concat())?;
    call.net.normalize(op, &rows, axis).and_then(|it| call.net.reshape(&it, value.shape))
}

fn channels(value: &Value) -> Outcome<usize> {
    value.axis(1).map(|axis| value.shape[axis])
}

fn batch_norm(call: &mut Call<'_>) -> Outcome {
    call.expect_int("training_mode", 0).and(call.expect_int("spatial", 1))?;
    let [value, scale, bias, mean, variance] = &call.all_inputs()?[..] else {
        return Err(Problem::malformed("it takes five inputs"));
    };
    let (epsilon, net) = (call.float("epsilon", 1e-5)?, &mut *call.net);
    let deviation =
        net.with_scalar(variance, Add, epsilon).and_then(|it| net.unary(Unary::Sqrt, &it))?;
    let factor = net.compute(scale, Divide, &deviation)?;
    let offset =
        net.compute(mean, Multiply, &factor).and_then(|it| net.compute(bias, Subtract, &it))?;
    let (factor, offset) =
        (net.along(&factor, value.axis(1)?, value.rank())?, net.along(&offset, 1, value.rank())?);
    net.affine(value, &factor, Some(&offset))
}

fn group_norm(call: &mut Call<'_>, groups: usize) -> Outcome {
    let (value, scale, bias, epsilon) =
        (call.input(0)?, call.input(1)?, call.input(2)?, call.float("epsilon", 1e-5)?);
    call.expect_int("stash_type", 1)?;
    let (each, net) = (
        channels(&value)?.checked_div(groups).ok_or_else(|| unsupported("num_groups", groups))?,
        &mut *call.net,
    );
    let grouped =
        net.reshape(&value, [&[value.shape[0], groups, each], &value.shape[2..]].concat())?;
    let [normal, ..] = net.standardize(&grouped, &Vec::from_iter(2..grouped.rank()), epsilon)?;
    let (scale, bias) = (net.along(&scale, 1, value.rank())?, net.along(&bias, 1, value.rank())?);
    net.reshape(&normal, value.shape).and_then(|it| net.affine(&it, &scale, Some(&bias)))
}

/// The values, their factors, the axes from the node's on, and its epsilon.
fn trailing(call: &mut Call<'_>) -> Outcome<(Value, Value, Vec<usize>, f32)> {
    let value = call.expect_int("stash_type", 1).and_then(|()| call.input(0))?;
    let axes = (value.axis(call.int("axis", -1)?)?..value.rank()).collect();
    Ok((value, call.input(1)?, axes, call.float("epsilon", 1e-5)?))
}

fn layer_norm(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    let ((value, scale, axes, epsilon), bias) = (trailing(call)?, call.optional(2)?);
    let [normal, mean, factor] = call.net.standardize(&value, &axes, epsilon)?;
    Ok(vec![call.net.affine(&normal, &scale, bias.as_ref())?, mean, factor])
}

fn rms_norm(call: &mut Call<'_>) -> Outcome {
    let ((value, scale, axes, epsilon), net) = (trailing(call)?, &mut *call.net);
    let normal = net
        .inverse_rms(&value, &axes, epsilon)
        .and_then(|factor| net.compute(&value, Multiply, &factor))?;
    net.compute(&normal, Multiply, &scale)
}

fn lp_norm(call: &mut Call<'_>) -> Outcome {
    let value = call.input(0)?;
    let axis = value.axis(call.int("axis", -1)?)?;
    match call.int("p", 2)? {
        1 => call.net.unit_size(&value, axis, Some(Unary::Abs), Combine::Sum, false),
        2 => call.net.unit_size(&value, axis, Some(Unary::Square), Combine::Sum, true),
        other => Err(unsupported("p", other)),
    }
}
