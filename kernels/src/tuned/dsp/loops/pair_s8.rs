//! Turns a row of bytes into the lines of a [`Kronecker`](super::Kronecker).

use dunnock_core::Fault;

use super::holds;
use super::kronecker_s8::pair;
use crate::tuned::Routine;
use crate::tuned::routine::routine;

/// Makes a line of each *phase* of a padded row: of its values that lie `phases` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pairs {
    /// The bytes of the row.
    pub length: usize,
    /// The bytes of padding before it.
    pub padding: usize,
    /// The number of lines.
    pub phases: usize,
    /// The words of each.
    pub pitch: usize,
    /// What the padding holds.
    pub zero_point: i8,
}

impl Pairs {
    /// The code is straight, so this keeps it within 1 KB.
    const MAX_WORDS: usize = 72;

    /// The words of the lines, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<usize> {
        let words = self.phases.saturating_mul(self.pitch);
        let fits =
            matches!((words, self.length, self.padding), (1..=Self::MAX_WORDS, 1..=4095, 0..=4095));
        if fits { Some(words) } else { None }
    }
}

impl Routine<Pairs> {
    /// Fills the lines.
    #[inline(always)]
    pub fn run(&self, row: &[i8], lines: &mut [i32]) -> Result<(), Fault> {
        cfg_select! { dsp => { self.call(row, lines) } _ => { self.twin(row, lines) } }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, row: &[i8], lines: &mut [i32]) -> Result<(), Fault> {
        let Pairs { length, padding, phases, pitch, zero_point } = self.shape;
        let row = row.get(..length).ok_or(Fault::Buffer)?;
        let value = |at: usize| row.get(at.wrapping_sub(padding)).copied().unwrap_or(zero_point);
        holds(lines, self.reach)?;
        for (index, word) in lines.iter_mut().take(self.reach).enumerate() {
            let at = index / pitch + index % pitch * 2 * phases;
            *word = pair(value(at), value(at + phases));
        }
        Ok(())
    }

    #[cfg(dsp)]
    #[inline(always)]
    fn call(&self, row: &[i8], lines: &mut [i32]) -> Result<(), Fault> {
        holds(row, self.shape.length)?;
        holds(lines, self.reach)?;
        // SAFETY: each slice holds what the code touches.
        unsafe { (self.code)(row.as_ptr(), lines.as_mut_ptr()) };
        Ok(())
    }
}

routine! {
    dsp: Pairs -> usize,
    fn(row: *const i8, lines: *mut i32),
    ["pair_s8.s"],
    |shape| {
        length = shape.length,
        padding = shape.padding,
        phases = shape.phases,
        pitch = shape.pitch,
        zero_point = shape.zero_point,
        field = super::kronecker_s8::FIELD,
    }
}
