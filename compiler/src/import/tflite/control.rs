//! IF, WHILE and STABLEHLO_COMPOSITE, whose subgraphs are inlined.

use dunnock_core::DType;

use super::Importer;
use super::file::FileOperator;
use super::schema::options::{r#if, r#while};
use super::scope::{Scope, Value};
use crate::base::{Origin, Problem, limits};
use crate::ir::control::{Branch, Merge};
use crate::ir::movement::Reshape;
use crate::ir::{Node, Tensor, TensorId};

impl<'a> Importer<'a> {
    /// Inlines both branches of an IF under guards, or the one that a constant condition takes.
    pub(super) fn branch(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let options = source.options()?;
        let subgraphs: [i32; 2] =
            [options.get(r#if::THEN_SUBGRAPH_INDEX)?, options.get(r#if::ELSE_SUBGRAPH_INDEX)?];
        let inputs = self.values(scope, &source.inputs)?;
        let (&condition, arguments) = inputs.split_first().ok_or_else(no_condition)?;
        let condition = self.snapshot(condition, origin, scope.guard)?;
        let Some(condition) = self.condition(condition)? else { return Ok(()) };
        if let Some(truth) = self.builder.graph[condition].data() {
            let taken = subgraphs[usize::from(truth[0] == 0)];
            let results = self.call(scope, taken, arguments, scope.guard, origin)?;
            return self.receive(scope, &source.outputs, &results, origin);
        }
        let guards =
            [(); 2].map(|()| self.builder.graph.add(Tensor::new("guard", DType::Bool, vec![])));
        let inputs: Vec<_> = [condition].into_iter().chain(scope.guard).collect();
        self.add(Node::new(origin, Branch, &inputs, &guards))?;
        let then = self.call(scope, subgraphs[0], arguments, Some(guards[0]), origin)?;
        let otherwise = self.call(scope, subgraphs[1], arguments, Some(guards[1]), origin)?;
        if then.len() != otherwise.len() {
            return Err(Problem::malformed("its branches give different numbers of results"));
        }
        let mut results = Vec::new();
        for pair in then.into_iter().zip(otherwise) {
            results.push(match pair {
                (first, second) if first == second => first,
                (Value::Tensor(first), Value::Tensor(second)) => {
                    let like = self.builder.graph[first].twin();
                    let merged = self.builder.graph.add(like.clone());
                    let mut node =
                        Node::new(origin, Merge, &[first, second, guards[0], guards[1]], &[merged]);
                    node.inputs[1] = self.rescaled(
                        second,
                        &like,
                        &Node { guard: Some(guards[1]), ..node.clone() },
                    )?;
                    self.add(node)?;
                    Value::Tensor(merged)
                }
                (Value::Unknown, _) | (_, Value::Unknown) => Value::Unknown,
                _ => {
                    return Err(Problem::new(
                        "it chooses between variables",
                        "Choose between their values instead.",
                    ));
                }
            });
        }
        self.receive(scope, &source.outputs, &results, origin)
    }

    /// Inlines the body of a WHILE for as long as its condition folds to true.
    pub(super) fn unroll(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let options = source.options()?;
        let (test, body): (i32, i32) = (
            options.get(r#while::COND_SUBGRAPH_INDEX)?,
            options.get(r#while::BODY_SUBGRAPH_INDEX)?,
        );
        let mut values = self.values(scope, &source.inputs)?;
        let problems = self.builder.problem_count();
        // After a problem, further passes would only repeat it.
        while self.builder.problem_count() == problems {
            self.builder.count_operator()?;
            let results = self.call(scope, test, &values, scope.guard, origin)?;
            let condition = *results.first().ok_or_else(no_condition)?;
            let Some(condition) = self.condition(condition)? else { break };
            match self.builder.graph[condition].data() {
                Some(truth) if truth[0] == 0 => {
                    return self.receive(scope, &source.outputs, &values, origin);
                }
                Some(_) => values = self.call(scope, body, &values, scope.guard, origin)?,
                None => {
                    // The body may have problems of its own.
                    self.call(scope, body, &values, scope.guard, origin)?;
                    return Err(Problem::new(
                        "its trip count depends on the data, so its run time has no bound",
                        "Give the loop a fixed count, or a recurrent layer a fixed sequence length \
                         and batch size, or move the loop into the firmware.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Inlines the subgraph that spells a composite out in other operators.
    pub(super) fn decompose(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let arguments = self.values(scope, &source.inputs)?;
        let results = self.call(scope, source.decomposition()?, &arguments, scope.guard, origin)?;
        self.receive(scope, &source.outputs, &results, origin)
    }

    fn condition(&self, value: Value) -> Result<Option<TensorId>, Problem> {
        match value {
            Value::Tensor(id) => {
                self.builder.graph[id].expect_type(&[DType::Bool])?;
                self.builder.graph[id].expect_elements(1).map(|()| Some(id))
            }
            Value::Variable(_) => Err(no_condition()),
            Value::Unknown => Ok(None),
        }
    }

    /// Inlines one pass through a subgraph, and returns its results.
    pub(super) fn call(
        &mut self,
        caller: &Scope<'a>,
        subgraph: i32,
        arguments: &[Value],
        guard: Option<TensorId>,
        origin: &Origin,
    ) -> Result<Vec<Value>, Problem> {
        self.builder.within(
            caller.depth + 1,
            limits::NESTING,
            "or more subgraphs inside each other, as in a cycle",
        )?;
        let mut scope = Scope::new(self.file, subgraph, guard, caller.depth + 1)?;
        let (inputs, outputs) = (scope.subgraph.inputs.clone(), scope.subgraph.outputs.clone());
        self.receive(&mut scope, &inputs, arguments, origin)?;
        self.inline(&mut scope)?;
        let results = self.values(&scope, &outputs)?;
        results.into_iter().map(|value| self.snapshot(value, origin, guard)).collect()
    }

    /// Binds tensors to values that cross a subgraph's border. The receiving side's quantization
    /// applies.
    fn receive(
        &mut self,
        scope: &mut Scope<'a>,
        indices: &[i32],
        values: &[Value],
        origin: &Origin,
    ) -> Result<(), Problem> {
        if indices.len() != values.len() {
            let (found, expected) = (values.len(), indices.len());
            return Err(Problem::malformed(format!(
                "it passes {found} values to {expected} tensors"
            )));
        }
        for (&index, &value) in indices.iter().zip(values) {
            let mut value = self.snapshot(value, origin, scope.guard)?;
            if let Value::Tensor(id) = value {
                let (declared, given) = (self.declared(scope, index)?, &self.builder.graph[id]);
                given.expect_type(&[declared.dtype])?;
                if !declared.quantization.is_empty() && declared.quantization != given.quantization
                {
                    let reshape = Reshape { shape: given.shape.clone() };
                    let output = self.builder.graph.add(declared.twin());
                    self.add(Node {
                        guard: scope.guard,
                        ..Node::new(origin, reshape, &[id], &[output])
                    })?;
                    value = Value::Tensor(output);
                }
            }
            scope.bind(index, value);
        }
        Ok(())
    }
}

fn no_condition() -> Problem {
    Problem::malformed("it has no condition")
}
