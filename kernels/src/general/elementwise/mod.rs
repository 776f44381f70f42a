//! Layers that compute each output from the inputs at the same position.
//!
//! A layer here is a walk over the operands, such as [`Map`] or [`Zip`], with a function for one
//! element as its type parameter. Units are output elements unless a layer says otherwise, and all
//! can run in place.

mod arithmetic;
mod branchless;
mod bytes;
mod float;
mod grid;
mod map;
mod number;
mod quantized_binary;
mod quantized_unary;
mod repeated;
mod roots;
mod zip;

pub use arithmetic::{
    Abs, Add, Clamped, Compare, Divide, FloorDivide, FloorModulo, Identity, Maximum, Minimum,
    Multiply, Negate, Power, Prelu, SquaredDifference, Subtract,
};
pub use branchless::{CoarseLeft, CoarseRight, ShortScale, Shrink, WideProduct};
pub use bytes::{LinearSum, Lookup, LookupFrom, ShortProduct};
pub use float::{
    Ceil, Cos, Elu, Erf, Exp, Floor, Gelu, GeluByTanh, HardSwish, LeakyRelu, Log, Logistic, Round,
    Rsqrt, Sin, Sqrt, Square, Tanh,
};
pub use grid::{Grid, MAX_AXES};
pub use map::{Map, Unary};
pub(crate) use map::{Row, for_each_row};
pub use number::{Integer, Number};
pub use quantized_binary::{
    CommonScale, InputScale, Product, QuantizedPrelu, Quotient, Requantized, ScaledCompare,
};
pub use quantized_unary::{
    Dequantize, Interpolate, Logistic16, LongRescale, Magnitude, Quantize, QuantizeByte,
    QuantizedLeakyRelu, Rescale, Tanh16, WideRescale, interpolate,
};
pub use repeated::{Repeated, Reversible};
pub use roots::{MapFromZero, QuantizedRsqrt, QuantizedSqrt};
pub use zip::{Binary, Select, Zip};

/// Names the element types of a layer that holds no value of them.
pub type Types<T> = core::marker::PhantomData<fn(T)>;
