//! Arithmetic on values, of which ONNX's larger operators are made.

use dunnock_core::DType;

use super::value::{Net, Outcome, Value, in_order};
use crate::base::Problem;
use crate::ir::elementwise::{Arithmetic, Binary, Conversion, Unary};
use crate::ir::movement::Join;
use crate::ir::normalize::Normalize;
use crate::ir::reduce::{Combine, Reduction};
use crate::ir::weighted::Dense;
use crate::ir::{Activation, Op, TensorId, volume};

impl Net {
    /// An operator that keeps each element in its place.
    pub fn map(&mut self, op: impl Into<Op>, value: &Value, dtype: DType) -> Outcome {
        Ok(Value {
            tensor: self.apply_as(op, &[value.tensor], dtype)?,
            integers: None,
            scales: None,
            ..value.clone()
        })
    }

    pub fn unary(&mut self, op: Unary, value: &Value) -> Outcome {
        self.map(op, value, self.dtype(value))
    }

    pub fn cast(&mut self, value: &Value, dtype: DType) -> Outcome {
        if self.dtype(value) == dtype {
            Ok(value.clone())
        } else {
            self.map(Conversion::Cast, value, dtype)
        }
    }

    /// Brings values to one rank and one order: that of the largest which is computed.
    pub fn aligned(&mut self, values: &[&Value]) -> Outcome<(Vec<TensorId>, Vec<usize>)> {
        let rank = values.iter().map(|value| value.rank()).max().unwrap_or(0);
        let values = Vec::from_iter(values.iter().map(|value| value.raised(rank)));
        let leader = values
            .iter()
            .rev()
            .max_by_key(|value| (!self.is_constant(value), volume(&value.shape)));
        let order = leader.map(|value| value.order.clone()).unwrap_or_default();
        Ok((values.iter().map(|value| self.stored(value, &order)).collect::<Outcome<_>>()?, order))
    }

    pub fn binary(&mut self, op: Binary, left: &Value, right: &Value) -> Outcome {
        let (inputs, order) = self.aligned(&[left, right])?;
        let dtype = if matches!(op, Binary::Compare(_)) { DType::Bool } else { self.dtype(left) };
        self.apply_as(op, &inputs, dtype).map(|tensor| self.value(tensor, order))
    }

    pub fn compute(&mut self, left: &Value, op: Arithmetic, right: &Value) -> Outcome {
        self.binary(Binary::Arithmetic(op, Activation::None), left, right)
    }

    pub fn with_scalar(&mut self, left: &Value, op: Arithmetic, right: f32) -> Outcome {
        let neutral = if matches!(op, Arithmetic::Add | Arithmetic::Subtract) { 0.0 } else { 1.0 };
        if right == neutral {
            return Ok(left.clone());
        }
        self.scalar(right).and_then(|right| self.compute(left, op, &right))
    }

    /// `value * factor + offset`, with an offset that may be missing.
    pub fn affine(&mut self, value: &Value, factor: &Value, offset: Option<&Value>) -> Outcome {
        let scaled = self.compute(value, Arithmetic::Multiply, factor)?;
        offset.map_or(Ok(scaled.clone()), |offset| self.compute(&scaled, Arithmetic::Add, offset))
    }

    /// A list as a value of `rank` axes that runs along one of them.
    pub fn along(&mut self, list: &Value, axis: usize, rank: usize) -> Outcome {
        self.reshape(
            list,
            (0..rank).map(|it| if it == axis { volume(&list.shape) } else { 1 }).collect(),
        )
    }

    /// The axes stay, with length one.
    pub fn reduce(&mut self, combine: Combine, value: &Value, axes: &[usize]) -> Outcome {
        let mut axes = Vec::from_iter(axes.iter().map(|&axis| value.place(axis)));
        axes.sort_unstable();
        let input = self.as_stored(value)?;
        self.apply(Reduction { combine, axes, keeps_axes: true }, &[input])
            .map(|it| self.value(it, value.order.clone()))
    }

    /// Less the mean along `axes`, and divided by the deviation. The mean and the factor come with it.
    pub fn standardize(
        &mut self,
        value: &Value,
        axes: &[usize],
        epsilon: f32,
    ) -> Outcome<[Value; 3]> {
        let mean = self.reduce(Combine::Mean, value, axes)?;
        let centred = self.compute(value, Arithmetic::Subtract, &mean)?;
        let factor = self.inverse_rms(&centred, axes, epsilon)?;
        Ok([self.compute(&centred, Arithmetic::Multiply, &factor)?, mean, factor])
    }

