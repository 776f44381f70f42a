//! The models that the test firmware shares.
#![no_std]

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
modules!(mel_ear: "mel_ear", micro_ear: "micro_ear");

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
