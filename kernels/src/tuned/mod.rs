//! Layers around assembly loops, one module for each instruction set. Every loop follows the
//! convention of [`routine`].

pub mod dots;
pub mod dsp;
pub mod float;
pub mod helium;
mod linear;
pub mod matmul;
pub mod nibbles;
pub mod plain;
pub mod pooling;
pub mod rescale;
pub mod routine;
pub mod scalar;
mod stretch;
pub mod zip;

pub use linear::LinearForm;
pub use routine::{Marker, Routine, SECTION_LETTERS, Shape};
pub use stretch::Stretch;
