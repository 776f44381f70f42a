//! One node as a model of its own, so that it can run at build time.

use dunnock_core::Fault;
use dunnock_kernels::schedule::Memory;

use super::{Goal, Lowered, Lowering};
use crate::base::Problem;
use crate::execute::AlignedBytes;
use crate::graph::{Graph, Node};
use crate::plan::Planned;
use crate::target::Target;

impl Lowered {
    /// The tasks of a node whose inputs are all constant, whatever its guard says.
    pub fn alone(graph: &Graph, node: &Node) -> Result<Self, Problem> {
        let mut lowering = Lowering::new(Goal::fastest(Target::HOST));
        lowering.node(graph, &Node { guard: None, ..node.clone() }, 0)?;
        Ok(lowering.finish(&[], &graph.site(node).outputs().collect::<Vec<_>>(), 0))
    }
}

impl Planned {
    /// The outputs of a plan that has neither inputs nor state.
    pub fn evaluate(&self) -> Result<Vec<Vec<u8>>, Fault> {
        let mut arena = AlignedBytes::zeroed(self.plan.arena_bytes);
        self.plan.run(&mut Memory { arena: arena.bytes_mut(), state: &mut [] })?;
        Ok(self.outputs.iter().map(|span| arena.bytes()[span.clone()].to_vec()).collect())
    }
}
