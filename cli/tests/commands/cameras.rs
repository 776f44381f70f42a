//! From a camera's frames to boxes.

use dunnock_tests::model::{Graph, Tensor, op};
use image::{Rgb, RgbImage};

use crate::support::{Sandbox, identity_model};

#[test]
fn a_picture_and_its_raw_frame_pass_through_the_devices_code() {
    let sandbox = Sandbox::new();
    sandbox.write("same.tflite", identity_model(&[Tensor::int8(&[1, 1, 1, 3], 1.0, -128)]));
    let colours = vec![9, 9, 9, 255, 0, 0, 0, 130, 255, 9, 9, 9];
    RgbImage::from_raw(4, 1, colours).unwrap().save(sandbox.path("four.png")).unwrap();
    sandbox.write("four.bin", [0, 0, 0xF8, 0x00, 0x04, 0x1F, 0, 0]);
    let run = |options: &str| sandbox.run(&format!("dunnock run same.tflite -i {options}"));
    for input in ["four.png", "four.bin --frame 4x1"] {
        run(&format!("{input} --camera rgb565-be")).exits(0).says("[-128, 2, 127]");
        let middle = format!("{input} --camera rgb565-be --crop 1,0,2,1 --filter area");
        run(&middle).exits(0).says("[0, -63, 0]");
    }
    run("four.png --camera yuyv --filter bilinear --crop 0,0,1,1 --frame 2x1").exits(0).says("2x1");
    run("four.bin --camera grey").exits(1).says("--frame");
    run("four.bin --camera rgb888 --frame 2x1").exits(1).says("has 6 bytes, and the file has 8");
    run("four.png --camera grey --crop 3,0,2,1").exits(1).says("leaves the frame");
}

#[test]
fn fomos_boxes_are_printed_and_drawn_where_the_crop_lies() {
    let sandbox = Sandbox::new();
    let disc = |x: u32, y: u32| x.abs_diff(115).pow(2) + y.abs_diff(75).pow(2) < 24 * 24;
    let scene =
        RgbImage::from_fn(320, 240, |x, y| Rgb(if disc(x, y) { [255, 220, 60] } else { [20; 3] }));
    scene.save(sandbox.path("scene.png")).unwrap();
    let line = "dunnock run shapes.tflite --input-by-rows -i scene.png --camera rgb565-le --crop centred \
                --filter area --boxes fomo --labels shapes_labels.txt --draw";
    let outcome = sandbox.run(&format!("{line} found.png")).exits(0).says("1 box,");
    outcome.says("class 1 (\"disc\")").says("from (16.0, 16.0) to (24.0, 24.0)");
    let drawn = image::open(sandbox.path("found.png")).unwrap().into_rgb8();
    let changed =
        Vec::from_iter(drawn.enumerate_pixels().filter(|&(x, y, it)| scene[(x, y)] != *it));
    let corners = [changed[0], changed[changed.len() - 1]].map(|(x, y, _)| (x, y));
    assert_eq!((corners, changed.len()), ([(100, 60), (129, 89)], 4 * 29));
    sandbox.run(&format!("{line} scene.png")).exits(1).says("is an input");
}

#[test]
fn a_yolo_needs_the_options_that_its_layout_has() {
    let (sandbox, mut graph) = (Sandbox::new(), Graph::default());
    let (input, shape) = (graph.input(Tensor::float(&[1, 7, 8, 1])), graph.ints(&[1, 8, 7]));
    let list = graph.op(op::RESHAPE, &[input, shape], Tensor::float(&[1, 8, 7]), &[]);
    sandbox.write("yolo.tflite", graph.returning(&[list]).to_model());
    sandbox.write("boxes.csv", "4,4,2,4,0.5,0.1,0.9".to_owned() + &",0".repeat(49));
    sandbox.write("names.txt", "cat\ndog");
    let run =
        |options| sandbox.run(&format!("dunnock run yolo.tflite -i boxes.csv --boxes {options}"));
    run("v5-list").exits(1).says("--in-pixels");
    run("v5-list --in-pixels --labels names.txt")
        .exits(0)
        .says("class 1 (\"dog\"), score 0.450, from (3.0, 2.0) to (5.0, 6.0)");
    run("v5-list --in-pixels --min-score 0.5").exits(0).says("0 boxes");
    run("v3-grid").exits(1).says("--anchors");
    run("v3-grid --anchors 4,4").exits(1).says("is not [1, rows, columns");
}

#[test]
fn check_says_what_integer_ends_and_rows_would_save() {
    let (sandbox, mut graph, shape) = (Sandbox::new(), Graph::default(), [1, 32, 32, 3]);
    let input = graph.input(Tensor::float(&shape));
    let quantized = graph.op(op::QUANTIZE, &[input], Tensor::int8(&shape, 1.0, 0), &[]);
    sandbox.write("float.tflite", graph.returning(&[quantized]).to_model());
    let refusal = sandbox.run("dunnock check float.tflite --ram-budget 1000").exits(1);
    refusal.says("drop the floats").says("With `--integer-io` the smallest plan takes 3072 bytes");
    let savings = &sandbox.run("dunnock check shapes.tflite --json").exits(0).json()["savings"];
    assert_eq!(savings[0]["options"], "--input-by-rows");
    let budget = &savings[0]["smallest_ram_budget"];
    sandbox
        .run(&format!("dunnock check shapes.tflite --input-by-rows --ram-budget {budget}"))
        .exits(0);
}

#[test]
#[ignore = "needs QEMU"]
fn rows_are_verified_and_the_costliest_is_measured() {
    let sandbox = Sandbox::of_case("nets/keras3-batch-none");
    sandbox.run("dunnock verify model.tflite --input-by-rows").exits(0);
    let profile =
        sandbox.run("dunnock profile model.tflite --input-by-rows --json").exits(0).json();
    let [row, all] =
        [&profile["costliest_row"], &profile].map(|it| it["modelled_cycles"].as_u64().unwrap());
    assert!((all / 18..all / 2).contains(&row), "{row} of {all}");
}
