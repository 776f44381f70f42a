//! How files reach a model's inputs: their names, their kinds and what their numbers stand for.

use std::io::{Cursor, Write};

use dunnock_core::DType;
use dunnock_tests::model::Tensor;
use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, identity_model};

/// A folder with `sensors.tflite`, which gives its inputs back, and a file for each of them.
fn sensors() -> Sandbox {
    let sandbox = Sandbox::new();
    let names = ["accel", "gyro", "mag"];
    sandbox.write(
        "sensors.tflite",
        identity_model(&names.map(|name| Tensor::int8(&[1, 2], 0.5, 0).named(name))),
    );
    for (level, name) in (1..).zip(names) {
        sandbox.write(&format!("{name}.csv"), format!("{level},0.5\n"));
        sandbox.write_npy(&format!("{name}.npy"), "|i1", "(1, 2)", &[2 * level, 1]);
    }
    sandbox
}

#[track_caller]
fn assert_bound(sandbox: &Sandbox, options: &str) {
    sandbox.run(&format!("dunnock run sensors.tflite -o out {options}")).exits(0);
    let outputs = [0, 1, 2].map(|index| sandbox.read_npy(&format!("out/output_{index}.npy")).1);
    assert_eq!(outputs, [[2, 1], [4, 1], [6, 1]], "{options}");
}

/// Writes a compressed archive of `.npy` files, each under another name.
fn write_npz(sandbox: &Sandbox, name: &str, arrays: &[(&str, &str)]) {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (key, file) in arrays {
        archive.start_file(format!("{key}.npy"), SimpleFileOptions::default()).unwrap();
        archive.write_all(&sandbox.read(&format!("{file}.npy"))).unwrap();
    }
    sandbox.write(name, archive.finish().unwrap().into_inner());
}

#[test]
fn files_in_another_order_than_their_names_stop_with_advice_that_works() {
    let sandbox = sensors();
    let refusal =
        sandbox.run("dunnock run sensors.tflite -o out -i mag.csv -i gyro.csv -i accel.csv");
    let refusal = refusal.exits(1).says("mag.csv is named like the input \"mag\"");
    assert!(!sandbox.path("out").exists());
    assert_bound(&sandbox, refusal.stderr.lines().last().unwrap());
}

#[test]
fn inputs_go_by_name_or_position_and_the_binding_is_printed() {
    let sandbox = sensors();
    assert_bound(&sandbox, "-i accel.csv -i gyro.csv -i mag.csv");
    assert_bound(&sandbox, "-i mag=mag.csv -i Accel=accel.npy -i gyro.csv");
    let run = |inputs: &str| sandbox.run(&format!("dunnock run sensors.tflite {inputs}"));
    run("-i accel.csv -i gyro.csv -i mag.npy").says("the input \"mag\" comes from mag.npy");
    run("-i accel.csv -i gyro.csv -i compass=mag.csv").exits(1).says("one of: accel, gyro, mag");
    run("-i accel=accel.csv").exits(1).says("has 3 inputs, but got 1 file");
}

#[test]
fn an_archive_gives_its_arrays_by_name() {
    let sandbox = sensors();
    write_npz(
        &sandbox,
        "all.npz",
        &[("mag", "mag"), ("accel", "accel"), ("gyro", "gyro"), ("y", "mag")],
    );
    write_npz(&sandbox, "plain.npz", &[("arr_0", "accel"), ("arr_1", "gyro"), ("arr_2", "mag")]);
    write_npz(&sandbox, "one.npz", &[("data", "accel")]);
    write_npz(&sandbox, "other.npz", &[("mag", "mag")]);
    for options in ["-i all.npz", "-i plain.npz", "-i one.npz -i all.npz -i plain.npz:arr_2"] {
        assert_bound(&sandbox, options);
    }
    for file in ["plain.npz", "other.npz"] {
        let outcome =
            sandbox.run(&format!("dunnock run sensors.tflite -i {file} -i gyro.csv -i mag.csv"));
        outcome.exits(1).says(&format!("`--input accel={file}:ARRAY`"));
    }
}

#[test]
fn advice_for_one_input_leaves_the_others_alone() {
    let sandbox = sensors();
    sandbox.write("gyro.csv", "y,x\n1,4\n");
    let inputs = "-i accel.npy -i gyro.csv -i mag.csv";
    let run =
        |options: &str| sandbox.run(&format!("dunnock run sensors.tflite {inputs} {options}"));
    run("").exits(1).says("\"y\" before \"x\"").says("--columns gyro=x,y");
    run("--columns gyro=x,y").exits(1).says("--values gyro=quantized");
    assert_bound(&sandbox, &format!("{inputs} --columns gyro=x,y --values gyro=quantized"));
}

#[test]
fn one_outlier_does_not_make_whole_readings_quantized() {
    let sandbox = Sandbox::of_case("faults/whole-numbers-csv-outlier");
    let run = |options: &str| {
        sandbox.run(&format!("dunnock run model.tflite -o out -i input.csv {options}"))
    };
    run("").exits(1).says("`--values real`");
    run("--values real").exits(0).says("clipped 1 of 6");
    assert_eq!(sandbox.read_npy("out/output_0.npy"), sandbox.read_npy("output_0.npy"));
}

#[test]
fn the_type_of_an_array_decides_and_its_values_never_do() {
    let sandbox = Sandbox::new();
    sandbox.write("same.tflite", identity_model(&[Tensor::int8(&[1, 2], 0.5, 0)]));
    let run = |file: &str| sandbox.run(&format!("dunnock run same.tflite -i {file}"));
    sandbox.write_npy("own.npy", "|i1", "(2,)", &[1, 99]);
    run("own.npy").says("[1, 99]");
    sandbox.write_npy("whole.npy", "<f4", "(2,)", &[1.0, 99.0].map(f32::to_le_bytes).concat());
    run("whole.npy").says("[2, 127]");
    sandbox.write_npy("readings.npy", "<i2", "(2,)", &[1, 0, 20, 0]);
    sandbox.write_npy("dark.npy", "|u1", "(2,)", &[1, 20]);
    for file in ["readings.npy", "dark.npy"] {
        run(file).exits(1).says("say what they stand for");
        run(&format!("{file} --values real")).says("[2, 40]");
        run(&format!("{file} --values quantized")).says("[1, 20]");
    }
}

#[test]
fn an_array_of_pixels_reads_as_its_picture() {
    let sandbox = Sandbox::new();
    let pixels = image::open(sandbox.path("seven.png")).unwrap().into_luma8();
    sandbox.write_npy("seven.npy", "|u1", "(8, 8)", &pixels);
    let run = |file: &str| sandbox.run(&format!("dunnock run digits.tflite -i {file}"));
    let refusal = run("seven.npy").exits(1).says("`--values pixels`");
    assert!(!refusal.stderr.contains("--values quantized"), "int8 cannot hold them");
    assert_eq!(run("seven.npy --values pixels").exits(0).stdout, run("seven.png").stdout);
}

#[test]
fn a_missing_value_in_a_single_column_stops_the_run() {
    let sandbox = Sandbox::new();
    sandbox.write("same.tflite", identity_model(&[Tensor::new(DType::Float32, &[1, 1])]));
    sandbox.write("gap.csv", "level\n1.5\n\n2.5\n");
    sandbox.run("dunnock run same.tflite -i gap.csv").exits(1).says("line 3 is blank");
}
