//! Layers that decide what runs, or hand over to the firmware.

pub mod branch;
pub mod custom;
pub mod expect;
