//! Promises about firmware that only a build for a Cortex-M can check. `../device` is that firmware.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};
use xtask::command::{read, root};
use xtask::project::Project;
use xtask::qemu::Qemu;

/// The log of a binary on the Cortex-M4, where SysTick ticks once every 40 instructions.
fn log(binary: &str, options: &[&str]) -> Result<Vec<String>> {
    let firmware = Project::for_tests().build(binary, options)?;
    Qemu::with_defmt("mps2-an386", &firmware, &["-icount", "shift=0"])?.finish()
}

/// The number on the line `name: number`.
fn figure(log: &[String], name: &str) -> Result<usize> {
    let number = log.iter().find_map(|line| line.strip_prefix(&format!("INFO {name}: ")));
    Ok(number.with_context(|| format!("the log has no {name}"))?.parse()?)
}

/// Naming the M7 or the M55 lets rustc use double-precision instructions, which many such chips lack.
#[test]
#[ignore = "needs the Cortex-M targets"]
fn no_kernel_and_no_helper_can_panic_or_has_an_f64_instruction() -> Result<()> {
    for (target, cpu) in [
        ("thumbv6m-none-eabi", "cortex-m0"),
        ("thumbv7em-none-eabihf", "cortex-m7"),
        ("thumbv8m.main-none-eabihf", "cortex-m55"),
    ] {
        // Cargo adds this after the project's own flags, so it counts.
        let flag = format!("target.'{target}'.rustflags = ['-Ctarget-cpu={cpu}']");
        let options =
            ["--release", "--features", "every-kernel", "--target", target, "--config", &flag];
        let path = Project::for_tests().build("no-panic", &options)?;
        // Without its linker script the firmware would be empty, and link whatever it calls.
        let elf = fs::read(&path)?;
        let code = object::File::parse(&*elf)?.section_by_name(".text").map(|text| text.size());
        assert!(code > Some(50_000), "{code:?} bytes of code for {target}");

        let listing = read(Command::new("arm-none-eabi-objdump").arg("-dC").arg(&path))?;
        // Of these cores, only those with the FPv5 unit have it, so the flag has counted.
        assert_eq!(listing.contains("\tvmaxnm.f32"), cpu != "cortex-m0", "for the {cpu}");
        let has_f64 = |line: &str| line.split('\t').nth(2).is_some_and(|it| it.contains(".f64"));
        let functions = listing.split("\n\n").filter(|function| function.lines().any(has_f64));
        let names: Vec<_> = functions.filter_map(|function| function.lines().next()).collect();
        assert!(names.is_empty(), "f64 instructions for the {cpu} in {names:#?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn constant_layers_link_no_panic_and_no_soft_float() -> Result<()> {
    let options = ["--release", "--target", "thumbv6m-none-eabi"];
    let elf = fs::read(Project::for_tests().build("const-layers", &options)?)?;
    let file = object::File::parse(&*elf)?;
    let names: Vec<_> = file.symbols().filter_map(|symbol| symbol.name().ok()).collect();
    assert!(names.iter().any(|name| name.contains("convolve_depthwise")));
    let is_float = |name: &&&str| {
        name.contains("5float") || ["__aeabi_f", "__aeabi_d"].iter().any(|it| name.starts_with(it))
    };
    assert_eq!(names.iter().find(is_float), None);
    Ok(())
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn each_misuse_fails_the_build_with_its_message() -> Result<()> {
    let project = Project::for_tests();
    for entry in fs::read_dir(root().join(&project.folder).join("examples"))? {
        let path = entry?.path();
        let source = fs::read_to_string(&path)?;
        let message = source.lines().find_map(|line| line.strip_prefix("//! Must fail with: "));
        let mut build = project.cargo(&["build", "--release", "--example"]);
        let output = build.arg(path.file_stem().context("no name")?).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let failed = !output.status.success() && errors.contains(message.context("no message")?);
        assert!(failed, "{}:\n{errors}", path.display());
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn the_stack_stays_small_however_large_the_tensors_and_the_state() -> Result<()> {
    let runs = [
        ("digits", "digits"),
        ("mobilenet", "mobilenet"),
        ("mobilenet in steps", "mobilenet"),
        ("large state", "delay"),
    ];
    for options in [&["--release"][..], &[]] {
        let log = log("stack", options)?;
        for (run, model) in runs {
            let (bytes, bound) = (figure(&log, run)?, figure(&log, &format!("bound of {model}"))?);
            let limit = if options.is_empty() { 7168 } else { bound.min(1024) };
            assert!((100..=limit).contains(&bytes), "{run} takes {bytes} bytes under {options:?}");
        }
    }
    for options in [&["--release"][..], &["--release", "--target", "thumbv6m-none-eabi"]] {
        let bytes = figure(&log("stack", options)?, "by hand")?;
        assert!(bytes < 2048, "layers by hand take {bytes} bytes under {options:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn weights_loops_and_arena_work_from_the_sections_that_they_are_given() -> Result<()> {
    let log = log("placed", &["--release"])?;
    let elf = fs::read(Project::for_tests().build("placed", &["--release"])?)?;
    let file = object::File::parse(&*elf)?;
    let size = |name| file.section_by_name(name).map_or(0, |section| section.size() as usize);
    assert_eq!(figure(&log, "arena")?, 0x2100_0000);
    assert_eq!(size(".far_flash"), figure(&log, "constants")?);
    assert!((2048..=4096).contains(&size(".far_code")), "{} bytes of loops", size(".far_code"));
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn bounded_steps_are_short_and_cost_little() -> Result<()> {
    let log = log("steps", &["--release"])?;
    // Instructions, which QEMU counts exactly. The kernels average under 1.5 cycles for each.
    assert!(figure(&log, "longest step")? <= 130_000);
    assert!(figure(&log, "steps")? > 5);
    assert!(figure(&log, "all steps")? * 10 <= figure(&log, "at once")? * 11);
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn each_filter_scales_a_frame_in_few_instructions_a_pixel() -> Result<()> {
    let log = log("pixels", &["--release"])?;
    for (filter, most) in [("nearest", 25), ("bilinear", 160), ("area", 420)] {
        assert!(figure(&log, filter)? <= most, "{log:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn observers_and_generated_types_log_through_defmt() -> Result<()> {
    let log = log("logging", &["--release"])?;
    insta::assert_snapshot!("logging", log.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn audio_front_ends_give_the_hosts_features_with_and_without_an_fpu() -> Result<()> {
    use crate::chirp::hash;
    let hashes = [hash!(crate::mel_ear), hash!(crate::mel_ear_m0), hash!(crate::micro_ear)];
    let [float, fixed, micro] = hashes.map(|hash| usize::from(hash.unwrap()));
    let m0 = ["--release", "--target", "thumbv6m-none-eabi"];
    for (options, expected) in [(&m0[..1], [float, micro]), (&m0, [fixed, micro])] {
        let log = log("listen", options)?;
        assert_eq!([figure(&log, "mel")?, figure(&log, "micro")?], expected, "{options:?}");
    }
    Ok(())
}
