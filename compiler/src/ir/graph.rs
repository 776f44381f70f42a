//! Nodes, and the graph that holds them with their tensors.

use std::ops::{Index, IndexMut};

use super::{Check, Contents, Op, Site, Tensor, TensorId};
use crate::base::{Origin, Problem};

/// A model. Each computed tensor is written by one node, before any reads it. Loops have been
/// unrolled, and the nodes of a branch carry a guard.
#[derive(Clone, Default)]
pub struct Graph {
    pub tensors: Vec<Tensor>,
    /// In the order in which they run.
    pub nodes: Vec<Node>,
    pub inputs: Vec<Terminal>,
    pub outputs: Vec<Terminal>,
    /// The input that arrives in parts, if one does.
    pub rows: Option<Rows>,
}

/// An input that the caller writes a row at a time, while the first layers run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    /// Its index among the inputs.
    pub input: usize,
    /// How many rows it has.
    pub count: usize,
    /// The size of each.
    pub bytes: usize,
}

/// An input or output of the whole graph.
#[derive(Clone)]
pub struct Terminal {
    pub name: String,
    pub tensor: TensorId,
}

/// An operator with its tensors.
#[derive(Clone, Debug)]
pub struct Node {
    pub origin: Origin,
    pub op: Op,
    /// In the order that the operator's docs give. Optional ones come last.
    pub inputs: Vec<TensorId>,
    pub outputs: Vec<TensorId>,
    /// A bool scalar that must be true for the node to run.
    pub guard: Option<TensorId>,
}

impl Node {
    /// A node that always runs.
    pub fn new(
        origin: &Origin,
        op: impl Into<Op>,
        inputs: &[TensorId],
        outputs: &[TensorId],
    ) -> Self {
        let (inputs, outputs) = (inputs.to_vec(), outputs.to_vec());
        Self { origin: origin.clone(), op: op.into(), inputs, outputs, guard: None }
    }

    /// Another node with this one's origin and guard.
    pub fn beside(&self, op: impl Into<Op>, inputs: &[TensorId], outputs: &[TensorId]) -> Self {
        Self { guard: self.guard, ..Self::new(&self.origin, op, inputs, outputs) }
    }

    /// Every tensor that the node reads.
    pub fn reads(&self) -> impl Iterator<Item = TensorId> {
        self.inputs.iter().chain(&self.guard).copied()
    }
}

/// Who writes and who reads each tensor, as indices of nodes.
pub struct Links {
    pub producers: Vec<Option<usize>>,
    /// A node that reads a tensor twice is listed twice.
    pub consumers: Vec<Vec<usize>>,
    pub is_output: Vec<bool>,
}

impl Links {
    /// The node that reads `tensor`, if nothing else does.
    pub fn sole_consumer(&self, tensor: TensorId) -> Option<usize> {
        match self.consumers[tensor][..] {
            [node] if !self.is_output[tensor] => Some(node),
            _ => None,
        }
    }
}

impl Graph {
    pub fn add(&mut self, tensor: Tensor) -> TensorId {
        let id = self.tensors.len();
        self.tensors.push(Tensor { id, ..tensor });
        id
    }

    pub fn site<'a>(&'a self, node: &'a Node) -> Site<'a> {
        Site { graph: self, node }
    }

    /// Each node with its tensors, in order.
    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        self.nodes.iter().map(|node| self.site(node))
    }

    pub fn links(&self) -> Links {
        let count = self.tensors.len();
        let mut links = Links {
            producers: vec![None; count],
            consumers: vec![Vec::new(); count],
            is_output: vec![false; count],
        };
        for (index, node) in self.nodes.iter().enumerate() {
            node.reads().for_each(|tensor| links.consumers[tensor].push(index));
            node.outputs.iter().for_each(|&tensor| links.producers[tensor] = Some(index));
        }
        self.outputs.iter().for_each(|output| links.is_output[output.tensor] = true);
        links
    }

    /// Checks the order of the nodes, and runs each one's shape rule and checks again.
    pub fn check(&self) -> Check {
        let mut defined: Vec<_> =
            self.tensors.iter().map(|tensor| tensor.contents != Contents::Computed).collect();
        self.inputs.iter().for_each(|input| defined[input.tensor] = true);
        let unwritten = |id| Problem::malformed("it is read before it is written").on(&self[id]);
        for site in self.sites() {
            let mut check = || {
                if let Some(id) = site.node.reads().find(|&id| !defined[id]) {
                    return Err(unwritten(id));
                }
                for (output, shape) in site.outputs().zip(site.shapes()?) {
                    output.expect_shape(&shape)?;
                    if std::mem::replace(&mut defined[output.id], true) {
                        return Err(Problem::malformed("it is written twice").on(output));
                    }
                }
                site.problems().next().map_or(Ok(()), Err)
            };
            check().map_err(|problem| problem.at(&site.node.origin))?;
        }
        let missing = self.outputs.iter().find(|output| !defined[output.tensor]);
        missing.map_or(Ok(()), |output| Err(unwritten(output.tensor)))
    }
}

impl Index<TensorId> for Graph {
    type Output = Tensor;

    fn index(&self, id: TensorId) -> &Tensor {
        &self.tensors[id]
    }
}

impl IndexMut<TensorId> for Graph {
    fn index_mut(&mut self, id: TensorId) -> &mut Tensor {
        &mut self.tensors[id]
    }
}
