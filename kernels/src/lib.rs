//! Neural-network kernels for Cortex-M, bit-exact with TensorFlow Lite Micro.
//!
//! A program can write an int8 network with the public modules alone: on plain weights, with no build
//! script and no scratch. Each layer takes under 2 KiB of stack, and [`checked!`] builds one while the firmware
//! is compiled. On `thumbv8m.main`, name the chip's extension with the feature `dsp` or `helium`, or with
//! `-Ctarget-cpu`.
//!
//! The hidden modules serve the code that `dunnock-compiler` generates, and change between releases together
//! with it. Nothing here allocates or panics.
//!
//! Each module uses only those above it:
//!
//! | Module | Holds |
//! |---|---|
//! | `base` | `Layer` and its operands, windows, the byte copy, slice helpers |
//! | `math` | Fixed-point functions, and the FFT |
//! | `schedule` | Runs layers band by band over the arena |
//! | `general` | Portable layers by family |
//! | `tuned` | Layers around assembly loops, by instruction set |
//! | `signal` | Audio front ends, and the Signal operators |
//! | `descriptors` | Checks of tensors |
//! | `options` | Padding, strides and activations |
//! | `weighted` | What convolutions and dense layers share |
//! | [`add`], [`cast`], [`convolution`], [`dense`], [`pooling`], [`quantize`], [`softmax`] | Kernels to call by hand |
#![no_std]

pub mod add;
#[doc(hidden)]
pub mod base;
pub mod cast;
pub mod convolution;
pub mod dense;
mod descriptors;
#[doc(hidden)]
pub mod general;
#[doc(hidden)]
pub mod math;
mod options;
pub mod pooling;
pub mod quantize;
#[doc(hidden)]
pub mod schedule;
#[doc(hidden)]
pub mod signal;
pub mod softmax;
#[doc(hidden)]
pub mod tuned;
mod weighted;
