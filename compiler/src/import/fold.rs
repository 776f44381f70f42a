//! Computes operators at build time, with the kernels that would have run on the device.

use super::Importer;
use crate::base::{Problem, limits};
use crate::graph::{Node, Tensor};
use crate::lower::Lowered;
use crate::plan;
use crate::task::Task;

/// The estimated cycles that folding may take in all. What is left then runs on the device.
const WORK: f64 = 1e9;

#[derive(Default)]
pub struct Totals {
    pub operators: usize,
    bytes: usize,
    work: f64,
}

impl Importer<'_> {
    /// The bytes of a verified node's outputs, if they are known and worth storing.
    pub(super) fn fold(&mut self, node: &Node) -> Result<Option<Vec<Vec<u8>>>, Problem> {
        let site = self.graph.site(node);
        let output_bytes: usize = site.outputs().map(Tensor::bytes).sum();
        let input_bytes: usize = site.inputs().map(Tensor::bytes).sum();
        // Widening int4 to float32 is the most that a constant grows by. A large FILL stays a call.
        let worthwhile = self.is_initializing() || output_bytes <= 8 * input_bytes + 4096;
        let outputs = if site.has_effects() {
            None
        } else if output_bytes == 0 {
            Some(vec![Vec::new(); node.outputs.len()])
        } else if let Some(outputs) = node.operator.fold(site) {
            Some(outputs)
        } else if worthwhile && site.inputs().all(Tensor::is_constant) {
            self.evaluate(node)?
        } else {
            None
        };
        if outputs.is_some() {
            self.progress.folded.operators += 1;
            self.progress.folded.bytes += output_bytes;
            self.within(
                self.progress.folded.bytes,
                limits::FOLDED_BYTES,
                "or more bytes of folded constants",
            )?;
        }
        Ok(outputs)
    }

    fn evaluate(&mut self, node: &Node) -> Result<Option<Vec<Vec<u8>>>, Problem> {
        let site = self.graph.site(node);
        let moved: usize = site.inputs().chain(site.outputs()).map(Tensor::bytes).sum();
        self.progress.folded.work += moved as f64;
        if self.progress.folded.work > WORK {
            return Ok(None);
        }
        let lowered = Lowered::alone(&self.graph, node)?;
        self.progress.folded.work += lowered.tasks.iter().map(Task::cycles).sum::<f64>();
        let planned = plan::apart(&lowered);
        if self.progress.folded.work > WORK || planned.plan.arena_bytes > limits::RAM_BYTES {
            return Ok(None);
        }
        planned.evaluate().map(Some).map_err(|fault| {
            Problem::new(format!("with its constant inputs, {fault}"), "Correct the model.")
        })
    }
}
