//! Functions of values that stand for themselves.

use core::cmp::Ordering;

use dunnock_core::Fault;

use super::{Binary, Number, Unary};

macro_rules! binary_functions {
    ($($(#[$doc:meta])* $name:ident<$bound:ident>: $function:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {}

        impl<T: $bound> Binary<T> for $name {
            #[inline(always)]
            fn apply(&self, left: T, right: T) -> Result<T, Fault> {
                let function: fn(T, T) -> Result<T, Fault> = $function;
                function(left, right)
            }
        }
    )*};
}

binary_functions! {
    /// The sum.
    Add<Number>: |left, right| Ok(left.plus(right));
    /// The difference.
    Subtract<Number>: |left, right| Ok(left.minus(right));
    /// The product.
    Multiply<Number>: |left, right| Ok(left.times(right));
    /// The quotient, which integers round towards zero.
    Divide<Number>: T::over;
    /// The quotient, rounded down.
    FloorDivide<Number>: T::floor_over;
    /// The remainder, with the sign of the divisor.
    FloorModulo<Number>: floor_modulo;
    /// The left to the power of the right.
    Power<Number>: T::power;
    /// The square of the difference.
    SquaredDifference<Number>: |left, right| Ok(left.minus(right).times(left.minus(right)));
    /// The left, times the right where it is negative.
    Prelu<Number>: |left, right| Ok(if left >= T::default() { left } else { left.times(right) });
    /// The greater, and the logical or of flags. The right wins if either is NaN.
    Maximum<PartialOrd>: |left, right| Ok(if left > right { left } else { right });
    /// The lesser, and the logical and of flags. The right wins if either is NaN.
    Minimum<PartialOrd>: |left, right| Ok(if left < right { left } else { right });
}

fn floor_modulo<T: Number>(dividend: T, divisor: T) -> Result<T, Fault> {
    let (rest, zero) = (dividend.remainder(divisor)?, T::default());
    Ok(if rest != zero && (rest < zero) != (divisor < zero) { rest.plus(divisor) } else { rest })
}

/// Any of the six comparisons, as the flag that it gives for each order of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Compare {
    /// The result where the left is less.
    pub less: bool,
    /// The result where both are equal.
    pub equal: bool,
    /// The result where the left is greater.
    pub greater: bool,
}

impl<T: PartialOrd> Binary<T, u8> for Compare {
    #[inline]
    fn apply(&self, left: T, right: T) -> Result<u8, Fault> {
        Ok(u8::from(match left.partial_cmp(&right) {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            // Only "not equal" holds for NaN.
            None => self.less && self.greater,
        }))
    }
}

/// The value itself.
#[derive(Clone, Copy, Debug)]
pub struct Identity {}

impl<T> Unary<T> for Identity {
    #[inline(always)]
    fn apply(&self, value: T) -> T {
        value
    }
}

/// The value with the other sign.
#[derive(Clone, Copy, Debug)]
pub struct Negate {}

impl<T: Number> Unary<T> for Negate {
    #[inline]
    fn apply(&self, value: T) -> T {
        value.negated()
    }
}

/// The value without its sign.
#[derive(Clone, Copy, Debug)]
pub struct Abs {}

impl<T: Number> Unary<T> for Abs {
    #[inline]
    fn apply(&self, value: T) -> T {
        value.magnitude()
    }
}

/// A function with a fused activation.
#[derive(Clone, Copy, Debug)]
pub struct Clamped<T, F> {
    /// The function.
    pub function: F,
    /// The least output.
    pub min: T,
    /// The greatest output.
    pub max: T,
}

impl<T: Copy + PartialOrd, F> Clamped<T, F> {
    /// The nearest value within the bounds; NaN stays NaN.
    #[inline(always)]
    pub fn clamp(&self, value: T) -> T {
        let value = if value < self.min { self.min } else { value };
        if value > self.max { self.max } else { value }
    }
}

impl<I, T: Copy + PartialOrd + Sync, F: Unary<I, T>> Unary<I, T> for Clamped<T, F> {
    #[inline(always)]
    fn apply(&self, value: I) -> T {
        self.clamp(self.function.apply(value))
    }
}

impl<T: Copy + PartialOrd + Sync, F: Binary<T>> Binary<T> for Clamped<T, F> {
    #[inline(always)]
    fn apply(&self, left: T, right: T) -> Result<T, Fault> {
        Ok(self.clamp(self.function.apply(left, right)?))
    }
}
