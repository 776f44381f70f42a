//! Scales a frame of 320x240 RGB565 to 96x96 with each filter. A `sev` ends each, for a meter of cycles.
#![no_std]
#![no_main]

use core::hint::black_box;

use device_tests::{counted, start_counting};
use dunnock::pixels::{Area, Bilinear, Camera, Filter, Nearest, Rgb565Be, Scaler};
use dunnock::{Affine, DType, Fault, Quantization, TensorInfo, checked};

const CAMERA: Camera<Rgb565Be> = Camera::new(320, 240);
const INPUT: TensorInfo = TensorInfo::new("", DType::Int8, &[1, 96, 96, 3])
    .quantized(Quantization::PerTensor(Affine::new(1.0 / 255.0, -128)));
const RANGE: &[(f32, f32)] = &[(0.0, 1.0)];

type Input = [i8; 96 * 96 * 3];

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut PICTURE: Input = [0; _];
    start_counting();
    let results = [
        scale("nearest", checked!(Scaler::new(CAMERA, Nearest, &INPUT, RANGE)), PICTURE),
        scale(
            "bilinear",
            checked!(Scaler::new(CAMERA, Bilinear::<288>::new(), &INPUT, RANGE)),
            PICTURE,
        ),
        scale("area", checked!(Scaler::new(CAMERA, Area::<288>::new(), &INPUT, RANGE)), PICTURE),
    ];
    qemu_support::exit(results.into_iter().try_fold(true, |all, red| red.map(|red| all && red)))
}

/// Says whether a red frame gives a red picture.
fn scale<K: Filter>(
    name: &str,
    mut scaler: Scaler<Rgb565Be, K, i8>,
    picture: &mut Input,
) -> Result<bool, Fault> {
    let line = [[0xF8, 0]; 320];
    picture.fill(0);
    cortex_m::asm::sev();
    let (result, instructions) =
        counted(|| (0..240).try_for_each(|_| scaler.push(black_box(line.as_flattened()), picture)));
    cortex_m::asm::sev();
    defmt::info!("{=str}: {=u32}", name, instructions / (96 * 96));
    result.map(|()| picture.as_chunks().0.iter().all(|&pixel| pixel == [127, -128, -128]))
}
