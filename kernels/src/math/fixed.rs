//! Q formats as types. They have the names of the `fixed` crate's, whose arithmetic rounds
//! otherwise than TFLM's, and which takes longer to build than all kernels together.

/// A word with `FRACTION_BITS` of its bits behind the point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed<const FRACTION_BITS: u32>(i32);

/// From -1 up to 1.
pub type I1F31 = Fixed<31>;
/// From -16 up to 16.
pub type I5F27 = Fixed<27>;
/// From -32 up to 32.
pub type I6F26 = Fixed<26>;
/// From -4096 up to 4096.
pub type I13F19 = Fixed<19>;

impl<const FRACTION_BITS: u32> Fixed<FRACTION_BITS> {
    /// Zero.
    pub const ZERO: Self = Self(0);

    /// The number `bits / 2^FRACTION_BITS`.
    #[inline(always)]
    pub const fn from_bits(bits: i32) -> Self {
        Self(bits)
    }

    /// The number times `2^FRACTION_BITS`.
    #[inline(always)]
    pub const fn to_bits(self) -> i32 {
        self.0
    }
}

#[cfg(test)]
impl<const FRACTION_BITS: u32> Fixed<FRACTION_BITS> {
    pub fn from_real(real: f64) -> Self {
        Self(libm::round(libm::scalbn(real, FRACTION_BITS as i32)) as i32)
    }

    pub fn to_real(self) -> f64 {
        libm::scalbn(self.0.into(), -(FRACTION_BITS as i32))
    }
}
