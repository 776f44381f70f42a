//! Resource variables, which become state tensors, and CALL_ONCE, which sets their initial values.

use std::collections::HashMap;
use std::rc::Rc;

use super::Importer;
use super::scope::{Scope, Value};
use crate::base::{Origin, Problem};
use crate::graph::{Contents, Node, Tensor, TensorId};
use crate::ops::Assign;
use crate::tflite::FileOperator;

#[derive(Default)]
pub struct Variables {
    by_name: HashMap<[String; 2], usize>,
    list: Vec<Variable>,
    /// Whether the subgraph of a CALL_ONCE is being read.
    initializing: bool,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    /// Made at its first use, which gives its type and size.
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
        let (options, &[output]) = (source.options(111)?, &source.outputs[..]) else {
            return Err(wrong_operands());
        };
        let name = [options.text(0)?, options.text(1)?];
        if options.bytes(0)?.len() != name[0].len() || options.bytes(1)?.len() != name[1].len() {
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
        let state = self.state(variable, &output)?;
        if output.elements() != self.graph[state].elements() {
            output.shape = self.graph[state].shape.clone();
        }
        let output = match &self.graph[state].contents {
            Contents::State(bytes) if self.progress.variables.initializing => {
                self.graph.add(Tensor { contents: Contents::Constant(bytes.clone()), ..output })
            }
            _ => self.reinterpret(state, output, origin, scope.guard)?,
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
            Value::Tensor(id) => self.graph[id].clone(),
            Value::Variable(_) => return Err(wrong_operands()),
            Value::Unknown => return Ok(()),
        };
        let state = self.state(variable, &value)?;
        if value.elements() != self.graph[state].elements() {
            let (given, held) = (value.describe(), self.graph[state].describe());
            let what = format!("it assigns {given} to a variable of {held}");
            return Err(Problem::new(what, "Give the variable a fixed shape.").on(&value));
        }
        let first = !std::mem::replace(&mut self.progress.variables.list[variable].assigned, true);
        if self.progress.variables.initializing {
            self.graph[state].contents = Contents::State(value.constant()?.into());
        } else {
            if first {
                self.graph[state].contents = Contents::State(value.zeros());
            }
            let node = Node::new(origin, Rc::new(Assign), &[state, value.id], &[]);
            self.graph.nodes.push(Node { guard: scope.guard, ..node });
        }
        Ok(())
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
        let subgraph = source.options(103)?.get(0)?;
        self.progress.variables.initializing = true;
        let result = self.call(scope, subgraph, &[], None, origin);
        self.progress.variables.initializing = false;
        result.map(drop)
    }

    pub(super) fn is_initializing(&self) -> bool {
        self.progress.variables.initializing
    }

    /// The state tensor of a variable, which is made like `example` at its first use.
    fn state(&mut self, index: usize, example: &Tensor) -> Result<TensorId, Problem> {
        let Variables { ref list, initializing, .. } = self.progress.variables;
        let mut variable = list[index];
        if initializing && variable.used {
            return Err(Problem::new(
                "a variable is used before CALL_ONCE initializes it",
                "Initialize variables at the model's start.",
            ));
        }
        let state = match variable.state {
            Some(state) => state,
            None => {
                self.count_bytes(example.bytes())?;
                self.graph
                    .add(Tensor { contents: Contents::State(example.zeros()), ..example.clone() })
            }
        };
        (variable.state, variable.used) = (Some(state), !initializing);
        self.progress.variables.list[index] = variable;
        example.expect_type(&[self.graph[state].dtype]).map(|()| state)
    }
}

fn wrong_operands() -> Problem {
    Problem::malformed("its operands are not a variable and its value")
}
