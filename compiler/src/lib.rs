//! Compiles a `.tflite` or ONNX model to Rust for the `dunnock` runtime, from a build script. Start at
//! [`Build`].
//!
//! Inside, each module uses only those above it:
//!
//! | Module | Holds |
//! |---|---|
//! | `base` | Errors and limits |
//! | `audio` | Front ends for audio: their files and tables |
//! | `target` | The cores, and what a model is compiled for |
//! | `ir` | The graph and its operators, with their shape rules and checks |
//! | `task` | Kernels bound to buffers, and their literals |
//! | `code` | The flash and the stack that kernels take once linked |
//! | `select` | Each instruction set's packers, and the choice among their kernels |
//! | `lower` | From operators to tasks |
//! | `plan` | Bands, fusion and addresses, and their checker |
//! | `eval` | Runs a node at build time |
//! | `passes` | Rewrites of the graph |
//! | `stream` | From a graph over a window to one over a hop |
//! | `import` | From each file format to the graph |
//! | `quantize` | From a float graph to one of integers, for the command |
//! | `program` | A compiled model, and its executor on the host |
//! | `emit` | Generated code |
//! | `driver` | The pipeline, budgets and [`Build`] |
#![forbid(unsafe_code)]

mod audio;
mod base;
mod code;
mod driver;
mod emit;
mod eval;
mod import;
mod ir;
mod lower;
mod passes;
mod plan;
mod program;
#[cfg(feature = "tools")]
mod quantize;
mod select;
mod stream;
mod target;
mod task;

#[doc(hidden)]
pub use base::limits;

pub use base::Error;
pub use driver::Build;
pub use import::{InputShape, LstmState};
pub use target::{Cpu, UnknownCpu};

/// What the command line and the tests use. It changes between releases.
#[doc(hidden)]
pub mod tooling {
    pub use crate::audio::FrontEnd;
    pub use crate::base::{Cause, Origin, Problem};
    pub use crate::code::{kernel_type, row_name, shaped_bytes};
    pub use crate::driver::{Options, compile, compile_front_end, dump, trade_offs};
    pub use crate::emit::{GeneratedFile, Labels, emit, input_fields, output_fields};
    pub use crate::import::onnx::operator_list;
    pub use crate::import::tflite::{operator_table, schema};
    pub use crate::import::{Choices, Difference};
    pub use crate::ir::Rows;
    pub use crate::plan::{
        AlignedBytes, Constant, Location, Plan, PlannedGroup, PlannedOperand, PlannedStep, Region,
    };
    pub use crate::program::{
        Audio, Encoding, Event, Executor, Footprint, LayerInfo, Port, Program, Tap, TradeOff,
        TradeOffs,
    };
    #[cfg(feature = "tools")]
    pub use crate::quantize::{LayerLoss, Precision, Quantized, quantize};
    pub use crate::stream::{Hop, Repeat, Stream};
    pub use crate::target::{Isa, Target};
    pub use crate::task::{Declaration, Kernel, Literal, Markers, element};
}
