//! Each filter and format against a float reference that shares none of their arithmetic.

use dunnock::pixels::{
    Area, Bilinear, Camera, Filter, Format, Grey, Nearest, Rgb565Be, Rgb565Le, Rgb888, Scaler, Yuyv,
};
use dunnock::{Affine, DType, Fault, Quantization, TensorInfo};
use fastrand::Rng;

/// Red, green, blue and grey of a line's pixel, from 0 to 1.
type Decode = fn(&[u8], usize) -> [f64; 4];
/// The weight of the camera's pixel `at` in the input's `target`, if `from` of them become `to`.
type Weight = fn(at: f64, target: f64, from: f64, to: f64) -> f64;

fn with_grey([red, green, blue]: [f64; 3]) -> [f64; 4] {
    [red, green, blue, 0.299 * red + 0.587 * green + 0.114 * blue]
}

fn rgb565(high: u8, low: u8) -> [f64; 4] {
    let levels = [high / 8, high % 8 * 8 + low / 32, low % 32].map(f64::from);
    with_grey([levels[0] / 31.0, levels[1] / 63.0, levels[2] / 31.0])
}

fn yuyv(line: &[u8], x: usize) -> [f64; 4] {
    let [y, u, v] = [2 * x, x / 2 * 4 + 1, x / 2 * 4 + 3].map(|at| f64::from(line[at]));
    let (u, v) = (u - 128.0, v - 128.0);
    [y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u, y]
        .map(|it| it.clamp(0.0, 255.0) / 255.0)
}

fn nearest(at: f64, target: f64, from: f64, to: f64) -> f64 {
    f64::from(((target + 0.5) * from / to).floor() == at)
}

fn bilinear(at: f64, target: f64, from: f64, to: f64) -> f64 {
    (1.0 - (((target + 0.5) * from / to - 0.5).clamp(0.0, from - 1.0) - at).abs()).max(0.0)
}

fn area(at: f64, target: f64, from: f64, to: f64) -> f64 {
    let (start, end) = (target * from / to, (target + 1.0) * from / to);
    (end.min(at + 1.0) - start.max(at)).max(0.0) / (end - start)
}

fn assert_near<F: Format, K: Filter>(decode: Decode, filter: K, weight: Weight, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let longest = if seed.is_multiple_of(8) { 160 } else { 20 };
    let (width, height) = (2 * random.usize(1..=longest), random.usize(1..=longest));
    let (left, top) = (random.usize(..width), random.usize(..height));
    let camera = Camera::<F>::new(width, height);
    let camera = match seed % 3 {
        0 => camera,
        1 => camera.centred(),
        _ => camera.crop(left, top, random.usize(1..=width - left), random.usize(1..=height - top)),
    };
    let shape = [1, random.usize(2..=24), random.usize(1..=24), [1, 3][random.usize(..2)]];
    let [_, rows, columns, channels] = shape;
    let affine = Affine::new(0.01 + 0.02 * random.f32(), random.i32(-128..20));
    let ranges = [(); 3].map(|()| (-2.0 * random.f32(), 3.0 * random.f32()));
    let ranges = if random.bool() { ranges } else { [ranges[0]; 3] };
    let info = TensorInfo::new("", DType::Int8, &shape).quantized(Quantization::PerTensor(affine));
    let mut scaler = Scaler::<F, K, i8>::new(camera, filter, &info, &ranges[..channels]).unwrap();

    // The second frame shows anything that the first left behind.
    let (mut frame, mut input) = (vec![0; height * camera.line_bytes()], vec![0; info.elements()]);
    for _ in 0..2 {
        random.fill(&mut frame);
        frame
            .chunks(camera.line_bytes())
            .for_each(|line| scaler.push(line, &mut input[..]).unwrap());
    }
    let [left, top, across, down] = scaler.window();
    let weights = |target: usize, from: usize, to: usize| {
        let all =
            (0..from).map(move |at| (at, weight(at as f64, target as f64, from as f64, to as f64)));
        all.filter(|&(_, weight)| weight > 0.0)
    };
    for (index, &value) in input.iter().enumerate() {
        let (row, column, channel) =
            (index / channels / columns, index / channels % columns, index % channels);
        let mut level = 0.0;
        for (y, vertical) in weights(row, down, rows) {
            let line = &frame[(top + y) * camera.line_bytes()..];
            for (x, horizontal) in weights(column, across, columns) {
                level += vertical
                    * horizontal
                    * decode(line, left + x)[if channels == 1 { 3 } else { channel }];
            }
        }
        let (black, white) = (f64::from(ranges[channel].0), f64::from(ranges[channel].1));
        let exact = (black + level * (white - black)) / f64::from(affine.scale)
            + f64::from(affine.zero_point);
        let error = (f64::from(value) - exact.clamp(-128.0, 127.0)).abs();
        assert!(error <= 0.7, "seed {seed}: {value} for {exact} at {index} of {shape:?}");
    }
}

fn assert_each_filter_is_near<F: Format>(decode: Decode) {
    for seed in 0..48 {
        assert_near::<F, _>(decode, Nearest, nearest, seed);
        assert_near::<F, _>(decode, Bilinear::<72>::new(), bilinear, seed);
        assert_near::<F, _>(decode, Area::<72>::new(), area, seed);
    }
}

#[test]
fn every_filter_of_every_format_is_within_a_step_of_its_reference() {
    assert_each_filter_is_near::<Rgb565Be>(|line, x| rgb565(line[2 * x], line[2 * x + 1]));
    assert_each_filter_is_near::<Rgb565Le>(|line, x| rgb565(line[2 * x + 1], line[2 * x]));
    assert_each_filter_is_near::<Rgb888>(|line, x| {
        with_grey([0, 1, 2].map(|channel| f64::from(line[3 * x + channel]) / 255.0))
    });
    assert_each_filter_is_near::<Grey>(|line, x| [f64::from(line[x]) / 255.0; 4]);
    assert_each_filter_is_near::<Yuyv>(yuyv);
}

const PICTURE: TensorInfo = TensorInfo::new("", DType::Uint8, &[1, 96, 96, 3]);
const LEVELS: &[(f32, f32)] = &[(0.0, 255.0)];

#[test]
fn a_centred_crop_has_the_inputs_proportions() {
    let window = |width, height| {
        let camera = Camera::<Grey>::new(width, height).centred();
        Scaler::<_, _, u8>::new(camera, Nearest, &PICTURE, LEVELS).unwrap().window()
    };
    assert_eq!([window(320, 240), window(100, 301)], [[40, 0, 240, 240], [0, 100, 100, 100]]);
}

#[test]
fn what_does_not_fit_is_a_fault() {
    let new = |camera, ranges| Scaler::<Yuyv, _, u8>::new(camera, Nearest, &PICTURE, ranges);
    let camera = Camera::new(320, 240);
    assert_eq!(new(Camera::new(321, 240), LEVELS).err(), Some(Fault::Shape));
    assert_eq!(new(camera.crop(300, 0, 21, 10), LEVELS).err(), Some(Fault::Shape));
    assert_eq!(new(camera, &[(0.0, 65535.0)]).err(), Some(Fault::Domain));
    assert_eq!(new(camera, LEVELS).unwrap().push(&[0; 320], &mut [0; 288]), Err(Fault::Buffer));
    assert_eq!(Scaler::<_, _, i8>::new(camera, Nearest, &PICTURE, LEVELS).err(), Some(Fault::Type));
    let short = Scaler::<_, _, u8>::new(camera, Area::<287>::new(), &PICTURE, LEVELS);
    assert_eq!(short.err(), Some(Fault::Buffer));
}
