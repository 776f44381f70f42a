//! Logs the instructions of one inference, run at once and in steps of 50,000 multiply-accumulates.
#![no_std]
#![no_main]

use device_tests::mobilenet::{ARENA_BYTES, Model};
use device_tests::{counted, start_counting};
use dunnock::{Arena, Fault};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena<ARENA_BYTES> = Arena::new();
    start_counting();
    qemu_support::exit(compare(ARENA))
}

fn compare(arena: &mut Arena<ARENA_BYTES>) -> Result<bool, Fault> {
    let (mut model, image) = (Model::new(), core::array::from_fn(|index| (index * index) as i8));
    let (scores, at_once) = counted(|| model.run(arena, &image).copied());
    defmt::info!("at once: {=u32}", at_once);

    let mut inference = model.start(arena, &image)?;
    let (mut steps, mut longest, mut total) = (0u32, 0, 0);
    loop {
        let (progress, instructions) = counted(|| inference.step(50_000));
        (steps, longest, total) = (steps + 1, longest.max(instructions), total + instructions);
        if progress?.is_ready() {
            break;
        }
    }
    defmt::info!("steps: {=u32}", steps);
    defmt::info!("longest step: {=u32}", longest);
    defmt::info!("all steps: {=u32}", total);
    Ok(*inference.finish()? == scores?)
}
