//! The rare clamp that is narrower than its type, as a pass over a band's outputs.

use crate::tuned::Routine;
use crate::tuned::dsp::Values;
use crate::tuned::routine::routine;

/// Clamps values, a word at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clamp {
    /// The least output.
    pub min: i16,
    /// The greatest output.
    pub max: i16,
    /// Their type.
    pub values: Values,
    /// Whether the values before the first aligned word go one at a time.
    pub strict_align: bool,
}

/// The loop takes any number of bytes.
#[derive(Clone, Copy, Debug)]
pub struct Reach {}

impl Clamp {
    /// `None` if no value lies between the limits.
    pub const fn reach(&self) -> Option<Reach> {
        let (least, greatest) = self.values.range();
        if least <= self.min as i32 && self.min <= self.max && self.max as i32 <= greatest {
            Some(Reach {})
        } else {
            None
        }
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
        let Clamp { min, max, values: kind, .. } = self.shape;
        for bytes in values.chunks_exact_mut(kind.size()) {
            kind.load(bytes, 0)
                .and_then(|value| kind.store(bytes, 0, value.max(min).min(max).into()));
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
    |shape| { min = shape.min, max = shape.max, size = shape.values.size(), strict_align = shape.strict_align }
}
