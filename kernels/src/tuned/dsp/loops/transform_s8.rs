//! Winograd's input transform, down four rows.

use dunnock_core::Fault;

use super::winograd_s8::PLANES;
use super::{holds, widen};
use crate::tuned::Routine;
use crate::tuned::routine::routine;

/// Turns the rows `a, b, c, d` into the planes `b + c, c - b, d - b, a - c`, of halfwords in the
/// order that [`widen`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transform {
    /// The halfwords from one plane to the next: an even number.
    pub plane: usize,
}

impl Transform {
    /// The last plane is found by an immediate offset of 12 bits.
    pub const MAX_PLANE: usize = 680;

    /// The halfwords before the last plane, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<usize> {
        let fits = self.plane <= Self::MAX_PLANE && self.plane.is_multiple_of(2);
        if fits { Some((PLANES - 1) * self.plane) } else { None }
    }
}

impl Routine<Transform> {
    /// Transforms the first `words` of each row.
    #[inline(always)]
    pub fn run(&self, rows: [&[i8]; 4], words: usize, planes: &mut [i16]) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(rows, words, planes) } _ => { self.twin(rows, words, planes) } }
    }

    #[inline(always)]
    fn check(&self, rows: [&[i8]; 4], words: usize, planes: &[i16]) -> Result<(), Fault> {
        if words == 0 || words > self.shape.plane / 4 {
            return Err(Fault::Shape);
        }
        let [a, b, c, d] = rows.map(<[i8]>::len);
        holds(planes, self.reach.wrapping_add(words << 2))?;
        if a.min(b).min(c).min(d) >= words << 2 { Ok(()) } else { Err(Fault::Buffer) }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, rows: [&[i8]; 4], words: usize, planes: &mut [i16]) -> Result<(), Fault> {
        self.check(rows, words, planes)?;
        for index in 0..4 * words {
            let source = widen::source(index, 4 * words, false);
            let [a, b, c, d] = rows.map(|row| row.get(source).map_or(0, |&it| i16::from(it)));
            let slots = planes.iter_mut().skip(index).step_by(self.shape.plane);
            slots.zip([b + c, c - b, d - b, a - c]).for_each(|(slot, value)| *slot = value);
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, rows: [&[i8]; 4], words: usize, planes: &mut [i16]) -> Result<(), Fault> {
        self.check(rows, words, planes)?;
        let [a, b, c, d] = rows.map(<[i8]>::as_ptr);
        // SAFETY: `check` has held each slice to what the code touches, and there is a word.
        unsafe { (self.code)(a, b, c, d, planes.as_mut_ptr(), words) };
        Ok(())
    }
}

routine! {
    dsp: Transform -> usize,
    fn(a: *const i8, b: *const i8, c: *const i8, d: *const i8, planes: *mut i16, words: usize),
    ["transform_s8.s"],
    |shape| { plane = shape.plane }
}
