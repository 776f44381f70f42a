//! Neural-network kernels for Cortex-M, bit-exact with TensorFlow Lite Micro.
//!
//! Firmware normally reaches these through code that `dunnock-compiler` generates. The modules
//! that only such code uses are hidden, and change between releases together with the compiler.
//! Nothing here allocates or panics.
//!
//! Each module uses only those above it:
//!
//! | Module | Holds |
//! |---|---|
//! | `base` | `Layer` and its operands, windows, the byte copy, slice helpers |
//! | `math` | Fixed-point functions |
//! | `schedule` | Runs layers band by band over the arena |
//! | `general` | Portable layers by family |
//! | `tuned` | Layers around assembly loops, by instruction set |
//! | [`cast`], [`convolution`] | Kernels to call by hand |
#![no_std]

#[doc(hidden)]
pub mod base;
pub mod cast;
pub mod convolution;
#[doc(hidden)]
pub mod general;
#[doc(hidden)]
pub mod math;
#[doc(hidden)]
pub mod schedule;
#[doc(hidden)]
pub mod tuned;
