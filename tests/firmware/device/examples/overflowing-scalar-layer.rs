//! A scalar layer whose lengths would wrap.
//!
//! Must fail with: Conv<Pixels> cannot take this shape
#![no_std]
#![no_main]

use dunnock::generated::kernels::base::{Layer, OutputRange};
use dunnock::generated::kernels::tuned::scalar::{Conv, Pixels};

device_tests::forbid_panics!();

static LAYER: &dyn Layer = &Conv {
    gather: Pixels { channels: 8 },
    steps: 1 << 31,
    tile: 6,
    block: 4,
    sweep: 4,
    unpacked: 0,
    group_inputs: 8,
    group_outputs: 4,
    output: OutputRange { zero_point: 0, min: -128, max: 127 },
}
.checked();

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        core::hint::black_box(LAYER);
    }
}
