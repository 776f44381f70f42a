//! Reads digits with whichever model is newest in two slots, and skips a slot that is bad.
#![no_std]
#![no_main]

use app::digits::{INPUT, OUTPUT, samples};
use dunnock::slot::{Firmware, Image, Slot};
use dunnock::{Arena, Fault};

const SLOT_BYTES: usize = 256 << 10;
const ARENA_BYTES: usize = 16 << 10;
const STATE_BYTES: usize = 1 << 10;

/// The samples are quantized already, so `INPUT` asks for just their scale. Firmware that takes any
/// would leave that out, and use `Image::input_units`.
const FIRMWARE: Firmware = Firmware::new("cortex-m4")
    .memory(ARENA_BYTES, STATE_BYTES, 4 << 10)
    .inputs(&[INPUT])
    .outputs(&[OUTPUT]);

unsafe extern "C" {
    /// `memory.x` sets them aside. Nothing writes them while this firmware runs.
    safe static SLOTS: [[u8; SLOT_BYTES]; 2];
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena<ARENA_BYTES> = Arena::new();
    static mut STATE: Arena<STATE_BYTES> = Arena::new();

    let images = SLOTS.iter().enumerate().filter_map(|(index, slot)| {
        let image = Image::check(slot, &FIRMWARE);
        match image {
            Ok(image) => defmt::info!("slot {=usize} holds version {=u32}", index, image.version()),
            Err(refusal) => defmt::warn!("slot {=usize}: {}", index, refusal),
        }
        image.ok()
    });
    let Some(newest) = images.max_by_key(Image::version) else {
        qemu_support::exit(Err("no model"))
    };
    // SAFETY: on a product, the bootloader has checked the signature of what is in the slots.
    let model = defmt::unwrap!(unsafe { newest.open(STATE) });
    qemu_support::exit(read_digits(model, ARENA))
}

fn read_digits(mut model: Slot<'_>, arena: &mut Arena<ARENA_BYTES>) -> Result<bool, Fault> {
    let mut right = 0;
    for (image, digit) in samples() {
        let scores: &[i8] = model.run(arena, &image)?;
        right += u8::from(dunnock::best(scores).is_some_and(|best| best.index == digit as usize));
    }
    defmt::info!("version {=u32} reads {=u8} of 10 digits", model.image().version(), right);
    Ok(right == 10)
}
