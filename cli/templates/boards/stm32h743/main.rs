//! Runs the model every second at 400 MHz with the caches on, and logs its output and the cycles of
//! each layer.
#![no_std]
#![no_main]

mod clocks;

use cortex_m::peripheral::DWT;
use defmt::unwrap;
{{whole}}use dunnock::observe::Timer;
use {defmt_rtt as _, panic_probe as _};

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
{{whole}}    static mut MODEL: model::Model = model::Model::new();
{{streamed}}    static mut MODEL: model::Player = model::Player::new();
    static mut ARENA: model::Arena = model::Arena::new();

    clocks::start();
    let mut core = unwrap!(cortex_m::Peripherals::take());
    core.SCB.enable_icache();
    core.SCB.enable_dcache(&mut core.CPUID);
    core.DCB.enable_trace();
    DWT::unlock();
    core.DWT.enable_cycle_counter();

    loop {
        for sample in 0..model::SAMPLES {
{{whole}}            let mut timer = Timer::new(&model::LAYERS, DWT::cycle_count);
{{streamed}}            let start = DWT::cycle_count();
{{filled}}            let inference = unwrap!(MODEL.start_with(ARENA, |input| model::fill(input, sample)));
{{rows}}            let inference = unwrap!(model::start(MODEL, ARENA, sample));
{{streamed}}            let output = unwrap!(MODEL.play(ARENA, sample));
{{streamed}}            let time = DWT::cycle_count().wrapping_sub(start);
{{whole}}            let output = unwrap!(inference.observe(&mut timer).finish());
            defmt::info!("output: {}", output);
{{labelled}}            defmt::info!("label: {=str}", model::label(output));
{{whole}}            timer.log("cycles");
{{streamed}}            defmt::info!("time: {=u32} cycles", time);
            defmt::info!("time: {=u64} us", timer.total() / u64::from(clocks::MHZ));
            let start = DWT::cycle_count();
            while DWT::cycle_count().wrapping_sub(start) < clocks::MHZ * 1_000_000 {}
        }
    }
}
