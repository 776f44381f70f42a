//! `dunnock profile`, `verify` and `report`.

use dunnock_cli::harness::{Firmware, Settings};
use dunnock_compiler::{Cpu, tooling};
use serde_json::Value;

use crate::support::{Sandbox, awkward_model};

#[test]
#[ignore = "needs QEMU"]
fn the_layers_of_a_profile_add_up_to_its_total() {
    let line = "dunnock profile digits.tflite --cpu cortex-m4 --mhz 50 --json";
    let profile = Sandbox::new().run(line).exits(0).json();
    let number = |value: &Value, field: &str| value[field].as_f64().unwrap();
    for field in ["instructions", "modelled_cycles"] {
        let layers = profile["layers"].as_array().unwrap().iter();
        let share = layers.map(|layer| number(layer, field)).sum::<f64>() / number(&profile, field);
        assert!((0.95..1.02).contains(&share), "{field}: {share}");
    }
    let milliseconds = number(&profile, "modelled_cycles") / 50_000.0;
    assert!((number(&profile, "modelled_ms") - milliseconds).abs() < 1e-9);
    assert!((32.0..2048.0).contains(&number(&profile, "stack_bytes")));
    assert!(number(&profile, "flash_bytes") > number(&profile, "code_bytes"));
}

/// SysTick follows QEMU's instruction count, which owes nothing to its log.
#[test]
#[ignore = "needs QEMU"]
fn counted_instructions_agree_with_the_emulators_clock() {
    const PERIOD: usize = 2000;
    const HANDLER: usize = 10;
    let (cpu, file) = (Cpu::CortexM4, Sandbox::new().read("digits.tflite"));
    let program = tooling::compile(&file, &tooling::Options::new(cpu)).unwrap();
    let settings = Settings { interrupt_every: Some(PERIOD as u32), ..Settings::default() };
    let timed = Firmware::build(&program, cpu, settings).unwrap();
    let samples = vec![vec![vec![9; 64]]; 40];
    // The difference of two runs leaves out the harness's own work.
    let ticks =
        timed.run(&samples).unwrap().interrupts - timed.run(&samples[..1]).unwrap().interrupts;
    let clocked = ticks * (PERIOD - HANDLER) / (samples.len() - 1);

    let counted = Firmware::build(&program, cpu, Settings::default()).unwrap();
    let counted = counted.profile(&samples[..1]).unwrap().1.total.instructions as usize;
    assert!(counted.abs_diff(clocked) < counted / 100, "{counted} counted, {clocked} clocked");
}

#[test]
#[ignore = "needs QEMU"]
fn verify_tells_rounding_from_a_wrong_answer() {
    let sandbox = Sandbox::of_case("state/svdf-int8-state");
    let verify = |options: &str| {
        sandbox.run(&format!("dunnock verify model.tflite --cpu cortex-m4 {options}"))
    };
    assert_eq!(verify("--json").exits(0).json()["samples"], 4);
    verify("-i input_0.npy --expected output_0.npy").exits(0).says("match the expected ones");

    let (_, mut outputs) = sandbox.read_npy("output_0.npy");
    outputs[1] ^= 1;
    sandbox.write("near.bin", &outputs);
    verify("-i input_0.npy --expected near.bin")
        .exits(1)
        .says("value 1 of sample 0")
        .says("Other rounding can move this output as far");
    outputs[1] ^= 0x40;
    sandbox.write("far.bin", &outputs);
    verify("-i input_0.npy --expected far.bin").exits(1).says("further than other rounding");
}

#[test]
#[ignore = "needs QEMU"]
fn verify_overlooks_bytes_that_a_band_has_yet_to_write() {
    for case in ["nets/unet", "state/streaming-conv1d"] {
        let outcome = Sandbox::of_case(case).run("dunnock verify model.tflite --cpu cortex-m4");
        outcome.exits(0).says("agree");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn verify_overlooks_bytes_that_a_line_buffer_only_moves() {
    let line = "dunnock verify model.tflite --cpu cortex-m3 --ram-budget 10736 --input input_0.npy";
    Sandbox::of_case("faults/verify-false-alarm").run(line).exits(0).says("agree");
}

#[test]
#[ignore = "needs QEMU"]
fn verify_does_not_call_a_float_models_outputs_rounding() {
    let sandbox = Sandbox::new();
    sandbox.write("float.csv", "0.001,0.001,0.001,0.001,0.001,0.001,0.001,0.991,0.001,0.01\n");
    let line = "dunnock verify digits.tflite -i seven.png --expected float.csv";
    let said = sandbox.run(line).exits(1).says("between its steps").stdout;
    assert!(!said.contains("rounding") && !said.contains("LiteRT"), "{said}");
    let result = sandbox.run(&format!("{line} --json")).json();
    assert_eq!(result["expected_gaps"][0]["could_be_rounding"], false);
}

#[test]
#[ignore = "needs QEMU"]
fn a_report_shows_measured_figures() {
    let sandbox = Sandbox::new();
    sandbox.run("dunnock report digits.tflite --cpu cortex-m4 --output page.html").exits(0);
    let page = String::from_utf8(sandbox.read("page.html")).unwrap();
    assert!(page.contains("Modelled cycles") && page.contains("the stack adds"));

    let checked = sandbox.run("dunnock check digits.tflite --json").json();
    let page = page.replace(',', "");
    assert!(page.contains(&format!("<dd>{} B", checked["ram_bytes"])));
    assert!(page.contains(&format!("constants {} schedule", checked["constant_bytes"])));
}

#[test]
fn a_report_is_one_page_in_which_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("awkward.tflite", awkward_model());
    sandbox.run("dunnock report awkward.tflite --cpu cortex-m4 --estimate -o page.html").exits(0);
    let page = String::from_utf8(sandbox.read("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(!page.contains("src=") && !page.contains("NaN"));
    assert_eq!(page.matches("<svg").count(), 4);
    assert_eq!(page.matches("class=\"chosen\"").count(), 1);
}

#[test]
fn a_report_never_replaces_its_model() {
    let sandbox = Sandbox::new();
    let model = sandbox.read("digits.tflite");
    sandbox
        .run("dunnock report digits.tflite --cpu cortex-m4 --estimate -o ./digits.tflite")
        .exits(1);
    assert_eq!(sandbox.read("digits.tflite"), model);
}

#[test]
#[cfg(unix)]
fn a_report_replaces_no_link_and_takes_no_folder_for_a_file() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("seven.png", sandbox.path("link.html")).unwrap();
    for (output, cause) in [("link.html", "not a plain file"), ("pages/", "names a folder")] {
        let line = format!("dunnock report digits.tflite --cpu cortex-m4 --estimate -o {output}");
        sandbox.run(&line).exits(1).says(cause);
    }
    assert!(sandbox.path("link.html").is_symlink() && !sandbox.path("pages").exists());
}
