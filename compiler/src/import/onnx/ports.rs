//! Gives the graph its inputs and outputs.

use super::Importer;
use super::proto::{Message, dimension, graph, shape, tensor_type, value_info, value_type};
use super::tensors::{dtype, length};
use super::value::{Outcome, Value, channels_last, in_order};
use crate::base::{Origin, Problem, limits};
use crate::import::shapes::{self, Declared};
use crate::import::{Choices, Imported};
use crate::ir::{Check, Op, Tensor, Terminal};

/// The inputs that are tried with their channels last.
const MOST_TRIED: usize = 8;

/// Imports with the channels last in each input where that is asked for, and saves a transpose.
pub fn best_ends(
    choices: &Choices,
    import: impl Fn(&[usize]) -> Result<Imported, Vec<Problem>>,
) -> Result<Imported, Vec<Problem>> {
    let moved_values = |model: &Imported| -> usize {
        let moves = model.graph.sites().filter(|site| matches!(site.node.op, Op::Rearrange(_)));
        moves.map(|site| site.output(0).elements()).sum()
    };
    let (mut best, mut moved) = (import(&[])?, Vec::new());
    for input in (0..best.graph.inputs.len().min(MOST_TRIED)).filter(|_| choices.channels_last) {
        let other = import(&[&moved[..], &[input]].concat())?;
        if moved_values(&other) < moved_values(&best) {
            best = other;
            moved.push(input);
        }
    }
    Ok(best)
}

fn declared(info: Message<'_>) -> Outcome<(Declared, i64)> {
    let (name, kind) =
        (info.text(value_info::NAME), info.message(value_info::TYPE)?.message(value_type::TENSOR)?);
    if !kind.has(tensor_type::SHAPE) {
        return Err(Problem::new(
            "it is no tensor with a shape",
            "Export the model with tensors as its inputs.",
        )
        .on(name));
    }
    let axes = kind.message(tensor_type::SHAPE)?.messages(shape::DIM, limits::RANK, "axes")?;
    let lengths = axes
        .iter()
        .map(|axis| axis.int(dimension::VALUE).filter(|&it| it > 0).map(length).transpose());
    let lengths: Vec<_> = lengths.collect::<Outcome<_>>()?;
    let saved = lengths.iter().map(|length| length.unwrap_or(1)).collect();
    Ok((
        Declared { names: [name.clone(), name], lengths, saved },
        kind.int(tensor_type::ELEMENT).unwrap_or(0),
    ))
}

impl Importer<'_> {
    pub(super) fn bind_inputs(&mut self, moved: &[usize]) -> Check {
        if let Some(key) = &self.choices.signature {
            return Err(Problem::new(
                format!("an ONNX file has no signatures, so none is {key:?}"),
                "Name none.",
            ));
        }
        // Older exporters list the weights too.
        let mut inputs = self.file.graph.messages(graph::INPUT, limits::TENSOR_USES, "inputs")?;
        inputs.retain(|input| !self.file.initializers.contains_key(input.bytes(value_info::NAME)));
        limits::check(inputs.len(), limits::OPERANDS, "inputs")?;
        let (declared, types): (Vec<_>, Vec<_>) =
            inputs.iter().map(|&input| declared(input)).collect::<Outcome<_>>()?;
        for (index, given) in
            shapes::assign(&declared, &self.choices.input_shapes)?.into_iter().enumerate()
        {
            let (name, shape) = (declared[index].names[0].clone(), declared[index].resolve(given)?);
            let order = if moved.contains(&index) {
                channels_last(shape.len())
            } else {
                in_order(shape.len())
            };
            let tensor = dtype(types[index]).map(|dtype| {
                Tensor::new(&name, dtype, order.iter().map(|&axis| shape[axis]).collect())
            });
            let tensor = tensor
                .and_then(|it| it.check_limits().map(|()| it))
                .map_err(|problem| problem.on(&name))?;
            let tensor = self.net.builder.graph.add(tensor);
            self.net.builder.graph.inputs.push(Terminal { name, tensor });
            self.values
                .insert(inputs[index].bytes(value_info::NAME), Some(self.net.value(tensor, order)));
        }
        Ok(())
    }

    pub(super) fn bind_outputs(&mut self) -> Check {
        let outputs = self.file.graph.messages(graph::OUTPUT, limits::OPERANDS, "outputs")?;
        self.net.origin =
            Origin { operator: "OUTPUT".into(), subgraph: 0, index: self.file.nodes.len() };
        for output in &outputs {
            let Some(value) = self.value(output.bytes(value_info::NAME))? else { continue };
            self.net.name = output.text(value_info::NAME);
            let order = channels_last(value.rank());
            let keeps_order = self.choices.channels_last
                && value.is_stored_in(&order)
                && !value.is_stored_in(&in_order(value.rank()));
            let tensor =
                if keeps_order { self.net.stored(&value, &order) } else { self.net.plain(&value) }?;
            let tensor = self
                .net
                .raw(Value { integers: value.integers, ..self.net.plain_value(tensor) })?
                .tensor;
            self.net.builder.graph.outputs.push(Terminal { name: self.net.name.clone(), tensor });
        }
        if outputs.is_empty() {
            Err(Problem::malformed("the model has no outputs"))
        } else {
            Ok(())
        }
    }
}
