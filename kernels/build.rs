//! Tells the kernels which instruction sets to assemble: all that a core of the target's architecture
//! can have. Which of them a model uses is the compiler's choice, and only those are linked.
//!
//! Kernels that are called by hand have no compiler, so this picks the *native* set for them.

use std::env;

fn main() {
    // `dunnock-cli` carries this crate's sources. The full path reruns the script when they move.
    let root = env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    println!("cargo::rerun-if-changed={root}/build.rs");
    println!("cargo::metadata=root={root}");
    println!("cargo::rustc-check-cfg=cfg(thumb1, thumb2, dsp, helium, armv8m)");
    println!("cargo::rustc-check-cfg=cfg(native, values(\"dsp\", \"helium\"))");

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
    if let Some(set) = native(&target, sets) {
        println!("cargo::rustc-cfg=native=\"{set}\"");
    }
}

/// The best extension that the features, the flags or the target promise. Stable Rust shows neither to `cfg`.
fn native(target: &str, sets: &[&str]) -> Option<&'static str> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let says = |words: &[&str]| flags.split(['\x1f', '=', ',']).any(|word| words.contains(&word));
    let has_feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();
    let helium = has_feature("HELIUM")
        || says(&["cortex-m52", "cortex-m55", "cortex-m85", "star-mc3", "+mve", "+mve.fp"]);
    let dsp = helium
        || has_feature("DSP")
        || target.starts_with("thumbv7em")
        || says(&["cortex-m33", "cortex-m35p", "star-mc1", "+dsp"]);
    // Helium needs the FPU switched on, and the DSP loops make unaligned accesses.
    let has_fpu = target.ends_with("hf") || says(&["+fpregs"]);
    let choices = [
        ("helium", helium && has_fpu && !says(&["-mve"])),
        ("dsp", dsp && !says(&["+strict-align"])),
    ];
    let is_usable =
        |&(set, is_promised): &(&str, bool)| is_promised && sets.contains(&set) && !says(&["-dsp"]);
    choices.into_iter().find(is_usable).map(|(set, _)| set)
}
