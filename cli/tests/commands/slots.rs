//! Images for slots, in firmware that was built without them.

use dunnock_compiler::Cpu;
use xtask::project::Project;
use xtask::qemu::Qemu;

use crate::c_programs::{emulate, link, prepare};
use crate::support::{Sandbox, repository};

/// Each sample, followed by the scores that the host gives it.
fn write_cases(sandbox: &Sandbox, model: &str) {
    sandbox.run(&format!("dunnock run {model}.tflite --input digits_samples.bin -o out")).exits(0);
    let (images, scores) =
        (sandbox.read("digits_samples.bin"), sandbox.read_npy("out/output_0.npy").1);
    let cases = images
        .chunks(64)
        .zip(scores.chunks(10))
        .flat_map(|(image, scores)| [image, scores].concat());
    sandbox.write("cases.bin", Vec::from_iter(cases));
}

#[test]
#[ignore = "needs GCC and QEMU"]
fn one_c_firmware_runs_each_network_and_refuses_every_damaged_image() {
    let sandbox = Sandbox::new();
    sandbox.run("dunnock export --slot-loader --cpu m4 -o lib").exits(0);
    prepare(&sandbox, "slot.c", &[]);
    link(&sandbox, "slot.c", Cpu::CortexM4, "-O1 -mfloat-abi=hard -ldunnock_slot");
    let run = |image: &str| {
        let loaders = format!(
            "-device loader,file={image},addr=0x100000 -device loader,file=cases.bin,addr=0x200000"
        );
        emulate(&sandbox, Cpu::CortexM4, "main.elf", &loaders)
    };
    let export = |model: &str, options: &str| {
        sandbox
            .run(&format!("dunnock export {model}.tflite --model-version 7 -o . {options}"))
            .exits(0);
        run(&format!("{model}.slot"))
    };
    write_cases(&sandbox, "digits");
    export("digits", "--cpu m4 --slot 0x100000").says("all right");
    write_cases(&sandbox, "digits_dense");
    export("digits_dense", "--cpu m4 --slot 0x100000").says("all right");
    export("thermal", "--cpu m4 --slot 0x100000").says("the model has other inputs");
    export("thermal", "--cpu m4 --slot 0x140000").says("for another address");
    export("thermal", "--cpu m4 --float-abi soft --slot 0x100000").says("for another float ABI");
    export("thermal", "--cpu m0 --slot 0x100000").says("for another core");
}

#[test]
#[ignore = "needs GCC and QEMU"]
fn several_tensors_go_by_name_and_state_starts_afresh_on_the_m0() {
    let [pair, kept] =
        ["nets/two-inputs-two-outputs", "state/variable-initial-value"].map(Sandbox::of_case);
    pair.write("kept.tflite", kept.read("model.tflite"));
    for job in [
        "--slot-loader -o lib",
        "model.tflite --slot 0x20000 -o .",
        "kept.tflite --slot 0x30008 -o .",
    ] {
        pair.run(&format!("dunnock export --cpu m0 {job}")).exits(0);
    }
    let arrays = [
        ("X1", &pair, "input_0"),
        ("X0", &pair, "input_1"),
        ("DENSE", &pair, "output_0"),
        ("SOFTMAX", &pair, "output_1"),
        ("FRAMES", &kept, "input_0"),
        ("SUMS", &kept, "output_0"),
    ];
    prepare(
        &pair,
        "slot_ports.c",
        &arrays.map(|(name, case, file)| (name, case.read_npy(&format!("{file}.npy")).1)),
    );
    link(&pair, "slot_ports.c", Cpu::CortexM0, "-ldunnock_slot");
    let loaders =
        "-device loader,file=model.slot,addr=0x20000 -device loader,file=kept.slot,addr=0x30008";
    emulate(&pair, Cpu::CortexM0, "main.elf", loaders).says("all right");
}

#[test]
#[ignore = "needs QEMU"]
fn the_example_takes_the_newer_image_and_falls_back_to_the_stored_one_of_version_1() {
    let sandbox = Sandbox::new();
    let export = "dunnock export digits.tflite --cpu m4 --slot 0x340000 --model-version 2 -o .";
    sandbox.run(export).exits(0);
    let mut image = sandbox.read("digits.slot");
    sandbox.write("cut.slot", &image[..image.len() / 2]);
    image[1000] ^= 4;
    sandbox.write("damaged.slot", image);

    let firmware = Project::board("mps2-an386").build("slots", &["--release"]).unwrap();
    let older = repository().join("runtime/tests/slots/version-1.slot");
    for (newer, first_line, version) in [
        ("digits.slot", "INFO slot 1 holds version 2", 2),
        ("cut.slot", "WARN slot 1: Incomplete", 1),
        ("damaged.slot", "WARN slot 1: Damaged", 1),
    ] {
        let loaders = [(older.clone(), 0x30_0000), (sandbox.path(newer), 0x34_0000)].map(
            |(file, address)| {
                format!(
                    "loader,file={},addr={address:#x}",
                    file.display().to_string().replace(',', ",,")
                )
            },
        );
        let options = ["-device", &loaders[0], "-device", &loaders[1]];
        let lines = Qemu::with_defmt("mps2-an386", &firmware, &options).unwrap().finish().unwrap();
        let verdict = format!("INFO version {version} reads 10 of 10 digits");
        assert_eq!(lines, ["INFO slot 0 holds version 1", first_line, &verdict]);
    }
}
