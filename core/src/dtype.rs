use core::{fmt, str::FromStr};

use bytemuck::{CheckedBitPattern, NoUninit};

use crate::{bf16, f16};

/// The type of a tensor's elements. It prints and parses by NumPy's names.
///
/// ```
/// use dunnock_core::DType;
///
/// assert_eq!("int8".parse(), Ok(DType::Int8));
/// assert_eq!(DType::Bfloat16.to_string(), "bfloat16");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DType {
    /// One byte, 0 or 1.
    Bool,
    /// Two signed values to a byte, the low nibble first.
    Int4,
    /// `i8`
    Int8,
    /// `i16`
    Int16,
    /// `i32`
    Int32,
    /// `i64`
    Int64,
    /// `u8`
    Uint8,
    /// `u16`
    Uint16,
    /// `u32`
    Uint32,
    /// IEEE 754 half precision, [`f16`](struct@f16).
    Float16,
    /// The upper half of an `f32`, [`bf16`].
    Bfloat16,
    /// `f32`
    Float32,
    /// `u64`
    Uint64,
    /// Two `f32`, the real part first. Only tensors within a model have it.
    Complex64,
}

impl DType {
    /// Every type.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::Int4,
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Uint8,
        Self::Uint16,
        Self::Uint32,
        Self::Float16,
        Self::Bfloat16,
        Self::Float32,
        Self::Uint64,
        Self::Complex64,
    ];

    /// The name that `Display` prints.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int4 => "int4",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint16 => "uint16",
            Self::Uint32 => "uint32",
            Self::Float16 => "float16",
            Self::Bfloat16 => "bfloat16",
            Self::Float32 => "float32",
            Self::Uint64 => "uint64",
            Self::Complex64 => "complex64",
        }
    }

    /// The width of one element.
    pub const fn bits(self) -> usize {
        match self {
            Self::Int4 => 4,
            Self::Bool | Self::Int8 | Self::Uint8 => 8,
            Self::Int16 | Self::Uint16 | Self::Float16 | Self::Bfloat16 => 16,
            Self::Int32 | Self::Uint32 | Self::Float32 => 32,
            Self::Int64 | Self::Uint64 | Self::Complex64 => 64,
        }
    }

    /// The bytes that `elements` values take, or `usize::MAX` if that overflows.
    pub const fn bytes(self, elements: usize) -> usize {
        match self {
            Self::Int4 => elements.div_ceil(2),
            _ => elements.saturating_mul(self.bits() / 8),
        }
    }

    /// The least and greatest value of an integer type, as far as an `i64` goes.
    pub const fn integer_range(self) -> Option<(i64, i64)> {
        match self {
            Self::Int4 | Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => {
                let max = i64::MAX >> (64 - self.bits());
                Some((!max, max))
            }
            Self::Uint8 | Self::Uint16 | Self::Uint32 => Some((0, (1 << self.bits()) - 1)),
            Self::Uint64 => Some((0, i64::MAX)),
            Self::Bool | Self::Float16 | Self::Bfloat16 | Self::Float32 | Self::Complex64 => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = UnknownDType;

    fn from_str(name: &str) -> Result<Self, UnknownDType> {
        let named = Self::ALL.iter().find(|dtype| dtype.name().eq_ignore_ascii_case(name));
        named.copied().ok_or(UnknownDType)
    }
}

/// The text names no [`DType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct UnknownDType;

impl fmt::Display for UnknownDType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("unknown element type; use one of")?;
        DType::ALL.iter().try_for_each(|dtype| write!(formatter, " {dtype}"))
    }
}

impl core::error::Error for UnknownDType {}

mod sealed {
    pub trait Sealed {}
}

/// The Rust type of a byte-addressable [`DType`].
pub trait Element: sealed::Sealed + NoUninit + CheckedBitPattern + Default + Send + Sync {
    /// The dtype that this type stands for.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty: $dtype:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements!(
    bool: Bool, i8: Int8, i16: Int16, i32: Int32, i64: Int64, u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64,
    f16: Float16, bf16: Bfloat16, f32: Float32
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_parse_back_in_any_case() {
        for &dtype in DType::ALL {
            assert_eq!(dtype.name().parse(), Ok(dtype));
        }
        assert_eq!("FLOAT32".parse(), Ok(DType::Float32));
        assert_eq!("int3".parse::<DType>(), Err(UnknownDType));
    }

    #[test]
    fn sizes_and_ranges_follow_the_width() {
        assert_eq!((DType::Int4.bytes(5), DType::Int64.bytes(5)), (3, 40));
        assert_eq!(DType::Int4.integer_range(), Some((-8, 7)));
        assert_eq!(DType::Int64.integer_range(), Some((i64::MIN, i64::MAX)));
        assert_eq!(DType::Uint32.integer_range(), Some((0, u32::MAX.into())));
    }
}
