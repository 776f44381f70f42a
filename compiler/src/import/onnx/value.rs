//! ONNX's values, as tensors of the graph whose axes may be stored in another order.
//!
//! A transpose only changes the order that a value says it has. Operators that can work in any order do, so
//! bytes move only where one needs another order than they are in, as a convolution does of a model's input.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;

use bytemuck::Pod;
use dunnock_core::{Affine, DType, Element};

use crate::base::{Origin, Problem, limits};
use crate::import::builder::Builder;
use crate::ir::movement::{Layout, Piece, Rearrange, Reshape};
use crate::ir::{Node, Op, Shape, Tensor, TensorId, volume};

pub type Outcome<T = Value> = Result<T, Problem>;

#[derive(Clone)]
pub struct Value {
    /// It has the value's bytes, in any shape.
    pub tensor: TensorId,
    pub shape: Shape,
    /// The axes as they are stored, the outermost first.
    pub order: Vec<usize>,
    /// Set for quantized integers. The tensor then has the real values that they stand for.
    pub integers: Option<(DType, Affine)>,
    /// For weights that were quantized: their scales, and the axis that those run along.
    pub scales: Option<(Rc<[f32]>, usize)>,
}

impl Value {
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Where an axis is stored.
    pub fn place(&self, axis: usize) -> usize {
        self.order.iter().position(|&it| it == axis).unwrap_or(axis)
    }

    pub fn shape_in(&self, order: &[usize]) -> Shape {
        order.iter().map(|&axis| self.shape[axis]).collect()
    }

    /// An axis that may be counted from the end.
    pub fn axis(&self, axis: i64) -> Outcome<usize> {
        Tensor::new("", DType::Bool, self.shape.clone())
            .axis(axis)
            .map_err(|problem| Problem { tensor: None, ..problem })
    }

    /// Axis `k` of the result is axis `permutation[k]` of this.
    pub fn transposed(&self, permutation: &[usize]) -> Self {
        let moved = |axis: usize| permutation.iter().position(|&it| it == axis).unwrap_or(axis);
        let scales = self.scales.clone().map(|(scales, axis)| (scales, moved(axis)));
        Self {
            shape: self.shape_in(permutation),
            order: self.order.iter().copied().map(moved).collect(),
            scales,
            ..self.clone()
        }
    }

    /// With axes of length one in front, up to `rank`.
    pub fn raised(&self, rank: usize) -> Self {
        let added = rank.saturating_sub(self.rank());
        let order = (0..added).chain(self.order.iter().map(|axis| axis + added)).collect();
        let scales = self.scales.clone().map(|(scales, axis)| (scales, axis + added));
        Self { shape: [vec![1; added], self.shape.clone()].concat(), order, scales, ..self.clone() }
    }

    /// The axes that are longer than one, in `order`.
    fn long(&self, order: &[usize]) -> Vec<usize> {
        order.iter().copied().filter(|&axis| self.shape[axis] != 1).collect()
    }

    pub fn is_stored_in(&self, order: &[usize]) -> bool {
        self.long(order) == self.long(&self.order)
    }
}

/// The batch, the spatial axes, and then the channels.
pub fn channels_last(rank: usize) -> Vec<usize> {
    (0..rank.min(1)).chain(2..rank).chain((rank > 1).then_some(1)).collect()
}

pub fn in_order(rank: usize) -> Vec<usize> {
    (0..rank).collect()
}

/// The graph in the making.
pub struct Net {
    pub builder: Builder,
    pub origin: Origin,
    /// What new tensors are called.
    pub name: String,
    /// Each tensor that is another with its axes moved.
    pub moved: HashMap<TensorId, (TensorId, Layout)>,
    /// The scale of each output channel, for a layer's weights that were quantized.
    pub weight_scales: HashMap<TensorId, Vec<f32>>,
    stored: HashMap<(TensorId, Shape, Vec<usize>), TensorId>,
}

impl Net {
    pub fn new() -> Self {
        let origin = Origin { operator: "INPUT".into(), subgraph: 0, index: 0 };
        let (builder, name, moved, weight_scales, stored) = Default::default();
        Self { builder, origin, name, moved, weight_scales, stored }
    }

    pub fn tensor(&self, value: &Value) -> &Tensor {
        &self.builder.graph[value.tensor]
    }

