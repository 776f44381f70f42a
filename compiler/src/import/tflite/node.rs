//! Reads an operator, and adds what it stands for to the graph.

use dunnock_core::DType;

use super::file::FileOperator;
use super::operators::{Reader, Reading, Source};
use super::scope::{Scope, Value};
use super::{Importer, Progress, differences};
use crate::base::{Origin, Problem};
use crate::import::Difference;
use crate::import::builder::Builder;
use crate::ir::control::Read;
use crate::ir::{Check, Contents, Node, Op, Tensor, TensorId};

/// The index of an optional input that is left out.
const ABSENT: i32 = -1;

impl<'a> Importer<'a> {
    /// Imports an operator that has a [`Reader`].
    pub(super) fn ordinary(
        &mut self,
        scope: &mut Scope<'a>,
        operator: &FileOperator<'_>,
        origin: &Origin,
    ) -> Check {
        let reader = Reader::find(operator.code, self.choices)?;
        let Some(inputs) = self.inputs(scope, operator, reader, origin)? else { return Ok(()) };
        let declared = operator.outputs.iter().map(|&index| match reader.keeps_output {
            true => self.declared(scope, index),
            false => self.declared_output(scope, index),
        });
        let declared: Vec<_> = declared.collect::<Result<_, _>>()?;
        let (graph, choices, subgraph) = (&self.builder.graph, self.choices, &scope.subgraph);
        let inputs = inputs.into_iter().map(|id| Some(&graph[id?])).collect();
        let (reading, fault) =
            reader.read(&Source { operator, inputs, outputs: &declared, subgraph, choices })?;

        let outputs: Vec<_> =
            declared.iter().map(|tensor| self.builder.graph.add(tensor.clone())).collect();
        let node = |op, inputs| Node {
            origin: origin.clone(),
            op,
            inputs,
            outputs: outputs.clone(),
            guard: scope.guard,
        };
        let usable = match reading {
            Reading::Node(op @ (Op::Lstm(_) | Op::Svdf(_)), inputs) => {
                let inputs = self.widened(inputs)?;
                self.add(node(op, inputs))?
            }
            Reading::Expecting(expect, found, op, inputs) => {
                self.add(Node { outputs: Vec::new(), ..node(expect.into(), vec![found]) })?;
                self.add(node(op, inputs))?
            }
            Reading::Circular(input) => {
                self.circular_buffer(input, outputs[0], origin, scope.guard)?
            }
            Reading::Constants(all) => self.builder.define(&outputs, all).map(|()| true)?,
            Reading::Node(op, inputs) => self.add(node(op, inputs))?,
            Reading::Stateful(op, mut inputs, state) => {
                state.check_limits()?;
                self.builder.count_constant(state.bytes())?;
                let state = || {
                    self.builder
                        .graph
                        .add(Tensor { contents: Contents::State(state.zeros()), ..state })
                };
                // The passes of a loop share it.
                inputs.push(*self.progress.own_states.entry(origin.clone()).or_insert_with(state));
                self.add(node(op, inputs))?
            }
            Reading::Chain([first, last], inputs) => {
                self.builder.add_then(node(first, inputs), last)?
            }
            Reading::Constant(shape, bytes) => {
                self.builder.graph[outputs[0]].shape = shape;
                self.builder.define(&outputs, vec![bytes]).map(|()| true)?
            }
        };
        self.differ(origin, fault);
        for ((&index, id), declared) in
            operator.outputs.iter().zip(outputs).zip(declared).filter(|_| usable)
        {
            if declared.shape != self.builder.graph[id].shape && !declared.shape.is_empty() {
                self.progress.stale_shape.get_or_insert_with(|| declared.name.to_string());
            }
            scope.bind(index, Value::Tensor(id));
        }
        Ok(())
    }

