//! Runs a model whose weights, loops and arena each lie in a section of their own.
#![no_std]
#![no_main]
#![forbid(unsafe_code)]

use device_tests::mobilenet;

device_tests::modules!(placed: "placed");

dunnock::arena!(static PLAIN: [mobilenet]);
dunnock::arena!(static FAR: [placed, mobilenet] in ".far_ram");

#[cortex_m_rt::entry]
fn main() -> ! {
    let image = core::array::from_fn(|index| (index * index / 7) as i8);
    let (plain, far) = (defmt::unwrap!(PLAIN.take()), defmt::unwrap!(FAR.take()));
    defmt::info!("arena: {=usize}", far.as_bytes_mut().as_ptr().addr());
    defmt::info!("constants: {=usize}", placed::CONSTANT_BYTES);
    let expected = mobilenet::Model::new().run(plain, &image);
    qemu_support::exit(placed::Model::new().run(far, &image).map(|found| Ok(found) == expected))
}
