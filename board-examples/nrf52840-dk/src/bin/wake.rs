//! Toggles LED 1 at the word "dunnock", from a PDM microphone with its clock on P0.26 and its data on P0.27.
#![no_std]
#![no_main]

use app::wake::{Ear, SAMPLE_RATE};
use defmt::unwrap;
use embassy_executor::Spawner;
use embassy_nrf::gpio::{Level, Output, OutputDrive};
use embassy_nrf::pdm::{self, Frequency, Pdm, Ratio, SamplerState};
use embassy_nrf::{bind_interrupts, config, peripherals};
use static_cell::ConstStaticCell;
use {defmt_rtt as _, panic_probe as _};

/// DMA fills one block while the model takes the other, so it has this long: 40 ms.
const BLOCK: usize = 640;
const _: () = assert!(SAMPLE_RATE == 1_280_000 / 80);

static EAR: ConstStaticCell<Ear> = ConstStaticCell::new(Ear::new());
static BLOCKS: ConstStaticCell<[[i16; BLOCK]; 2]> = ConstStaticCell::new([[0; BLOCK]; 2]);

bind_interrupts!(struct Irqs { PDM => pdm::InterruptHandler<peripherals::PDM>; });

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    // The internal oscillator would put the sample rate off by a percent or more.
    let mut clocks = config::Config::default();
    clocks.hfclk_source = config::HfclkSource::ExternalXtal;
    let chip = embassy_nrf::init(clocks);
    // The instruction cache is off after a reset.
    embassy_nrf::pac::NVMC.icachecnf().write(|config| config.set_cacheen(true));

    let rate =
        pdm::Config { frequency: Frequency::_1280k, ratio: Ratio::Ratio80, ..Default::default() };
    let mut microphone = Pdm::new(chip.PDM, Irqs, chip.P0_26, chip.P0_27, rate);
    let (ear, mut led) = (EAR.take(), Output::new(chip.P0_13, Level::High, OutputDrive::Standard));
    let each = |samples: &[i16; BLOCK]| {
        if unwrap!(ear.hear(samples)) {
            defmt::info!("heard dunnock");
            led.toggle();
        }
        SamplerState::Sampled
    };
    unwrap!(microphone.run_task_sampler(BLOCKS.take(), each).await.ok());
}
