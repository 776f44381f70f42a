//! Layers that scale each row by a sum over it: softmax, its logarithm, and the Euclidean norm.
//!
//! Units are rows, and all can run in place.

mod float;
mod int16;
mod int8;

pub use float::{FloatL2Normalization, FloatLogSoftmax, FloatSoftmax};
pub use int8::{
    Computed, Exponentials, L2Normalization, LogSoftmax, LongSoftmax, Softmax, Tabulated,
};
pub use int16::Softmax16;
