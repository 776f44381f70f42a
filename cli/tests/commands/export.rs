//! `dunnock export`, with GCC as the consumer.

use dunnock_compiler::Cpu;

use crate::c_programs::{self, WARNINGS};
use crate::support::{Outcome, Sandbox, awkward_model, choose_in_open_model};

const M4: &str = "-mcpu=cortex-m4 -mfloat-abi=hard";

fn visible_symbols(sandbox: &Sandbox, library: &str) -> Vec<String> {
    let symbols = sandbox.run(&format!("arm-none-eabi-nm --extern-only -j {library}")).exits(0);
    let symbols = symbols.stdout.lines().filter(|line| !line.is_empty() && !line.ends_with(':'));
    symbols.map(str::to_owned).collect()
}

/// Links a program of `c/` with `arrays` of samples, and runs it in QEMU.
fn assert_all_right(
    sandbox: &Sandbox,
    program: &str,
    arrays: &[(&str, Vec<u8>)],
    cpu: Cpu,
    flags: &str,
) {
    c_programs::prepare(sandbox, program, arrays);
    c_programs::link(sandbox, program, cpu, flags);
    c_programs::emulate(sandbox, cpu, "main.elf", "").says("all right");
}

#[test]
#[ignore = "needs QEMU"]
fn two_soft_float_libraries_answer_from_c_with_the_fpu_off() {
    let sandbox = Sandbox::new();
    let case = Sandbox::of_case("state/svdf-int8-state");
    sandbox.write("Stream v2.tflite", case.read("model.tflite"));
    let export = |model| {
        let line = "dunnock export --cpu cortex-m4 --float-abi soft --output-dir lib";
        Outcome::of(sandbox.command(line).arg(model)).exits(0);
    };
    ["digits.tflite", "Stream v2.tflite"].into_iter().for_each(export);
    let symbols =
        ["input", "output", "reset", "run", "start", "step"].map(|it| format!("digits_{it}"));
    assert_eq!(visible_symbols(&sandbox, "lib/libdigits.a"), symbols);
    let index = String::from_utf8(sandbox.read("lib/CMakeLists.txt")).unwrap();
    assert!(index.contains("/digits.cmake") && index.contains("/stream_v2.cmake"), "{index}");

    sandbox.run("dunnock run digits.tflite --input digits_samples.bin -o out").exits(0);
    let arrays = [
        ("IMAGES", sandbox.read("digits_samples.bin")),
        ("SCORES", sandbox.read_npy("out/output_0.npy").1),
        ("FRAMES", case.read_npy("input_0.npy").1),
        ("RESPONSES", case.read_npy("output_0.npy").1),
    ];
    let flags = "-mfloat-abi=soft -ldigits -lstream_v2";
    assert_all_right(&sandbox, "two_models.c", &arrays, Cpu::CortexM4, flags);
}

/// Exports a case with `options`, and runs it from C that is built with `flags`. Gives the library's
/// attributes and instructions.
fn assert_case_answers_from_c(case: &str, cpu: Cpu, options: &str, flags: &str) -> String {
    let sandbox = Sandbox::of_case(case);
    sandbox.run(&format!("dunnock export model.tflite --cpu {cpu} -o lib {options}")).exits(0);
    // The recorded floats are right only to within a tolerance.
    std::fs::remove_file(sandbox.path("output_0.npy")).unwrap();
    sandbox.run("dunnock run model.tflite --input input_0.npy -o .").exits(0);
    let arrays =
        ["input_0", "output_0"].map(|name| (name, sandbox.read_npy(&format!("{name}.npy")).1));
    assert_all_right(&sandbox, "one_model.c", &arrays, cpu, &format!("{flags} -lmodel"));
    let tools = ["readelf --arch-specific", "objdump --disassemble --architecture=armv8.1-m.main"];
    let read = |tool| sandbox.run(&format!("arm-none-eabi-{tool} lib/libmodel.a")).exits(0).stdout;
    tools.map(read).concat()
}

