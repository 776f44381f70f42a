//! Errors and limits.

mod error;
pub mod limits;

pub use error::{Cause, Error, Origin, Problem, Topic};