    pub fn dtype(&self, value: &Value) -> DType {
        self.tensor(value).dtype
    }

    pub fn is_constant(&self, value: &Value) -> bool {
        self.tensor(value).is_constant()
    }

    /// The value of a tensor whose axes are stored in `order`.
    pub fn value(&self, tensor: TensorId, order: Vec<usize>) -> Value {
        let (stored, mut shape) = (&self.builder.graph[tensor].shape, vec![0; order.len()]);
        order.iter().zip(stored).for_each(|(&axis, &length)| shape[axis] = length);
        Value { tensor, shape, order, integers: None, scales: None }
    }

    pub fn plain_value(&self, tensor: TensorId) -> Value {
        self.value(tensor, in_order(self.builder.graph[tensor].rank()))
    }

    pub fn add(&mut self, tensor: Tensor) -> Outcome {
        self.builder.count_constant(tensor.data().map_or(0, |data| data.len()))?;
        let tensor = self.builder.graph.add(tensor);
        Ok(self.plain_value(tensor))
    }

    pub fn constant<T: Pod + Element>(&mut self, shape: &[usize], values: &[T]) -> Outcome {
        let tensor = Tensor::new(&self.name, T::DTYPE, shape.to_vec());
        tensor.expect_elements(values.len())?;
        self.add(tensor.holding(values))
    }

    pub fn scalar(&mut self, value: f32) -> Outcome {
        self.constant(&[], &[value])
    }

    /// Adds a node with `outputs` like these.
    pub fn node(
        &mut self,
        op: impl Into<Op>,
        inputs: &[TensorId],
        outputs: Vec<Tensor>,
    ) -> Outcome<Vec<TensorId>> {
        self.builder.count_operator()?;
        // Shapes are worked out in int64, and have to be known.
        self.builder.fold_all = outputs.iter().all(|output| output.dtype == DType::Int64);
        let outputs =
            Vec::from_iter(outputs.into_iter().map(|output| self.builder.graph.add(output)));
        let (node, before) =
            (Node::new(&self.origin, op, inputs, &outputs), self.builder.problem_count());
        let is_usable = self.builder.add(node)? && self.builder.problem_count() == before;
        if is_usable { Ok(outputs) } else { Err(self.builder.last_problem()) }
    }

    /// Adds a node with one output, of this type.
    pub fn apply_as(
        &mut self,
        op: impl Into<Op>,
        inputs: &[TensorId],
        dtype: DType,
    ) -> Outcome<TensorId> {
        Ok(self.node(op, inputs, vec![Tensor::new(&self.name, dtype, Vec::new())])?[0])
    }

    /// The same, of the first input's type.
    pub fn apply(&mut self, op: impl Into<Op>, inputs: &[TensorId]) -> Outcome<TensorId> {
        self.apply_as(op, inputs, self.builder.graph[inputs[0]].dtype)
    }

    pub fn reshaped(&mut self, tensor: TensorId, shape: &[usize]) -> Outcome<TensorId> {
        if self.builder.graph[tensor].shape == shape {
            return Ok(tensor);
        }
        let reshaped = self.apply(Reshape { shape: shape.to_vec() }, &[tensor])?;
        if let Some(moved) = self.moved.get(&tensor).cloned() {
            self.moved.insert(reshaped, moved);
        }
        Ok(reshaped)
    }

    /// A tensor with the value's bytes when its axes are stored in `order`, in any shape.
    pub fn bytes_in(&mut self, value: &Value, order: &[usize]) -> Outcome<TensorId> {
        if value.is_stored_in(order) {
            return Ok(value.tensor);
        }
        let places = Vec::from_iter(order.iter().map(|&axis| value.place(axis)));
        let key = (value.tensor, value.shape_in(&value.order), places);
        if let Some(&known) = self.stored.get(&key) {
            return Ok(known);
        }
        let layout = Layout::dense(&key.1).permuted(key.2.iter().copied());
        let tensor = self.apply(Rearrange::from(layout.clone()), &[value.tensor])?;
        self.moved.insert(tensor, (value.tensor, layout));
        self.stored.insert(key, tensor);
        Ok(tensor)
    }

