//! The vocabulary that dunnock's compiler, kernels and generated code share.
//!
//! A [`TensorInfo`] describes a tensor at compile time: its name, [`DType`], shape and
//! [`Quantization`]. A [`View`] pairs it with a caller's buffer, and an [`Arena`] is the working
//! memory of one inference. Nothing here allocates or panics.
#![no_std]

mod arena;
mod double;
mod dtype;
mod fault;
#[cfg(any(test, not(feature = "half")))]
mod halves;
mod multiplier;
#[doc(hidden)]
pub mod pod;
mod quantization;
mod tensor;
mod view;

pub use arena::Arena;
#[doc(hidden)]
pub use double::Double;
pub use dtype::{DType, Element, UnknownDType};
pub use fault::Fault;
#[doc(hidden)]
pub use fault::Mismatch;
#[cfg(feature = "half")]
pub use half::{bf16, f16};
#[cfg(not(feature = "half"))]
#[doc(hidden)]
pub use halves::{bf16, f16};
pub use multiplier::Multiplier;
#[doc(hidden)]
pub use multiplier::{doubling_high_multiply, rounding_shift_right};
pub use quantization::{Affine, Quantization};
pub use tensor::TensorInfo;
pub use view::{View, ViewMut};
