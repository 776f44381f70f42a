//! Dot products for BATCH_MATMUL.

use dunnock_core::Fault;

use super::loops::dot_s8;
use crate::tuned::matmul::RowDots;

/// For two int8 activations.
#[derive(Clone, Copy, Debug)]
pub struct ByteDots {}

impl RowDots for ByteDots {
    #[inline(always)]
    fn dots(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        dot_s8::run(values, rows, sums)
    }
}
