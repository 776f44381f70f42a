//! The values in a graph.

mod expect;
mod quantization;

use std::rc::Rc;

use bytemuck::Pod;
use dunnock_core::{Affine, DType};

use crate::base::{Problem, limits};

/// The index of a [`Tensor`].
pub type TensorId = usize;

/// A value in the graph.
#[derive(Clone, Debug)]
pub struct Tensor {
    /// Its index in the graph, set when it is added.
    pub id: TensorId,
    pub name: Rc<str>,
    pub dtype: DType,
    /// Within the [limits](crate::base::limits). An axis can be zero long.
    pub shape: Vec<usize>,
    /// Empty without quantization. Several entries quantize along `quantized_axis`; as that field
    /// is only meaningful on weights, their count has not been checked against it.
    pub quantization: Rc<[Affine]>,
    pub quantized_axis: usize,
    pub contents: Contents,
}

/// Where a tensor's values come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// From a node or the model's caller.
    Computed,
    /// These bytes, which are exactly as many as the shape needs.
    Constant(Rc<[u8]>),
    /// From the run before, and these bytes at first. Nodes that take it as an input may change it.
    State(Rc<[u8]>),
    /// A state that starts every run as these bytes.
    Fresh(Rc<[u8]>),
}

impl AsRef<str> for Tensor {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Tensor {
    /// A computed tensor without quantization.
    pub fn new(name: &str, dtype: DType, shape: Vec<usize>) -> Self {
        let (quantization, contents) = (Rc::default(), Contents::Computed);
        Self { id: 0, name: name.into(), dtype, shape, quantization, quantized_axis: 0, contents }
    }

    /// The same tensor as a constant.
    pub fn holding<T: Pod>(self, values: &[T]) -> Self {
        Self { contents: Contents::Constant(bytemuck::cast_slice(values).into()), ..self }
    }

    /// A computed tensor with this one's name, type, shape and quantization.
    pub fn twin(&self) -> Self {
        Self { contents: Contents::Computed, ..self.clone() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn elements(&self) -> usize {
        super::volume(&self.shape)
    }

    pub fn bytes(&self) -> usize {
        self.dtype.bytes(self.elements())
    }

    /// The bytes of a constant.
    pub fn data(&self) -> Option<&Rc<[u8]>> {
        match &self.contents {
            Contents::Constant(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.data().is_some()
    }

    pub fn is_state(&self) -> bool {
        matches!(self.contents, Contents::State(_) | Contents::Fresh(_))
    }

    /// The map of a tensor that has exactly one.
    pub fn per_tensor(&self) -> Option<Affine> {
        match *self.quantization {
            [affine] => Some(affine),
            _ => None,
        }
    }

    /// The bytes of an element that stands for zero.
    pub fn zero(&self) -> Vec<u8> {
        let integers = self.dtype.integer_range().and(self.quantization.first());
        let zero_point = i64::from(integers.map_or(0, |affine| affine.zero_point));
        zero_point.to_le_bytes()[..self.dtype.bytes(1)].to_vec()
    }

    /// The bytes of the whole tensor, if every element stands for zero.
    pub fn zeros(&self) -> Rc<[u8]> {
        self.zero().into_iter().cycle().take(self.bytes()).collect()
    }

    /// Refuses an absurd shape. Empty axes count as 1, so that no product of lengths overflows.
    pub fn check_limits(&self) -> Result<(), Problem> {
        limits::check(self.rank(), limits::RANK, "axes")?;
        let elements =
            self.shape.iter().fold(1, |count, &length| length.max(1).saturating_mul(count));
        limits::check(self.dtype.bytes(elements), limits::TENSOR_BYTES, "bytes in the tensor")
    }

    /// The type and shape, as in `int8[1, 8]`.
    pub fn describe(&self) -> String {
        format!("{}{:?}", self.dtype, self.shape)
    }
}
