//! Runs the `dunnock` binary as its users do.

mod cameras;
mod check;
mod choices;
mod evaluate;
mod export;
mod features;
mod inputs;
mod json;
mod measure;
mod new;
mod pictures;
mod quantize;
mod run;
#[cfg(target_os = "linux")]
mod signals;
mod streams;
mod support;
mod usage;
