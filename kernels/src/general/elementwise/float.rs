//! Functions of one `f32`. None comes from the platform, so every core gives the same bits.

use core::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::Unary;
use crate::math::wide;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident: $function:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {}

        impl Unary<f32> for $name {
            #[inline(always)]
            fn apply(&self, value: f32) -> f32 {
                let function: fn(f32) -> f32 = $function;
                function(value)
            }
        }
    )*};
}

functions! {
    /// The next whole number up.
    Ceil: libm::ceilf;
    /// The cosine.
    Cos: wide::cos;
    /// `e^x - 1` below zero, and `x` elsewhere.
    Elu: |x| if x < 0.0 { libm::expm1f(x) } else { x };
    /// The error function.
    Erf: libm::erff;
    /// `e^x`
    Exp: libm::expf;
    /// The next whole number down.
    Floor: libm::floorf;
    /// `x` times the normal distribution's share below `x`.
    Gelu: |x| 0.5 * x * libm::erfcf(x * -FRAC_1_SQRT_2);
    /// The usual approximation of [`Gelu`].
    GeluByTanh: gelu_by_tanh;
    /// `x * relu6(x + 3) / 6`
    HardSwish: hard_swish;
    /// The natural logarithm.
    Log: libm::logf;
    /// `1 / (1 + e^-x)`
    Logistic: logistic;
    /// The nearest whole number, with ties to even.
    Round: libm::roundevenf;
    /// `1 / sqrt(x)`
    Rsqrt: |x| 1.0 / libm::sqrtf(x);
    /// The sine.
    Sin: wide::sin;
    /// The square root.
    Sqrt: libm::sqrtf;
    /// `x * x`
    Square: |x| x * x;
    /// The hyperbolic tangent.
    Tanh: libm::tanhf;
}

fn gelu_by_tanh(x: f32) -> f32 {
    let inner = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (x + 0.044715 * x * x * x);
    0.5 * x * (1.0 + libm::tanhf(inner))
}

#[inline]
fn hard_swish(x: f32) -> f32 {
    let gate = if x > -3.0 { x + 3.0 } else { 0.0 };
    x * if gate < 6.0 { gate } else { 6.0 } / 6.0
}

fn logistic(x: f32) -> f32 {
    // Far below zero the function is `e^x`, and `e^-x` would overflow.
    if x < -9.0 { libm::expf(x) } else { 1.0 / (1.0 + libm::expf(-x)) }
}

/// `x` above zero, and `alpha * x` elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct LeakyRelu {
    /// The slope below zero.
    pub alpha: f32,
}

impl Unary<f32> for LeakyRelu {
    #[inline]
    fn apply(&self, value: f32) -> f32 {
        if value > 0.0 { value } else { value * self.alpha }
    }
}