    /// The same, in the shape of that order.
    pub fn stored(&mut self, value: &Value, order: &[usize]) -> Outcome<TensorId> {
        let tensor = self.bytes_in(value, order)?;
        self.reshaped(tensor, &value.shape_in(order))
    }

    /// The same, in the order that it has.
    pub fn as_stored(&mut self, value: &Value) -> Outcome<TensorId> {
        self.stored(value, &value.order)
    }

    /// The same, in ONNX's order.
    pub fn plain(&mut self, value: &Value) -> Outcome<TensorId> {
        self.stored(value, &in_order(value.rank()))
    }

    /// A constant in ONNX's order.
    pub fn known(&mut self, value: &Value) -> Outcome<&Tensor> {
        self.tensor(value).constant()?;
        self.plain(value).map(|tensor| &self.builder.graph[tensor])
    }

    pub fn floats(&mut self, value: &Value) -> Outcome<Vec<f32>> {
        self.tensor(value).expect_type(&[DType::Float32])?;
        self.known(value)?.values()
    }

    /// A part of a value, or one with repeats, which has this `shape`.
    pub fn view(
        &mut self,
        value: &Value,
        shape: Shape,
        view: impl FnOnce(Layout) -> Layout,
    ) -> Outcome {
        let result = Value { shape, scales: None, ..value.clone() };
        Tensor::new("", DType::Bool, result.shape.clone()).check_limits()?;
        let piece = Piece {
            shape: result.shape_in(&value.order),
            layout: view(Layout::dense(&value.shape_in(&value.order))),
        };
        Ok(Value { tensor: self.apply(Rearrange::from(piece), &[value.tensor])?, ..result })
    }

    /// So many indices along an axis, from `first` on and `step` apart. They must all exist.
    pub fn slice(
        &mut self,
        value: &Value,
        axis: usize,
        first: usize,
        count: usize,
        step: isize,
    ) -> Outcome {
        let mut shape = value.shape.clone();
        if (std::mem::replace(&mut shape[axis], count), step) == (count, 1) {
            return Ok(value.clone());
        }
        self.view(value, shape, |layout| layout.sliced(value.place(axis), first, count, step))
    }

    /// It moves bytes only where axes that merge are not stored in ONNX's order.
    pub fn reshape(&mut self, value: &Value, shape: Shape) -> Outcome {
        limits::check(shape.len(), limits::RANK, "axes")?;
        Tensor::new("", DType::Bool, shape.clone()).check_limits()?;
        if volume(&shape) != volume(&value.shape) {
            return Err(Problem::malformed(format!(
                "its shape {:?} cannot become {shape:?}",
                value.shape
            )));
        }
        let mut result =
            Value { order: in_order(shape.len()), shape, scales: None, ..value.clone() };
        if volume(&result.shape) == 0 {
            return Ok(result);
        }
        // The runs of old axes and of new ones that have the same elements.
        let (mut old, mut new) = (
            value.long(&in_order(value.rank())).into_iter(),
            result.long(&result.order).into_iter(),
        );
        let mut groups = Vec::new();
        while let (Some(from), Some(to)) = (old.next(), new.next()) {
            let mut group = (vec![from], vec![to]);
            loop {
                match volume(&value.shape_in(&group.0)).cmp(&volume(&result.shape_in(&group.1))) {
                    Ordering::Less => group.0.extend(old.next()),
                    Ordering::Greater => group.1.extend(new.next()),
                    Ordering::Equal => break groups.push(group),
                }
            }
        }
        groups.sort_by_key(|(axes, _)| axes.iter().map(|&axis| value.place(axis)).max());
        let short = |it: &Value| Vec::from_iter((0..it.rank()).filter(|&axis| it.shape[axis] == 1));
        let from = Vec::from_iter(
            short(value).into_iter().chain(groups.iter().flat_map(|it| it.0.clone())),
        );
        result.tensor = self.bytes_in(value, &from)?;
        result.order =
            short(&result).into_iter().chain(groups.iter().flat_map(|it| it.1.clone())).collect();
        result.scales = value.scales.clone().and_then(|(scales, axis)| {
            match groups.iter().find(|it| it.0 == [axis]) {
                _ if scales.len() == 1 => Some((scales, 0)),
                Some((_, to)) if to.len() == 1 => Some((scales, to[0])),
                _ => None,
            }
        });
        Ok(result)
    }
}
