//! The ways in which elements combine.

use dunnock_core::Multiplier;

use crate::base::OutputRange;
use crate::general::elementwise::{Integer, Number, Unary};

/// Combines elements of type `T`, one at a time, into an `S`.
pub trait Fold<T, S = T>: Sync {
    /// The state after one more element.
    fn step(&self, state: S, value: T) -> S;
}

/// The sum.
#[derive(Clone, Copy, Debug)]
pub struct Sum {}

impl<T: Into<S>, S: Number> Fold<T, S> for Sum {
    #[inline(always)]
    fn step(&self, sum: S, value: T) -> S {
        sum.plus(value.into())
    }
}

/// The product.
#[derive(Clone, Copy, Debug)]
pub struct Product {}

impl<T: Number> Fold<T> for Product {
    #[inline(always)]
    fn step(&self, product: T, value: T) -> T {
        product.times(value)
    }
}

/// The greatest element, and whether any flag is set. NaN is passed over.
#[derive(Clone, Copy, Debug)]
pub struct Greatest {}

impl<T: Into<S>, S: PartialOrd> Fold<T, S> for Greatest {
    #[inline(always)]
    fn step(&self, greatest: S, value: T) -> S {
        let value = value.into();
        if value > greatest { value } else { greatest }
    }
}

/// The least element, and whether all flags are set. NaN is passed over.
#[derive(Clone, Copy, Debug)]
pub struct Least {}

impl<T: PartialOrd> Fold<T> for Least {
    #[inline(always)]
    fn step(&self, least: T, value: T) -> T {
        if value < least { value } else { least }
    }
}

/// The product of quantized values. It is rescaled after each factor and once more by
/// [`Unary::apply`], which keeps it within a word.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedProduct {
    /// The input's zero point.
    pub zero_point: i32,
    /// The input's scale over the root of the output's, of as high an order as there are factors.
    pub multiplier: Multiplier,
    /// The output's zero point and clamp.
    pub output: OutputRange,
}

impl QuantizedProduct {
    /// The state before the first factor.
    pub const EMPTY: i32 = i32::MIN;
}

impl<T: Integer> Fold<T, i32> for QuantizedProduct {
    fn step(&self, product: i32, value: T) -> i32 {
        let factor = value.centre(self.zero_point);
        match product {
            Self::EMPTY => factor,
            _ => self.multiplier.apply_wide(i64::from(product).wrapping_mul(factor.into())),
        }
    }
}

impl<T: Integer> Unary<i32, T> for QuantizedProduct {
    fn apply(&self, product: i32) -> T {
        T::wrap(self.output.apply(self.multiplier.apply_wide(product.into())))
    }
}
