//! Serializes graphs.

#[path = "../../../compiler/src/import/tflite/export/tables.rs"]
mod tables;

use dunnock_compiler::tooling::schema::{
    self, buffer, model, operator, operator_code, quantization, signature_def, subgraph, tensor,
};
use flatbuffers::FlatBufferBuilder;

use self::tables::{Offset, Slot, Tables};
use super::{Field as Value, FieldId as Field, Graph, Operator, Tensor};

#[derive(Default)]
struct Writer<'a> {
    builder: FlatBufferBuilder<'a>,
    buffers: Vec<Offset>,
    codes: Vec<(i32, i32, Option<&'a str>)>,
}

/// The bytes of a model. The first graph is the main one; options refer to others by index.
pub fn model(graphs: &[Graph]) -> Vec<u8> {
    let mut writer = Writer::default();
    let empty_buffer = writer.table([]);
    writer.buffers.push(empty_buffer);
    let keys =
        (0..).zip(graphs).filter_map(|(index, graph)| Some((index, graph.signature.as_ref()?)));
    let signatures: Vec<_> = keys.map(|(index, key)| writer.signature(index, key)).collect();
    let graphs: Vec<_> = graphs.iter().map(|graph| writer.graph(graph)).collect();
    let codes: Vec<_> = writer.codes.clone().into_iter().map(|code| writer.code(code)).collect();
    let fields = [
        (model::VERSION, Slot::Word(schema::VERSION)),
        (model::OPERATOR_CODES, writer.vector(&codes)),
        (model::SUBGRAPHS, writer.vector(&graphs)),
        (model::BUFFERS, writer.vector(&writer.buffers.clone())),
        (model::SIGNATURE_DEFS, writer.vector(&signatures)),
    ];
    let root = writer.table(fields);
    writer.builder.finish(root, Some(schema::IDENTIFIER));
    writer.builder.finished_data().to_vec()
}

impl<'a> Writer<'a> {
    fn signature(&mut self, graph: u32, key: &str) -> Offset {
        let key = self.text(key);
        self.table([
            (signature_def::SIGNATURE_KEY, key),
            (signature_def::SUBGRAPH_INDEX, Slot::Word(graph)),
        ])
    }

    fn graph(&mut self, graph: &'a Graph) -> Offset {
        let tensors = graph.tensors.iter().enumerate();
        let tensors: Vec<_> = tensors.map(|(index, tensor)| self.tensor(index, tensor)).collect();
        let operators: Vec<_> = graph.operators.iter().map(|op| self.operator(op)).collect();
        let fields = [
            (subgraph::TENSORS, self.vector(&tensors)),
            (subgraph::INPUTS, self.vector(&graph.inputs)),
            (subgraph::OUTPUTS, self.vector(&graph.outputs)),
            (subgraph::OPERATORS, self.vector(&operators)),
        ];
        self.table(fields)
    }

    fn tensor(&mut self, index: usize, tensor: &Tensor) -> Offset {
        let name = tensor.name.clone().unwrap_or_else(|| format!("t{index}"));
        let mut fields = vec![
            (tensor::SHAPE, self.vector(&tensor.shape)),
            (tensor::SHAPE_SIGNATURE, self.vector(&tensor.shape_signature)),
            (tensor::TYPE, Slot::Byte(tensor.type_code as i8)),
            (tensor::NAME, self.text(&name)),
            (tensor::IS_VARIABLE, Slot::Byte(tensor.variable.into())),
        ];
        if !tensor.data.is_empty() {
            fields.push((tensor::BUFFER, Slot::Word(self.buffers.len() as u32)));
            let data = self.vector(&tensor.data);
            let buffer = self.table([(buffer::DATA, data)]);
            self.buffers.push(buffer);
        }
        if !tensor.scales.is_empty() {
            let quantization = [
                (quantization::SCALE, self.vector(&tensor.scales)),
                (quantization::ZERO_POINT, self.vector(&tensor.zero_points)),
                (quantization::QUANTIZED_DIMENSION, Slot::Word(tensor.axis as u32)),
            ];
            fields.push((tensor::QUANTIZATION, Slot::Offset(self.table(quantization))));
        }
        self.table(fields)
    }

    fn operator(&mut self, operator: &'a Operator) -> Offset {
        let code = (
            operator.op.code,
            operator.version,
            operator.custom.as_ref().map(|(name, _)| name.as_str()),
        );
        let index = self.codes.iter().position(|known| *known == code).unwrap_or_else(|| {
            self.codes.push(code);
            self.codes.len() - 1
        });
        let mut fields = vec![
            (operator::OPCODE_INDEX, Slot::Word(index as u32)),
            (operator::INPUTS, self.vector(&operator.inputs)),
            (operator::OUTPUTS, self.vector(&operator.outputs)),
        ];
        if !operator.options.is_empty() {
            let options = operator.options.iter();
            let options: Vec<_> =
                options.map(|(id, field)| (Field(*id), self.field(field))).collect();
            fields
                .push((operator::BUILTIN_OPTIONS_TYPE, Slot::Byte(operator.op.options_type as i8)));
            fields.push((operator::BUILTIN_OPTIONS, Slot::Offset(self.table(options))));
        }
        if let Some((_, options)) = &operator.custom {
            fields.push((operator::CUSTOM_OPTIONS, self.vector(options)));
        }
        self.table(fields)
    }

    fn code(&mut self, (code, version, custom): (i32, i32, Option<&str>)) -> Offset {
        let numbers = [
            (operator_code::DEPRECATED_BUILTIN_CODE, Slot::Byte(code.min(127) as i8)),
            (operator_code::BUILTIN_CODE, Slot::Word(code as u32)),
            (operator_code::VERSION, Slot::Word(version as u32)),
        ];
        let name = custom.map(|name| (operator_code::CUSTOM_CODE, self.text(name)));
        self.table(numbers.into_iter().chain(name))
    }

    fn field(&mut self, field: &Value) -> Slot {
        match *field {
            Value::Byte(value) => Slot::Byte(value as i8),
            Value::Bool(value) => Slot::Byte(value.into()),
            Value::Int(value) => Slot::Word(value as u32),
            Value::Float(value) => Slot::Word(value.to_bits()),
            Value::Ints(ref values) => self.vector(values),
            Value::Text(ref text) => self.text(text),
        }
    }
}

impl<'a> Tables<'a> for Writer<'a> {
    fn builder(&mut self) -> &mut FlatBufferBuilder<'a> {
        &mut self.builder
    }
}
