//! Builds `.tflite` models operator by operator. It checks nothing, so it builds bad models too.
//!
//! ```
//! use dunnock_tests::model::{Field, Graph, Tensor, op};
//!
//! let mut graph = Graph::default();
//! let x = graph.input(Tensor::int8(&[1, 3], 0.1, -5));
//! let c = graph.constant(Tensor::int8(&[3], 0.05, 0), &[1i8, 2, 3]);
//! let relu = [(0, Field::Byte(1))];
//! let y = graph.op(op::ADD, &[x, c], Tensor::int8(&[1, 3], 0.2, -128), &relu);
//! let model = graph.returning(&[y]).to_model();
//! assert_eq!(&model[4..8], b"TFL3");
//! ```

mod write;

use bytemuck::NoUninit;
use dunnock_compiler::tooling::schema::tensor_type;
pub use dunnock_compiler::tooling::schema::{Builtin as Op, Field as FieldId, builtin as op};
use dunnock_core::DType;
pub use write::model;

/// The index of a tensor in its graph.
pub type TensorId = i32;

/// Stands for an optional input that is left out.
pub const ABSENT: TensorId = -1;

/// A tensor's description, and its bytes if it is constant.
#[derive(Clone, Debug, Default)]
pub struct Tensor {
    /// If this is `None`, the tensor is named after its index.
    pub name: Option<String>,
    /// The number in the schema's `TensorType`.
    pub type_code: u8,
    /// The length of each axis.
    pub shape: Vec<i32>,
    /// The same with -1 for each unknown length, if any is.
    pub shape_signature: Vec<i32>,
    /// None, one, or one for each index along `axis`.
    pub scales: Vec<f32>,
    /// One for each scale.
    pub zero_points: Vec<i64>,
    /// The quantized axis.
    pub axis: i32,
    /// Whether the tensor is the state of a recurrent operator.
    pub variable: bool,
    /// A constant's values.
    pub data: Vec<u8>,
}

impl Tensor {
    /// A tensor with no quantization.
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        let type_code = match dtype {
            DType::Float32 => tensor_type::FLOAT32,
            DType::Float16 => tensor_type::FLOAT16,
            DType::Int32 => tensor_type::INT32,
            DType::Uint8 => tensor_type::UINT8,
            DType::Int64 => tensor_type::INT64,
            DType::Bool => tensor_type::BOOL,
            DType::Int16 => tensor_type::INT16,
            DType::Int8 => tensor_type::INT8,
            DType::Uint32 => tensor_type::UINT32,
            DType::Uint16 => tensor_type::UINT16,
            DType::Int4 => tensor_type::INT4,
            DType::Bfloat16 => tensor_type::BFLOAT16,
            DType::Uint64 => tensor_type::UINT64,
            DType::Complex64 => tensor_type::COMPLEX64,
            _ => panic!("the schema's number for {dtype} is not listed"),
        };
        let shape = shape.iter().map(|&length| length as i32).collect();
        Self { type_code: type_code as u8, shape, ..Self::default() }
    }

    /// A float32 tensor.
    pub fn float(shape: &[usize]) -> Self {
        Self::new(DType::Float32, shape)
    }

    /// A quantized int8 tensor.
    pub fn int8(shape: &[usize], scale: f32, zero_point: i32) -> Self {
        Self::new(DType::Int8, shape).quantized(scale, zero_point)
    }

    /// A symmetrically quantized int16 tensor.
    pub fn int16(shape: &[usize], scale: f32) -> Self {
        Self::new(DType::Int16, shape).quantized(scale, 0)
    }

    /// The handle of a resource variable.
    pub fn resource() -> Self {
        Self { type_code: tensor_type::RESOURCE as u8, ..Self::default() }
    }

    /// Sets one scale and zero point.
    pub fn quantized(self, scale: f32, zero_point: i32) -> Self {
        Self { scales: vec![scale], zero_points: vec![zero_point.into()], ..self }
    }

    /// Sets a scale for each index along `axis`, with zero points of 0.
    pub fn per_axis(self, axis: i32, scales: &[f32]) -> Self {
        Self { scales: scales.to_vec(), zero_points: vec![0; scales.len()], axis, ..self }
    }

    /// Sets the name.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Marks the tensor as state.
    pub fn variable(self) -> Self {
        Self { variable: true, ..self }
    }
}

