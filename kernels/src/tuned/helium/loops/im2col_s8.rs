//! Copies each output pixel's window into a vector of its own, padding included.

use dunnock_core::Fault;

use crate::tuned::Routine;
#[cfg(helium)]
use crate::tuned::helium::in_vectors;
use crate::tuned::helium::walk::{Footprint, Scan};
use crate::tuned::helium::{VECTOR, Walk};
use crate::tuned::routine::{checked, routine, times};

/// Turns a convolution into a [`Gemm`](super::Gemm). A window is `rows` by `columns` runs of bytes,
/// and its vector holds them column by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Im2col {
    /// The runs below each other, [`Walk::row_step`] apart.
    pub rows: usize,
    /// The runs beside each other, [`Walk::column_step`] apart.
    pub columns: usize,
    /// The length of a run.
    pub run: usize,
}

/// The length of the scratch. The input may have any: what it lacks is padding.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The bytes of each pixel's vector.
    pub depth: usize,
}

impl Im2col {
    /// The lengths of the operands, or `None` if the loop cannot take this shape.
    pub const fn reach(&self) -> Option<Reach> {
        match checked!(times(checked!(times(self.rows, self.columns)), self.run)) {
            depth @ 1..0x400_0000 => Some(Reach { depth }),
            _ => None,
        }
    }
}

impl Reach {
    /// The scratch that `pixels` need. Runs are stored as whole vectors, so the last may spill.
    #[inline(always)]
    pub const fn scratch(&self, pixels: usize) -> usize {
        pixels.saturating_mul(self.depth).saturating_add(VECTOR)
    }
}

impl Routine<Im2col> {
    /// Starts on a band, at its first output pixel and `shift` channels into the input.
    #[inline(always)]
    pub fn start<'a>(
        &'a self,
        walk: &Walk,
        input: &'a [i8],
        (pixel, shift): (usize, usize),
    ) -> Windows<'a> {
        // The loop tests each column of runs on its own.
        let column = Footprint { rows: self.shape.rows, columns: 1, run: self.shape.run };
        let loaded = column.run.wrapping_add(VECTOR - 1) / VECTOR * VECTOR;
        Windows { routine: self, input, scan: walk.scan(input, (pixel, shift), column, loaded) }
    }
}

/// An [`Im2col`] on its way through a band. It ties the scan to the shape that it was made for.
pub struct Windows<'a> {
    routine: &'a Routine<Im2col>,
    input: &'a [i8],
    scan: Scan<'a>,
}

impl Windows<'_> {
    /// Moves back along the row, to copy the last `pixels` again.
    #[inline(always)]
    pub fn rewind(&mut self, pixels: usize) {
        self.scan.rewind(pixels);
    }

    /// Copies the windows of the next `pixels` to the start of `scratch`.
    #[inline(always)]
    pub fn run(&mut self, pixels: usize, scratch: &mut [i8]) -> Result<(), Fault> {
        if pixels == 0 || scratch.len() < self.routine.reach.scratch(pixels) {
            return Err(Fault::Buffer);
        }
        cfg_select! {
            helium => { self.call(pixels, scratch) }
            _ => { self.twin(pixels, scratch) }
        }
    }

    /// What [`run`](Self::run) computes, without the spill.
    pub fn twin(&mut self, pixels: usize, scratch: &mut [i8]) -> Result<(), Fault> {
        let Im2col { rows, columns, run } = self.routine.shape;
        let mut bytes = scratch.iter_mut();
        for _ in 0..pixels {
            for tap in (0..columns).flat_map(|column| (0..rows).map(move |row| [row, column])) {
                for index in 0..run {
                    let value = self.scan.read(self.input, tap, index).ok_or(Fault::Buffer)?;
                    *bytes.next().ok_or(Fault::Buffer)? = value;
                }
            }
            self.scan.advance();
        }
        Ok(())
    }

    #[cfg(helium)]
    #[inline(always)]
    fn call(&mut self, pixels: usize, scratch: &mut [i8]) -> Result<(), Fault> {
        // SAFETY: `run` has checked the scratch, and the scan was made for this shape.
        unsafe { (self.routine.code)((&raw mut self.scan).cast(), scratch.as_mut_ptr(), pixels) };
        Ok(())
    }
}

routine! {
    helium: Im2col -> Reach,
    fn(scan: *mut (), scratch: *mut i8, pixels: usize),
    ["im2col_s8.s"],
    |shape| {
        rows = shape.rows,
        columns = shape.columns,
        run = shape.run,
        slices = in_vectors(shape.run).0,
        tail = in_vectors(shape.run).1,
        scan_x = Scan::X,
        scan_column_step = Scan::COLUMN_STEP,
        scan_row_step = Scan::ROW_STEP,
        scan_left = Scan::LEFT,
        scan_row_bytes = Scan::ROW_BYTES,
        scan_zero_point = Scan::ZERO_POINT,
    }
}
