//! A stored image of each version of the format. They are never written anew.
#![cfg(feature = "slot")]

use dunnock::slot::{Firmware, FloatAbi, Image, Refusal};
use dunnock::{Affine, DType, Fault, Quantization, TensorInfo};

/// `digits_dense.tflite` for a Cortex-M4, as version 1 of the model too.
const VERSION_1: &[u8] = include_bytes!("slots/version-1.slot");
const ADDRESS: usize = 0x30_0000;

const PIXELS: Affine = Affine::new(1.0 / 255.0, -128);
const INPUT: TensorInfo = TensorInfo::new("", DType::Int8, &[1, 8, 8, 1]);
const OUTPUT: TensorInfo = TensorInfo::new("", DType::Int8, &[1, 10]);

const fn firmware(core: &str) -> Firmware<'_> {
    Firmware::new(core)
        .float_abi(FloatAbi::Hard)
        .memory(4096, 0, 2048)
        .inputs(&[INPUT])
        .outputs(&[OUTPUT])
}

const M4: Firmware = firmware("cortex-m4");

fn refusal(image: &[u8], firmware: Firmware<'_>) -> Option<Refusal> {
    Image::check_for(image, ADDRESS, &firmware).err()
}

#[test]
fn version_1_opens_whole() -> Result<(), Fault> {
    let slot = [VERSION_1, &[0xFF; 100]].concat();
    let image = Image::check_for(&slot, ADDRESS, &M4).unwrap();
    assert_eq!((image.version(), image.state_bytes()), (1, 0));
    assert!((64..256).contains(&image.arena_bytes()) && image.stack_bytes() > 100);
    assert_eq!(image.input_units::<i8>(0)?.affine(), PIXELS);
    assert_eq!(image.output_units::<i8>(0)?.affine(), Affine::new(1.0 / 256.0, -128));
    assert_eq!(image.input_units::<u8>(0), Err(Fault::Type));
    assert_eq!(image.output_units::<i8>(1), Err(Fault::Index));
    Ok(())
}

#[test]
fn each_misfit_has_its_own_refusal() {
    const fn with(affine: Affine) -> [TensorInfo<'static>; 1] {
        [INPUT.quantized(Quantization::PerTensor(affine))]
    }
    let (same_units, other_units) = (with(PIXELS), with(Affine::new(1.0 / 255.0, 0)));
    for (firmware, expected) in [
        (M4.inputs(&same_units), None),
        (M4.inputs(&other_units), Some(Refusal::Inputs)),
        (M4.inputs(&[INPUT, INPUT]), Some(Refusal::Inputs)),
        (M4.outputs(&[INPUT]), Some(Refusal::Outputs)),
        (firmware("cortex-m"), Some(Refusal::Core)),
        (M4.float_abi(FloatAbi::Softfp), Some(Refusal::FloatAbi)),
        (M4.strict_align(), Some(Refusal::Alignment)),
        (M4.memory(16, 0, 2048), Some(Refusal::Arena)),
        (M4.memory(4096, 0, 16), Some(Refusal::Stack)),
    ] {
        assert_eq!(refusal(VERSION_1, firmware), expected, "{firmware:?}");
    }
    assert_eq!(Image::check(VERSION_1, &M4).err(), Some(Refusal::Address));
    assert_eq!(
        [&[0xFF; 64], &[0; 64], &[7; 64]].map(|it| refusal(it, M4).unwrap() as i32),
        [1, 1, 2]
    );
    assert_eq!(refusal(&[b"DNCK\x02", &VERSION_1[5..]].concat(), M4), Some(Refusal::Format));
}

#[test]
fn a_slot_that_ends_early_is_refused() {
    for length in 0..VERSION_1.len() {
        assert!(refusal(&VERSION_1[..length], M4).is_some(), "{length}");
    }
}

#[test]
fn the_faults_that_images_return_keep_their_codes() {
    let faults = [Fault::Buffer, Fault::Index, Fault::Divisor, Fault::Domain];
    assert_eq!([1, 5, 6, 7].map(Fault::from_code), faults.map(Err));
}
