//! Builds a graph node by node, for any format: infers shapes, verifies, brings scales together and
//! folds constants, within the limits. It goes on past a problem, so that all are reported at once.

mod fold;
mod scales;

use std::collections::HashSet;

use crate::base::{Problem, limits};
use crate::ir::{Check, Graph, Node, Tensor};
use crate::lower::lower;
use crate::target::Target;
use crate::task::Goal;

/// More problems than anyone reads.
const MAX_PROBLEMS: usize = 1000;

#[derive(Default)]
pub struct Builder {
    /// Tensors, inputs and outputs are added to it directly, and nodes through [`add`](Self::add).
    pub graph: Graph,
    /// Whether to fold even the nodes whose results take more flash than they are worth.
    pub fold_all: bool,
    problems: Vec<Problem>,
    reported: HashSet<Problem>,
    stopped: bool,
    folded: fold::Totals,
    operators: usize,
    tensor_uses: usize,
    constant_bytes: usize,
}

impl Builder {
    /// Infers a node's shapes and verifies it, then folds or appends it. Returns whether its outputs
    /// are fit for checking later nodes.
    fn append(&mut self, node: Node) -> Result<bool, Problem> {
        for (&id, shape) in node.outputs.iter().zip(self.graph.site(&node).shapes()?) {
            let tensor = &mut self.graph[id];
            tensor.shape = shape;
            tensor.check_limits().map_err(|problem| problem.on(&tensor))?;
        }
        let site = self.graph.site(&node);
        let problems: Vec<_> = site.problems().collect();
        if !problems.is_empty() {
            let varies = site.inputs().any(|input| !input.is_constant());
            problems.into_iter().for_each(|problem| self.report(problem.at(&node.origin)));
            return Ok(varies);
        }
        match self.fold(&node)? {
            Some(values) => self.define(&node.outputs, values)?,
            None => self.graph.nodes.push(node),
        }
        Ok(true)
    }

    /// The graph and what there is to say about it, or every problem.
    pub fn finish(mut self) -> Result<(Graph, Vec<String>), Vec<Problem>> {
        self.check_terminals();
        if self.problems.is_empty() {
            let count = self.folded.operators;
            let note = (count > 0).then(|| format!("Computed {count} operators at build time."));
            return Ok((self.graph, note.into_iter().collect()));
        }
        // A refused model is never lowered, so this adds what lowering would have found.
        if !self.stopped
            && let Err(problems) = lower(&self.graph, Goal::fastest(Target::HOST), &[], &[])
        {
            problems.into_iter().for_each(|problem| self.report(problem));
        }
        Err(self.problems)
    }

    fn check_terminals(&mut self) {
        let terminals = self.graph.inputs.iter().chain(&self.graph.outputs);
        let problems: Vec<_> = terminals
            .filter_map(|terminal| expect_port(&self.graph[terminal.tensor]).err())
            .collect();
        // An operator has usually said the same of this tensor already.
        for problem in problems {
            let same =
                |other: &Problem| (&other.tensor, &other.what) == (&problem.tensor, &problem.what);
            if !self.problems.iter().any(same) {
                self.report(problem);
            }
        }
    }

    pub fn report(&mut self, problem: Problem) {
        if !self.stopped && self.reported.insert(problem.clone()) {
            self.problems.push(problem);
            self.stopped = self.problems.len() >= MAX_PROBLEMS;
        }
    }

    /// One that has been reported, for an importer that stops at a node which had some.
    pub fn last_problem(&self) -> Problem {
        self.problems.last().cloned().expect("there is a problem")
    }

    pub fn problem_count(&self) -> usize {
        self.problems.len()
    }

    /// Whether a limit has been passed, after which nothing more is read.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    pub fn count_operator(&mut self) -> Check {
        self.operators += 1;
        self.within(self.operators, limits::OPERATORS, "or more operators once loops are unrolled")
    }

    pub fn count_tensor_use(&mut self) -> Check {
        self.tensor_uses += 1;
        self.within(self.tensor_uses, limits::TENSOR_USES, "or more uses of tensors")
    }

    /// Many tensors can point at one buffer, so a file's size does not bound what they hold.
    pub fn count_constant(&mut self, bytes: usize) -> Check {
        self.constant_bytes += bytes;
        self.within(self.constant_bytes, limits::CONSTANT_BYTES, "or more bytes of constants")
    }

    /// Checks a limit on the whole model, past which the import stops.
    pub fn within(&mut self, count: usize, limit: usize, what: &str) -> Check {
        limits::check(count, limit, what).inspect_err(|problem| {
            self.report(problem.clone());
            self.stopped = true;
        })
    }
}

/// Checks that a tensor can be an input or output of a model.
fn expect_port(tensor: &Tensor) -> Check {
    if tensor.dtype == dunnock_core::DType::Int4 {
        let remedy = "Convert again with int8 inputs and outputs.";
        return Err(Problem::new("an input or output cannot be int4", remedy).on(tensor));
    }
    if tensor.dtype == dunnock_core::DType::Complex64 {
        let remedy = "Take its real and imaginary parts or its magnitude in the model.";
        return Err(Problem::new("an input or output cannot be complex64", remedy).on(tensor));
    }
    if let count @ 2.. = tensor.quantization.len()
        && tensor.dtype.integer_range().is_some()
    {
        let what = format!("it has {count} scales, and an input or output can have one");
        return Err(Problem::quantization(what).on(tensor));
    }
    tensor.port_affine().map(drop)
}
