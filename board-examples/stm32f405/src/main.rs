//! Classifies digits that arrive on USART1 (PA9 sends, PA10 receives) at 115,200 baud.
#![no_std]
#![no_main]

use core::fmt::Write;

use app::digits::{Arena, Model};
use app::serial::{self, Clock};
use cortex_m::peripheral::DWT;
use panic_halt as _;
use stm32f4xx_hal::pac::Peripherals;
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::Config;

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MODEL: Model = Model::new();
    static mut ARENA: Arena = Arena::new();

    let chip = Peripherals::take().unwrap();
    // 168 MHz from the internal oscillator, which every board has. `freeze` sets the flash's wait
    // states and switches its caches on. QEMU shows no oscillator, and its PLL would never lock.
    let has_clocks = chip.RCC.cr().read().hsirdy().is_ready();
    let config = if has_clocks { Config::hsi().sysclk(168.MHz()) } else { Config::hsi() };
    let mut rcc = chip.RCC.freeze(config);
    let mhz = rcc.clocks.sysclk().to_MHz();
    let mut core = cortex_m::Peripherals::take().unwrap();
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();

    let pins = chip.GPIOA.split(&mut rcc);
    let mut port = chip.USART1.serial((pins.pa9, pins.pa10), 115_200.bps(), &mut rcc).unwrap();

    // Sending waits for the port and cannot fail.
    _ = port.write_str("ready\r\n");
    loop {
        _ = serial::answer(&mut port, Clock { cycles: DWT::cycle_count, mhz }, MODEL, ARENA);
    }
}
