//! Writes a [`Graph`] as a `.tflite` file, with the operators and the ranks that TFLM takes wherever it has them.

mod elementwise;
mod layers;
mod movement;
mod serialize;
mod state;
mod tables;

use std::collections::HashMap;

use dunnock_core::DType;

use super::schema::{Builtin, Field, activation};
use crate::base::Problem;
use crate::ir::{Activation, Check, Graph, Op, Site, Tensor, TensorId};

/// The value of an option.
enum Value {
    Byte(i8),
    Int(i32),
    Float(f32),
    Text(String),
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Byte(flag.into())
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Int(number as i32)
    }
}

impl From<Activation> for Value {
    fn from(fused: Activation) -> Self {
        Self::Byte(match fused {
            Activation::None => activation::NONE,
            Activation::Relu => activation::RELU,
            Activation::ReluN1To1 => activation::RELU_N1_TO_1,
            Activation::Relu6 => activation::RELU6,
        })
    }
}

type Options = Vec<(Field, Value)>;

struct Operator {
    builtin: Builtin,
    /// `None` stands for an optional input that is left out.
    inputs: Vec<Option<TensorId>>,
    outputs: Vec<TensorId>,
    options: Options,
}

#[derive(Default)]
struct Exporter {
    /// The tensors, with those that only the file needs.
    graph: Graph,
    operators: Vec<Operator>,
    /// What sets the variables, once.
    set_up: Vec<Operator>,
    /// The resource tensor of each state that is a variable.
    handles: HashMap<TensorId, TensorId>,
}

pub fn file(graph: Graph) -> Result<Vec<u8>, Problem> {
    let mut exporter = Exporter { graph: graph.clone(), ..Exporter::default() };
    for site in graph.sites() {
        exporter.node(site).map_err(|problem| problem.at(&site.node.origin))?;
    }
    exporter.call_set_up();
    Ok(serialize::model(&exporter))
}

fn unwritable() -> Problem {
    Problem::new(
        "a quantized file cannot be written with this operator",
        "Move it out of the model, into the firmware.",
    )
}

impl Exporter {
    fn node(&mut self, site: Site<'_>) -> Check {
        match &site.node.op {
            Op::Conv(op) => self.conv(op, site),
            Op::Conv3d(op) => self.conv3d(op, site),
            Op::Dense(op) => self.dense(op, site),
            Op::MatMul(op) => self.matmul(op, site),
            Op::TransposedConv(op) => self.transposed(op, site),
            Op::Pool(op) => self.pool(op, site),
            Op::Lstm(op) => self.lstm(op, site),
            Op::Assign(_) | Op::Read(_) => self.variable(site),
            Op::Rearrange(op) => self.rearrange(op, site),
            Op::Join(op) => self.join(op, site),
            Op::Reshape(_) => {
                self.reshape_to(site.node.inputs[0], site.node.outputs[0]);
                Ok(())
            }
            // The file's shape is a constant.
            Op::Expect(_) => Ok(()),
            _ => {
                let simple = match self.movement(site)? {
                    Some(simple) => simple,
                    None => self.elementwise(site)?,
                };
                self.push(simple.0, &simple.1, &site.node.outputs, simple.2);
                Ok(())
            }
        }
    }

    fn push(
        &mut self,
        builtin: Builtin,
        inputs: &[TensorId],
        outputs: &[TensorId],
        options: Options,
    ) {
        self.operators.push(Operator {
            builtin,
            inputs: inputs.iter().copied().map(Some).collect(),
            outputs: outputs.to_vec(),
            options,
        });
    }

    /// Adds an operator whose result is like `inputs[0]`, but for its shape.
    fn step(
        &mut self,
        builtin: Builtin,
        inputs: &[TensorId],
        shape: Vec<usize>,
        options: Options,
    ) -> TensorId {
        let output = self.graph.add(Tensor { shape, ..self.graph[inputs[0]].twin() });
        self.push(builtin, inputs, &[output], options);
        output
    }

    fn ints_in(&mut self, shape: &[usize], values: impl IntoIterator<Item = usize>) -> TensorId {
        let values = Vec::from_iter(values.into_iter().map(|value| value as i32));
        self.graph.add(Tensor::new("constant", DType::Int32, shape.to_vec()).holding(&values))
    }

    fn ints(&mut self, values: &[usize]) -> TensorId {
        self.ints_in(&[values.len()], values.iter().copied())
    }
}

/// An operator that stands for a node, and has its outputs.
type Simple = (Builtin, Vec<TensorId>, Options);
