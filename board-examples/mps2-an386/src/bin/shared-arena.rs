//! Two models take turns in one arena, which lies in a link section of its own.
#![no_std]
#![no_main]

use app::{digits, thermal};
use dunnock::{Arena, Fault};

// memory.x puts this section in PSRAM, where start-up code initialises nothing.
dunnock::arena!(static ARENA: [digits, thermal] in ".psram");

#[cortex_m_rt::entry]
fn main() -> ! {
    let arena = defmt::unwrap!(ARENA.take());
    defmt::info!("the arena is at {=usize:#x}", arena.as_bytes_mut().as_ptr().addr());
    qemu_support::exit(take_turns(arena))
}

fn take_turns<const N: usize>(arena: &mut Arena<N>) -> Result<bool, Fault> {
    let (mut reader, mut thermometer) = (digits::Model::new(), thermal::Model::new());
    let warming = core::array::from_fn(|second| thermal::INPUT_UNITS.quantize(second as f32));
    let mut right = true;
    for (image, truth) in digits::samples().take(3) {
        // Scores borrow the arena, so they must be read before the other model may run.
        let digit = digits::Label::best(reader.run(arena, &image)?);
        let trend = thermal::Label::best(thermometer.run(arena, &warming)?);
        defmt::info!("{} and {}", digit, trend);
        right &= (digit, trend) == (Some(truth), Some(thermal::Label::Rising));
    }
    Ok(right)
}
