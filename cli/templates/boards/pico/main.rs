//! Runs the model every second at 125 MHz, and logs its output and the time of each layer.
#![no_std]
#![no_main]

use defmt::unwrap;
use dunnock::observe::Timer;
use embedded_hal::delay::DelayNs;
use rp2040_hal::clocks::init_clocks_and_plls;
use {defmt_rtt as _, panic_probe as _};

/// Sets up the Pico's flash chip.
#[used]
#[unsafe(link_section = ".boot2")]
static BOOT_LOADER: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

#[rp2040_hal::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
    static mut MODEL: model::Model = model::Model::new();
    static mut ARENA: model::Arena = model::Arena::new();

    let mut chip = unwrap!(rp2040_hal::pac::Peripherals::take());
    let clocks = init_clocks_and_plls(
        12_000_000,
        chip.XOSC,
        chip.CLOCKS,
        chip.PLL_SYS,
        chip.PLL_USB,
        &mut chip.RESETS,
        &mut rp2040_hal::Watchdog::new(chip.WATCHDOG),
    );
    let mut clock = rp2040_hal::Timer::new(chip.TIMER, &mut chip.RESETS, &unwrap!(clocks.ok()));

    loop {
        for sample in 0..model::SAMPLES {
            let mut timer = Timer::new(&model::LAYERS, || clock.get_counter_low());
            let inference = unwrap!(MODEL.start_with(ARENA, |input| model::fill(input, sample)));
            let output = unwrap!(inference.observe(&mut timer).finish());
            defmt::info!("output: {}", output);
{{labelled}}            defmt::info!("label: {=str}", model::label(output));
            timer.log("us");
            clock.delay_ms(1000);
        }
    }
}
