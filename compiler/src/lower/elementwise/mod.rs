//! The operators that compute each output from the inputs at the same position.

pub mod add_n;
pub mod binary;
mod broadcast;
pub mod convert;
mod literals;
mod mapping;
mod pairing;
mod quantized_binary;
mod quantized_unary;
mod scales;
pub mod select;
mod tables;
pub mod unary;

pub use broadcast::Broadcast;
pub use mapping::Mapping;
pub use scales::{full_range, rescale, wide_rescale};
pub use tables::{exp, samples};

/// Evaluates `$body` with `$T` as the Rust type of a tensor's elements, which must be one of those
/// listed. Only the listed instances of a kernel get compiled.
macro_rules! with_type {
    ($tensor:expr, $T:ident in [$($dtype:ident: $type:ty),+], $body:expr) => {
        match $tensor.dtype {
            $(dunnock_core::DType::$dtype => {
                type $T = $type;
                Ok($body)
            })+
            _ => $tensor.expect_type(&[$(dunnock_core::DType::$dtype),+]),
        }
    };
}
pub(crate) use with_type;
