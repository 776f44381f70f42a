//! Dot products for BATCH_MATMUL.

use dunnock_core::Fault;

use super::loops::{Zip, dot_s8};
use crate::tuned::Routine;
use crate::tuned::matmul::RowDots;
use crate::tuned::zip::{Job, Terms};

/// For two int8 activations.
#[derive(Clone, Copy, Debug)]
pub struct ByteDots {
    /// Rescales a difference of sums.
    pub zip: Routine<Zip>,
    /// Its numbers.
    pub terms: Terms,
}

impl RowDots for ByteDots {
    #[inline(always)]
    fn dots(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        dot_s8::run(values, rows, sums)
    }

    #[inline(always)]
    fn rescale(&self, sums: [&[i32]; 2], own: i32, output: &mut [i8]) -> Result<(), Fault> {
        let (inputs, length) = (sums.map(|sums| Some(bytemuck::cast_slice(sums))), output.len());
        self.zip.run(
            &Terms { zero_points: [own, 0], ..self.terms },
            Job { inputs, output, rows: 1, length },
        )
    }
}
