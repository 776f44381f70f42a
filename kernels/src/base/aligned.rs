//! Lets the compiler choose whether a layer's copies may make unaligned accesses.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Layer, Operands};

/// A layer of a model that was compiled for strict alignment.
#[derive(Clone, Copy, Debug)]
pub struct Aligned<L> {
    /// The layer.
    pub layer: L,
}

impl<L: Layer> Layer for Aligned<L> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        self.layer.run_aligned(band, operands)
    }
}

/// A [`Layer`] that moves bytes as words, and so comes in both forms.
pub trait Copying: Sync {
    /// [`Layer::run`]. If `ALIGNED`, no access is unaligned.
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault>;
}

impl<L: Copying> Layer for L {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        self.run_with::<false>(band, operands)
    }

    fn run_aligned(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        self.run_with::<true>(band, operands)
    }
}
