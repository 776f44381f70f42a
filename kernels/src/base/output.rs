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
    /// Offsets and clamps a rescaled value.
    #[inline]
    pub fn apply(&self, scaled: i32) -> i32 {
        scaled.wrapping_add(self.zero_point).max(self.min).min(self.max)
    }
}
