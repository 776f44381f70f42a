//! Finds shapes in a picture that arrives line by line.
#![no_std]
#![no_main]

use app::shapes::{self, ARENA_BYTES, Label};
use dunnock::{Arena, Fault};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena<ARENA_BYTES> = Arena::new();
    qemu_support::exit(look(ARENA))
}

fn look(arena: &mut Arena<ARENA_BYTES>) -> Result<bool, Fault> {
    let all = shapes::find(arena, shapes::draw)?;
    for found in &all {
        let (label, [x, y]) = (Label::from_index(found.class), shapes::position(found));
        defmt::info!("{=str} at ({=usize}, {=usize})", label.map_or("?", Label::name), x, y);
    }
    defmt::info!("in an arena of {=usize} bytes", ARENA_BYTES);
    Ok(!all.is_empty())
}