    /// An operator's inputs, unless one is the result of something that failed.
    fn inputs(
        &mut self,
        scope: &Scope<'a>,
        operator: &FileOperator<'_>,
        reader: &Reader,
        origin: &Origin,
    ) -> Result<Option<Vec<Option<TensorId>>>, Problem> {
        let (mut inputs, mut known) = (Vec::new(), true);
        for (position, &index) in operator.inputs.iter().enumerate() {
            if index == ABSENT {
                inputs.push(None);
                continue;
            }
            let mut value = self.value(scope, index);
            if !reader.updates(position) {
                value = value.and_then(|value| self.snapshot(value, origin, scope.guard));
            }
            match self.or_unknown(value, Some(origin)) {
                Value::Tensor(id) => inputs.push(Some(id)),
                Value::Variable(_) => return Err(Problem::malformed("an input is a resource")),
                Value::Unknown => known = false,
            }
        }
        Ok(known.then_some(inputs))
    }

    /// The inputs of a layer that has no hybrid kernel, with float32 weights if its values are float32.
    fn widened(&mut self, mut inputs: Vec<TensorId>) -> Result<Vec<TensorId>, Problem> {
        let is_float = self.builder.graph[inputs[0]].dtype == DType::Float32;
        for id in inputs.iter_mut().filter(|_| is_float) {
            let tensor = &self.builder.graph[*id];
            if tensor.dtype == DType::Int8 && tensor.is_constant() {
                let (affine, values) = (tensor.affine()?, tensor.values::<i8>()?);
                let values =
                    Vec::from_iter(values.into_iter().map(|value| affine.dequantize(value.into())));
                let wide = Tensor::new(&tensor.name, DType::Float32, tensor.shape.clone())
                    .holding(&values);
                self.builder.count_constant(wide.bytes())?;
                (*id, self.progress.widened) = (self.builder.graph.add(wide), true);
            }
        }
        Ok(inputs)
    }

    /// Adds a node, and notes whether TFLM would give other results for it.
    pub(super) fn add(&mut self, node: Node) -> Result<bool, Problem> {
        let usable = self.builder.add(node.clone())?;
        let site = self.builder.graph.site(&node);
        if Builder::rescales(site)? {
            self.differ(&node.origin, Some(differences::IGNORES_SCALES));
        } else if self.builder.problem_count() == 0
            && self.progress.compared.insert(node.origin.clone())
        {
            self.differ(&node.origin, differences::fault(site));
        }
        Ok(usable)
    }

    pub(super) fn differ(&mut self, origin: &Origin, fault: Option<&'static str>) {
        let Progress { differences, named, .. } = &mut self.progress;
        let difference = fault.map(|fault| Difference { origin: origin.clone(), fault });
        differences.extend(difference.filter(|difference| named.insert(difference.clone())));
    }

    /// The value that a state has at this point, as a tensor that does not change afterwards.
    pub(super) fn snapshot(
        &mut self,
        value: Value,
        origin: &Origin,
        guard: Option<TensorId>,
    ) -> Result<Value, Problem> {
        match value {
            Value::Tensor(id) if self.builder.graph[id].is_state() => self
                .read_state(id, &self.builder.graph[id].clone(), origin, guard)
                .map(Value::Tensor),
            _ => Ok(value),
        }
    }

    /// A new tensor `like` this one, with the values that `state` has at this point.
    pub(super) fn read_state(
        &mut self,
        state: TensorId,
        like: &Tensor,
        origin: &Origin,
        guard: Option<TensorId>,
    ) -> Result<TensorId, Problem> {
        let (read, output) =
            (Read { shape: like.shape.clone() }, self.builder.graph.add(like.twin()));
        let node = Node { guard, ..Node::new(origin, read, &[state], &[output]) };
        let rescales = Builder::rescales(self.builder.graph.site(&node))?;
        self.differ(origin, rescales.then_some(differences::IGNORES_SCALES));
        self.builder.add(node).map(|_| output)
    }

    /// The values of `input` in the scale of `like`, by way of a node beside `node` if that differs.
    pub(super) fn rescaled(
        &mut self,
        input: TensorId,
        like: &Tensor,
        node: &Node,
    ) -> Result<TensorId, Problem> {
        let output = self.builder.rescaled(input, like, node)?;
        self.differ(&node.origin, (output != input).then_some(differences::IGNORES_SCALES));
        Ok(output)
    }
}
