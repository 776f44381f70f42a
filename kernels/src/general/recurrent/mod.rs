//! Layers that keep state from one run to the next. Each unit must run exactly once.

mod cells;
mod features;
mod lstm;
mod rescale;
mod sums;
mod svdf;
mod tuned;

pub use cells::{CellUpdate, Float, General, Integer, Precision, Width};
pub use features::{FeatureSums, TimeFilters};
pub use lstm::{Cells, GATES, Lstm, Step};
pub use rescale::{GateRescale, Rescale, RescaleOnce};
pub use sums::GateSums;
#[cfg(helium)]
pub(crate) use sums::blocks;
pub(crate) use sums::{each_cell, widen};
pub use svdf::{Filtering, FloatFilters, IntegerFilters, Svdf};
pub use tuned::{CHUNK, Finish, Tuned};
