//! Plays a recording to the wake-word model, 20 ms at a time as a microphone would.
#![no_std]
#![no_main]

use app::wake::{Ear, SAMPLE_RATE};
use dunnock::Fault;
use static_cell::ConstStaticCell;

/// "Robin", "dunnock" and "garden", as mono int16 after a header of 44 bytes.
static SAMPLES: &[u8] = include_bytes!("../../../models/wake.wav").split_at(44).1;
const BLOCK: usize = SAMPLE_RATE as usize / 50;

static EAR: ConstStaticCell<Ear> = ConstStaticCell::new(Ear::new());

#[cortex_m_rt::entry]
fn main() -> ! {
    qemu_support::exit(listen(EAR.take()))
}

fn listen(ear: &mut Ear) -> Result<bool, Fault> {
    let mut heard = false;
    for (block, count) in SAMPLES.as_chunks().0.as_chunks::<BLOCK>().0.iter().zip(1u32..) {
        if ear.hear(&block.map(i16::from_le_bytes))? {
            defmt::info!("heard dunnock at {=u32} ms", 20 * count);
            heard = true;
        }
    }
    Ok(heard)
}
