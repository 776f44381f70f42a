//! The general convolution, depthwise and dense kernels: any shape and type, on any core, with
//! weights in the model's own order. They define the results that the tuned kernels must match.
//!
//! Each takes the inputs `[values, weights, channels]`, and adds its products in TFLM's order, on
//! which the last bit of a float depends.

mod arithmetic;
mod conv;
mod dense;
mod depthwise;
mod float;
mod transposed;
mod types;

pub use arithmetic::{Arithmetic, Channel, Rows};
pub use conv::{Conv, Conv3d};
pub use dense::{Dense, MatMul};
pub use depthwise::Depthwise;
pub use float::{Float, Hybrid};
pub use transposed::{TransposedConv, reaching};
pub use types::{Asymmetric, Int4, Int8, Int16, Int16Weights, Int16Wide, WideChannel};
