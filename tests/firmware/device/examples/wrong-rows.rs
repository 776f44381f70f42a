//! A pool whose output is too tall.
//!
//! Must fail with: the output's rows (axis 1) do not follow
#![no_std]
#![no_main]

use dunnock_core::{DType, TensorInfo};
use dunnock_kernels::checked;
use dunnock_kernels::pooling::{Options, Padding, Pool2d};

device_tests::forbid_panics!();

const IMAGE: TensorInfo = TensorInfo::new("image", DType::Int8, &[1, 8, 8, 1]);
const POOL: Pool2d = checked!(Pool2d::max(&IMAGE, [2, 1], &IMAGE, Options::new(Padding::Valid)));

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        core::hint::black_box(&POOL);
    }
}
