//! A node, seen together with its tensors.

use super::{Check, Graph, Node, Op, Shape, Tensor};
use crate::base::Problem;

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
}

impl<'a> Site<'a> {
    /// An input that the operator requires.
    pub fn input(self, index: usize) -> &'a Tensor {
        &self.graph[self.node.inputs[index]]
    }

    /// An input that may be left out.
    pub fn optional(self, index: usize) -> Option<&'a Tensor> {
        Some(&self.graph[*self.node.inputs.get(index)?])
    }

    pub fn inputs(self) -> impl ExactSizeIterator<Item = &'a Tensor> + Clone {
        self.node.inputs.iter().map(move |&id| &self.graph[id])
    }

    pub fn output(self, index: usize) -> &'a Tensor {
        &self.graph[self.node.outputs[index]]
    }

    pub fn outputs(self) -> impl ExactSizeIterator<Item = &'a Tensor> + Clone {
        self.node.outputs.iter().map(move |&id| &self.graph[id])
    }

    /// Checks the count of operands and the first one's type, and infers the outputs' shapes.
    pub fn shapes(self) -> Result<Vec<Shape>, Problem> {
        let (rules, found) = (self.node.op.rules(), self.node.inputs.len());
        if !rules.inputs().contains(&found) {
            return Err(Problem::malformed(format!("it cannot take {found} inputs")));
        }
        self.optional(0).map_or(Ok(()), |first| first.expect_type(rules.types()))?;
        let shapes = rules.shapes(self)?;
        match (self.node.outputs.len(), shapes.len()) {
            (found, given) if found != given => {
                Err(Problem::malformed(format!("it has {found} outputs, where it gives {given}")))
            }
            _ => Ok(shapes),
        }
    }

    /// What is wrong with the types and the quantization of a node whose shapes have been inferred.
    pub fn problems(self) -> impl Iterator<Item = Problem> {
        self.node.op.rules().verify(self).into_iter().filter_map(Check::err)
    }

    /// How many of the first inputs hold values that reach the outputs as they are. Their scales have
    /// to be the outputs'.
    pub fn passed_inputs(self) -> usize {
        self.node.op.rules().passed_inputs().min(self.node.inputs.len())
    }

    /// Whether the node does more than write its outputs, so that it is neither folded nor dropped.
    pub fn has_effects(self) -> bool {
        match self.node.op {
            Op::Read(_) => false,
            // A function may do anything, and cannot be called at build time. A check may fault.
            Op::Custom(_) | Op::Expect(_) => true,
            _ => self.inputs().any(Tensor::is_state),
        }
    }
}
