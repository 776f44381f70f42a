//! Compiles a `.tflite` model to Rust for the `dunnock` runtime, from a build script.
#![forbid(unsafe_code)]

mod base;
mod budget;
mod build;
mod emit;
mod execute;
mod graph;
mod import;
mod layers;
mod lower;
mod ops;
mod passes;
mod pipeline;
mod plan;
mod program;
mod select;
mod target;
mod task;
mod tflite;

#[doc(hidden)]
pub use base::limits;

pub use base::Error;
pub use build::Build;
pub use target::{Cpu, UnknownCpu};

/// What the command line and the tests use. It changes between releases.
#[doc(hidden)]
pub mod tooling {
    pub use crate::base::{Cause, Origin, Problem};
    pub use crate::emit::{GeneratedFile, Labels, element, emit, input_fields, output_fields};
    pub use crate::execute::{AlignedBytes, Executor};
    pub use crate::ops::operator_table;
    pub use crate::pipeline::{compile, trade_offs};
    pub use crate::plan::{
        Constant, Location, Plan, PlannedGroup, PlannedOperand, PlannedStep, Region,
    };
    pub use crate::program::{LayerInfo, Options, Port, Program, TradeOff};
    pub use crate::target::{Isa, Target};
    pub use crate::task::{Kernel, Literal, Markers};
}
