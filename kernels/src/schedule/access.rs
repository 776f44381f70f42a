use core::ops::Range;

/// Which bytes of a tensor a band of units touches.
///
/// Units come in rows. Row `r` touches `extent` bytes from `r * stride - padding`, as far as they
/// lie in the tensor, and a band touches everything from its first row to its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The size of the whole tensor.
    pub bytes: usize,
    /// How many consecutive units touch the same bytes.
    pub units_per_row: usize,
    /// The bytes from one row's start to the next.
    pub stride: usize,
    /// The bytes that one row touches.
    pub extent: usize,
    /// How far before the tensor the first row starts.
    pub padding: usize,
}

impl Access {
    /// Every band touches the whole tensor.
    pub const fn whole(bytes: usize) -> Self {
        Self { bytes, units_per_row: 1, stride: 0, extent: bytes, padding: 0 }
    }

    /// Each unit touches its own `unit_bytes`; the last may be cut short by the tensor's end.
    pub const fn linear(bytes: usize, unit_bytes: usize) -> Self {
        Self { bytes, units_per_row: 1, stride: unit_bytes, extent: unit_bytes, padding: 0 }
    }

    /// The same access, for units that are each `rows` of these rows.
    pub const fn in_runs(self, rows: usize) -> Self {
        let extent = rows.wrapping_sub(1).wrapping_mul(self.stride).wrapping_add(self.extent);
        Self { units_per_row: 1, stride: self.stride.wrapping_mul(rows), extent, ..self }
    }

    /// The bytes that `band` touches.
    #[inline(always)]
    pub fn span(&self, band: &Range<usize>) -> Range<usize> {
        let (mut first, mut last) = (band.start, band.end.wrapping_sub(1));
        // Most operands skip the division, which is a library call on Armv6-M.
        if self.units_per_row > 1 {
            (first, last) = (first / self.units_per_row, last / self.units_per_row);
        }
        let end = last.wrapping_mul(self.stride).wrapping_add(self.extent);
        self.inside(first.wrapping_mul(self.stride))..self.inside(end)
    }

    /// The same access. If it does not move, it touches exactly `0..extent`.
    pub const fn trimmed(self) -> Self {
        match self.stride {
            0 => Self { extent: self.inside(self.extent), padding: 0, ..self },
            _ => self,
        }
    }

    /// A position that counts the padding, as the nearest one in the tensor.
    #[inline(always)]
    const fn inside(&self, padded: usize) -> usize {
        match padded.wrapping_sub(self.padding) as isize {
            ..0 => 0,
            position if position as usize > self.bytes => self.bytes,
            position => position as usize,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_padded_window_is_cut_to_the_tensor() {
        // Three-row windows over four rows of ten bytes, with five pixels to an output row.
        let access = Access { bytes: 40, units_per_row: 5, stride: 10, extent: 30, padding: 10 };
        let spans = [0..5, 4..6, 10..11, 19..20].map(|band| access.span(&band));
        assert_eq!(spans, [0..20, 0..30, 10..40, 20..40]);
    }

    #[test]
    fn the_last_linear_unit_may_be_short() {
        assert_eq!(Access::linear(10, 4).span(&(1..3)), 4..10);
    }
}
