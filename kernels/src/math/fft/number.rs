//! The arithmetic of transforms. In `i16` and `i32` each rounding is part of the answer that models were
//! trained on.

use core::num::Wrapping;

use bytemuck::Pod;

/// A word that no pass divides, so it needs room to grow. Factors are in Q31.
pub type Fixed = Wrapping<i32>;

/// A real or an imaginary part.
pub trait Number: Pod + Default + Sync {
    /// Whether each pass divides by its radix. Otherwise a spectrum comes out twice as large as it is.
    const DIVIDES: bool;
    /// The root of a half, as a factor.
    const DIAGONAL: Self;

    /// The sum, which wraps.
    fn plus(self, other: Self) -> Self;
    /// The difference, which wraps.
    fn minus(self, other: Self) -> Self;
    /// Rounded down.
    fn half(self) -> Self;
    /// The product with a factor.
    fn scaled(self, factor: Self) -> Self;

    /// What a value gives to a sum of `N`.
    #[inline(always)]
    fn share<const N: usize>(self) -> Self {
        self
    }

    /// The last step of a bin: the sum, which a type that divides also halves.
    #[inline(always)]
    fn last_sum(self, other: Self) -> Self {
        self.plus(other)
    }

    /// The same for a difference.
    #[inline(always)]
    fn last_difference(self, other: Self) -> Self {
        self.minus(other)
    }

    /// The product of a complex number and a factor.
    #[inline(always)]
    fn times([a, b]: [Self; 2], [c, d]: [Self; 2]) -> [Self; 2] {
        [a.scaled(c).minus(b.scaled(d)), a.scaled(d).plus(b.scaled(c))]
    }
}

macro_rules! dividing {
    ($type:ty, $wide:ty) => {
        impl Number for $type {
            const DIVIDES: bool = true;
            const DIAGONAL: Self = (Self::MAX as f64 * core::f64::consts::FRAC_1_SQRT_2) as Self;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn half(self) -> Self {
                self >> 1
            }

            #[inline(always)]
            fn scaled(self, factor: Self) -> Self {
                Self::times([self, 0], [factor, 0])[0]
            }

            #[inline(always)]
            fn share<const N: usize>(self) -> Self {
                self.scaled(const { Self::MAX / N as Self })
            }

            #[inline(always)]
            fn last_sum(self, other: Self) -> Self {
                ((<$wide>::from(self) + <$wide>::from(other)) >> 1) as Self
            }

            #[inline(always)]
            fn last_difference(self, other: Self) -> Self {
                ((<$wide>::from(self) - <$wide>::from(other)) >> 1) as Self
            }

            #[inline(always)]
            fn times([a, b]: [Self; 2], [c, d]: [Self; 2]) -> [Self; 2] {
                let product = |left, right| <$wide>::from(left).wrapping_mul(<$wide>::from(right));
                let rounded = |sum: $wide| {
                    (sum.wrapping_add(1 << (Self::BITS - 2)) >> (Self::BITS - 1)) as Self
                };
                [
                    rounded(product(a, c).wrapping_sub(product(b, d))),
                    rounded(product(a, d).wrapping_add(product(b, c))),
                ]
            }
        }
    };
}
dividing!(i16, i32);
dividing!(i32, i64);

impl Number for f32 {
    const DIVIDES: bool = false;
    const DIAGONAL: Self = core::f32::consts::FRAC_1_SQRT_2;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn half(self) -> Self {
        0.5 * self
    }

    #[inline(always)]
    fn scaled(self, factor: Self) -> Self {
        self * factor
    }
}

impl Number for Fixed {
    const DIVIDES: bool = false;
    const DIAGONAL: Self = Wrapping(i32::DIAGONAL);

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn half(self) -> Self {
        self >> 1
    }

    /// Three products of 32 bits, which every core has. The fourth is worth less than one step.
    #[inline(always)]
    fn scaled(self, factor: Self) -> Self {
        let (high, low) = (self >> 15, self & Wrapping(0x7FFF));
        let (upper, lower) = (factor >> 16, (factor & Wrapping(0xFFFF)) >> 1);
        high * upper + ((high * lower + low * upper + Wrapping(3 << 13)) >> 15)
    }
}

/// The sum of two complex numbers.
#[inline(always)]
pub fn plus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.plus(c), b.plus(d)]
}

/// Their difference.
#[inline(always)]
pub fn minus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.minus(c), b.minus(d)]
}

/// The first number less `i` times the second, and then plus that.
#[inline(always)]
pub fn across<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [[T; 2]; 2] {
    [[a.plus(d), b.minus(c)], [a.minus(d), b.plus(c)]]
}

/// The product with a real factor.
#[inline(always)]
pub fn scaled<T: Number>([real, imaginary]: [T; 2], factor: T) -> [T; 2] {
    [real.scaled(factor), imaginary.scaled(factor)]
}

/// What a complex number gives to a sum of `N`.
#[inline(always)]
pub fn share<const N: usize, T: Number>([real, imaginary]: [T; 2]) -> [T; 2] {
    [real.share::<N>(), imaginary.share::<N>()]
}
