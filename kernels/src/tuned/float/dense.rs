use core::ops::Range;

use dunnock_core::Fault;

use super::loops::Gemv;
use super::loops::gemv_f32::Job;
use crate::base::{Layer, Operands, from};
use crate::tuned::Routine;

/// One input vector times weights that lie in groups of channels. The constants are the weights and
/// the biases, and a unit is a group.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// The loop for whole groups.
    pub body: Routine<Gemv>,
    /// The loop for a narrower last one.
    pub tail: Option<Routine<Gemv>>,
}

impl Dense {
    /// Fills `output` with the channels from `first` on, which starts a group. Without `biases` the
    /// products are added to what it holds.
    #[inline(always)]
    pub(super) fn multiply(
        &self,
        input: &[f32],
        (weights, biases): (&[f32], Option<&[f32]>),
        mut first: usize,
        mut output: &mut [f32],
    ) -> Result<(), Fault> {
        while !output.is_empty() {
            let is_whole = output.len() >= self.body.shape().width;
            let gemv =
                if is_whole { &self.body } else { self.tail.as_ref().ok_or(Fault::Shape)? };
            let groups = output.len().checked_div(gemv.shape().width).ok_or(Fault::Shape)?;
            let channels = groups.wrapping_mul(gemv.shape().width);
            gemv.run(Job {
                input,
                weights: from(weights, first.wrapping_mul(input.len()))?,
                biases: biases.map(|biases| from(biases, first)).transpose()?,
                output: output.split_off_mut(..channels).ok_or(Fault::Buffer)?,
                groups,
            })?;
            first = first.wrapping_add(channels);
        }
        Ok(())
    }
}

impl Layer for Dense {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let constants = (operands.input(1)?, Some(operands.input(2)?));
        let first = band.start.wrapping_mul(self.body.shape().width);
        self.multiply(operands.input(0)?, constants, first, operands.output(0)?)
    }
}