#[test]
#[ignore = "needs QEMU"]
fn a_state_that_does_not_start_from_zeros_must_be_initialised() {
    assert_case_answers_from_c(
        "state/variable-initial-value",
        Cpu::CortexM4,
        "",
        "-mfloat-abi=hard",
    );
}

#[test]
#[ignore = "needs QEMU"]
fn the_m7_and_m55_get_their_own_code_and_no_double_precision() {
    for cpu in [Cpu::CortexM7, Cpu::CortexM55] {
        let library = assert_case_answers_from_c("types/float-net", cpu, "", "-mfloat-abi=hard");
        assert!(library.contains(&format!("Tag_CPU_name: \"{cpu}\"")), "not built for {cpu}");
        assert!(library.contains("Tag_ABI_HardFP_use: SP only") && library.contains(".f32"));
        assert_eq!(library.lines().find(|line| line.contains(".f64")), None);
    }
}

#[test]
#[ignore = "needs QEMU"]
fn the_m55_uses_helium_only_under_an_abi_that_switches_it_on() {
    for (abi, helium) in [("soft", false), ("softfp", true)] {
        let (options, flags) = (format!("--float-abi {abi}"), format!("-mfloat-abi={abi}"));
        let library =
            assert_case_answers_from_c("nets/mobilenet-v2", Cpu::CortexM55, &options, &flags);
        assert_eq!(library.contains("vldrb"), helium, "under {abi}");
    }
}

#[test]
#[ignore = "needs QEMU"]
fn a_strictly_aligned_library_runs_with_the_trap_set() {
    let flags = "-mfloat-abi=hard -mno-unaligned-access";
    // Without the option, its RGB convolution faults.
    assert_case_answers_from_c("nets/unet", Cpu::CortexM4, "--strict-align", flags);
}

