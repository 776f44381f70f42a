//! The cases of every tuned loop, and the [`Suite`] that takes them. The host runs them on the
//! twins; `../device` runs them on the assembly, with memory that faults around each operand.
//!
//! A case lays out operands of exactly the lengths that the loop needs, and calls it:
//!
//! ```text
//! for pool in routines![Pool: Pool { channels: 3, .. }, Pool { channels: 16, .. }] {
//!     suite.check("pool_s8", pool.shape(), &|trial| {
//!         let (input, output) = (trial.input(input_bytes), trial.output(output_bytes));
//!         call!(trial, pool.(&windows, input, output))
//!     });
//! }
//! ```
#![no_std]

pub mod by_hand;
#[cfg(feature = "dsp")]
mod dsp;
#[cfg(any(feature = "dsp", feature = "helium"))]
mod float;
#[cfg(feature = "helium")]
mod helium;
mod plain;
#[cfg(feature = "scalar")]
mod scalar;
mod suite;
mod trial;
#[cfg(any(feature = "dsp", feature = "helium"))]
mod zip;

pub use suite::{Platform, ROOM_BYTES, ROOMS, Suite};
pub use trial::Trial;

/// Checks one instruction set's loops.
pub type Cases = fn(&mut Suite<'_>);

/// The cases of each enabled set, by its folder in `kernels/src/tuned`.
pub const SETS: &[(&str, Cases)] = &[
    #[cfg(feature = "dsp")]
    ("dsp", dsp::cases),
    #[cfg(any(feature = "dsp", feature = "helium"))]
    ("float", float::cases),
    #[cfg(feature = "helium")]
    ("helium", helium::cases),
    ("plain", plain::cases),
    #[cfg(feature = "scalar")]
    ("scalar", scalar::cases),
];

/// An array of routines for constant shapes of one type: `routines![Gemm: FIRST, Gemm { .. }]`.
#[macro_export]
macro_rules! routines {
    ($type:ty: $($shape:expr),+ $(,)?) => {
        [$({
            struct Instance;
            impl dunnock_kernels::tuned::Marker<$type> for Instance {
                const SHAPE: $type = $shape;
            }
            <$type>::routine::<Instance>()
        }),+]
    };
}

/// Calls `run` or `twin`, as the trial asks: `call!(trial, handle.(a, b))` for methods, and
/// `call!(trial, module(a, b))` for free functions.
#[macro_export]
macro_rules! call {
    ($trial:ident, $handle:ident.($($argument:expr),* $(,)?)) => {
        if $trial.wants_twin() { $handle.twin($($argument),*) } else { $handle.run($($argument),*) }
    };
    ($trial:ident, $module:ident($($argument:expr),* $(,)?)) => {
        if $trial.wants_twin() { $module::twin($($argument),*) } else { $module::run($($argument),*) }
    };
}
