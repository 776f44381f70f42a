//! Tensors as the file has them.

use std::rc::Rc;

use dunnock_core::{Affine, DType};

use super::{ModelFile, Table, expect_fields, sparse};
use crate::base::{Problem, limits};
use crate::import::tflite::schema::{Field, quantization, tensor, tensor_type};
use crate::ir::{Contents, Tensor};

/// A tensor as the file has it.
#[derive(Clone, Copy)]
pub struct FileTensor<'a>(pub(super) Table<'a>);

impl<'a> FileTensor<'a> {
    /// The type that a code of the schema's `TensorType` stands for.
    pub fn dtype(code: i8) -> Result<DType, Problem> {
        let name = match code {
            tensor_type::FLOAT32 => return Ok(DType::Float32),
            tensor_type::FLOAT16 => return Ok(DType::Float16),
            tensor_type::INT32 => return Ok(DType::Int32),
            tensor_type::UINT8 => return Ok(DType::Uint8),
            tensor_type::INT64 => return Ok(DType::Int64),
            tensor_type::BOOL => return Ok(DType::Bool),
            tensor_type::INT16 => return Ok(DType::Int16),
            tensor_type::INT8 => return Ok(DType::Int8),
            tensor_type::UINT32 => return Ok(DType::Uint32),
            tensor_type::UINT16 => return Ok(DType::Uint16),
            tensor_type::INT4 => return Ok(DType::Int4),
            tensor_type::BFLOAT16 => return Ok(DType::Bfloat16),
            tensor_type::UINT64 => return Ok(DType::Uint64),
            tensor_type::COMPLEX64 => return Ok(DType::Complex64),
            tensor_type::STRING => "string",
            tensor_type::FLOAT64 => "float64",
            tensor_type::COMPLEX128 => "complex128",
            tensor_type::RESOURCE => "resource",
            tensor_type::VARIANT => "variant",
            tensor_type::INT2 => "int2",
            tensor_type::UINT4 => "uint4",
            tensor_type::FLOAT8_E4M3FN | tensor_type::FLOAT8_E5M2 => "float8",
            _ => return Err(Problem::malformed(format!("there is no type {code}"))),
        };
        Err(Problem::new(
            format!("{name} tensors are not supported"),
            "Move that part of the model into the firmware, or cast to float32 or an integer type \
             before converting.",
        ))
    }

    /// Reads the tensor with its data. Its shape is the declared one, which may be stale.
    pub fn read(self, file: &ModelFile<'a>) -> Result<Tensor, Problem> {
        let name = self.0.text(tensor::NAME)?;
        self.read_as(&name, file).map_err(|problem| Problem { tensor: Some(name), ..problem })
    }

    fn read_as(self, name: &str, file: &ModelFile<'a>) -> Result<Tensor, Problem> {
        let table = self.0;
        expect_fields(table, tensor::FIELDS, "the tensor")?;
        // A few writers leave an unknown length here, where the converter stores 1.
        let shape =
            self.lengths(tensor::SHAPE)?.into_iter().map(|length| length.unwrap_or(1)).collect();
        let mut tensor = Tensor::new(name, Self::dtype(table.get(tensor::TYPE)?)?, shape);
        tensor.check_limits()?;
        if let Some(parameters) = table.table(tensor::QUANTIZATION)? {
            tensor.quantization = read_quantization(parameters)?;
            tensor.quantized_axis =
                parameters.get::<u32>(quantization::QUANTIZED_DIMENSION)? as usize;
        }
        if table.get::<u32>(tensor::EXTERNAL_BUFFER)? != 0 {
            let remedy = "Convert again with the weights inside the .tflite file.";
            return Err(Problem::new("its data is in another file", remedy));
        }
        let data = file.buffer(table.get(tensor::BUFFER)?)?;
        let expanded = table
            .table(tensor::SPARSITY)?
            .map(|it| sparse::expand(it, &tensor, data))
            .transpose()?;
        let data = expanded.as_deref().unwrap_or(data);
        tensor.contents = match data {
            [] if table.flag(tensor::IS_VARIABLE)? => Contents::State(tensor.zeros()),
            [] => Contents::Computed,
            _ if data.len() != tensor.bytes() => {
                let (kind, needed, found) = (tensor.describe(), tensor.bytes(), data.len());
                let what = format!("{kind} takes {needed} bytes, but its buffer has {found}");
                return Err(Problem::malformed(what));
            }
            _ if table.flag(tensor::IS_VARIABLE)? => Contents::State(data.into()),
            _ if tensor.dtype == DType::Bool => {
                Contents::Constant(data.iter().map(|&byte| u8::from(byte != 0)).collect())
            }
            _ => Contents::Constant(data.into()),
        };
        replace_zero_scales(&mut tensor);
        Ok(tensor)
    }

    /// The length of each axis, or `None` for one that the model leaves open.
    pub fn known_lengths(self) -> Result<Vec<Option<usize>>, Problem> {
        let (shape, signature) =
            (self.lengths(tensor::SHAPE)?, self.lengths(tensor::SHAPE_SIGNATURE)?);
        let known = |(axis, length): (usize, Option<usize>)| {
            length.filter(|_| signature.get(axis) != Some(&None))
        };
        Ok(shape.into_iter().enumerate().map(known).collect())
    }

    fn lengths(self, field: Field) -> Result<Vec<Option<usize>>, Problem> {
        let lengths = self.0.numbers::<i32>(field)?;
        limits::check(lengths.len(), limits::RANK, "axes")?;
        let length = |length| match usize::try_from(length) {
            Err(_) if length != -1 => Err(Problem::malformed(format!("an axis is {length} long"))),
            known => Ok(known.ok()),
        };
        lengths.map(length).collect()
    }
}

/// Converters give scale 0 to a constant or a channel whose values are all zero. The least positive
/// scale has the same results, as every multiplier from it is 0, and passes the operators' checks.
fn replace_zero_scales(tensor: &mut Tensor) {
    let is_zero = |affine: &Affine| affine.scale == 0.0;
    let Some(data) = tensor.data().filter(|_| tensor.quantization.iter().any(is_zero)) else {
        return;
    };
    let meant = !tensor.quantization.iter().all(is_zero) || data.iter().all(|&byte| byte == 0);
    if meant && matches!(tensor.dtype, DType::Int4 | DType::Int8 | DType::Int16) {
        let replace = |affine: &Affine| match is_zero(affine) {
            true => Affine::new(f32::MIN_POSITIVE, affine.zero_point),
            false => *affine,
        };
        tensor.quantization = tensor.quantization.iter().map(replace).collect();
    }
}

fn read_quantization(table: Table<'_>) -> Result<Rc<[Affine]>, Problem> {
    expect_fields(table, quantization::FIELDS, "its quantization")?;
    if table.get::<u8>(quantization::DETAILS_TYPE)? != 0 {
        return Err(Problem::new(
            "custom, blockwise and multi-axis quantization are not supported",
            "Convert again with per-tensor or per-channel quantization.",
        ));
    }
    let (scales, zero_points) = (
        table.numbers::<f32>(quantization::SCALE)?,
        table.numbers::<i64>(quantization::ZERO_POINT)?,
    );
    // Where the counts differ, the first zero point serves every channel.
    let used = if zero_points.len() == scales.len() { scales.len() } else { 1 };
    let narrow = |zero_point: i64| zero_point.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    let zero_points: Vec<_> = zero_points.take(used).map(narrow).collect();
    let pairs = scales.zip(zero_points.iter().cycle());
    Ok(pairs.map(|(scale, &zero_point)| Affine::new(scale, zero_point)).collect())
}
