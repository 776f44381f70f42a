//! Exported libraries in CMake projects.

use dunnock_compiler::Cpu;
use dunnock_tests::model::{Graph, Tensor, op};

use crate::c_programs::{cmake, emulate, prepare};
use crate::support::{Outcome, Sandbox, repository};

/// Exports the two models of `steps.c` as one library.
fn two_models(options: &str) -> Sandbox {
    let (sandbox, fomo) = (Sandbox::new(), Sandbox::of_case("nets/fomo"));
    sandbox.write("grid.tflite", fomo.read("model.tflite"));
    let export = "dunnock export digits.tflite fomo=grid.tflite --labels digits_labels.txt -o lib";
    sandbox.run(&format!("{export} --options fomo=--input-by-rows {options}")).exits(0);
    sandbox.run("dunnock run digits.tflite --input digits_samples.bin -o out").exits(0);
    let arrays = [
        ("IMAGES", sandbox.read("digits_samples.bin")),
        ("SCORES", sandbox.read_npy("out/output_0.npy").1),
        ("PICTURES", fomo.read_npy("input_0.npy").1),
        ("GRIDS", fomo.read_npy("output_0.npy").1),
    ];
    prepare(&sandbox, "steps.c", &arrays);
    sandbox
}

fn assert_runs_in_qemu(cpu: Cpu, abi: &str) -> Sandbox {
    let sandbox = two_models(&format!("--cpu {cpu} --float-abi {abi}"));
    cmake(&sandbox, "steps.c", "models", Some((cpu, abi))).exits(0);
    emulate(&sandbox, cpu, "build/main", "").says("all right");
    sandbox
}

fn run_on_the_host(sandbox: &Sandbox, program: &str, libraries: &str) {
    cmake(sandbox, program, libraries, None).exits(0);
    Outcome::of(&mut std::process::Command::new(sandbox.path("build/main")))
        .exits(0)
        .says("all right");
}

#[test]
#[ignore = "needs CMake and QEMU"]
fn cores_without_an_fpu_run_steps_and_rows() {
    for cpu in [Cpu::CortexM0, Cpu::CortexM23] {
        assert_runs_in_qemu(cpu, "soft");
    }
}

#[test]
#[ignore = "needs CMake and QEMU"]
fn cores_with_one_do_under_either_float_abi() {
    for cpu in [Cpu::CortexM33, Cpu::CortexM55] {
        for abi in ["soft", "hard"] {
            assert_runs_in_qemu(cpu, abi);
        }
    }
}

#[test]
#[ignore = "needs CMake and QEMU"]
fn the_m4_does_and_another_core_or_float_abi_stops_the_build() {
    for (abi, other_abi) in [("soft", "hard"), ("hard", "soft")] {
        let sandbox = assert_runs_in_qemu(Cpu::CortexM4, abi);
        let build = |device| cmake(&sandbox, "steps.c", "models", device);
        assert_ne!(
            build(Some((Cpu::CortexM4, other_abi))).says("has another float ABI").code,
            Some(0)
        );
        assert_ne!(build(Some((Cpu::CortexM7, abi))).says("-mcpu=cortex-m7").code, Some(0));
        assert_ne!(build(None).says("is for another core").code, Some(0));
    }
}

#[test]
#[ignore = "needs CMake"]
fn the_host_has_the_same_interface() {
    run_on_the_host(&two_models("--cpu host"), "steps.c", "models");
}

#[test]
#[ignore = "needs CMake"]
fn two_instances_of_a_model_each_give_their_own_outputs_on_the_host() {
    // Other people's models stay out of the repository.
    let public = repository().join("../shared/conformance/public/micro_wake_word");
    let public = public.exists().then(|| Sandbox::with_files_of(&public));
    for sandbox in [Sandbox::of_case("state/streaming-conv1d")].into_iter().chain(public) {
        sandbox.run("dunnock export model.tflite --cpu host -o lib").exits(0);
        let arrays =
            ["input_0", "output_0"].map(|name| (name, sandbox.read_npy(&format!("{name}.npy")).1));
        prepare(&sandbox, "two_streams.c", &arrays);
        run_on_the_host(&sandbox, "two_streams.c", "model");
    }
}

#[test]
#[ignore = "needs CMake and QEMU"]
fn a_custom_operator_is_a_c_function_and_the_header_rounds_as_the_model_does() {
    let (sandbox, bytes) = (Sandbox::new(), |length| Tensor::int8(&[length], 0.5, 3));
    let (mut custom, mut quantize) = (Graph::default(), Graph::default());
    let (input, output) = (custom.input(bytes(2)), custom.tensor(Tensor::float(&[2])));
    custom.custom("Offset", &[input], &[output], &[100]);
    sandbox.write("custom.tflite", custom.returning(&[output]).to_model());
    let input = quantize.input(Tensor::float(&[1]));
    let output = quantize.op(op::QUANTIZE, &[input], bytes(1), &[]);
    sandbox.write("quantize.tflite", quantize.returning(&[output]).to_model());
    prepare(&sandbox, "operator.c", &[]);

    let export = |cpu: &str| {
        for model in ["custom.tflite --custom-op Offset=offset", "quantize.tflite"] {
            sandbox.run(&format!("dunnock export {model} --cpu {cpu} -o lib")).exits(0);
        }
    };
    export("host");
    run_on_the_host(&sandbox, "operator.c", "custom quantize");
    export("m4");
    cmake(&sandbox, "operator.c", "custom quantize", Some((Cpu::CortexM4, "hard"))).exits(0);
    emulate(&sandbox, Cpu::CortexM4, "build/main", "").says("all right");
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn models_in_one_library_share_their_kernels() {
    let sandbox = Sandbox::new();
    let code = |models: &str| {
        sandbox.run(&format!("dunnock export {models} --name all --cpu m4 -o lib")).exits(0);
        let sections = sandbox.run("arm-none-eabi-size -A lib/liball.a").exits(0).stdout;
        let text = sections.lines().filter(|line| line.starts_with(".text"));
        text.map(|line| line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap())
            .sum::<usize>()
    };
    let [one, two] = ["a=thermal.tflite", "a=thermal.tflite b=thermal.tflite"].map(code);
    assert!(two < one + one / 4, "{one} bytes for one, and {two} for two");
}
