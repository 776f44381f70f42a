//! Pictures as inputs.

use dunnock_tests::model::Tensor;
use image::{GrayImage, ImageBuffer, ImageFormat, Luma, RgbImage, RgbaImage};

use crate::support::{Sandbox, identity_model};

/// The floats that an input of `shape` gets from a picture and its options.
fn values(sandbox: &Sandbox, shape: &[usize], input: &str) -> Vec<f32> {
    sandbox.write("same.tflite", identity_model(&[Tensor::float(shape)]));
    sandbox.run(&format!("dunnock run same.tflite -o out -i {input}")).exits(0);
    let (_, bytes) = sandbox.read_npy("out/output_0.npy");
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

#[test]
fn a_float_input_takes_the_range_of_its_quantize() {
    let sandbox = Sandbox::of_case("faults/picture-float-input");
    sandbox.run("dunnock run model.tflite -i input.png -o out").exits(0).says("0..255 to 0..255");
    assert_eq!(sandbox.read_npy("out/output_0.npy").1, sandbox.read_npy("output_0.npy").1);
}

#[test]
fn a_model_that_shows_no_range_asks_for_one() {
    let sandbox = Sandbox::new();
    sandbox.write("float.tflite", identity_model(&[Tensor::float(&[1, 8, 8, 1])]));
    sandbox.run("dunnock run float.tflite -i seven.png").exits(1).says("--pixel-range 0..1");
}

#[test]
fn colours_go_where_the_input_has_its_channels() {
    let sandbox = Sandbox::new();
    RgbImage::from_raw(2, 1, vec![1, 2, 3, 4, 5, 6])
        .unwrap()
        .save(sandbox.path("two.png"))
        .unwrap();
    let input = "two.png --pixel-range 0..255,10..265,20..275";
    assert_eq!(values(&sandbox, &[1, 1, 2, 3], input), [1.0, 12.0, 23.0, 4.0, 15.0, 26.0]);
    assert_eq!(values(&sandbox, &[1, 3, 1, 2], input), [1.0, 4.0, 12.0, 15.0, 23.0, 26.0]);
}

#[test]
fn grey_is_pillows_in_every_format() {
    let sandbox = Sandbox::new();
    let colours =
        RgbImage::from_raw(4, 1, vec![255, 0, 0, 0, 255, 0, 0, 0, 255, 10, 200, 90]).unwrap();
    for file in ["four.png", "four.BMP", "four.webp", "four.ppm"] {
        colours.save(sandbox.path(file)).unwrap();
        let grey = values(&sandbox, &[1, 1, 4, 1], &format!("{file} --pixel-range 0..255"));
        assert_eq!(grey, [76.0, 150.0, 29.0, 131.0], "{file}");
    }
}

#[test]
fn sixteen_bits_stay_sixteen() {
    let sandbox = Sandbox::new();
    let depths = ImageBuffer::<Luma<u16>, _>::from_raw(2, 1, vec![1000, 1001]).unwrap();
    depths.save(sandbox.path("deep.png")).unwrap();
    sandbox.write("deep.pgm", "P2 2 1 65535 1000 1001\n");
    for file in ["deep.png", "deep.pgm"] {
        let input = format!("{file} --pixel-range 0..65535");
        assert_eq!(values(&sandbox, &[1, 1, 2, 1], &input), [1000.0, 1001.0], "{file}");
        assert_eq!(values(&sandbox, &[1, 2, 2, 3], &input)[2..4], [1000.0, 1001.0], "{file}");
    }
}

#[test]
fn a_drawing_made_of_transparency_is_refused() {
    let sandbox = Sandbox::new();
    let stroke = RgbaImage::from_fn(8, 8, |x, _| [0, 0, 0, if x == 4 { 255 } else { 0 }].into());
    stroke.save(sandbox.path("one.png")).unwrap();
    sandbox.run("dunnock run digits.tflite -i one.png").exits(1).says("on a background");
}

#[test]
fn a_jpeg_is_read_if_it_has_all_its_pixels() {
    let sandbox = Sandbox::new();
    let noise = GrayImage::from_fn(64, 64, |x, y| [(x * y * 37) as u8].into());
    noise.save_with_format(sandbox.path("clean.jfif"), ImageFormat::Jpeg).unwrap();
    let read =
        |file: &str| values(&sandbox, &[1, 64, 64, 1], &format!("{file} --pixel-range 0..1"));
    let (file, expected) = (sandbox.read("clean.jfif"), read("clean.jfif"));
    let tables = file.windows(2).position(|marker| marker == [0xFF, 0xDB]).unwrap();
    let (body, end) = file.split_at(file.len() - 2);

    let untidy = [
        [&file[..tables], &[1; 9], &file[tables..]].concat(),
        [body, &[0; 9], end].concat(),
        [&file, b"a video of the moment".as_slice()].concat(),
        body.to_vec(),
    ];
    for (index, file) in untidy.iter().enumerate() {
        sandbox.write("untidy.jpg", file);
        assert!(read("untidy.jpg") == expected, "variant {index}");
    }
    for cut in [file[..1000].to_vec(), [&file[..1000], end].concat()] {
        sandbox.write("cut.jpg", cut);
        sandbox.run("dunnock run digits.tflite -i cut.jpg").exits(1).says("not a whole");
    }
}
