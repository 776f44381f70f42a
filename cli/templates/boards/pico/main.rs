//! Runs the model every second at 125 MHz. Its output and its time go to a serial port over USB,
//! and with the time of each layer to a probe.
#![no_std]
#![no_main]

mod console;

use core::fmt::Write;

use defmt::unwrap;
{{whole}}use dunnock::observe::Timer;
use rp2040_hal::clocks::init_clocks_and_plls;
use rp2040_hal::usb::UsbBus;
use usb_device::bus::UsbBusAllocator;
use {defmt_rtt as _, panic_probe as _};

/// Sets up the Pico's flash chip.
#[used]
#[unsafe(link_section = ".boot2")]
static BOOT_LOADER: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

#[rp2040_hal::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
{{whole}}    static mut MODEL: model::Model = model::Model::new();
{{streamed}}    static mut MODEL: model::Player = model::Player::new();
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
    let (clocks, resets) = (unwrap!(clocks.ok()), &mut chip.RESETS);
    let clock = rp2040_hal::Timer::new(chip.TIMER, resets, &clocks);
    let bus = UsbBus::new(chip.USBCTRL_REGS, chip.USBCTRL_DPRAM, clocks.usb_clock, true, resets);
    let bus = UsbBusAllocator::new(bus);
    let mut console = console::Console::new(&bus);

    loop {
        for sample in 0..model::SAMPLES {
            console.pause(|| clock.get_counter_low());
{{whole}}            let mut timer = Timer::new(&model::LAYERS, || clock.get_counter_low());
{{streamed}}            let start = clock.get_counter_low();
{{filled}}            let inference = unwrap!(MODEL.start_with(ARENA, |input| model::fill(input, sample)));
{{rows}}            let inference = unwrap!(model::start(MODEL, ARENA, sample));
{{streamed}}            let output = unwrap!(MODEL.play(ARENA, sample));
{{streamed}}            let time = clock.get_counter_low().wrapping_sub(start);
{{whole}}            let output = unwrap!(inference.observe(&mut timer).finish());
            defmt::info!("output: {}", output);
{{labelled}}            defmt::info!("label: {=str}", model::label(output));
{{whole}}            timer.log("us");
{{streamed}}            defmt::info!("time: {=u32} us", time);
            _ = write!(console, "output: {output:?}\r\n");
{{labelled}}            _ = write!(console, "label: {}\r\n", model::label(output));
            _ = write!(console, "time: {} us\r\n", timer.total());
        }
    }
}
