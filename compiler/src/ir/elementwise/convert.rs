//! From one type or scale to another.

use std::fmt;

use dunnock_core::Affine;
use dunnock_core::DType::{self, Bfloat16, Float16, Float32, Int4, Int8, Int16, Int32, Uint8};

use crate::base::Problem;
use crate::ir::{ANY_TYPE, Check, Rules, Shape, Site, Tensor, volume};

/// The output's own type and quantization say what it converts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// Of the raw values, whatever their scales.
    Cast,
    Quantize,
    Dequantize,
}

impl Conversion {
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Cast => ANY_TYPE,
            Self::Quantize => &[Int8, Int16, Int32, Uint8, Float32],
            Self::Dequantize => &[Int4, Int8, Int16, Int32, Uint8, Float16, Bfloat16],
        }
    }
}

impl Rules for Conversion {
    fn types(&self) -> &'static [DType] {
        Self::types(*self)
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        match self {
            Self::Cast => vec![output.expect_type(ANY_TYPE)],
            Self::Quantize => {
                let (types, input_check): (&[_], _) = match input.dtype {
                    Float32 => (&[Int8, Int16, Uint8], Ok(())),
                    _ => (&[Int8, Int16, Int32, Uint8], input.affine().map(drop)),
                };
                vec![
                    input_check,
                    output.expect_type(types).and_then(|()| output.affine().map(drop)),
                ]
            }
            Self::Dequantize => {
                let input_check = match (input.dtype, input.quantization.len()) {
                    (Float16 | Bfloat16, _) => Ok(()),
                    (_, 0 | 1) => input.affine().map(drop),
                    _ => input.channel_affines(input.quantized_axis).map(drop),
                };
                vec![input_check, output.expect_type(&[Float32])]
            }
        }
    }
}

/// Any function from bytes to bytes.
#[derive(Clone, PartialEq)]
pub struct Table {
    /// The output for each input.
    pub bytes: Box<[u8; 256]>,
    /// The input's, but for axes of length one.
    pub shape: Shape,
}

impl Table {
    /// Takes the bytes of `input` to the nearest under the quantization `to`. It rounds as LiteRT's
    /// uint8 concatenation does.
    pub fn rescaling(input: &Tensor, [from, to]: [Affine; 2]) -> Self {
        let scale = from.scale * (1.0 / to.scale);
        let offset = -from.zero_point as f32 * scale;
        let (min, max) = input.dtype.integer_range().unwrap_or_default();
        let rescale = |byte: usize| {
            let value = if input.dtype == Int8 { f32::from(byte as i8) } else { byte as f32 };
            let rounded = libm::roundf(value * scale + offset) as i64;
            rounded.saturating_add(to.zero_point.into()).clamp(min, max) as u8
        };
        Self { bytes: Box::new(std::array::from_fn(rescale)), shape: input.shape.clone() }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Table").finish_non_exhaustive()
    }
}

impl Rules for Table {
    fn types(&self) -> &'static [DType] {
        &[Int8, Uint8]
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_elements(volume(&self.shape)).map(|()| vec![self.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.output(0).expect_type(&[DType::Bool, Int8, Uint8])]
    }
}
