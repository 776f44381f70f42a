//! Classifies digits at 125 MHz, and holds GP2 high while a kernel runs. The verdicts go to a serial
//! port over USB, and the time of each layer to a probe.
#![no_std]
#![no_main]

#[path = "../../console.rs"]
mod console;

use core::fmt::Write;

use app::digits::{self, Arena, Model, Verdict};
use defmt::unwrap;
use dunnock::observe::{Pin, Timer};
use rp2040_hal::{self as hal, clocks, gpio, pac};
use usb_device::bus::UsbBusAllocator;
use {defmt_rtt as _, panic_probe as _};

const CRYSTAL_HZ: u32 = 12_000_000;

/// The ROM runs this first, to set up the Pico's flash chip.
#[unsafe(link_section = ".boot2")]
#[unsafe(no_mangle)]
static BOOT_LOADER: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

#[hal::entry]
fn main() -> ! {
    static mut ARENA: Arena = Arena::new();

    let mut chip = unwrap!(pac::Peripherals::take());
    let (resets, watchdog) = (&mut chip.RESETS, &mut hal::Watchdog::new(chip.WATCHDOG));
    let (crystal, system, usb) = (chip.XOSC, chip.PLL_SYS, chip.PLL_USB);
    let clocks = clocks::init_clocks_and_plls(
        CRYSTAL_HZ,
        crystal,
        chip.CLOCKS,
        system,
        usb,
        resets,
        watchdog,
    );
    let clocks = unwrap!(clocks.ok());
    let clock = hal::Timer::new(chip.TIMER, resets, &clocks);
    let (registers, buffers) = (chip.USBCTRL_REGS, chip.USBCTRL_DPRAM);
    let bus = hal::usb::UsbBus::new(registers, buffers, clocks.usb_clock, true, resets);
    let bus = UsbBusAllocator::new(bus);
    let mut console = console::Console::new(&bus);
    let bank = hal::Sio::new(chip.SIO).gpio_bank0;
    let pins = gpio::Pins::new(chip.IO_BANK0, chip.PADS_BANK0, bank, resets);
    let mut probe = pins.gpio2.into_push_pull_output();

    let mut model = Model::new();
    loop {
        for (image, truth) in digits::samples() {
            console.pause(|| clock.get_counter_low());
            let mut timer = Timer::new(&digits::LAYERS, || clock.get_counter_low());
            let observers = (&mut timer, Pin::new(&mut probe));
            let inference = unwrap!(model.start(ARENA, &image)).observe(observers);
            let Verdict { digit, percent } = Verdict::new(unwrap!(inference.finish()));
            defmt::info!("shown {}, read {} ({=u8}%)", truth, digit, percent);
            timer.log("us");
            let time = timer.total();
            _ = write!(console, "shown {truth}, read {digit} ({percent}%) in {time} us\r\n");
        }
    }
}
