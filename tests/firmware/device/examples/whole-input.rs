//! Must fail with: the model takes its input by rows
#![no_std]
#![no_main]

use device_tests::shapes::{ARENA_BYTES, Model};
use dunnock::{Arena, Model as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    let result = Model::new().run_with(&mut Arena::<ARENA_BYTES>::new(), |()| ()).map(|_| true);
    qemu_support::exit(result)
}
