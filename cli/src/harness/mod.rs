//! Runs a compiled model as firmware in QEMU, or on the host.
//!
//! ```no_run
//! # fn example(file: &[u8], image: Vec<u8>) -> anyhow::Result<()> {
//! use dunnock_cli::harness::{Firmware, Settings};
//! use dunnock_compiler::{Cpu, tooling};
//!
//! let program = tooling::compile(file, &tooling::Options::new(Cpu::CortexM4))?;
//! let settings = Settings { interrupt_every: Some(300), ..Settings::default() };
//! let run = Firmware::build(&program, Cpu::CortexM4, settings)?.run(&[vec![image]])?;
//! assert!(run.interrupts > 0);
//! # Ok(()) }
//! ```

mod chip;
mod firmware;
pub mod host;
mod image;
mod launch;
mod machine;
mod protocol;
mod qemu;
mod records;
pub mod sources;
mod thumb;
mod timing;
mod toolchain;
mod trace;

pub use chip::Chip;
pub use firmware::{Firmware, Profile, Settings, write_model};
pub use image::Sizes;
pub use launch::{HEADLESS, QEMU, SEMIHOSTING};
pub use machine::Machine;
pub use protocol::Mode;
pub use records::{Band, Run};
pub use timing::{Cache, Flash};
pub use toolchain::{FloatAbi, Toolchain};
pub use trace::Cost;

/// The little-endian bytes of each input, or of each output, for one inference.
pub type Sample = Vec<Vec<u8>>;
