//! Runs the model every second, and logs its output and the cycles of each layer.
#![no_std]
#![no_main]

use cortex_m::peripheral::DWT;
use defmt::unwrap;
{{whole}}use dunnock::observe::Timer;
use static_cell::ConstStaticCell;
use {defmt_rtt as _, panic_probe as _};

{{whole}}/// Other tasks get their turn after this many multiply-accumulates.
{{whole}}const STEP: usize = 50_000;

/// The model holds what it keeps from run to run.
{{whole}}static MODEL: ConstStaticCell<model::Model> = ConstStaticCell::new(model::Model::new());
{{streamed}}static MODEL: ConstStaticCell<model::Player> = ConstStaticCell::new(model::Player::new());
static ARENA: ConstStaticCell<model::Arena> = ConstStaticCell::new(model::Arena::new());

#[embassy_executor::main]
async fn main(_spawner: embassy_executor::Spawner) {
    let _chip = embassy_nrf::init(Default::default());
    // The instruction cache is off after a reset.
    embassy_nrf::pac::NVMC.icachecnf().write(|config| config.set_cacheen(true));
    let mut core = unwrap!(cortex_m::Peripherals::take());
    core.DCB.enable_trace();
    core.DWT.enable_cycle_counter();

    let (model, arena) = (MODEL.take(), ARENA.take());
    for sample in (0..model::SAMPLES).cycle() {
{{whole}}        let mut timer = Timer::new(&model::LAYERS, DWT::cycle_count);
{{streamed}}        let start = DWT::cycle_count();
{{filled}}        let inference = unwrap!(model.start_with(arena, |input| model::fill(input, sample)));
{{rows}}        let inference = unwrap!(model::start(&mut model, arena, sample));
{{streamed}}        let output = unwrap!(model.play(arena, sample));
{{streamed}}        let time = DWT::cycle_count().wrapping_sub(start);
{{whole}}        let output = unwrap!(inference.observe(&mut timer).finish_async(STEP).await);
        defmt::info!("output: {}", output);
{{labelled}}        defmt::info!("label: {=str}", model::label(output));
{{whole}}        timer.log("cycles");
{{streamed}}        defmt::info!("time: {=u32} cycles", time);
        embassy_time::Timer::after_secs(1).await;
    }
}
