use core::fmt;

/// Why a kernel stopped. Device code returns this where other code would panic.
///
/// A compiled model faults only on values that arrive at run time: [`Index`](Self::Index),
/// [`Divisor`](Self::Divisor) and [`Domain`](Self::Domain), or whatever a custom operator returns.
/// The rest concern buffers and descriptors passed by hand, and the order of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// A buffer's length or alignment does not match its tensor.
    Buffer,
    /// An element type does not match its tensor.
    Type,
    /// The tensors' shapes do not fit the operation.
    Shape,
    /// Quantization is missing, or is of a kind that the operation cannot use.
    Quantization,
    /// An index or length read from a tensor is out of range.
    Index,
    /// An integer was divided by zero.
    Divisor,
    /// A value lies outside the domain of its operation.
    Domain,
    /// A call came out of turn: a row too many or too few, or a step with another model or arena.
    Sequence,
}

impl Fault {
    /// Each fault, in the order of their codes.
    #[doc(hidden)]
    pub const ALL: [Self; 8] = [
        Self::Buffer,
        Self::Type,
        Self::Shape,
        Self::Quantization,
        Self::Index,
        Self::Divisor,
        Self::Domain,
        Self::Sequence,
    ];

    /// The number by which C and a slot's image report it. Images are stored, so it never changes.
    #[doc(hidden)]
    pub const fn code(self) -> i32 {
        self as i32 + 1
    }

    /// Zero is success, and a number that no fault has is [`Domain`](Self::Domain).
    #[doc(hidden)]
    pub fn from_code(code: i32) -> Result<(), Self> {
        let known = Self::ALL.get(code.wrapping_sub(1) as usize);
        if code == 0 { Ok(()) } else { Err(known.copied().unwrap_or(Self::Domain)) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Buffer => "a buffer's length or alignment does not match its tensor",
            Self::Type => "an element type does not match its tensor",
            Self::Shape => "the tensors' shapes do not fit the operation",
            Self::Quantization => "quantization is missing or does not fit the operation",
            Self::Index => "an index is out of range",
            Self::Divisor => "an integer was divided by zero",
            Self::Domain => "a value lies outside the domain of its operation",
            Self::Sequence => "a call came out of turn, or with another model or arena",
        })
    }
}

impl core::error::Error for Fault {}

/// A fault in descriptors, with the words for a build that fails on it.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch(pub Fault, pub &'static str);

impl Mismatch {
    /// The result without those words, which then do not link.
    #[inline(always)]
    pub const fn unexplained<T: Copy>(result: Result<T, Self>) -> Result<T, Fault> {
        match result {
            Ok(value) => Ok(value),
            Err(Self(fault, _)) => Err(fault),
        }
    }
}