#[test]
#[ignore = "needs QEMU"]
fn several_outputs_go_by_their_fields_in_rust_and_never_by_position() {
    let sandbox = Sandbox::of_case("faults/output-names-out-of-order");
    sandbox.run("dunnock export model.tflite --cpu cortex-m4 -o lib").exits(0);
    assert!(!visible_symbols(&sandbox, "lib/libmodel.a").contains(&"model_output_0".into()));
    let arrays = ["input_0", "output_0", "output_1", "output_2"];
    let arrays = arrays.map(|name| (name, sandbox.read_npy(&format!("{name}.npy")).1));
    assert_all_right(
        &sandbox,
        "named_outputs.c",
        &arrays,
        Cpu::CortexM4,
        "-mfloat-abi=hard -lmodel",
    );
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn only_dunnocks_own_files_are_replaced() {
    let sandbox = Sandbox::new();
    let export =
        |model| sandbox.run(&format!("dunnock export {model} --cpu cortex-m4 --name model -o ."));
    // The user's library is as like ours as GCC makes one.
    sandbox.write("model.c", "void model(void) {}\nint model_run(void) { return 0; }\n");
    sandbox.run("arm-none-eabi-gcc -ffunction-sections -c model.c").exits(0);
    sandbox.run("arm-none-eabi-ar rcsD mine.a model.o").exits(0);
    let header = b"/* Mine, for dunnock */".to_vec();
    for (mine, contents, other) in
        [("model.h", header, "libmodel.a"), ("libmodel.a", sandbox.read("mine.a"), "model.h")]
    {
        sandbox.write(mine, &contents);
        export("digits.tflite").exits(1).says(&format!("{mine} is not from dunnock"));
        assert_eq!((sandbox.read(mine), sandbox.path(other).exists()), (contents, false));
        std::fs::remove_file(sandbox.path(mine)).unwrap();
    }
    sandbox.write("CMakeLists.txt", "project(mine)");
    export("digits.tflite").exits(0).says("CMakeLists.txt is not from dunnock, and was left");
    assert_eq!(sandbox.read("CMakeLists.txt"), b"project(mine)");
    let first = sandbox.read("libmodel.a");
    export("thermal.tflite").exits(0);
    assert_ne!(sandbox.read("libmodel.a"), first);
}

#[test]
#[ignore = "needs QEMU"]
fn a_header_with_awkward_names_is_clean_c_and_cpp() {
    let sandbox = Sandbox::new();
    sandbox.write("int.tflite", awkward_model());
    sandbox.run("dunnock export int.tflite --cpu cortex-m4 --output-dir .").exits(0);
    sandbox.write("use.c", "#include \"int.h\"\nconst char *name = INT_INPUT_NAME;\n");
    for language in ["-std=c99", "-x c++ -std=c++11"] {
        sandbox
            .run(&format!("arm-none-eabi-gcc {language} {M4} {WARNINGS} -fsyntax-only use.c"))
            .exits(0);
    }
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn a_library_is_built_with_the_choices_that_export_was_given() {
    let sandbox = Sandbox::new();
    let choices = choose_in_open_model(&sandbox);
    Outcome::of(sandbox.command("dunnock export open.tflite --cpu cortex-m4 -o .").args(choices))
        .exits(0);
    let source = "#include \"open.h\"\n_Static_assert(OPEN_OUTPUT_LENGTH == 6, \"\");\n";
    sandbox.write("use.c", source);
    sandbox
        .run(&format!("arm-none-eabi-gcc -std=c11 {M4} {WARNINGS} -fsyntax-only use.c"))
        .exits(0);
    assert!(String::from_utf8(sandbox.read("open.h")).unwrap().contains(" * --lstm-state reset\n"));
}

#[test]
fn a_library_needs_to_know_what_an_lstm_starts_from() {
    let sandbox = Sandbox::of_case("state/lstm-sequence");
    let outcome = sandbox.run("dunnock export model.tflite --cpu cortex-m4 -o lib").exits(1);
    outcome.says("--lstm-state reset").says("--lstm-state keep");
    assert!(!sandbox.path("lib").exists());
}

#[test]
fn impossible_exports_are_refused() {
    let sandbox = Sandbox::new();
    let export = |options| sandbox.run(&format!("dunnock export digits.tflite -o lib {options}"));
    export("--cpu cortex-m3 --float-abi hard").exits(1).says("no FPU");
    export("--cpu cortex-m4 --name ../x").exits(2).says("letters");
    export("--cpu host --float-abi soft").exits(1).says("takes no `--float-abi`");
    export("--cpu m4 ./digits.tflite").exits(1).says("the name digits is taken");
    export("--cpu m4 --options wake=--integer-io").exits(1).says("the models are named digits");
    export("--cpu m4 --options digits=--cpu").exits(2).says("unexpected argument '--cpu'");
    export("--cpu m4 --slot 0x1001").exits(2).says("multiple of 8");
    export("--cpu m4 --slot 0x1000 --input-by-rows").exits(1).says("leave `--input-by-rows` out");
    export("--cpu m4 --slot 0x1000 thermal.tflite").exits(1).says("holds one model");
    export("--cpu host --slot 0x1000").exits(1).says("for a Cortex-M");
    assert!(!sandbox.path("lib").exists());
}

#[test]
#[ignore = "needs GCC and QEMU"]
fn a_listener_gives_the_hosts_scores_from_c() {
    let (sandbox, wake) = (Sandbox::new(), crate::streams::WAKE);
    sandbox.run(&format!("dunnock export {wake} --cpu m4 -o lib")).exits(0);
    sandbox.run(&format!("dunnock run {wake} --input wake.wav -o out")).exits(0);
    let arrays = [
        ("SAMPLES", sandbox.read("wake.wav").split_off(44)),
        ("SCORES", sandbox.read_npy("out/output_0.npy").1),
    ];
    assert_all_right(&sandbox, "listener.c", &arrays, Cpu::CortexM4, "-mfloat-abi=hard -lwake");
}
