//! The layers that multiply by weights.

use std::rc::Rc;

use super::windows::Axis;
use super::{Operator, one};
use crate::base::{Problem, limits};
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::value::{Net, Outcome, Value, channels_last, in_order};
use crate::ir::elementwise::Arithmetic::{Add, Multiply};
use crate::ir::weighted::{Conv, Conv3d, MatMul, TransposedConv};
use crate::ir::{Activation, Op, TensorId, volume};

pub const CONV: &str = "auto_pad dilations group kernel_shape pads strides";

pub const OPERATORS: &[Operator] = &[
    one("Conv", CONV, conv),
    one(
        "ConvTranspose",
        "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
        transposed,
    ),
    one("Gemm", "alpha beta transA transB", gemm),
    one("MatMul", "", matmul),
];

impl Net {
    fn layer(
        &mut self,
        op: impl Into<Op>,
        value: &Value,
        weights: TensorId,
        bias: Option<&Value>,
    ) -> Outcome {
        let (image, bias) = (self.image(value)?, bias.map(|bias| self.plain(bias)).transpose()?);
        let tensor = self.apply(op, &Vec::from_iter([image, weights].into_iter().chain(bias)))?;
        Ok(self.of_image(tensor, value.rank()))
    }

    /// The weights are `[output][input of the group][cells]`.
    fn conv(
        &mut self,
        value: &Value,
        weights: &Value,
        bias: Option<&Value>,
        mut axes: Vec<Axis>,
    ) -> Outcome {
        // Kernels expect part of the input under every window.
        let is_far = axes.iter().any(|axis| axis.margins.iter().any(|&it| it >= axis.extent()));
        let value = &if is_far { self.pad_for(value, &mut axes)? } else { value.clone() };
        let (outputs, inputs, activation) = (weights.shape[0], weights.shape[1], Activation::None);
        let [rows, columns] = match axes[..] {
            [planes, rows, columns] => {
                let order = [2, 3, 4, 1, 0];
                let weights = self.weights(weights, &order, &weights.shape_in(&order), 0)?;
                return self.layer(
                    Conv3d { sliding: [planes, rows, columns].map(Axis::sliding), activation },
                    value,
                    weights,
                    bias,
                );
            }
            [rows, columns] => [rows, columns],
            _ => [Axis::POINT, axes[0]],
        };
        let depthwise = inputs == 1 && value.shape[1] > 1;
        let (order, shape) = match depthwise {
            true => (
                (1..weights.rank()).chain([0]).collect(),
                [1, rows.filter, columns.filter, outputs],
            ),
            false => {
                (channels_last(weights.rank()), [outputs, rows.filter, columns.filter, inputs])
            }
        };
        let weights = self.weights(weights, &order, &shape, 0)?;
        self.layer(
            Conv {
                rows: rows.sliding(),
                columns: columns.sliding(),
                activation,
                depthwise,
                narrow: false,
            },
            value,
            weights,
            bias,
        )
    }
}

/// The values, the weights, the bias and the groups.
fn operands(call: &mut Call<'_>) -> Outcome<(Value, Value, Option<Value>, usize)> {
    let (value, weights, groups) = (call.input(0)?, call.input(1)?, call.int("group", 1)?);
    let groups = usize::try_from(groups)
        .ok()
        .filter(|it| (1..=limits::WINDOW).contains(it))
        .ok_or_else(|| unsupported("group", groups))?;
    if value.rank() < 3
        || weights.rank() != value.rank()
        || weights.shape.contains(&0)
        || !weights.shape[0].is_multiple_of(groups)
    {
        return Err(misfit(&value, &weights));
    }
    Ok((value, weights, call.optional(2)?, groups))
}

fn misfit(value: &Value, weights: &Value) -> Problem {
    Problem::malformed(format!(
        "its weights {:?} and its groups do not fit an input {:?}",
        weights.shape, value.shape
    ))
}

pub fn conv(call: &mut Call<'_>) -> Outcome {
    let (value, weights, bias, groups) = operands(call)?;
    if value.shape[1] != weights.shape[1] * groups {
        return Err(misfit(&value, &weights));
    }
    let axes = call.window(&value, &weights.shape[2..])?;
    call.net.conv(&value, &weights, bias.as_ref(), axes)
}

