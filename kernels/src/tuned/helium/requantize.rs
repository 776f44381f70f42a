//! From 32-bit sums to output bytes, four lanes at a time.

/// How much of TFLM's requantization a layer needs. The compiler picks the first that is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// No channel shifts left, and saturation is the whole clamp. The zero point is -128, so the
    /// rounding of negative values does not matter.
    Rectified,
    /// Every channel shifts right, and saturation is the whole clamp.
    Signed,
    /// Any shift and any clamp.
    General,
}

impl Form {
    /// The vectors of constants for four lanes: fractions, negated right shifts and, in the
    /// general form, left shifts.
    pub const fn vectors(self) -> usize {
        match self {
            Self::Rectified | Self::Signed => 2,
            Self::General => 3,
        }
    }

    /// The output for `sum` in `lane` of a group whose vectors of constants are `scales`.
    pub(super) fn apply(self, sum: i32, scales: &[i32], lane: usize, limits: Limits) -> Option<i8> {
        let scale = |vector| scales.get((lane / 4 * self.vectors() + vector) * 4 + lane % 4);
        let (fraction, right) = (*scale(0)?, scale(1)?.unsigned_abs());
        let left = if self == Self::General { scale(2)?.unsigned_abs() } else { 0 };
        let high = dunnock_core::doubling_high_multiply(sum.wrapping_shl(left), fraction);
        let away = high < 0 && (self == Self::Signed || self == Self::General && right > 0);
        let half = 1i64.wrapping_shl(right) >> 1;
        let rounded = (i64::from(high) - i64::from(away) + half).wrapping_shr(right);
        let (min, max) = if self == Self::General { (limits.min, limits.max) } else { (-128, 127) };
        Some((rounded + i64::from(limits.zero_point)).max(min.into()).min(max.into()) as i8)
    }
}

/// The output's zero point and clamp, in the one word that loops take them as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Limits {
    /// The output's zero point.
    pub zero_point: i8,
    /// The least output.
    pub min: i8,
    /// The greatest output.
    pub max: i8,
}

/// The channel that `lane` holds in a group of `width` channels, counted from the group's first.
/// Narrowing interleaves the group's vectors, so this order stores as consecutive bytes.
pub const fn lane_channel(width: usize, lane: usize) -> usize {
    (lane % 4).wrapping_mul(width / 4).wrapping_add(lane / 4)
}

/// The first channel of each group of `width`. The last group overlaps the one before it, so that
/// no vector reaches past a pixel.
pub(super) fn group_starts(channels: usize, width: usize) -> impl Iterator<Item = usize> {
    (0..channels).step_by(width.max(1)).map(move |start| start.min(channels.saturating_sub(width)))
}
