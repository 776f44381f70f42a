//! From levels of brightness to an input's integers.

use dunnock_core::{Affine, DType, Element, Fault, Mismatch, Quantization, TensorInfo};

use super::pixel::{Pixel, WHITE, store};

/// The fractional bits of a step.
const SHIFT: u32 = 20;
/// The most steps that black or white may lie from zero, which keeps a sum within 32 bits.
const REACH: f32 = 1000.0;

/// The type of a picture's values: `i8` or `u8`.
pub trait Byte: Element {
    #[doc(hidden)]
    fn saturate(value: i32) -> Self;
}

impl Byte for i8 {
    #[inline(always)]
    fn saturate(value: i32) -> Self {
        value.clamp(Self::MIN.into(), Self::MAX.into()) as Self
    }
}

impl Byte for u8 {
    #[inline(always)]
    fn saturate(value: i32) -> Self {
        value.clamp(0, Self::MAX.into()) as Self
    }
}

/// The map of one channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    gain: i32,
    /// With the half that rounds.
    black: i32,
}

impl Levels {
    pub const fn of_each(
        input: &TensorInfo<'_>,
        ranges: &[(f32, f32)],
        is_grey: bool,
    ) -> Result<[Self; 3], Mismatch> {
        let affine = match (input.dtype, input.quantization) {
            (DType::Int8 | DType::Uint8, Quantization::PerTensor(affine)) => affine,
            (DType::Int8 | DType::Uint8, Quantization::None) => Affine::new(1.0, 0),
            _ => return Err(Mismatch(Fault::Quantization, "the input needs a single scale")),
        };
        let [red, green, blue] = match *ranges {
            [all] => [all; 3],
            [red, green, blue] if !is_grey => [red, green, blue],
            _ => return Err(Mismatch(Fault::Shape, "give one range, or one for each colour")),
        };
        match [Self::new(affine, red), Self::new(affine, green), Self::new(affine, blue)] {
            [Some(red), Some(green), Some(blue)] => Ok([red, green, blue]),
            _ => Err(Mismatch(Fault::Domain, "black or white lies far outside the input's range")),
        }
    }

    const fn new(Affine { scale, zero_point }: Affine, (black, white): (f32, f32)) -> Option<Self> {
        const STEP: f32 = (1 << SHIFT) as f32;
        let (black, white) = (black / scale + zero_point as f32, white / scale + zero_point as f32);
        if !(black.abs() <= REACH && white.abs() <= REACH) {
            return None;
        }
        let gain = (white - black) * (STEP / WHITE as f32);
        Some(Self {
            gain: (gain + 0.5f32.copysign(gain)) as i32,
            black: ((black + 0.5) * STEP) as i32,
        })
    }
}

/// One pixel of the input.
#[inline(always)]
pub fn quantize<T: Byte, const CHANNELS: usize>(
    levels: &[Levels; 3],
    pixel: Pixel,
    values: &mut [T; CHANNELS],
) {
    #[inline(always)]
    fn one<T: Byte>(Levels { gain, black }: Levels, level: u32) -> T {
        T::saturate((level as i32).wrapping_mul(gain).wrapping_add(black) >> SHIFT)
    }
    let [red, green, blue] = pixel.0;
    store([one(levels[0], red), one(levels[1], green), one(levels[2], blue)], values);
}
