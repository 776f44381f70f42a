//! From operators and tensors to the bytes of the file.

use std::collections::HashMap;

use dunnock_core::DType;
use flatbuffers::FlatBufferBuilder;

use super::tables::{Offset, Slot, Tables};
use super::{Exporter, Operator, Value};
use crate::import::tflite::file::FileTensor;
use crate::import::tflite::schema::{
    self, Builtin, Field, buffer, model, operator, operator_code, quantization, signature_def,
    subgraph, tensor, tensor_map, tensor_type,
};
use crate::ir::{Contents, Tensor, TensorId, Terminal};

struct Writer<'a> {
    builder: FlatBufferBuilder<'a>,
    buffers: Vec<Offset>,
    codes: Vec<Builtin>,
}

pub fn type_code(dtype: DType) -> i8 {
    (0..).find(|&code| FileTensor::dtype(code) == Ok(dtype)).expect("every type has a code")
}

pub fn model(exporter: &Exporter) -> Vec<u8> {
    let mut writer =
        Writer { builder: FlatBufferBuilder::new(), buffers: Vec::new(), codes: Vec::new() };
    let (empty, ends) = (writer.table([]), [&exporter.graph.inputs[..], &exporter.graph.outputs]);
    writer.buffers.push(empty);
    let (main, indices) = writer.subgraph(exporter, &exporter.operators, ends);
    let set_up = (!exporter.set_up.is_empty())
        .then(|| writer.subgraph(exporter, &exporter.set_up, [&[]; 2]).0);
    let [inputs, outputs] = ends.map(|ends| {
        let entry = |end: &Terminal| {
            let name = writer.text(&end.name);
            writer.table([
                (tensor_map::NAME, name),
                (tensor_map::TENSOR_INDEX, Slot::Word(indices[&end.tensor] as u32)),
            ])
        };
        let entries = Vec::from_iter(ends.iter().map(entry));
        writer.vector(&entries)
    });
    let key = writer.text("serving_default");
    let signature = writer.table([
        (signature_def::INPUTS, inputs),
        (signature_def::OUTPUTS, outputs),
        (signature_def::SIGNATURE_KEY, key),
    ]);
    let codes = Vec::from_iter(writer.codes.clone().into_iter().map(|Builtin { code, .. }| {
        writer.table([
            (operator_code::DEPRECATED_BUILTIN_CODE, Slot::Byte(code.min(127) as i8)),
            (operator_code::BUILTIN_CODE, Slot::Word(code as u32)),
        ])
    }));
    let fields = [
        (model::VERSION, Slot::Word(schema::VERSION)),
        (model::DESCRIPTION, writer.text("Quantized by dunnock")),
        (model::OPERATOR_CODES, writer.vector(&codes)),
        (model::SUBGRAPHS, writer.vector(&Vec::from_iter([main].into_iter().chain(set_up)))),
        (model::BUFFERS, writer.vector(&writer.buffers.clone())),
        (model::SIGNATURE_DEFS, writer.vector(&[signature])),
    ];
    let root = writer.table(fields);
    writer.builder.finish(root, Some(schema::IDENTIFIER));
    writer.builder.finished_data().to_vec()
}

impl<'a> Writer<'a> {
    /// With the index that each tensor has in it.
    fn subgraph(
        &mut self,
        exporter: &Exporter,
        operators: &[Operator],
        ends: [&[Terminal]; 2],
    ) -> (Offset, HashMap<TensorId, i32>) {
        let (mut indices, mut tensors) = (HashMap::new(), Vec::new());
        let operands =
            operators.iter().flat_map(|it| it.inputs.iter().flatten().chain(&it.outputs));
        for &id in ends[0]
            .iter()
            .map(|it| &it.tensor)
            .chain(operands)
            .chain(ends[1].iter().map(|it| &it.tensor))
        {
            indices.entry(id).or_insert_with(|| {
                tensors.push(self.tensor(
                    &exporter.graph[id],
                    exporter.handles.values().any(|&handle| handle == id),
                ));
                tensors.len() as i32 - 1
            });
        }
        let operators = Vec::from_iter(operators.iter().map(|it| self.operator(it, &indices)));
        let [inputs, outputs] = ends
            .map(|ends| self.vector(&Vec::from_iter(ends.iter().map(|end| indices[&end.tensor]))));
        let fields = [
            (subgraph::TENSORS, self.vector(&tensors)),
            (subgraph::INPUTS, inputs),
            (subgraph::OUTPUTS, outputs),
            (subgraph::OPERATORS, self.vector(&operators)),
        ];
        (self.table(fields), indices)
    }

