//! From 32-bit sums to outputs, four lanes at a time.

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
    /// For an int16 layer that rounds once, to the high word of a product, and has no upper clamp.
    HighWord,
    /// For any int16 layer that rounds once.
    Wide,
}

impl Form {
    /// The vectors of constants for four lanes, which are the first fields of a [`Scale`].
    pub const fn vectors(self) -> usize {
        match self {
            Self::HighWord => 1,
            Self::Rectified | Self::Signed => 2,
            Self::General | Self::Wide => 3,
        }
    }

    /// Whether sums are rounded once, as those of 64 bits are.
    pub const fn rounds_once(self) -> bool {
        matches!(self, Self::HighWord | Self::Wide)
    }

    /// The scale of `lane` in a group whose vectors of constants are `scales`.
    pub(super) fn scale(self, scales: &[i32], lane: usize) -> Option<Scale> {
        let field = |vector: usize| match vector < self.vectors() {
            true => scales.get((lane / 4 * self.vectors() + vector) * 4 + lane % 4).copied(),
            false => Some(0),
        };
        Some(Scale { fraction: field(0)?, right: field(1)?, left: field(2)? })
    }

    /// The output for `sum`, before it is saturated to its type.
    pub(super) fn apply(self, sum: i32, scale: Scale, limits: Limits) -> i64 {
        let is_general = self.vectors() == 3;
        let (fraction, right) = (scale.fraction, scale.right.unsigned_abs());
        let sum = if is_general { sum.wrapping_shl(scale.left.unsigned_abs()) } else { sum };
        let product = i64::from(sum) * i64::from(fraction);
        let high = match self {
            Self::HighWord => return ((product + (1 << 31)) >> 32).max(limits.min.into()),
            Self::Wide => (product >> 31).min(i32::MAX.into()),
            _ => dunnock_core::doubling_high_multiply(sum, fraction).into(),
        };
        let away = high < 0 && (self == Self::Signed || self == Self::General && right > 0);
        let rounded =
            (high - i64::from(away) + (1i64.wrapping_shl(right) >> 1)).wrapping_shr(right);
        let value = rounded + i64::from(limits.zero_point);
        if is_general { value.max(limits.min.into()).min(limits.max.into()) } else { value }
    }
}

/// The constants that rescale one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    /// What the sum is multiplied by.
    pub fraction: i32,
    /// The right shift after that, negated.
    pub right: i32,
    /// The left shift before it.
    pub left: i32,
}

impl Scale {
    /// What to pass a loop whose scales are among its constants.
    pub const UNUSED: Self = Self { fraction: 0, right: 0, left: 0 };
}

const _: () = assert!(crate::tuned::routine::in_order!(Scale: fraction, right));

/// The output's zero point and clamp, as loops take them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Limits {
    /// The output's zero point, which in an int16 layer is zero.
    pub zero_point: i16,
    /// The least output.
    pub min: i16,
    /// The greatest output.
    pub max: i16,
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
