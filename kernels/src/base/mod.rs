//! What every kernel is built from.

mod aligned;
pub mod copy;
pub mod copy_runs_u8;
pub mod copy_u8;
mod layer;
mod output;
mod slices;
mod window;

pub use aligned::{Aligned, Copying};
pub use copy_runs_u8::CopyRuns;
pub(crate) use layer::keep_rolled;
pub use layer::{Layer, MAX_INPUTS, MAX_OUTPUTS, Operands};
pub use output::OutputRange;
pub use slices::{cut, from, from_mut, part, part_mut};
pub use window::{Axis, Window};
