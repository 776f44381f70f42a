//! Computes operators at build time.

use super::Builder;
use crate::base::{Problem, limits};
use crate::eval::Evaluation;
use crate::ir::{Check, Contents, Node, Op, Tensor, TensorId};

/// The estimated cycles that folding may take in all. What is left then runs on the device.
const WORK: f64 = 1e9;

#[derive(Default)]
pub struct Totals {
    pub operators: usize,
    bytes: usize,
    work: f64,
}

impl Builder {
    /// Makes constants of an operator's `outputs`, whose shapes are set.
    pub fn define(&mut self, outputs: &[TensorId], values: Vec<Vec<u8>>) -> Check {
        self.folded.operators += 1;
        for (&id, bytes) in outputs.iter().zip(values) {
            self.folded.bytes += bytes.len();
            self.graph[id].contents = Contents::Constant(bytes.into());
        }
        self.within(self.folded.bytes, limits::FOLDED_BYTES, "or more bytes of folded constants")
    }

    /// The bytes of a verified node's outputs, if they are known and worth storing.
    pub(super) fn fold(&mut self, node: &Node) -> Result<Option<Vec<Vec<u8>>>, Problem> {
        let site = self.graph.site(node);
        let output_bytes: usize = site.outputs().map(Tensor::bytes).sum();
        let input_bytes: usize = site.inputs().map(Tensor::bytes).sum();
        // Widening int4 to float32 is the most that a constant grows by. A large fill stays a call.
        let worthwhile = self.fold_all || output_bytes <= 8 * input_bytes + 4096;
        match &node.op {
            _ if site.has_effects() => return Ok(None),
            _ if output_bytes == 0 => return Ok(Some(vec![Vec::new(); node.outputs.len()])),
            Op::Reduction(reduction) if input_bytes == 0 => {
                let element = reduction.of_nothing(site.output(0).dtype);
                return Ok(element.map(|element| vec![element.repeat(site.output(0).elements())]));
            }
            _ if worthwhile && site.inputs().all(Tensor::is_constant) => {}
            _ => return Ok(None),
        }

        self.folded.work += (input_bytes + output_bytes) as f64;
        if self.folded.work > WORK {
            return Ok(None);
        }
        let evaluation = Evaluation::new(site)?;
        self.folded.work += evaluation.cycles();
        if self.folded.work > WORK || evaluation.bytes() > limits::RAM_BYTES {
            return Ok(None);
        }
        let faulty = |fault| {
            Problem::new(format!("with its constant inputs, {fault}"), "Correct the model.")
        };
        evaluation.run().map(Some).map_err(faulty)
    }
}
