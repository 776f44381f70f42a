//! Runs the `dunnock` binary as its users do.

mod c_programs;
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
mod projects;
mod quantize;
mod run;
#[cfg(target_os = "linux")]
mod signals;
mod slots;
mod streams;
mod support;
mod usage;
