//! The layers that update state among their inputs.

mod lstm;
mod svdf;

pub use lstm::{Gate, Lstm, LstmScaling, LstmSizes};
pub use svdf::Svdf;
