//! Finds the constants of the compact form, in which the kernel adds `x` to the high word of
//! `x * 2M`. That is exact for a normalised fraction `M` and any right shift.

use super::requantize::Requantizer;

/// A channel in the compact form.
pub struct Compact {
    /// The description of the channel that the form is exact for.
    pub requantizer: Requantizer,
    /// Twice the fraction, wrapped to 32 bits.
    pub multiplier: i32,
    /// The right shift, less one.
    pub shift: u8,
}

impl Compact {
    /// `None` if the form is not exact, or a sum can need more than `bits` and a sign.
    pub fn fit(requantizer: Requantizer, bits: i32) -> Option<Self> {
        let exact = |requantizer: &Requantizer| {
            let multiplier = requantizer.multiplier;
            multiplier.bits() >= 1 << 30
                && (-31..0).contains(&multiplier.shift())
                && requantizer.within((29 - multiplier.shift()).min(bits))
        };
        let requantizer = Some(requantizer).filter(exact).or_else(|| requantizer.as_constant())?;
        let multiplier = requantizer.multiplier;
        let shift = (-multiplier.shift() - 1) as u8;
        Some(Self { requantizer, multiplier: multiplier.bits() << 1, shift })
    }
}
