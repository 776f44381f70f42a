//! Classifies digits that arrive on USART1 (PA9 sends, PA10 receives) at 115,200 baud.
#![no_std]
#![no_main]

use core::fmt::Write;

use app::digits::{Arena, Model};
use panic_halt as _;
use stm32f4xx_hal::pac::Peripherals;
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::Config;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MODEL: Model = Model::new();
    static mut ARENA: Arena = Arena::new();

    let chip = Peripherals::take().unwrap();
    // The internal 16 MHz oscillator is on every board, and QEMU emulates no PLL.
    let mut rcc = chip.RCC.freeze(Config::hsi());
    let pins = chip.GPIOA.split(&mut rcc);
    let mut port = chip.USART1.serial((pins.pa9, pins.pa10), 115_200.bps(), &mut rcc).unwrap();

    // Sending waits for the port and cannot fail.
    _ = port.write_str("ready\r\n");
    loop {
        _ = app::serial::answer(&mut port, MODEL, ARENA);
    }
}
