//! The board examples that QEMU can run, as they would be flashed.

use std::fs;

use anyhow::{Context, Result};
use dunnock::fixed::types::I16F16;
use object::{Object, ObjectSymbol};
use xtask::command::root;
use xtask::project::Project;
use xtask::qemu::Qemu;

use crate::digits::{self, Label};

/// Starts a binary of a board whose folder is named after its QEMU machine.
fn start(board: &str, binary: &str, options: &[&str]) -> Result<Qemu> {
    Qemu::with_defmt(board, &Project::board(board).build(binary, &["--release"])?, options)
}

/// Each line of the samples' CSV file, with the digit and the percentage that the host gives it.
fn verdicts() -> Result<Vec<(String, Label, i32)>> {
    let csv = fs::read_to_string(root().join("board-examples/models/digits_samples.csv"))?;
    let (mut model, mut arena) =
        (digits::Model::new(), dunnock::Arena::<{ digits::ARENA_BYTES }>::new());
    let verdict = |line: &str| {
        let pixels =
            line.split(',').map(|pixel| digits::INPUT_UNITS.quantize_fixed(I16F16::lit(pixel)));
        let scores = model.run(&mut arena, &pixels.collect::<Vec<_>>()[..].try_into()?)?;
        let digit = Label::best(scores).context("no scores")?;
        Ok((line.to_owned(), digit, (i32::from(scores[digit as usize]) + 128) * 100 / 256))
    };
    csv.lines().map(verdict).collect()
}

#[test]
#[ignore = "needs QEMU"]
fn digits_get_the_hosts_verdicts_on_the_m0_m4_and_m55() -> Result<()> {
    let line = |(_, digit, percent)| format!("INFO shown {digit}, read {digit} ({percent}%)");
    let expected: Vec<_> = verdicts()?.into_iter().map(line).collect();
    for (board, binary) in
        [("microbit", "microbit"), ("mps2-an386", "digits"), ("mps3-an547", "mps3-an547")]
    {
        let lines = start(board, binary, &[])?.finish()?;
        assert_eq!(lines[..10], expected, "on {board}");
        assert!(lines[10].starts_with("INFO 10 of 10 right"));
    }
    Ok(())
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn fixed_point_units_link_no_floating_point_code() -> Result<()> {
    let elf = fs::read(Project::board("microbit").build("microbit", &["--release"])?)?;
    let elf = object::File::parse(&*elf)?;
    let names: Vec<_> = elf.symbols().filter_map(|symbol| symbol.name().ok()).collect();
    assert!(names.iter().any(|name| name.starts_with("__aeabi_")));
    let float = |name: &&&str| {
        ["__aeabi_f", "__aeabi_d", "__aeabi_i2"].iter().any(|start| name.starts_with(start))
    };
    assert_eq!(names.iter().find(float), None);
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn kernels_by_hand_give_the_compiled_models_bytes() -> Result<()> {
    let lines = start("mps2-an386", "by-hand", &[])?.finish()?;
    assert_eq!(lines.iter().filter(|line| line.ends_with("the model's bytes: true")).count(), 10);
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn the_word_is_heard_once_between_two_others() -> Result<()> {
    let lines = start("mps2-an386", "wake", &[])?.finish()?;
    let [line] = &lines[..] else { panic!("{lines:?}") };
    let time = line.trim_start_matches("INFO heard dunnock at ").trim_end_matches(" ms");
    assert!((2000..3000).contains(&time.parse::<u32>()?), "{line}");
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn shapes_are_found_in_lines_that_pass_through_less_ram_than_the_input() -> Result<()> {
    let mut lines = start("mps2-an386", "camera", &[])?.finish()?;
    lines.sort();
    let [disc, arena, square] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!([disc, square], ["INFO disc at (115, 75)", "INFO square at (205, 165)"]);
    let bytes = arena.trim_start_matches("INFO in an arena of ").trim_end_matches(" bytes");
    assert!(bytes.parse::<usize>()? < 64 * 64 * 3 / 2, "{arena}");
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn an_rtic_task_reads_each_digit_over_several_interrupts() -> Result<()> {
    let lines = start("mps2-an386", "rtic", &[])?.finish()?;
    assert_eq!(lines.len(), 10);
    for (line, (_, digit, _)) in lines.iter().zip(verdicts()?) {
        let ticks = line.trim_start_matches(&format!("INFO shown {digit}, read {digit} in "));
        assert!(ticks.trim_end_matches(" interrupts").parse::<u32>()? > 3, "{line}");
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn two_models_share_an_arena_in_its_own_link_section() -> Result<()> {
    let lines = start("mps2-an386", "shared-arena", &[])?.finish()?;
    assert_eq!(lines[0], "INFO the arena is at 0x21000000");
    assert_eq!(lines.iter().filter(|line| line.ends_with(" and Some(rising)")).count(), 3);
    Ok(())
}

#[test]
#[cfg(unix)]
#[ignore = "needs QEMU"]
fn the_verdict_follows_the_sensor_while_the_firmware_runs() -> Result<()> {
    use std::io::Write;
    use std::os::unix::net::UnixStream;

    let folder = tempfile::tempdir()?;
    let socket = folder.path().join("qmp");
    let control =
        format!("unix:{},server=on,wait=off", socket.display().to_string().replace(',', ",,"));
    let options = ["-device", "tmp105,id=sensor,bus=i2c,address=0x48", "-qmp", &control];
    let mut qemu = start("mps2-an386", "sensor", &options)?;
    assert_eq!(qemu.next_line()?.as_deref(), Some("INFO steady at 0.0 C"));

    let mut control = UnixStream::connect(socket)?;
    writeln!(control, r#"{{"execute": "qmp_capabilities"}}"#)?;
    for (celsius, trend) in [(25, "rising"), (10, "falling")] {
        let property =
            format!(r#""path": "sensor", "property": "temperature", "value": {celsius}000"#);
        writeln!(control, r#"{{"execute": "qom-set", "arguments": {{{property}}}}}"#)?;
        assert_eq!(qemu.next_line()?, Some(format!("INFO {trend} at {celsius}.0 C")));
        assert_eq!(qemu.next_line()?, Some(format!("INFO steady at {celsius}.0 C")));
    }
    Ok(())
}

#[test]
#[ignore = "needs QEMU"]
fn the_stm32_image_answers_over_its_uart_and_recovers_from_a_bad_line() -> Result<()> {
    let firmware = Project::board("stm32f405").build("stm32f405", &["--release"])?;
    let mut qemu = Qemu::with_serial("netduinoplus2", &firmware)?;
    assert_eq!(qemu.next_line()?.as_deref(), Some("ready"));
    qemu.send("1,2,three")?;
    assert!(qemu.next_line()?.is_some_and(|reply| reply.starts_with("error: expected 64")));
    for (line, digit, percent) in verdicts()? {
        qemu.send(&line)?;
        // QEMU has no cycle counter.
        assert_eq!(qemu.next_line()?, Some(format!("{digit} {percent}% in 0 us")));
    }
    Ok(())
}
