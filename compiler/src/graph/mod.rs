//! A model as one flat list of operators, with every shape known.
//!
//! Each computed tensor is written by one node, before any reads it. Loops have been unrolled, and
//! the nodes of a branch carry a guard.

mod tensor;

use std::any::Any;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

pub use tensor::{Contents, Tensor, TensorId};

use crate::base::Origin;
use crate::ops::{Operator, Site};

#[derive(Clone, Default)]
pub struct Graph {
    pub tensors: Vec<Tensor>,
    /// In the order in which they run.
    pub nodes: Vec<Node>,
    pub inputs: Vec<Terminal>,
    pub outputs: Vec<Terminal>,
}

/// An input or output of the whole graph.
#[derive(Clone)]
pub struct Terminal {
    pub name: String,
    pub tensor: TensorId,
}

/// An operator with its tensors.
#[derive(Clone)]
pub struct Node {
    pub origin: Origin,
    pub operator: Rc<dyn Operator>,
    /// `None` stands for an optional input that is left out.
    pub inputs: Vec<Option<TensorId>>,
    pub outputs: Vec<TensorId>,
    /// A bool scalar that must be true for the node to run.
    pub guard: Option<TensorId>,
}

impl Node {
    /// A node that always runs, with all its inputs there.
    pub fn new(
        origin: &Origin,
        operator: Rc<dyn Operator>,
        inputs: &[TensorId],
        outputs: &[TensorId],
    ) -> Self {
        let (inputs, outputs) = (inputs.iter().copied().map(Some).collect(), outputs.to_vec());
        Self { origin: origin.clone(), operator, inputs, outputs, guard: None }
    }

    /// The operator, if it is a `T`.
    pub fn operator_as<T: Operator>(&self) -> Option<&T> {
        (&*self.operator as &dyn Any).downcast_ref()
    }

    /// Every tensor that the node reads.
    pub fn reads(&self) -> impl Iterator<Item = TensorId> {
        self.inputs.iter().flatten().chain(&self.guard).copied()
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
