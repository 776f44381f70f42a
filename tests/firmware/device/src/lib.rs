//! The models and the helpers that the test firmware shares.
#![no_std]

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;

const COUNTER_MASK: u32 = 0xFF_FFFF;
/// Under QEMU's `-icount shift=0`.
const INSTRUCTIONS_PER_TICK: u32 = 40;

/// Starts SysTick for [`counted`].
pub fn start_counting() {
    let mut timer = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(COUNTER_MASK);
    timer.clear_current();
    timer.enable_counter();
}

/// The result of `work`, and its instructions.
pub fn counted<T>(work: impl FnOnce() -> T) -> (T, u32) {
    let start = SYST::get_current();
    let result = work();
    (result, (start.wrapping_sub(SYST::get_current()) & COUNTER_MASK) * INSTRUCTIONS_PER_TICK)
}

/// Declares a module for each model.
#[macro_export]
macro_rules! modules {
    ($($module:ident: $name:literal),*) => {$(
        pub mod $module {
            dunnock::include_model!($name);
        }
    )*};
}

modules!(delay: "delay", digits: "digits", mobilenet: "mobilenet", pair: "pair");
modules!(mel_ear: "mel_ear", micro_ear: "micro_ear", shapes: "shapes");

/// Declares a panic handler that fails the link if anything can reach it.
#[macro_export]
macro_rules! forbid_panics {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            unsafe extern "C" {
                safe fn this_firmware_can_panic() -> !;
            }
            this_firmware_can_panic()
        }
    };
}
