//! The 16-bit floats as the compiler has them. It only converts values, and a build script should
//! not wait for the `half` crate and its macros. Firmware and the command have that crate's types.
#![allow(non_camel_case_types)]

/// IEEE 754 half precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct f16 {
    bits: u16,
}
crate::pod!(f16 { bits });

/// The upper half of an `f32`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct bf16 {
    bits: u16,
}
crate::pod!(bf16 { bits });

const SIGN: u16 = 0x8000;
/// Between the exponent biases of `f32` and `f16`, where an `f32` has its exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// The distance between subnormal `f16`s.
const LEAST_STEP: f32 = 1.0 / (1 << 24) as f32;

impl f16 {
    /// The value with these bits.
    pub const fn from_bits(bits: u16) -> Self {
        Self { bits }
    }

    /// The bits.
    pub const fn to_bits(self) -> u16 {
        self.bits
    }

    /// The nearest value, with ties to even.
    pub fn from_f32(value: f32) -> Self {
        let (sign, bits) = ((value.to_bits() >> 16) as u16 & SIGN, value.abs().to_bits());
        let magnitude = match value.abs() {
            ..0.000_061_035_156 => libm::rintf(value.abs() / LEAST_STEP) as u16,
            ..65_520.0 => round_off(bits.wrapping_sub(REBIAS), 13),
            65_520.0.. => 0x7C00,
            _ => 0x7E00 | (bits >> 13) as u16 & 0x3FF,
        };
        Self { bits: sign | magnitude }
    }

    /// The same value.
    pub fn to_f32(self) -> f32 {
        let magnitude = match u32::from(self.bits & !SIGN) {
            steps @ ..0x400 => (steps as f32 * LEAST_STEP).to_bits(),
            normal @ ..0x7C00 => (normal << 13).wrapping_add(REBIAS),
            0x7C00 => f32::INFINITY.to_bits(),
            nan => 0x7FC0_0000 | nan << 13,
        };
        f32::from_bits(u32::from(self.bits & SIGN) << 16 | magnitude)
    }
}

impl bf16 {
    const QUIET: u16 = 0x40;

    /// The value with these bits.
    pub const fn from_bits(bits: u16) -> Self {
        Self { bits }
    }

    /// The bits.
    pub const fn to_bits(self) -> u16 {
        self.bits
    }

    /// The nearest value, with ties to even.
    pub fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        Self {
            bits: if value.is_nan() {
                (bits >> 16) as u16 | Self::QUIET
            } else {
                round_off(bits, 16)
            },
        }
    }

    /// The same value.
    pub fn to_f32(self) -> f32 {
        let quiet = if self.bits & !SIGN > 0x7F80 { Self::QUIET } else { 0 };
        f32::from_bits(u32::from(self.bits | quiet) << 16)
    }
}

/// `bits` without the lowest `count`, to the nearest with ties to even.
fn round_off(bits: u32, count: u32) -> u16 {
    let below_half = u32::MAX.wrapping_shr(33u32.wrapping_sub(count));
    bits.wrapping_add(below_half).wrapping_add(bits.wrapping_shr(count) & 1).wrapping_shr(count)
        as u16
}

#[cfg(all(test, feature = "half"))]
mod tests {
    use super::*;

    #[test]
    fn every_value_widens_as_in_the_half_crate() {
        for bits in 0..=u16::MAX {
            let ours = [f16::from_bits(bits).to_f32(), bf16::from_bits(bits).to_f32()];
            let theirs =
                [half::f16::from_bits(bits).to_f32(), half::bf16::from_bits(bits).to_f32()];
            assert_eq!(ours.map(f32::to_bits), theirs.map(f32::to_bits), "{bits:#x}");
        }
    }

    #[test]
    fn floats_at_and_beside_every_tie_narrow_as_in_the_half_crate() {
        for tie in (0..=u32::MAX).step_by(1 << 12) {
            for float in [tie.wrapping_sub(1), tie, tie + 1].map(f32::from_bits) {
                let ours = (f16::from_f32(float).to_bits(), bf16::from_f32(float).to_bits());
                let theirs =
                    (half::f16::from_f32(float).to_bits(), half::bf16::from_f32(float).to_bits());
                assert_eq!(ours, theirs, "{float:e}");
            }
        }
    }
}
