//! Arithmetic on two quantized tensors.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops;
use crate::base::{Layer, Operands};
use crate::tuned::Routine;
use crate::tuned::zip::{Job, Terms};

/// Combines the elements of two inputs. It can run in place.
#[derive(Clone, Copy, Debug)]
pub struct Zip {
    /// The loop.
    pub zip: Routine<loops::Zip>,
    /// Its numbers.
    pub terms: Terms,
    /// The length of a row, if the units are rows. Otherwise they are the elements of one row.
    pub row: Option<usize>,
}

impl Layer for Zip {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        self.zip.run(&self.terms, Job::of(self.row, band.len(), operands)?)
    }
}
