use std::rc::Rc;

use dunnock_core::{Affine, DType};

use super::{ModelFile, Table};
use crate::base::{Problem, limits};
use crate::graph::{Contents, Tensor};

/// A tensor as the file has it.
#[derive(Clone, Copy)]
pub struct FileTensor<'a>(pub Table<'a>);

impl<'a> FileTensor<'a> {
    /// The type that a code of the schema's `TensorType` stands for.
    fn dtype(code: i8) -> Result<DType, Problem> {
        let name = match code {
            0 => return Ok(DType::Float32),
            1 => return Ok(DType::Float16),
            2 => return Ok(DType::Int32),
            3 => return Ok(DType::Uint8),
            4 => return Ok(DType::Int64),
            6 => return Ok(DType::Bool),
            7 => return Ok(DType::Int16),
            9 => return Ok(DType::Int8),
            15 => return Ok(DType::Uint32),
            16 => return Ok(DType::Uint16),
            17 => return Ok(DType::Int4),
            18 => return Ok(DType::Bfloat16),
            5 => "string",
            8 => "complex64",
            10 => "float64",
            11 => "complex128",
            12 => "uint64",
            13 => "resource",
            14 => "variant",
            19 => "int2",
            20 => "uint4",
            21 | 22 => "float8",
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
        let name = self.0.text(3)?;
        self.read_as(&name, file).map_err(|problem| Problem { tensor: Some(name), ..problem })
    }

    fn read_as(self, name: &str, file: &ModelFile<'a>) -> Result<Tensor, Problem> {
        let table = self.0;
        let mut tensor = Tensor::new(name, Self::dtype(table.get(1)?)?, self.shape()?);
        tensor.check_limits()?;
        if let Some(quantization) = table.table(4)? {
            tensor.quantization = read_quantization(quantization)?;
            tensor.quantized_axis = quantization.get::<u32>(6)? as usize;
        }
        if table.table(6)?.is_some() {
            let remedy = "Convert again without `tf.lite.Optimize.EXPERIMENTAL_SPARSITY`.";
            return Err(Problem::new("sparse tensors are not supported", remedy));
        }
        if table.get::<u32>(10)? != 0 {
            let remedy = "Convert again with the weights inside the .tflite file.";
            return Err(Problem::new("its data is in another file", remedy));
        }
        let data = file.buffer(table.get(2)?)?;
        tensor.contents = match data {
            [] if table.flag(5)? => Contents::State(tensor.zeros()),
            [] => Contents::Computed,
            _ if data.len() != tensor.bytes() => {
                let (kind, needed, found) = (tensor.describe(), tensor.bytes(), data.len());
                let what = format!("{kind} takes {needed} bytes, but its buffer has {found}");
                return Err(Problem::malformed(what));
            }
            _ if table.flag(5)? => Contents::State(data.into()),
            _ if tensor.dtype == DType::Bool => {
                Contents::Constant(data.iter().map(|&byte| u8::from(byte != 0)).collect())
            }
            _ => Contents::Constant(data.into()),
        };
        replace_zero_scales(&mut tensor);
        Ok(tensor)
    }

    fn shape(self) -> Result<Vec<usize>, Problem> {
        let lengths = self.0.numbers::<i32>(0)?;
        limits::check(lengths.len(), limits::RANK, "axes")?;
        // A few writers leave an unknown length here, where the converter stores 1.
        let known = lengths.map(|length| if length == -1 { 1 } else { length });
        let negative = |length| Problem::malformed(format!("an axis is {length} long"));
        known.map(|length| usize::try_from(length).map_err(|_| negative(length))).collect()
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
    if table.get::<u8>(4)? != 0 {
        return Err(Problem::new(
            "custom, blockwise and multi-axis quantization are not supported",
            "Convert again with per-tensor or per-channel quantization.",
        ));
    }
    let (scales, zero_points) = (table.numbers::<f32>(2)?, table.numbers::<i64>(3)?);
    // Where the counts differ, the first zero point serves every channel.
    let used = if zero_points.len() == scales.len() { scales.len() } else { 1 };
    let narrow = |zero_point: i64| zero_point.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    let zero_points: Vec<_> = zero_points.take(used).map(narrow).collect();
    let pairs = scales.zip(zero_points.iter().cycle());
    Ok(pairs.map(|(scale, &zero_point)| Affine::new(scale, zero_point)).collect())
}
