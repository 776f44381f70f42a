//! Portable layers by family. They run on any core, and define what the tuned ones must compute.

pub mod control;
pub mod detection;
pub mod elementwise;
pub mod movement;
pub mod normalize;
pub mod recurrent;
pub mod reduce;
pub mod weighted;