    fn tensor(&mut self, tensor: &Tensor, is_resource: bool) -> Offset {
        let mut fields = vec![
            (
                tensor::SHAPE,
                self.vector(&Vec::from_iter(tensor.shape.iter().map(|&length| length as i32))),
            ),
            (
                tensor::TYPE,
                Slot::Byte(if is_resource {
                    tensor_type::RESOURCE
                } else {
                    type_code(tensor.dtype)
                }),
            ),
            (tensor::NAME, self.text(&tensor.name)),
            (tensor::IS_VARIABLE, Slot::Byte(tensor.is_state().into())),
        ];
        let stored = match &tensor.contents {
            Contents::State(bytes) if *bytes == tensor.zeros() => None,
            Contents::Constant(bytes) | Contents::State(bytes) | Contents::Fresh(bytes) => {
                Some(bytes)
            }
            Contents::Computed => None,
        };
        if let Some(bytes) = stored {
            // Kernels read the values where they lie. The file is built from its end, so this aligns their start.
            self.builder.push(0u64);
            (0..bytes.len().wrapping_neg() % 8).for_each(|_| _ = self.builder.push(0u8));
            let data = self.vector(bytes);
            fields.push((tensor::BUFFER, Slot::Word(self.buffers.len() as u32)));
            let buffer = self.table([(buffer::DATA, data)]);
            self.buffers.push(buffer);
        }
        if !tensor.quantization.is_empty() {
            let (scales, zero_points): (Vec<_>, Vec<_>) =
                tensor.quantization.iter().map(|it| (it.scale, i64::from(it.zero_point))).unzip();
            let parameters = [
                (quantization::SCALE, self.vector(&scales)),
                (quantization::ZERO_POINT, self.vector(&zero_points)),
                (quantization::QUANTIZED_DIMENSION, Slot::Word(tensor.quantized_axis as u32)),
            ];
            fields.push((tensor::QUANTIZATION, Slot::Offset(self.table(parameters))));
        }
        self.table(fields)
    }

    fn operator(
        &mut self,
        Operator { builtin, inputs, outputs, options }: &Operator,
        indices: &HashMap<TensorId, i32>,
    ) -> Offset {
        if !self.codes.contains(builtin) {
            self.codes.push(*builtin);
        }
        let mut fields = vec![
            (
                operator::OPCODE_INDEX,
                Slot::Word(self.codes.iter().take_while(|&known| known != builtin).count() as u32),
            ),
            (
                operator::INPUTS,
                self.vector(&Vec::from_iter(
                    inputs.iter().map(|input| input.map_or(-1, |id| indices[&id])),
                )),
            ),
            (operator::OUTPUTS, self.vector(&Vec::from_iter(outputs.iter().map(|id| indices[id])))),
        ];
        if !options.is_empty() {
            let slot = |(field, value): &(Field, Value)| match value {
                Value::Byte(byte) => (*field, Slot::Byte(*byte)),
                Value::Int(number) => (*field, Slot::Word(*number as u32)),
                Value::Float(number) => (*field, Slot::Word(number.to_bits())),
                Value::Text(text) => (*field, self.text(text)),
            };
            let options = Vec::from_iter(options.iter().map(slot));
            fields.push((operator::BUILTIN_OPTIONS_TYPE, Slot::Byte(builtin.options_type as i8)));
            fields.push((operator::BUILTIN_OPTIONS, Slot::Offset(self.table(options))));
        }
        self.table(fields)
    }
}

impl<'a> Tables<'a> for Writer<'a> {
    fn builder(&mut self) -> &mut FlatBufferBuilder<'a> {
        &mut self.builder
    }
}
