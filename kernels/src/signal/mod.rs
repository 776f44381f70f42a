//! Audio front ends: from samples to frames of features. The compiler makes their tables.

mod fft;
mod filters;
mod front_end;
mod mel;
mod micro;
mod number;

pub use fft::{Fft, Pass};
pub use filters::{Filter, Filters};
pub use front_end::{FrontEnd, memory_words, push};
pub use mel::{Logarithm, Mel};
pub use micro::{GainControl, Micro, NoiseReduction, micro_to_int8};
