//! int8 kernels for the vector extension of Armv8.1-M: the Cortex-M52, M55 and M85.
//!
//! The layers here walk tiles and call *routines*: naked functions whose source is the `.s` file
//! of the same name. A routine is generic over the shape that it unrolls. It is reached through a
//! handle, whose `const` constructor names the instance and whose `run` checks the operands, so
//! firmware links only the instances that its model uses. Where Helium cannot run, a handle holds
//! the shape alone and `run` calls the routine's Rust twin.

/// The body of a routine: its files, with the macros of `common.s` in scope.
#[cfg(helium)]
macro_rules! routine {
    ($($file:literal)+, $($operands:tt)*) => {
        core::arch::naked_asm!(
            include_str!("common.s"),
            $(include_str!($file),)+
            // Instances share one assembler.
            ".irp name, OFFSET, ADVANCE, TIMES, MULTIPLY, ROUND, LIMIT, QUAD, STORE_FEW",
            ".purgem \\name",
            ".endr",
            $($operands)*
        )
    };
}

mod add;
mod conv;
mod depthwise;
mod lstm_s8;
mod pool;
mod product;
mod reduce;
mod requantize;
mod row;
mod taps;
mod taps_shape;
mod unfold;
mod walk;

pub use add::Add;
pub use conv::{Conv, Dense, Pointwise, StripConv};
pub use depthwise::{Depthwise, MultipliedDepthwise};
pub use lstm_s8::Lstm;
pub use pool::Pool;
pub use product::Product;
pub use reduce::{Reduce, Reduction};
pub use requantize::{Form, Limits, lane_channel};
pub use row::{Row, RowShape};
pub use taps::Taps;
pub use taps_shape::{Lanes, TapsShape};
pub use unfold::Unfold;
pub use walk::{Footprint, Walk};

/// The bytes in a vector register.
pub const VECTOR: usize = 16;