/// The value of one field of an options table.
#[derive(Clone, Debug)]
pub enum Field {
    /// An enum, such as a padding or an activation.
    Byte(u8),
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i32),
    /// A `float`.
    Float(f32),
    /// An `[int]`.
    Ints(Vec<i32>),
    /// A `string`.
    Text(String),
}

/// An operator with its operands.
#[derive(Clone, Debug)]
pub struct Operator {
    /// Which operator this is.
    pub op: Op,
    /// The tensors that it reads.
    pub inputs: Vec<TensorId>,
    /// The tensors that it writes.
    pub outputs: Vec<TensorId>,
    /// The options, by field id. With none, the table is left out.
    pub options: Vec<(u16, Field)>,
    /// Its version.
    pub version: i32,
    /// The name and option bytes of a custom operator.
    pub custom: Option<(String, Vec<u8>)>,
}

/// A subgraph under construction.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Every tensor, by [`TensorId`].
    pub tensors: Vec<Tensor>,
    /// The operators, in the order that they run.
    pub operators: Vec<Operator>,
    /// The tensors that the caller provides.
    pub inputs: Vec<TensorId>,
    /// The tensors that the caller gets.
    pub outputs: Vec<TensorId>,
    /// The key of the signature that names this graph, if one does.
    pub signature: Option<String>,
}

impl Graph {
    /// Adds a tensor.
    pub fn tensor(&mut self, tensor: Tensor) -> TensorId {
        self.tensors.push(tensor);
        self.tensors.len() as TensorId - 1
    }

    /// Adds the next input.
    pub fn input(&mut self, tensor: Tensor) -> TensorId {
        let id = self.tensor(tensor);
        self.inputs.push(id);
        id
    }

    /// Adds a constant.
    pub fn constant<T: NoUninit>(&mut self, tensor: Tensor, values: &[T]) -> TensorId {
        self.tensor(Tensor { data: bytemuck::cast_slice(values).to_vec(), ..tensor })
    }

    /// Adds a constant int32 vector, such as a shape or a list of axes.
    pub fn ints(&mut self, values: &[i32]) -> TensorId {
        self.constant(Tensor::new(DType::Int32, &[values.len()]), values)
    }

    /// Adds an operator and its one output, which it returns.
    pub fn op(
        &mut self,
        op: Op,
        inputs: &[TensorId],
        output: Tensor,
        options: &[(u16, Field)],
    ) -> TensorId {
        let output = self.tensor(output);
        self.operator(op, inputs, &[output], options);
        output
    }

    /// Adds an operator with any number of outputs.
    pub fn operator(
        &mut self,
        op: Op,
        inputs: &[TensorId],
        outputs: &[TensorId],
        options: &[(u16, Field)],
    ) -> &mut Operator {
        let (inputs, outputs, options) = (inputs.to_vec(), outputs.to_vec(), options.to_vec());
        let operator = Operator { op, inputs, outputs, options, version: 1, custom: None };
        self.operators.push_mut(operator)
    }

    /// Adds a custom operator.
    pub fn custom(
        &mut self,
        name: &str,
        inputs: &[TensorId],
        outputs: &[TensorId],
        options: &[u8],
    ) {
        self.operator(op::CUSTOM, inputs, outputs, &[]).custom =
            Some((name.to_owned(), options.to_vec()));
    }

    /// Adds outputs.
    pub fn returning(mut self, outputs: &[TensorId]) -> Self {
        self.outputs.extend(outputs);
        self
    }

    /// The bytes of a model with only this graph. [`model`] takes several.
    pub fn to_model(&self) -> Vec<u8> {
        model(std::slice::from_ref(self))
    }
}
