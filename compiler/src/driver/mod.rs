//! From a file to a program within its budgets, and from a build script to generated code.

mod budget;
mod build;
mod layers;
mod options;
mod pipeline;
mod plans;
mod rows;
mod slow;
mod streams;

pub use build::Build;
pub use options::Options;
pub use pipeline::{compile, compile_front_end, dump, trade_offs};
