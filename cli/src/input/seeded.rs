//! Inputs for a user who has none at hand.

use anyhow::Result;
use dunnock_cli::harness::Sample;
use dunnock_core::{DType, TensorInfo};

use super::array::{Encoding, Number};
use crate::text::affine;

/// Random samples that are the same for the same seed.
pub fn seeded(tensors: &[TensorInfo], samples: usize, seed: u64) -> Result<Vec<Sample>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut values = |tensor: &TensorInfo| {
        let number = |_| match (tensor.dtype.integer_range(), affine(tensor)) {
            _ if tensor.dtype == DType::Bool => Number::Integer(random.bool().into()),
            (Some((least, greatest)), Some(_)) => {
                Number::Integer(random.i64(least..=greatest).into())
            }
            // Plain integers are often indices, lengths or divisors, for which 1 is likeliest to do.
            (Some(_), None) if tensor.dtype.bits() > 16 => Number::Integer(1),
            (Some((least, greatest)), None) => Number::Integer(random.i64(least..=greatest).into()),
            (None, _) => Number::Real(random.f64() * 2.0 - 1.0),
        };
        Ok(Encoding::of(tensor.dtype)?.encode((0..tensor.elements()).map(number)))
    };
    (0..samples).map(|_| tensors.iter().map(&mut values).collect()).collect()
}
