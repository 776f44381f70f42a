//! Generated modules, public here so that every lint looks at them, and the tests that use them.
#![forbid(unsafe_code)]

use dunnock::{Fault, View, ViewMut};

macro_rules! models {
    ($($module:ident: $name:literal),*) => {$(
        #[doc = concat!("The model `", $name, "`.")]
        pub mod $module {
            dunnock::include_model!($name);
        }
    )*};
}

models!(
    awkward: "awkward names", custom: "custom", digits: "digits", fused: "fused", guarded: "guarded",
    hops: "hops",
    lookup: "lookup", mel_ear: "mel_ear", mel_ear_m0: "mel_ear_m0",
    micro_ear: "micro_ear", pair: "pair", preset: "preset", streaming: "streaming",
    pair_rows: "pair_rows", rows: "rows", shapes: "shapes", wake: "wake",
    windows: "windows"
);

/// The custom operator: each real value plus the byte of options.
fn offset(input: View<'_, i8>, mut output: ViewMut<'_, f32>, options: &[u8]) -> Result<(), Fault> {
    let affine = input.info().quantization.per_tensor().ok_or(Fault::Quantization)?;
    for (result, &value) in output.values_mut().iter_mut().zip(input.values()) {
        *result = affine.dequantize(value.into()) + f32::from(options[0]);
    }
    Ok(())
}

#[cfg(test)]
mod audio;
#[cfg(test)]
mod boards;
#[cfg(test)]
mod chirp;
#[cfg(test)]
mod device;
#[cfg(test)]
mod generated;
#[cfg(test)]
mod inference;
#[cfg(test)]
mod progress;
#[cfg(test)]
mod received;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/firmware.md")]
struct FirmwareGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/memory.md")]
struct MemoryGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/custom-operators.md")]
struct CustomOperatorGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/by-hand.md")]
struct ByHandGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/audio.md")]
struct AudioGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/streaming.md")]
struct StreamingGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/camera.md")]
struct CameraGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/slots.md")]
struct SlotGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
