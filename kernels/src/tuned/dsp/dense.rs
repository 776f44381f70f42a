//! Dense layers, straight from the input's bytes.

use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{self, Clamp, dense_s8};
use crate::base::{Layer, Operands, from};
use crate::tuned::Routine;

/// One vector times a matrix. Its inputs are the values, the weights and the rest of the constants:
/// the words that all channels have in common, then the records. Layers that differ only in their
/// quantization thus share their weights. Its units are groups of outputs, and it needs no scratch.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// Computes the outputs.
    pub dense: Routine<loops::Dense>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (inputs, weights) = (operands.input(0)?, operands.input(1)?);
        let (constants, output) = (operands.input(2)?, operands.output(0)?);
        let dense_s8::Reach { group, pair, record, common } = self.dense.reach;
        let (common, records) = constants.split_at_checked(common).ok_or(Fault::Buffer)?;
        let pairs = band.start.wrapping_mul(group / 2);
        let weights = from(weights, pairs.wrapping_mul(pair))?;
        let records = from(records, pairs.wrapping_mul(record))?;
        self.dense.run(dense_s8::Job { inputs, weights, common, records, output })?;
        clamp(&self.clamp, output);
        Ok(())
    }
}
