//! Runs `.tflite` models on Cortex-M microcontrollers, without an allocator and without panics.
//!
//! `dunnock-compiler` turns a model into a module from `build.rs`, and [`include_model!`] brings
//! that module in. Its [`Model`] runs in an [`Arena`], which [`arena!`] can place, either at once or as an [`Inference`] that
//! takes bounded steps, yields to other tasks, or is [observed](observe).
//!
//! Around the model there are a sliding [`Window`] and sensor [`features`] for the input, [`Units`]
//! to and from real values, and [`top_k`] and a [`Detector`] for the output. A camera has [`pixels`]
//! before it and [`boxes`] after it.
//!
//! The feature `defmt` implements `defmt::Format` for every type here and in generated modules.
//! `fixed`, which is on by default, brings that crate and the `_fixed` methods of [`Units`].
//! `slot` brings the module of that name, for models that are replaced in the field.
#![no_std]

pub mod boxes;
mod detector;
pub mod features;
#[doc(hidden)]
pub mod generated;
mod inference;
mod model;
pub mod observe;
pub mod pixels;
mod progress;
mod rank;
mod rows;
mod seal;
#[cfg(feature = "slot")]
pub mod slot;
mod staged;
mod static_arena;
mod stream;
mod units;
mod walk;
mod window;

pub use detector::Detector;
pub use dunnock_core::{
    Affine, Arena, DType, Element, Fault, Multiplier, Quantization, TensorInfo, UnknownDType, View,
    ViewMut, bf16, f16,
};
pub use dunnock_kernels::checked;
#[cfg(feature = "fixed")]
pub use fixed;
pub use heapless;
pub use inference::{Inference, InferenceFuture};
pub use model::{LayerInfo, Model};
pub use progress::Progress;
pub use rank::{Ranked, best, top_k};
pub use rows::ByRows;
pub use staged::Staged;
pub use static_arena::StaticArena;
pub use units::{Integer, Units};
pub use window::Window;

/// Brings in the model that `build.rs` compiled under this name, which is the file's stem unless
/// `Build::name` gave another. Give each model a module of its own:
///
/// ```text
/// mod kws {
///     dunnock::include_model!("kws");
/// }
/// ```
///
/// | Item | What it is |
/// |---|---|
/// | `Model` | The model's state, with `new` and the methods of the trait [`Model`] |
/// | `ARENA_BYTES`, `STATE_BYTES`, `CONSTANT_BYTES` | The sizes of the arena, of `Model`, and of the weights in flash |
/// | `STACK_BYTES` | The most stack that running the model takes in a release build |
/// | `INPUT`, `OUTPUT` | A [`TensorInfo`]; with several, `INPUT_<NAME>` and `OUTPUT_<NAME>` |
/// | `INPUT_UNITS`, `OUTPUT_UNITS` | The [`Units`] of a quantized tensor, named likewise |
/// | `Inputs`, `InputsMut`, `Outputs` | With several tensors, structs with a field for each |
/// | `INPUTS`, `OUTPUTS`, `LAYERS` | Every descriptor, in order |
/// | `Label` | The classes, if `Build::labels` named them |
/// | `ROWS`, `ROW_LENGTH` | The size of the picture, with `Build::input_by_rows` |
/// | `Stream`, `FRAME_LENGTH`, `FRAMES`, `HOP` | The model for a frame at a time, with `Build::stream` |
/// | `FrontEnd`, `SAMPLE_RATE`, `FRAME_HOP` | From audio samples to such frames, with `Build::audio` |
/// | `Listener`, `DETECTOR` | From samples to outputs, with both; and to events, with `Build::detector` |
#[macro_export]
macro_rules! include_model {
    ($name:literal) => {
        // Firmware uses only a part of a model's items, and its numbers and names are the model's.
        #[allow(dead_code, clippy::approx_constant, clippy::enum_variant_names)]
        #[allow(clippy::upper_case_acronyms, clippy::unreadable_literal)]
        mod dunnock_model {
            ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/dunnock/", $name, ".rs"));
        }
        #[allow(unused_imports)]
        pub use dunnock_model::*;
    };
}
