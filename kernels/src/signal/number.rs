//! The arithmetic of transforms. In int16 each rounding is part of the answer that models were trained on.

/// A real or an imaginary part.
pub trait Number: Copy + Default {
    /// Whether a length may have the factors 3 and 5.
    const HAS_ODD_RADICES: bool;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn half_sum(self, other: Self) -> Self;
    fn half_difference(self, other: Self) -> Self;
    /// What a value gives to a sum of `N`. Integers are divided, so that the sum fits.
    fn share<const N: usize>(self) -> Self;
    /// The product of two complex numbers.
    fn times(left: [Self; 2], right: [Self; 2]) -> [Self; 2];
}

#[inline(always)]
fn rounded(product: i32) -> i16 {
    (product.wrapping_add(1 << 14) >> 15) as i16
}

impl Number for i16 {
    const HAS_ODD_RADICES: bool = false;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn half_sum(self, other: Self) -> Self {
        ((i32::from(self) + i32::from(other)) >> 1) as i16
    }

    #[inline(always)]
    fn half_difference(self, other: Self) -> Self {
        ((i32::from(self) - i32::from(other)) >> 1) as i16
    }

    #[inline(always)]
    fn share<const N: usize>(self) -> Self {
        rounded(i32::from(self) * const { 32767 / N as i32 })
    }

    #[inline(always)]
    fn times(left: [Self; 2], right: [Self; 2]) -> [Self; 2] {
        let product = |a: usize, b: usize| i32::from(left[a & 1]) * i32::from(right[b & 1]);
        [
            rounded(product(0, 0).wrapping_sub(product(1, 1))),
            rounded(product(0, 1).wrapping_add(product(1, 0))),
        ]
    }
}

impl Number for f32 {
    const HAS_ODD_RADICES: bool = true;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn half_sum(self, other: Self) -> Self {
        0.5 * (self + other)
    }

    #[inline(always)]
    fn half_difference(self, other: Self) -> Self {
        0.5 * (self - other)
    }

    #[inline(always)]
    fn share<const N: usize>(self) -> Self {
        self
    }

    #[inline(always)]
    fn times([a, b]: [Self; 2], [c, d]: [Self; 2]) -> [Self; 2] {
        [a * c - b * d, a * d + b * c]
    }
}

#[inline(always)]
pub fn plus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.plus(c), b.plus(d)]
}

#[inline(always)]
pub fn minus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.minus(c), b.minus(d)]
}

#[inline(always)]
pub fn share<const N: usize, T: Number>([real, imaginary]: [T; 2]) -> [T; 2] {
    [real.share::<N>(), imaginary.share::<N>()]
}
