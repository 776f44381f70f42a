//! Runs the model at start-up and for each byte that USART1 receives, and answers there.
//! PA9 sends and PA10 receives, at 115,200 baud.
#![no_std]
#![no_main]

use core::fmt::Write;

use cortex_m::peripheral::DWT;
use panic_halt as _;
use stm32f4xx_hal::{nb::block, pac, prelude::*, rcc::Config};

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
{{whole}}    static mut MODEL: model::Model = model::Model::new();
{{streamed}}    static mut MODEL: model::Player = model::Player::new();
    static mut ARENA: model::Arena = model::Arena::new();

    let chip = pac::Peripherals::take().unwrap();
    // 168 MHz from the internal oscillator, which every board has. `freeze` sets the flash's wait
    // states and switches its caches on. QEMU shows no oscillator, and its PLL would never lock.
    let has_clocks = chip.RCC.cr().read().hsirdy().is_ready();
    let config = if has_clocks { Config::hsi().sysclk(168.MHz()) } else { Config::hsi() };
    let mut rcc = chip.RCC.freeze(config);
    let mhz = rcc.clocks.sysclk().to_MHz();
    let mut core = cortex_m::Peripherals::take().unwrap();
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();

    let port_a = chip.GPIOA.split(&mut rcc);
    let serial = chip.USART1.serial::<u8>((port_a.pa9, port_a.pa10), 115_200.bps(), &mut rcc);
    let (mut sender, mut receiver) = serial.unwrap().split();

    loop {
        for sample in 0..model::SAMPLES {
            let start = DWT::cycle_count();
{{filled}}            match MODEL.run_with(ARENA, |input| model::fill(input, sample)) {
{{rows}}            match model::run(MODEL, ARENA, sample) {
{{streamed}}            match MODEL.play(ARENA, sample) {
                Ok(output) => {
                    let time = DWT::cycle_count().wrapping_sub(start) / mhz;
                    _ = write!(sender, "output: {output:?}\r\n");
{{labelled}}                    _ = write!(sender, "label: {}\r\n", model::label(output));
                    _ = write!(sender, "time: {time} us\r\n");
                }
                Err(fault) => _ = write!(sender, "fault: {fault}\r\n"),
            }
            _ = block!(receiver.read());
        }
    }
}
