//! Logs a hash of what each audio front end gives for a chirp.
#![no_std]
#![no_main]

#[path = "../../../src/chirp.rs"]
mod chirp;

use device_tests::{mel_ear, micro_ear};

#[cortex_m_rt::entry]
fn main() -> ! {
    qemu_support::exit(chirp::hashes().map(|[mel, micro]| {
        defmt::info!("mel: {=u16}", mel);
        defmt::info!("micro: {=u16}", micro);
        true
    }))
}
