//! A tuned loop whose window has more bytes than a `usize` can count.
//!
//! Must fail with: Im2col cannot take this shape
#![no_std]
#![no_main]

use dunnock::generated::kernels::tuned::helium::loops::Im2col;
use dunnock::generated::kernels::tuned::{Marker, Routine};

device_tests::forbid_panics!();

struct Huge;

impl Marker<Im2col> for Huge {
    const SHAPE: Im2col = Im2col { rows: 1 << 16, columns: 1 << 16, run: 1 };
}

static ROUTINE: Routine<Im2col> = Im2col::routine::<Huge>();

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        core::hint::black_box(&ROUTINE);
    }
}
