//! Audio front ends, and the operators that are their steps. The compiler makes their tables.

mod dsp;
mod filters;
mod front_end;
pub mod layers;
mod mel;
mod micro;
mod noise;
mod real;
mod transform;

pub use dsp::Dsp;
pub use filters::{Filter, Filters};
pub use front_end::{Frames, FrontEnd, Memory, Table, next_frame, state_words};
pub use mel::{Logarithm, Mel};
pub use micro::{Micro, micro_to_int8};
pub use noise::{GainControl, NoiseReduction};
pub use real::Real;
pub use transform::{Eights, Transform};
