//! Numbers in row-major order, in any of the types that files and tensors hold.

use anyhow::{Result, bail};
use dunnock_core::{DType, bf16, f16};

/// One value, without loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Real(real) => real,
        }
    }

    /// The value, if it has no fraction.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Real(real) => (real.fract() == 0.0).then_some(real as i128),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Integer(integer) => integer.fmt(formatter),
            // The shortest digits that name a float32 are fewer than those of the same float64.
            Self::Real(real) if f64::from(real as f32) == real => {
                write!(formatter, "{:?}", real as f32)
            }
            Self::Real(real) => write!(formatter, "{real:?}"),
        }
    }
}

/// How a number lies in little-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Bool,
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    Bfloat,
}

impl Encoding {
    pub fn of(dtype: DType) -> Result<Self> {
        Ok(match dtype {
            DType::Bool => Self::Bool,
            DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 => {
                Self::Signed(dtype.bytes(1))
            }
            DType::Uint8 | DType::Uint16 | DType::Uint32 | DType::Uint64 => {
                Self::Unsigned(dtype.bytes(1))
            }
            DType::Float16 | DType::Float32 => Self::Float(dtype.bytes(1)),
            DType::Bfloat16 => Self::Bfloat,
            _ => bail!("files cannot hold {dtype} values; give the model int8 inputs and outputs"),
        })
    }

    pub fn width(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Bfloat => 2,
            Self::Signed(width) | Self::Unsigned(width) | Self::Float(width) => width,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_) | Self::Bfloat)
    }

    pub fn decode(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = Number> + Clone {
        let number = move |element: &[u8]| {
            let bits = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * element.len();
            match self {
                Self::Bool | Self::Unsigned(_) => Number::Integer(bits.into()),
                Self::Signed(_) => Number::Integer(((bits << unused) as i64 >> unused).into()),
                Self::Bfloat => Number::Real(bf16::from_bits(bits as u16).into()),
                Self::Float(2) => Number::Real(f16::from_bits(bits as u16).into()),
                Self::Float(4) => Number::Real(f32::from_bits(bits as u32).into()),
                Self::Float(_) => Number::Real(f64::from_bits(bits)),
            }
        };
        bytes.chunks_exact(self.width()).map(number)
    }

    /// Whether `number` can be stored with no more loss than a float's rounding.
    pub fn holds(self, number: Number) -> bool {
        let span = 1i128 << (8 * self.width());
        let range = match self {
            Self::Bool => 0..2,
            Self::Signed(_) => -span / 2..span / 2,
            Self::Unsigned(_) => 0..span,
            _ if !number.real().is_finite() => return true,
            Self::Bfloat => return bf16::from_f64(number.real()).is_finite(),
            Self::Float(2) => return f16::from_f64(number.real()).is_finite(),
            Self::Float(4) => return (number.real() as f32).is_finite(),
            Self::Float(_) => return true,
        };
        number.whole().is_some_and(|whole| range.contains(&whole))
    }

    /// The bytes of numbers that this encoding [`holds`](Self::holds).
    pub fn encode(self, numbers: impl IntoIterator<Item = Number>) -> Vec<u8> {
        let bits = |number: Number| match self {
            Self::Bfloat => bf16::from_f64(number.real()).to_bits().into(),
            Self::Float(2) => f16::from_f64(number.real()).to_bits().into(),
            Self::Float(4) => (number.real() as f32).to_bits().into(),
            Self::Float(_) => number.real().to_bits(),
            _ => number.whole().unwrap_or(0) as u64,
        };
        let bytes = |number| bits(number).to_le_bytes().into_iter().take(self.width());
        numbers.into_iter().flat_map(bytes).collect()
    }
}

/// The contents of a `.npy` file.
pub struct Array {
    pub encoding: Encoding,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}