/// Its weights are `[input][output of the group][cells]`.
fn transposed(call: &mut Call<'_>) -> Outcome {
    let (value, weights, bias, groups) = operands(call)?;
    let (count, inputs, outputs) = (value.rank() - 2, weights.shape[0] / groups, weights.shape[1]);
    if value.shape[1] != weights.shape[0] {
        return Err(misfit(&value, &weights));
    }
    let (extra, given) = (
        call.cells("output_padding", count, 0)?,
        call.has("output_shape").then(|| call.cells("output_shape", count, 1)).transpose()?,
    );
    let full =
        |at: usize, axis: Axis| (value.shape[2 + at] - 1) * axis.stride + axis.extent() + extra[at];
    let wanted = |at: usize, axis: Axis| {
        given.as_ref().map_or(value.shape[2 + at] * axis.stride, |shape| shape[at])
    };
    let axes = call.axes_with(&value, &weights.shape[2..], |at, axis| {
        full(at, axis).saturating_sub(wanted(at, axis))
    })?;
    let is_given = given.is_some() || call.choice("auto_pad", &["NOTSET", "VALID"]).is_err();
    let size = |(at, &axis): (usize, &Axis)| {
        if is_given {
            wanted(at, axis)
        } else {
            full(at, axis).saturating_sub(axis.margins[0] + axis.margins[1])
        }
    };
    let (sizes, net) = (Vec::from_iter(axes.iter().enumerate().map(size)), &mut *call.net);
    // Each output channel's scale, where the weights have one for each of a group.
    let scales = weights.scales.clone().map(|(scales, axis)| {
        (
            if axis == 1 || scales.len() == 1 {
                scales.repeat(groups * outputs / scales.len())
            } else {
                vec![0.0]
            }
            .into(),
            0,
        )
    });
    let by_group =
        net.reshape(&weights, [&[groups, inputs, outputs], &weights.shape[2..]].concat())?;
    let by_group =
        by_group.transposed(&Vec::from_iter([0, 2, 1].into_iter().chain(3..by_group.rank())));
    let mut filters =
        net.reshape(&by_group, [&[groups * outputs, inputs], &weights.shape[2..]].concat())?;

    let reach = |(at, axis): (usize, &Axis)| {
        let before =
            (axis.extent() - 1).checked_sub(axis.margins[0]).filter(|_| axis.stride == 1)?;
        Some(Axis {
            margins: [before, (sizes[at] + axis.margins[0]).checked_sub(value.shape[2 + at])?],
            ..*axis
        })
    };
    // Without strides it is a convolution with its filter backwards.
    if let Some(axes) = axes.iter().enumerate().map(reach).collect::<Option<Vec<_>>>() {
        for (axis, &length) in weights.shape.iter().enumerate().skip(2) {
            filters = net.slice(&filters, axis, length - 1, length, -1)?;
        }
        return net.conv(&value, &Value { scales, ..filters }, bias.as_ref(), axes);
    }
    let ([rows, columns], size) = match (&axes[..], &sizes[..]) {
        _ if axes.iter().any(|axis| axis.dilation > 1) => {
            return Err(unsupported("dilations with strides", call.ints("dilations")?));
        }
        (&[only], &[size]) => ([Axis::POINT, only], [1, size]),
        (&[rows, columns], &[height, width]) => ([rows, columns], [height, width]),
        _ => return Err(unsupported("three axes with strides", call.ints("strides")?)),
    };
    let op = TransposedConv {
        size,
        rows: rows.sliding(),
        columns: columns.sliding(),
        activation: Activation::None,
    };
    let bias = bias.map(|bias| net.reshape(&bias, vec![groups * outputs])).transpose()?;
    let group = |group: usize| {
        let own = scales.clone().map(|(all, _): (Rc<[f32]>, _)| {
            (all.get(group * outputs..(group + 1) * outputs).unwrap_or(&[0.0]).into(), 0)
        });
        let filters = Value { scales: own, ..net.slice(&filters, 0, group * outputs, outputs, 1)? };
        let filters = net.weights(
            &filters,
            &channels_last(filters.rank()),
            &[outputs, rows.filter, columns.filter, inputs],
            0,
        )?;
        let bias = bias
            .as_ref()
            .map(|bias| net.slice(bias, 0, group * outputs, outputs, 1))
            .transpose()?;
        net.slice(&value, 1, group * inputs, inputs, 1)
            .and_then(|part| net.layer(op, &part, filters, bias.as_ref()))
    };
    let parts: Vec<_> = (0..groups).map(group).collect::<Outcome<_>>()?;
    if groups == 1 { Ok(parts[0].clone()) } else { net.concatenate(&parts, 1) }
}

pub fn gemm(call: &mut Call<'_>) -> Outcome {
    let (left, right, bias) = (call.input(0)?, call.input(1)?, call.optional(2)?);
    if (left.rank(), right.rank()) != (2, 2) {
        return Err(Problem::malformed(format!(
            "{:?} and {:?} are not both matrices",
            left.shape, right.shape
        )));
    }
    let left = if call.flag("transA", false)? { left.transposed(&[1, 0]) } else { left };
    let weights = if call.flag("transB", false)? { right } else { right.transposed(&[1, 0]) };
    let (alpha, beta, net) = (call.float("alpha", 1.0)?, call.float("beta", 1.0)?, &mut *call.net);
    let product =
        net.dense(&left, &weights, None).and_then(|it| net.with_scalar(&it, Multiply, alpha))?;
    bias.map_or(Ok(product.clone()), |bias| {
        net.with_scalar(&bias, Multiply, beta).and_then(|bias| net.compute(&product, Add, &bias))
    })
}

pub fn matmul(call: &mut Call<'_>) -> Outcome {
    let (left, right, net) = (call.input(0)?, call.input(1)?, &mut *call.net);
    if left.rank() == 0 || right.rank() == 0 {
        return Err(Problem::malformed("it cannot multiply a scalar"));
    }
    if right.rank() == 2 && net.is_constant(&right) {
        return net.dense(&left, &right.transposed(&[1, 0]), None);
    }
    // A vector is a row on the left and a column on the right, and the result loses that axis.
    let column = if right.rank() == 1 {
        net.reshape(&right, vec![volume(&right.shape), 1])?
    } else {
        right.clone()
    };
    let mut side = |value: Value| {
        let mut order = in_order(value.rank());
        let is_plain = value.is_stored_in(&order);
        order.swap(value.rank() - 2, value.rank() - 1);
        let is_adjoint = !is_plain && value.is_stored_in(&order);
        Ok::<_, Problem>((
            if is_adjoint { net.stored(&value, &order)? } else { net.plain(&value)? },
            is_adjoint,
        ))
    };
    let ((first, left_adjoint), (second, right_adjoint)) = (side(left.raised(2))?, side(column)?);
    let product = net
        .apply(MatMul { left_adjoint, right_adjoint }, &[first, second])
        .map(|tensor| net.plain_value(tensor))?;
    let (batch, matrix) = product.shape.split_at(product.rank() - 2);
    let kept = matrix
        .iter()
        .zip([&left, &right])
        .filter(|(_, side)| side.rank() > 1)
        .map(|(length, _)| length);
    net.reshape(&product, batch.iter().chain(kept).copied().collect())
}
