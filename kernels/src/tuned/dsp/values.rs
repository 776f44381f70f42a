//! The type of a layer's inputs and outputs. Loops take both as bytes.

/// A type of values, with the saturation that ends its requantization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// int8.
    Int8,
    /// int16.
    Int16,
    /// int16, whose outputs stop at zero.
    Int16Rectified,
}

impl Values {
    /// The bytes of a value.
    #[inline(always)]
    pub const fn size(self) -> usize {
        if matches!(self, Self::Int8) { 1 } else { 2 }
    }

    /// The number of values in so many `bytes`.
    #[inline(always)]
    pub(super) const fn count(self, bytes: usize) -> usize {
        if matches!(self, Self::Int8) { bytes } else { bytes / 2 }
    }

    /// The least and the greatest output.
    pub const fn range(self) -> (i32, i32) {
        match self {
            Self::Int8 => (i8::MIN as i32, i8::MAX as i32),
            Self::Int16 => (i16::MIN as i32, i16::MAX as i32),
            Self::Int16Rectified => (0, i16::MAX as i32),
        }
    }

    /// What the macro `narrow` saturates to: 8 or 16 signed bits, or 15 unsigned ones.
    #[cfg(dsp)]
    pub(super) const fn bits(self) -> usize {
        8 * self.size() - matches!(self, Self::Int16Rectified) as usize
    }

    /// The value that starts at byte `at`.
    pub(super) fn load(self, bytes: &[i8], at: usize) -> Option<i16> {
        Some(match *bytes.get(at..)?.get(..self.size())? {
            [low, high] => i16::from_le_bytes([low as u8, high as u8]),
            _ => (*bytes.get(at)?).into(),
        })
    }

    /// The twin of `narrow`, and of a store at byte `at`.
    pub(super) fn store(self, bytes: &mut [i8], at: usize, value: i32) -> Option<()> {
        let ((min, max), place) = (self.range(), bytes.get_mut(at..)?.get_mut(..self.size())?);
        let value = value.max(min).min(max).to_le_bytes();
        place.iter_mut().zip(value).for_each(|(slot, byte)| *slot = byte as i8);
        Some(())
    }
}
