//! Classifies digits at 150 MHz, and holds GP2 high while a kernel runs. The verdicts go to a serial
//! port over USB, and the time of each layer to a probe.
#![no_std]
#![no_main]

#[path = "../../console.rs"]
mod console;

use core::fmt::Write;

use app::digits::{self, Arena, Model, Verdict};
use defmt::unwrap;
use dunnock::observe::{Pin, Timer};
use rp235x_hal::block::ImageDef;
use rp235x_hal::{self as hal, clocks, gpio, pac};
use usb_device::bus::UsbBusAllocator;
use {defmt_rtt as _, panic_probe as _};

const CRYSTAL_HZ: u32 = 12_000_000;

/// Tells the ROM that this is firmware for the Arm cores.
#[used]
#[unsafe(link_section = ".start_block")]
static IMAGE: ImageDef = ImageDef::secure_exe();

#[hal::entry]
fn main() -> ! {
    static mut ARENA: Arena = Arena::new();

    // Below the RAM lies the flash, where a write need not fault, so the core checks the stack.
    // SAFETY: the stack lies above the start of the RAM.
    unsafe { cortex_m::register::msplim::write(0x2000_0000) };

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
    let clock = hal::Timer::new_timer0(chip.TIMER0, resets, &clocks);
    let (registers, buffers) = (chip.USB, chip.USB_DPRAM);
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
