//! Logs a hash of what each audio front end gives for a chirp.
#![no_std]
#![no_main]

#[path = "../../../src/chirp.rs"]
mod chirp;

#[cortex_m_rt::entry]
fn main() -> ! {
    qemu_support::exit(log())
}

fn log() -> Result<bool, dunnock::Fault> {
    defmt::info!("mel: {=u16}", chirp::hash!(device_tests::mel_ear)?);
    defmt::info!("micro: {=u16}", chirp::hash!(device_tests::micro_ear)?);
    Ok(true)
}
