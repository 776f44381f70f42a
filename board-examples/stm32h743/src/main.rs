//! Classifies digits at 400 MHz, with the caches on and the arena in DTCM, and logs the cycles of
//! each layer.
#![no_std]
#![no_main]

mod clocks;

use app::digits::{self, Arena, Model, Verdict};
use cortex_m::peripheral::DWT;
use defmt::unwrap;
use dunnock::observe::Timer;
use {defmt_rtt as _, panic_probe as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena = Arena::new();

    clocks::start();
    let mut core = unwrap!(cortex_m::Peripherals::take());
    core.SCB.enable_icache();
    core.SCB.enable_dcache(&mut core.CPUID);
    core.DCB.enable_trace();
    DWT::unlock();
    core.DWT.enable_cycle_counter();

    let mut model = Model::new();
    loop {
        for (image, truth) in digits::samples() {
            let mut timer = Timer::new(&digits::LAYERS, DWT::cycle_count);
            let inference = unwrap!(model.start(ARENA, &image)).observe(&mut timer);
            let Verdict { digit, percent } = Verdict::new(unwrap!(inference.finish()));
            defmt::info!("shown {}, read {} ({=u8}%)", truth, digit, percent);
            timer.log("cycles");
            defmt::info!("time: {=u64} us", timer.total() / u64::from(clocks::MHZ));
            let start = DWT::cycle_count();
            while DWT::cycle_count().wrapping_sub(start) < clocks::MHZ * 1_000_000 {}
        }
    }
}
