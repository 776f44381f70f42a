//! float32 layers for the FPU and for Helium.
//!
//! Each output is summed in the reference's order, with a rounding after every product and every
//! sum. The speed comes from computing several outputs at once.

mod arithmetic;
mod dense;
pub mod loops;
mod lstm;
mod windowed;
mod zip;

pub use arithmetic::{Clamp, Unit};
pub use dense::Dense;
pub use lstm::LstmCells;
pub use windowed::Windowed;
pub use zip::Zip;
