//! Names the architecture, which `cfg` does not show.

fn main() {
    println!("cargo::rerun-if-changed=memory.x");
    println!("cargo::rustc-check-cfg=cfg(armv6m, armv8m)");
    match std::env::var("TARGET").unwrap_or_default().split('-').next() {
        Some("thumbv6m") => println!("cargo::rustc-cfg=armv6m"),
        Some("thumbv8m.main") => println!("cargo::rustc-cfg=armv8m"),
        _ => {}
    }
}
