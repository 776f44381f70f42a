//! Classifies the digits with kernels that are called by hand, and compares the compiled model's scores.
#![no_std]
#![no_main]

mod network;
mod tensors;

use app::digits::{self, Label, Model};
use dunnock::Fault;

dunnock::arena!(static ARENA: [digits]);

#[cortex_m_rt::entry]
fn main() -> ! {
    qemu_support::exit(compare())
}

fn compare() -> Result<bool, Fault> {
    let (mut model, arena, mut all_equal) = (Model::new(), defmt::unwrap!(ARENA.take()), true);
    for (image, _) in digits::samples() {
        let scores = network::classify(&image)?;
        let is_equal = model.run(arena, &image)? == &scores;
        defmt::info!("read {}, with the model's bytes: {=bool}", Label::best(&scores), is_equal);
        all_equal &= is_equal;
    }
    Ok(all_equal)
}
