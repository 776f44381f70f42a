//! What every kernel is built from.

mod bytes;
pub mod copy;
mod layer;
mod output;
mod slices;
mod window;

pub(crate) use bytes::{Runs, copy_bytes};
pub(crate) use layer::keep_rolled;
pub use layer::{Layer, MAX_INPUTS, MAX_OUTPUTS, Operands};
pub use output::OutputRange;
pub use slices::{cut, from, from_mut, part, part_mut};
pub use window::{Axis, Window};
