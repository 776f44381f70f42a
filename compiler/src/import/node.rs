//! Checks an operator and adds it to the graph.

use std::rc::Rc;

use super::Importer;
use super::scope::{Scope, Value};
use crate::base::{Origin, Problem};
use crate::graph::{Contents, Node, Tensor, TensorId};
use crate::ops::{self, Identity};
use crate::tflite::FileOperator;

impl<'a> Importer<'a> {
    /// Imports an operator from the registry.
    pub(super) fn ordinary(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let (registration, operator) = ops::import(source, self.options)?;
        let mut inputs = Vec::new();
        let mut known = true;
        for (position, &index) in source.inputs.iter().enumerate() {
            if index == -1 {
                inputs.push(None);
                continue;
            }
            let mut value = self.value(scope, index);
            if !registration.updates(position) {
                value = value.and_then(|value| self.snapshot(value, origin, scope.guard));
            }
            match self.or_unknown(value, Some(origin)) {
                Value::Tensor(id) => inputs.push(Some(id)),
                Value::Variable(_) => return Err(Problem::malformed("an input is a resource")),
                Value::Unknown => known = false,
            }
        }
        if !known {
            return Ok(());
        }
        let outputs = source.outputs.iter().map(|&index| self.declared_output(scope, index));
        let outputs: Vec<_> = outputs.collect::<Result<_, _>>()?;
        let outputs: Vec<_> = outputs.into_iter().map(|tensor| self.graph.add(tensor)).collect();
        let (origin, guard) = (origin.clone(), scope.guard);
        let node = Node { origin, operator, inputs, outputs: outputs.clone(), guard };
        registration.admit(self.graph.site(&node))?;
        if self.add_node(node)? {
            source
                .outputs
                .iter()
                .zip(outputs)
                .for_each(|(&index, id)| scope.bind(index, Value::Tensor(id)));
        }
        Ok(())
    }

    /// Infers a node's shapes and verifies it, then folds or appends it. Returns whether its outputs
    /// are fit for checking later nodes.
    pub(super) fn add_node(&mut self, node: Node) -> Result<bool, Problem> {
        let shapes = node.operator.shapes(self.graph.site(&node))?;
        if shapes.len() != node.outputs.len() {
            let (found, expected) = (node.outputs.len(), shapes.len());
            return Err(Problem::malformed(format!(
                "it has {found} outputs, where it gives {expected}"
            )));
        }
        for (&id, shape) in node.outputs.iter().zip(shapes) {
            let tensor = &mut self.graph[id];
            if tensor.shape != shape && !tensor.shape.is_empty() {
                self.progress.stale_shape.get_or_insert_with(|| tensor.name.to_string());
            }
            tensor.shape = shape;
            tensor.check_limits().map_err(|problem| problem.on(tensor))?;
        }
        let site = self.graph.site(&node);
        let problems: Vec<_> =
            node.operator.verify(site).into_iter().filter_map(Result::err).collect();
        if !problems.is_empty() {
            let varies = site.inputs().any(|input| !input.is_constant());
            problems.into_iter().for_each(|problem| self.report(problem.at(&node.origin)));
            return Ok(varies);
        }
        match self.fold(&node)? {
            Some(outputs) => {
                for (&id, bytes) in node.outputs.iter().zip(outputs) {
                    self.graph[id].contents = Contents::Constant(bytes.into());
                }
            }
            None => self.graph.nodes.push(node),
        }
        Ok(true)
    }

    /// The value that a state has at this point, as a tensor that does not change afterwards.
    pub(super) fn snapshot(
        &mut self,
        value: Value,
        origin: &Origin,
        guard: Option<TensorId>,
    ) -> Result<Value, Problem> {
        match value {
            Value::Tensor(id) if self.graph[id].is_state() => {
                self.reinterpret(id, self.graph[id].clone(), origin, guard).map(Value::Tensor)
            }
            _ => Ok(value),
        }
    }

    /// A new tensor like `output` that holds the bytes of `input`.
    pub(super) fn reinterpret(
        &mut self,
        input: TensorId,
        output: Tensor,
        origin: &Origin,
        guard: Option<TensorId>,
    ) -> Result<TensorId, Problem> {
        let output = self.graph.add(Tensor { contents: Contents::Computed, ..output });
        self.add_node(Node { guard, ..Node::new(origin, Rc::new(Identity), &[input], &[output]) })?;
        Ok(output)
    }
}
