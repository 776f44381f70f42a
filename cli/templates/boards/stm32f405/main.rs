//! Runs the model at start-up and for each byte that USART1 receives, and answers there.
//! PA9 sends and PA10 receives, at 115,200 baud.
#![no_std]
#![no_main]

use core::fmt::Write;

use panic_halt as _;
use stm32f4xx_hal::{nb::block, pac, prelude::*, rcc};

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
    static mut MODEL: model::Model = model::Model::new();
    static mut ARENA: model::Arena = model::Arena::new();

    let chip = pac::Peripherals::take().unwrap();
    // The internal 16 MHz oscillator also works on QEMU's netduinoplus2.
    let mut rcc = chip.RCC.freeze(rcc::Config::hsi());
    let port_a = chip.GPIOA.split(&mut rcc);
    let serial = chip.USART1.serial::<u8>((port_a.pa9, port_a.pa10), 115_200.bps(), &mut rcc);
    let (mut sender, mut receiver) = serial.unwrap().split();

    loop {
        for sample in 0..model::SAMPLES {
            match MODEL.run_with(ARENA, |input| model::fill(input, sample)) {
                Ok(output) => {
                    _ = write!(sender, "output: {output:?}\r\n");
{{labelled}}                    _ = write!(sender, "label: {}\r\n", model::label(output));
                }
                Err(fault) => _ = write!(sender, "fault: {fault}\r\n"),
            }
            _ = block!(receiver.read());
        }
    }
}
