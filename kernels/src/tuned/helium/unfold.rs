//! Copies each output pixel's window into a vector of its own, padding included.

use dunnock_core::Fault;

use super::walk::Scan;
use super::{Footprint, VECTOR, Walk};

#[cfg(helium)]
type Routine = unsafe extern "C" fn(&mut Scan<'_>, *mut i8, usize);

/// The routine that turns a convolution into a [`Product`](super::Product). A pixel's vector holds
/// the runs of its footprint column by column.
#[derive(Clone, Copy, Debug)]
pub struct Unfold {
    footprint: Footprint,
    depth: usize,
    #[cfg(helium)]
    routine: Routine,
}

impl Unfold {
    /// The instance for a [`Footprint`].
    pub const fn new<const ROWS: usize, const COLUMNS: usize, const RUN: usize>() -> Self {
        const { assert!(ROWS > 0 && COLUMNS > 0 && RUN > 0 && ROWS * COLUMNS * RUN < 1 << 26) };
        let footprint = Footprint { rows: ROWS, columns: COLUMNS, run: RUN };
        Self {
            footprint,
            depth: footprint.bytes(),
            #[cfg(helium)]
            routine: routine::<ROWS, COLUMNS, RUN>,
        }
    }

    /// The twin, for a footprint that is known only at run time.
    #[cfg(not(helium))]
    pub const fn twin(footprint: Footprint) -> Self {
        Self { footprint, depth: footprint.bytes() }
    }

    /// What this instance copies.
    pub const fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// The scratch that `pixels` need. Runs are stored as whole vectors, so the last may spill.
    pub const fn scratch_bytes(&self, pixels: usize) -> usize {
        pixels.saturating_mul(self.depth).saturating_add(VECTOR)
    }

    /// Starts on a band, at its first output pixel and `shift` channels into the input.
    #[inline(always)]
    pub(super) fn start<'a>(
        &'a self,
        walk: &Walk,
        input: &'a [i8],
        (pixel, shift): (usize, usize),
    ) -> Unfolding<'a> {
        // The routine tests each column of runs on its own.
        let column = Footprint { columns: 1, ..self.footprint };
        let loaded = column.run.wrapping_add(VECTOR - 1) / VECTOR * VECTOR;
        Unfolding { unfold: self, scan: walk.scan(input, (pixel, shift), column, loaded) }
    }
}

/// An [`Unfold`] on its way through a band.
pub(super) struct Unfolding<'a> {
    unfold: &'a Unfold,
    scan: Scan<'a>,
}

impl Unfolding<'_> {
    /// Moves back along the row, to copy the last `pixels` again.
    #[inline(always)]
    pub(super) fn rewind(&mut self, pixels: usize) {
        self.scan.rewind(pixels);
    }

    /// Copies the windows of the next `pixels` to the start of `scratch`.
    #[inline(always)]
    pub(super) fn next(&mut self, pixels: usize, scratch: &mut [i8]) -> Result<(), Fault> {
        if pixels == 0 || scratch.len() < self.unfold.scratch_bytes(pixels) {
            return Err(Fault::Buffer);
        }
        self.call(pixels, scratch).ok_or(Fault::Buffer)
    }

    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline(always)]
    fn call(&mut self, pixels: usize, scratch: &mut [i8]) -> Option<()> {
        // SAFETY: `next` has checked the scratch, and the scan was made for this footprint.
        unsafe { (self.unfold.routine)(&mut self.scan, scratch.as_mut_ptr(), pixels) };
        Some(())
    }

    #[cfg(not(helium))]
    fn call(&mut self, pixels: usize, scratch: &mut [i8]) -> Option<()> {
        let Footprint { rows, columns, run } = self.unfold.footprint;
        let mut bytes = scratch.iter_mut();
        for _ in 0..pixels {
            for (column, row) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
                for index in 0..run {
                    *bytes.next()? = self.scan.read(row, column, index)?;
                }
            }
            self.scan.advance();
        }
        Some(())
    }
}

#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<const ROWS: usize, const COLUMNS: usize, const RUN: usize>(
    scan: &mut Scan<'_>,
    scratch: *mut i8,
    pixels: usize,
) {
    routine!("unfold.s", rows = const ROWS, columns = const COLUMNS, run = const RUN)
}
