//! The layers that multiply by weights. Their inputs are the values, the weights and any bias.

mod conv;
mod matrix;
mod tensors;

pub use conv::{Conv, Conv3d, TransposedConv};
use dunnock_core::DType;
pub use matrix::{Dense, MatMul};
pub use tensors::Weighted;

/// The types of a weighted layer's input and output.
pub const TYPES: &[DType] = &[DType::Int8, DType::Int16, DType::Float32];
