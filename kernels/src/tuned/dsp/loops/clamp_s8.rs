//! The rare clamp that is narrower than a byte, as a pass over a band's outputs.

use crate::tuned::Routine;
use crate::tuned::routine::routine;

/// Clamps bytes, four at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clamp {
    /// The least output.
    pub min: i8,
    /// The greatest output.
    pub max: i8,
    /// Whether the bytes before the first aligned word go one at a time.
    pub strict_align: bool,
}

/// The loop takes any number of bytes.
#[derive(Clone, Copy, Debug)]
pub struct Reach {}

impl Clamp {
    /// `None` if no value lies between the limits.
    pub const fn reach(&self) -> Option<Reach> {
        if self.min <= self.max { Some(Reach {}) } else { None }
    }
}

impl Routine<Clamp> {
    /// Clamps all `values`.
    #[inline(always)]
    pub fn run(&self, values: &mut [i8]) {
        cfg_select! { dsp => { self.call(values) } _ => { self.twin(values) } }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, values: &mut [i8]) {
        for value in values {
            *value = (*value).max(self.shape.min).min(self.shape.max);
        }
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, values: &mut [i8]) {
        // SAFETY: the code touches just the bytes that it is told of.
        unsafe { (self.code)(values.as_mut_ptr(), values.len()) }
    }
}

routine! {
    dsp: Clamp -> Reach,
    fn(values: *mut i8, count: usize),
    ["clamp_s8.s"],
    |shape| { min = shape.min, max = shape.max, strict_align = shape.strict_align }
}
