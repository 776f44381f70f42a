//! The layers that update state.

pub mod lstm;
pub mod svdf;
