//! Resource variables, which become state tensors, and CALL_ONCE, which sets their initial values.

use std::collections::HashMap;

use super::Importer;
use super::file::FileOperator;
use super::schema::options::{call_once, var_handle};
use super::scope::{Scope, Value};
use crate::base::{Origin, Problem};
use crate::ir::control::Assign;
use crate::ir::{Check, Contents, Node, Tensor, TensorId};

#[derive(Default)]
pub struct Variables {
    by_name: HashMap<[String; 2], usize>,
    list: Vec<Variable>,
    /// Whether the subgraph of a CALL_ONCE is being read.
    initializing: bool,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    /// Made at its first use, which gives its type and size. Its first at run time gives its scale.
    state: Option<TensorId>,
    assigned: bool,
    /// Whether a node reads or writes it at run time.
    used: bool,
}

impl<'a> Importer<'a> {
    pub(super) fn variable_handle(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
    ) -> Result<(), Problem> {
        let (options, &[output]) = (source.options()?, &source.outputs[..]) else {
            return Err(wrong_operands());
        };
        let name = [options.text(var_handle::CONTAINER)?, options.text(var_handle::SHARED_NAME)?];
        let lengths = [
            options.bytes(var_handle::CONTAINER)?.len(),
            options.bytes(var_handle::SHARED_NAME)?.len(),
        ];
        if lengths != name.each_ref().map(String::len) {
            return Err(Problem::new(
                "its variable's name is too long or is no text",
                "Rename it.",
            ));
        }
        let Variables { by_name, list, .. } = &mut self.progress.variables;
        let variable = *by_name.entry(name).or_insert_with(|| {
            list.push(Variable::default());
            list.len() - 1
        });
        scope.bind(output, Value::Variable(variable));
        Ok(())
    }

    pub(super) fn read_variable(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let (variable, index) =
            match (&self.values(scope, &source.inputs)?[..], &source.outputs[..]) {
                (&[Value::Variable(variable)], &[index]) => (variable, index),
                ([Value::Unknown], _) => return Ok(()),
                _ => return Err(wrong_operands()),
            };
        let mut output = self.declared_output(scope, index)?;
        let state = self.state(variable, &output, origin)?;
        if output.elements() != self.builder.graph[state].elements() {
            output.shape = self.builder.graph[state].shape.clone();
        }
        let output = match &self.builder.graph[state].contents {
            Contents::State(bytes) if self.progress.variables.initializing => {
                let held =
                    Tensor { shape: output.shape.clone(), ..self.builder.graph[state].twin() }
                        .holding(bytes);
                let held = self.builder.graph.add(held);
                self.rescaled(held, &output, &Node::new(origin, Assign, &[], &[]))?
            }
            _ => self.read_state(state, &output, origin, scope.guard)?,
        };
        scope.bind(index, Value::Tensor(output));
        Ok(())
    }

    pub(super) fn assign_variable(
        &mut self,
        scope: &mut Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        let (variable, value) = match self.values(scope, &source.inputs)?[..] {
            _ if !source.outputs.is_empty() => return Err(wrong_operands()),
            [Value::Variable(variable), value] => {
                (variable, self.snapshot(value, origin, scope.guard)?)
            }
            [Value::Unknown, _] => return Ok(()),
            _ => return Err(wrong_operands()),
        };
        let value = match value {
            Value::Tensor(id) => self.builder.graph[id].clone(),
            Value::Variable(_) => return Err(wrong_operands()),
            Value::Unknown => return Ok(()),
        };
        let state = self.state(variable, &value, origin)?;
        if value.elements() != self.builder.graph[state].elements() {
            let (given, held) = (value.describe(), self.builder.graph[state].describe());
            let what = format!("it assigns {given} to a variable of {held}");
            return Err(Problem::new(what, "Give the variable a fixed shape.").on(&value));
        }
        let first = !std::mem::replace(&mut self.progress.variables.list[variable].assigned, true);
        if self.progress.variables.initializing {
            let state = &mut self.builder.graph[state];
            (state.contents, state.quantization) =
                (Contents::State(value.constant()?.into()), value.quantization);
            return Ok(());
        }
        if first && self.builder.graph[state].quantization.is_empty() {
            self.builder.graph[state].contents = Contents::State(value.zeros());
        }
        let mut node =
            Node { guard: scope.guard, ..Node::new(origin, Assign, &[state, value.id], &[]) };
        node.inputs[1] = self.rescaled(value.id, &self.builder.graph[state].twin(), &node)?;
        self.add(node).map(drop)
    }

    /// Runs the subgraph of a CALL_ONCE now.
    pub(super) fn initialize(
        &mut self,
        scope: &Scope<'a>,
        source: &FileOperator<'_>,
        origin: &Origin,
    ) -> Result<(), Problem> {
        if scope.depth > 0 {
            return Err(Problem::new(
                "it is inside a branch or loop",
                "Initialize variables at the model's start.",
            ));
        }
        let subgraph = source.options()?.get(call_once::INIT_SUBGRAPH_INDEX)?;
        (self.progress.variables.initializing, self.builder.fold_all) = (true, true);
        let result = self.call(scope, subgraph, &[], None, origin);
        (self.progress.variables.initializing, self.builder.fold_all) = (false, false);
        result.map(drop)
    }

    /// The state tensor of a variable, which is made like `example` at its first use.
    fn state(
        &mut self,
        index: usize,
        example: &Tensor,
        origin: &Origin,
    ) -> Result<TensorId, Problem> {
        let Variables { ref list, initializing, .. } = self.progress.variables;
        let variable = list[index];
        if initializing && variable.used {
            return Err(Problem::new(
                "a variable is used before CALL_ONCE initializes it",
                "Initialize variables at the model's start.",
            ));
        }
        let state = match variable.state {
            Some(state) => state,
            None => {
                self.builder.count_constant(example.bytes())?;
                self.builder
                    .graph
                    .add(Tensor { contents: Contents::State(example.zeros()), ..example.clone() })
            }
        };
        self.progress.variables.list[index] =
            Variable { state: Some(state), used: !initializing, ..variable };
        example.expect_type(&[self.builder.graph[state].dtype])?;
        if !initializing && !variable.used {
            self.adopt_scale(state, example, origin)?;
        }
        Ok(state)
    }

    /// Brings an initial value to the scale that the model uses, which its own may be too fine for.
    fn adopt_scale(&mut self, state: TensorId, like: &Tensor, origin: &Origin) -> Check {
        let held = self.builder.graph[state].clone();
        if let (Contents::State(bytes), Some(_)) = (&held.contents, held.rescaling_to(like)?) {
            let initial = self.builder.graph.add(held.twin().holding(bytes));
            let initial = self.rescaled(initial, like, &Node::new(origin, Assign, &[], &[]))?;
            let contents = Contents::State(self.builder.graph[initial].constant()?.into());
            self.builder.graph[state] =
                Tensor { contents, quantization: like.quantization.clone(), ..held };
        }
        Ok(())
    }
}

fn wrong_operands() -> Problem {
    Problem::malformed("its operands are not a variable and its value")
}
