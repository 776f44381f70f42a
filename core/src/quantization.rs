use crate::{DType, Double};

/// The map `real = scale * (integer - zero_point)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Affine {
    /// The real size of one integer step.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i32,
}

impl Affine {
    /// A map with the given scale and zero point.
    pub const fn new(scale: f32, zero_point: i32) -> Self {
        Self { scale, zero_point }
    }

    /// Spreads `min..=max` over an integer type of at most 16 bits. The range is first widened to
    /// hold zero, which stays exact. `None` for another type, or a range that is empty or not finite.
    ///
    /// ```
    /// use dunnock_core::{Affine, DType};
    ///
    /// const RELU6: Affine = Affine::from_range(0.0, 6.0, DType::Int8).unwrap();
    /// assert_eq!(RELU6, Affine::new(6.0 / 255.0, -128));
    /// ```
    pub const fn from_range(min: f32, max: f32, dtype: DType) -> Option<Self> {
        let Some((least, greatest)) = dtype.integer_range() else { return None };
        if dtype.bits() > 16 || !min.is_finite() || !max.is_finite() || min > max {
            return None;
        }
        let (below, above) = (Double::from_f32(-min.min(0.0)), Double::from_f32(max.max(0.0)));
        let scale = above.plus(below).over(Double::new(greatest.wrapping_sub(least), 0));
        if scale.to_f32() == 0.0 {
            return None;
        }
        let steps_below_zero = below.over(scale).plus(Double::new(1, -1)).to_fixed(0) as i32;
        Some(Self::new(scale.to_f32(), steps_below_zero.wrapping_add(least as i32)))
    }

    /// The integer nearest to `real`, with ties away from zero, not yet cut to a type's range.
    /// NaN gives the zero point.
    pub const fn quantize(self, real: f32) -> i32 {
        // With a whole half, the float just below 0.5 would round up in the sum.
        const ALMOST_HALF: f32 = 0.5f32.next_down();
        let steps = real / self.scale;
        ((steps + ALMOST_HALF.copysign(steps)) as i32).saturating_add(self.zero_point)
    }

    /// The real value of `integer`.
    pub fn dequantize(self, integer: i32) -> f32 {
        // TFLM multiplies in f64 and narrows. Up to 24 bits that product is exact, so this equals it.
        self.scale * integer.wrapping_sub(self.zero_point) as f32
    }
}

/// How a tensor's integers map to real values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Quantization<'a> {
    /// The values stand for themselves.
    None,
    /// One map for the whole tensor.
    PerTensor(Affine),
    /// One map for each index along an axis.
    PerAxis {
        /// The axis, counted from the outermost.
        axis: usize,
        /// As many maps as the axis is long.
        channels: &'a [Affine],
    },
}

impl Quantization<'_> {
    /// The map of a tensor that has exactly one.
    pub const fn per_tensor(self) -> Option<Affine> {
        match self {
            Self::PerTensor(affine) => Some(affine),
            _ => None,
        }
    }

    /// The map at `index` along the quantized axis. A per-tensor map serves every index.
    pub const fn channel(self, index: usize) -> Option<Affine> {
        match self {
            Self::PerAxis { channels, .. } if index < channels.len() => Some(channels[index]),
            _ => self.per_tensor(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_widened_to_hold_zero() {
        assert_eq!(Affine::from_range(1.0, 255.0, DType::Uint8), Some(Affine::new(1.0, 0)));
        assert_eq!(Affine::from_range(-255.0, -9.0, DType::Int8), Some(Affine::new(1.0, 127)));
        assert_eq!(Affine::from_range(-5.0, 10.0, DType::Int4), Some(Affine::new(1.0, -3)));
    }

    #[test]
    fn unusable_ranges_give_none() {
        for (min, max) in [(0.0, 0.0), (2.0, 1.0), (f32::NAN, 1.0), (0.0, f32::INFINITY)] {
            assert_eq!(Affine::from_range(min, max, DType::Int8), None);
        }
        assert_eq!(Affine::from_range(0.0, 1.0, DType::Float32), None);
    }

    #[test]
    fn quantize_rounds_as_libm_does_at_and_beside_ties() {
        let ties =
            (0..32).flat_map(|bit| [-1.5, -0.5, 0.5, 1.0].map(|by| (1u32 << bit) as f32 + by));
        for real in ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up(), -tie]) {
            assert_eq!(Affine::new(1.0, 0).quantize(real), libm::roundf(real) as i32, "{real}");
        }
    }

    #[test]
    fn quantize_rounds_ties_away_and_saturates() {
        let halves = Affine::new(0.5, 3);
        let reals = [-0.25, 0.25, f32::NAN, 1e20];
        assert_eq!(reals.map(|real| halves.quantize(real)), [2, 4, 3, i32::MAX]);
        assert_eq!(halves.dequantize(-1), -2.0);
    }
}
