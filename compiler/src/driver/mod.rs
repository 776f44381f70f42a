//! From a file to a program within its budgets, and from a build script to generated code.

mod budget;
mod build;
mod layers;
mod options;
mod pipeline;
mod plans;
mod slow;

pub use build::Build;
pub use options::Options;
pub use pipeline::{compile, dump, trade_offs};
