//! Builds the firmware projects and runs them in QEMU, for `cargo xtask` and for the tests.

pub mod command;
// Depending on `dunnock-cli` instead would put its whole build before every `cargo xtask`.
#[path = "../../cli/src/harness/launch.rs"]
pub mod launch;
pub mod project;
pub mod qemu;