    pub fn inverse_rms(&mut self, value: &Value, axes: &[usize], epsilon: f32) -> Outcome {
        let squares = self.compute(value, Arithmetic::Multiply, value)?;
        let mean = self.reduce(Combine::Mean, &squares, axes)?;
        self.with_scalar(&mean, Arithmetic::Add, epsilon)
            .and_then(|it| self.unary(Unary::Rsqrt, &it))
    }

    pub fn normalize(&mut self, op: Normalize, value: &Value, axis: usize) -> Outcome {
        let order =
            Vec::from_iter(value.order.iter().copied().filter(|&it| it != axis).chain([axis]));
        let input = self.stored(value, &order)?;
        self.apply(op, &[input]).map(|tensor| self.value(tensor, order))
    }

    pub fn concatenate(&mut self, values: &[Value], axis: usize) -> Outcome {
        if values.iter().any(|value| value.rank() != values[0].rank()) {
            return Err(Problem::malformed("its inputs differ in their ranks"));
        }
        let (inputs, order) = self.aligned(&Vec::from_iter(values))?;
        let axis = order.iter().position(|&it| it == axis).unwrap_or(axis);
        self.apply(Join { axis, stacks: false }, &inputs).map(|tensor| self.value(tensor, order))
    }

    /// A layer's weights, stored in `order`. Their output channels lie along `axis`.
    pub fn weights(
        &mut self,
        weights: &Value,
        order: &[usize],
        shape: &[usize],
        axis: usize,
    ) -> Outcome<TensorId> {
        let tensor = self.bytes_in(weights, order)?;
        let tensor = self.reshaped(tensor, shape)?;
        self.note_scales(tensor, weights, axis);
        Ok(tensor)
    }

    fn note_scales(&mut self, tensor: TensorId, weights: &Value, axis: usize) {
        let scales = weights.scales.as_ref().map(|(scales, own)| match **scales {
            _ if *own == axis && scales.len() == weights.shape[axis] => scales.to_vec(),
            [one] => vec![one; weights.shape[axis]],
            // They run along another axis, so new ones have to be found.
            _ => vec![0.0; weights.shape[axis]],
        });
        self.weight_scales.extend(scales.map(|scales| (tensor, scales)));
    }

    /// Each row along the last axis times `weights`, which are `[output][input]`.
    pub fn dense(&mut self, value: &Value, weights: &Value, bias: Option<&Value>) -> Outcome {
        let (Some(&depth), &[outputs, inputs]) = (value.shape.last(), &weights.shape[..]) else {
            return Err(Problem::malformed(format!(
                "it cannot multiply {:?} by {:?}",
                value.shape, weights.shape
            )));
        };
        if depth != inputs {
            return Err(Problem::malformed(format!(
                "it multiplies rows of {depth} by columns of {inputs}"
            )));
        }
        let last = value.rank() - 1;
        let order =
            Vec::from_iter(value.order.iter().copied().filter(|&axis| axis != last).chain([last]));
        let (mut input, mut matrix) = (
            self.bytes_in(value, &order)?,
            self.weights(weights, &in_order(2), &weights.shape, 0)?,
        );
        // One row whose values were moved, as those of a flattened image are, can stay as it was.
        if let Some((source, layout)) = self.moved.get(&input).cloned()
            && volume(&value.shape) == depth
            && self.is_constant(weights)
        {
            let sources = layout.read(bytemuck::cast_slice(&Vec::from_iter(0..depth as u32)), 4);
            let (old, mut new) = (self.floats(weights)?, vec![0f32; outputs * depth]);
            for (index, source) in
                sources.as_chunks().0.iter().map(|it| u32::from_ne_bytes(*it)).enumerate()
            {
                (0..outputs)
                    .for_each(|row| new[row * depth + source as usize] = old[row * depth + index]);
            }
            (input, matrix) = (source, self.constant(&weights.shape, &new)?.tensor);
            self.note_scales(matrix, weights, 0);
        }
        let bias = bias
            .map(|bias| self.plain(bias).and_then(|it| self.reshaped(it, &[outputs])))
            .transpose()?;
        let dense = Dense {
            rows: value.shape_in(&order[..last]),
            activation: Activation::None,
            narrow: false,
        };
        self.apply(dense, &Vec::from_iter([input, matrix].into_iter().chain(bias)))
            .map(|tensor| self.value(tensor, order))
    }
}
