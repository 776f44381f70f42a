//! What the functions need from an element type.

use bytemuck::Pod;
use dunnock_core::{Double, Fault};

/// The type of a quantized tensor.
pub trait Integer: Pod + Ord + Into<i32> + Sync {
    /// The least value.
    const LEAST: i32;
    /// The greatest value.
    const GREATEST: i32;

    /// The low bits of `value`.
    fn wrap(value: i32) -> Self;

    /// The nearest value of the type.
    #[inline(always)]
    fn saturate(value: i32) -> Self {
        Self::wrap(value.max(Self::LEAST).min(Self::GREATEST))
    }

    /// The distance from `zero_point`.
    #[inline(always)]
    fn centre(self, zero_point: i32) -> i32 {
        self.into().wrapping_sub(zero_point)
    }
}

macro_rules! quantized_types {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const LEAST: i32 = Self::MIN as i32;
            const GREATEST: i32 = Self::MAX as i32;

            #[inline(always)]
            fn wrap(value: i32) -> Self {
                value as Self
            }
        }
    )*};
}
quantized_types!(i8, u8, i16, i32);

/// A type whose values stand for themselves. Integers wrap.
pub trait Number: Pod + PartialOrd + Default + Sync {
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// The value with the other sign.
    fn negated(self) -> Self;
    /// The value without its sign.
    fn magnitude(self) -> Self;
    /// The quotient, which integers round towards zero.
    fn over(self, divisor: Self) -> Result<Self, Fault>;
    /// The quotient, rounded down.
    fn floor_over(self, divisor: Self) -> Result<Self, Fault>;
    /// The remainder, with the sign of `self`.
    fn remainder(self, divisor: Self) -> Result<Self, Fault>;
    /// The power, of which integers have no negative one.
    fn power(self, exponent: Self) -> Result<Self, Fault>;
}

impl Number for f32 {
    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline]
    fn negated(self) -> Self {
        -self
    }

    #[inline]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline]
    fn over(self, divisor: Self) -> Result<Self, Fault> {
        Ok(self / divisor)
    }

    fn floor_over(self, divisor: Self) -> Result<Self, Fault> {
        if divisor == 0.0 {
            return Err(Fault::Divisor);
        }
        // In f32 a quotient just below a whole number would round up to it.
        Ok(Double::from_f32(self).over(Double::from_f32(divisor)).floor().to_f32())
    }

    fn remainder(self, divisor: Self) -> Result<Self, Fault> {
        // The operator is exact too, and `libm::fmodf` links a panic.
        Ok(self % divisor)
    }

    fn power(self, exponent: Self) -> Result<Self, Fault> {
        Ok(libm::powf(self, exponent))
    }
}

macro_rules! whole_numbers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline]
            fn negated(self) -> Self {
                self.wrapping_neg()
            }

            #[inline]
            fn magnitude(self) -> Self {
                self.wrapping_abs()
            }

            #[inline]
            fn over(self, divisor: Self) -> Result<Self, Fault> {
                match divisor {
                    -1 => Ok(self.wrapping_neg()),
                    _ => self.checked_div(divisor).ok_or(Fault::Divisor),
                }
            }

            fn floor_over(self, divisor: Self) -> Result<Self, Fault> {
                let rounded_up = self.remainder(divisor)? != 0 && (self < 0) != (divisor < 0);
                Ok(self.over(divisor)?.minus(rounded_up.into()))
            }

            fn remainder(self, divisor: Self) -> Result<Self, Fault> {
                Ok(self.minus(self.over(divisor)?.times(divisor)))
            }

            fn power(self, exponent: Self) -> Result<Self, Fault> {
                u32::try_from(exponent).map(|times| self.wrapping_pow(times)).or(Err(Fault::Domain))
            }
        }
    )*};
}
whole_numbers!(i8, i16, i32, i64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_division_never_traps() {
        assert_eq!([7.over(0), 7.floor_over(0), 7.remainder(0)], [Err(Fault::Divisor); 3]);
        assert_eq!([i32::MIN.over(-1), i32::MIN.remainder(-1)], [Ok(i32::MIN), Ok(0)]);
        assert_eq!([(-7).over(2), (-7).floor_over(2), (-8).floor_over(2)], [-3, -4, -4].map(Ok));
    }
}
