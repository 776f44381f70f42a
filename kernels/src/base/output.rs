//! The last stage of an integer layer.

/// The zero point, then the fused activation's clamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputRange {
    /// The output's zero point.
    pub zero_point: i32,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl OutputRange {
    /// Offsets and clamps a rescaled value. The limits are less than 2^31 from the zero point.
    #[inline]
    pub fn apply(&self, scaled: i32) -> i32 {
        // The clamp comes first, so that the sum cannot overflow.
        let (min, max) =
            (self.min.wrapping_sub(self.zero_point), self.max.wrapping_sub(self.zero_point));
        scaled.max(min).min(max).wrapping_add(self.zero_point)
    }
}
