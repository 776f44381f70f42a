//! Helium's loops, in the convention of [`routine`](crate::tuned::routine).
#![allow(unsafe_code)]

pub mod add_s8;
pub mod dot_s8;
pub mod dw_s8;
pub mod gemm_s8;
pub mod gemv_s8;
pub mod im2col_s8;
pub mod lookup_u8;
pub mod lstm_s8;
pub mod pool_s8;
pub mod sums_s8;
pub mod transpose_u8;
pub mod zip_s8;

pub use dw_s8::{Dw, Lanes};
pub use gemm_s8::Gemm;
pub use gemv_s8::Gemv;
pub use im2col_s8::Im2col;
pub use pool_s8::{Pool, Reduction};
pub use zip_s8::Zip;
