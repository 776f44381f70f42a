//! The types of a layer's values and weights. Loops take both as bytes.

use super::Form;

/// What a loop multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// int8 values and weights.
    Int8,
    /// int8 values, and the int4 weights `a` and `b` of two lanes in the byte `16 * a + b`.
    Int4,
    /// The same with the two nibbles side by side, which is slower and allows an `a` of -8.
    Int4Apart,
    /// int16 values and int8 weights.
    Int16,
}

impl Types {
    /// The bytes of a value.
    pub const fn size(self) -> usize {
        if matches!(self, Self::Int16) { 2 } else { 1 }
    }

    /// The lanes whose weights share a byte.
    pub const fn sharing(self) -> usize {
        if matches!(self, Self::Int4 | Self::Int4Apart) { 2 } else { 1 }
    }

    /// Whether the loops can rescale such values in `form`.
    pub(super) const fn takes(self, form: Form) -> bool {
        if self.size() == 1 { !form.rounds_once() } else { !matches!(form, Form::Rectified) }
    }

    /// The value with these `bytes`.
    pub(super) fn value(bytes: &[i8]) -> i32 {
        match *bytes {
            [low, high] => i32::from(high) << 8 | i32::from(low as u8),
            _ => bytes.first().map_or(0, |&byte| byte.into()),
        }
    }

    /// The weight of `lane` in `byte`.
    pub(super) fn weight(self, byte: i8, lane: usize) -> i32 {
        let (byte, low) = (i32::from(byte), i32::from(byte << 4 >> 4));
        match (self, lane % 2) {
            (Self::Int8 | Self::Int16, _) => byte,
            (Self::Int4, 0) => (byte - low) >> 4,
            (Self::Int4Apart, 0) => byte >> 4,
            _ => low,
        }
    }

    /// Saturates `value` into place `index` of `bytes`.
    pub(super) fn store(self, bytes: &mut [i8], index: usize, value: i64) -> Option<()> {
        let greatest = (1 << (8 * self.size() - 1)) - 1;
        let value = value.max(!greatest).min(greatest).to_le_bytes();
        let place = bytes.chunks_exact_mut(self.size()).nth(index)?;
        place.iter_mut().zip(value).for_each(|(slot, byte)| *slot = byte as i8);
        Some(())
    }
}
