//! Picks the subgraph to compile, and gives the graph its inputs and outputs.

use super::Importer;
use super::file::Signature;
use super::scope::{Scope, Value};
use crate::base::{Origin, Problem};
use crate::import::shapes::{self, Declared};
use crate::ir::{Check, Tensor, Terminal};

/// The signature that TensorFlow gives a model's own `call`.
const DEFAULT_SIGNATURE: &str = "serving_default";

impl<'a> Importer<'a> {
    pub(super) fn main(&mut self) -> Check {
        let signature = choose(self.file.signatures()?, self.choices.signature.as_deref())?;
        let mut scope = Scope::new(self.file, signature.subgraph, None, 0)?;
        self.bind_inputs(&mut scope, &signature)?;
        self.inline(&mut scope)?;

        let (subgraph, index) = (scope.index as usize, scope.subgraph.operators.count());
        let origin = Origin { operator: "OUTPUT".into(), subgraph, index };
        for index in scope.subgraph.outputs.clone() {
            let output =
                self.value(&scope, index).and_then(|value| self.snapshot(value, &origin, None));
            match self.or_unknown(output, None) {
                Value::Tensor(tensor) => {
                    let own = || self.builder.graph[tensor].name.to_string();
                    let name = signature.outputs.get(&index).cloned().unwrap_or_else(own);
                    self.builder.graph.outputs.push(Terminal { name, tensor });
                }
                Value::Variable(_) => return Err(Problem::malformed("an output is a resource")),
                Value::Unknown => {}
            }
        }
        match scope.subgraph.outputs.is_empty() {
            true => Err(Problem::malformed("the model has no outputs")),
            false => Ok(()),
        }
    }

    fn bind_inputs(&mut self, scope: &mut Scope<'a>, signature: &Signature) -> Check {
        let (mut tensors, mut inputs) = (Vec::new(), Vec::new());
        for index in scope.subgraph.inputs.clone() {
            if scope.holds(index) {
                return Err(Problem::malformed(format!("tensor {index} is an input twice")));
            }
            scope.bind(index, Value::Unknown);
            match self.declared(scope, index) {
                Ok(tensor) => {
                    let own = tensor.name.to_string();
                    let names = [signature.inputs.get(&index).unwrap_or(&own).clone(), own];
                    let lengths = scope.subgraph.tensor(index)?.known_lengths()?;
                    inputs.push(Declared { names, lengths, saved: tensor.shape.clone() });
                    tensors.push((index, tensor));
                }
                Err(problem) => self.builder.report(problem),
            }
        }
        let given = shapes::assign(&inputs, &self.choices.input_shapes)?;
        for (((index, tensor), input), given) in tensors.into_iter().zip(inputs).zip(given) {
            let value = input.resolve(given).and_then(|shape| {
                let tensor = Tensor { shape, ..tensor.twin() };
                tensor.check_limits().map_err(|problem| problem.on(&tensor))?;
                let (tensor, [name, _]) = (self.builder.graph.add(tensor), input.names);
                self.builder.graph.inputs.push(Terminal { name, tensor });
                Ok(Value::Tensor(tensor))
            });
            scope.bind(index, self.or_unknown(value, None));
        }
        Ok(())
    }
}

fn choose(mut signatures: Vec<Signature>, wanted: Option<&str>) -> Result<Signature, Problem> {
    let key = wanted.unwrap_or(DEFAULT_SIGNATURE);
    let keys: Vec<_> = signatures.iter().map(|signature| format!("{:?}", signature.key)).collect();
    let what =
        match (signatures.iter().position(|signature| signature.key == key), wanted, keys.len()) {
            (Some(index), ..) => return Ok(signatures.swap_remove(index)),
            (None, None, 0 | 1) => return Ok(signatures.pop().unwrap_or_default()),
            (None, None, _) => {
                format!("the file has the signatures {}, and none is {key:?}", keys.join(", "))
            }
            (None, Some(_), 0) => {
                return Err(Problem::new(
                    format!("the file has no signatures, so none is {key:?}"),
                    "Name none.",
                ));
            }
            (None, Some(_), _) => {
                format!("there is no signature {key:?}; the file has {}", keys.join(", "))
            }
        };
    Err(Problem::new(
        what,
        "Choose one with `--signature`, or in build.rs with `Build::signature`.",
    ))
}
