//! Classifies digits while another task blinks LED 1, and logs the cycles of each layer.
#![no_std]
#![no_main]

use app::digits::{self, Arena, Model, Verdict};
use cortex_m::peripheral::DWT;
use defmt::unwrap;
use dunnock::observe::Timer;
use embassy_executor::Spawner;
use embassy_nrf::gpio::{Level, Output, OutputDrive};
use static_cell::ConstStaticCell;
use {defmt_rtt as _, panic_probe as _};

/// Other tasks get their turn after this much work.
const MACS_PER_STEP: usize = 10_000;

static ARENA: ConstStaticCell<Arena> = ConstStaticCell::new(Arena::new());

#[embassy_executor::task]
async fn blink(mut led: Output<'static>) {
    loop {
        led.toggle();
        embassy_time::Timer::after_millis(250).await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let chip = embassy_nrf::init(Default::default());
    // The instruction cache is off after a reset.
    embassy_nrf::pac::NVMC.icachecnf().write(|config| config.set_cacheen(true));
    spawner.spawn(unwrap!(blink(Output::new(chip.P0_13, Level::High, OutputDrive::Standard))));

    let mut core = unwrap!(cortex_m::Peripherals::take());
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();

    let (mut model, arena) = (Model::new(), ARENA.take());
    loop {
        for (image, truth) in digits::samples() {
            let mut timer = Timer::new(&digits::LAYERS, DWT::cycle_count);
            let inference = unwrap!(model.start(arena, &image)).observe(&mut timer);
            let verdict = Verdict::new(unwrap!(inference.finish_async(MACS_PER_STEP).await));
            defmt::info!("shown {}, read {} ({=u8}%)", truth, verdict.digit, verdict.percent);
            timer.log("cycles");
            embassy_time::Timer::after_secs(1).await;
        }
    }
}
