//! Tells the kernels which instruction sets to assemble: all that a core of the target's architecture
//! can have. Which of them a model uses is the compiler's choice, and only those are linked.

use std::env;

fn main() {
    // `dunnock-cli` carries this crate's sources. The full path reruns the script when they move.
    let root = env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    println!("cargo::rerun-if-changed={root}/build.rs");
    println!("cargo::metadata=root={root}");
    println!("cargo::rustc-check-cfg=cfg(thumb1, thumb2, dsp, helium, armv8m)");

    let target = env::var("TARGET").unwrap_or_default();
    let sets: &[&str] = match target.split('-').next().unwrap_or_default() {
        "thumbv6m" | "thumbv8m.base" => &["thumb1"],
        "thumbv7m" => &["thumb1", "thumb2"],
        "thumbv7em" => &["thumb1", "thumb2", "dsp"],
        "thumbv8m.main" => &["thumb1", "thumb2", "dsp", "helium", "armv8m"],
        _ => &[],
    };
    for set in sets {
        println!("cargo::rustc-cfg={set}");
    }
}
