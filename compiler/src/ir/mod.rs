//! The compiler's own graph: a flat list of operators over tensors whose shapes are all known.
//!
//! It knows no file format and no kernel. Each family of operators has a module with their fields,
//! shape rules and checks, and a namesake in `lower`.

mod activation;
pub mod control;
pub mod detection;
mod dump;
pub mod elementwise;
mod graph;
pub mod movement;
pub mod normalize;
mod op;
pub mod recurrent;
pub mod reduce;
pub mod signal;
mod site;
mod sliding;
mod tensor;
pub mod weighted;

pub use activation::Activation;
use dunnock_core::DType;
pub use graph::{Graph, Links, Node, Rows, Terminal};
pub use op::Op;
use op::Rules;
pub use site::Site;
pub use sliding::{Padding, Sliding};
pub use tensor::{Contents, Tensor, TensorId};

use crate::base::Problem;

/// The length of each axis.
pub type Shape = Vec<usize>;

/// The outcome of checking one thing.
pub type Check = Result<(), Problem>;

/// Every type that fills whole bytes, but for those of the Signal operators.
pub const ANY_TYPE: &[DType] = &[
    DType::Bool,
    DType::Int8,
    DType::Int16,
    DType::Int32,
    DType::Int64,
    DType::Uint8,
    DType::Uint16,
    DType::Uint32,
    DType::Float16,
    DType::Bfloat16,
    DType::Float32,
];

/// The types of a tensor of indices.
pub const INDEX_TYPES: &[DType] = &[DType::Int32, DType::Int64];

/// The number of elements under `axes`.
pub fn volume(axes: &[usize]) -> usize {
    axes.iter().fold(1, |count, &length| count.saturating_mul(length))
}
