//! Dense layers, straight from the input's bytes.

use core::ops::Range;

use dunnock_core::Fault;

use super::clamp;
use super::loops::{self, Clamp, copy_s32, dense_s8};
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

/// The same for a few outputs of a long vector, which is then never needed whole. Its units are pieces of
/// the vector, in order, and the weights lie piece by piece. Output 1 keeps the records between bands.
#[derive(Clone, Copy, Debug)]
pub struct PiecewiseDense {
    /// How many there are.
    pub pieces: usize,
    /// Takes each but the last.
    pub partial: Routine<loops::Dense>,
    /// Takes that, and computes the outputs.
    pub last: Routine<loops::Dense>,
    /// The activation, if it clamps more than saturation does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for PiecewiseDense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut inputs, weights) = (operands.input(0)?, operands.input(1)?);
        let (constants, output) = (operands.input(2)?, operands.output::<i8>(0)?);
        let (records, dense_s8::Reach { pair, common, .. }) =
            (operands.output(1)?, self.last.reach);
        let (common, first) = constants.split_at_checked(common).ok_or(Fault::Buffer)?;
        if band.start == 0 {
            copy_s32::run(first, records);
        }
        let (outputs, words) = (output.len(), output.len().div_ceil(2).wrapping_mul(pair));
        for piece in band {
            let weights = from(weights, piece.wrapping_mul(words))?;
            if piece.wrapping_add(1) < self.pieces {
                self.partial.add(dense_s8::Piece { inputs, weights, common, records, outputs })?;
                inputs = from(inputs, self.partial.shape.depth)?;
            } else {
                self.last.run(dense_s8::Job { inputs, weights, common, records, output })?;
                clamp(&self.clamp, output);
            }
        }
        Ok(())
    }
}
