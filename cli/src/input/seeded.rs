//! Inputs for a user who has none at hand.

use anyhow::Result;
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::Port;
use dunnock_core::DType;

use super::array::{Encoding, Number};

/// Random samples that are the same for the same seed.
pub fn seeded(ports: &[Port], samples: usize, seed: u64) -> Result<Vec<Sample>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut values = |port: &Port| {
        let number = |_| match (port.dtype.integer_range(), port.quantization) {
            _ if port.dtype == DType::Bool => Number::Integer(random.bool().into()),
            (Some((least, greatest)), Some(_)) => {
                Number::Integer(random.i64(least..=greatest).into())
            }
            // Plain integers are often indices, lengths or divisors, for which 1 is likeliest to do.
            (Some(_), None) if port.dtype.bits() > 16 => Number::Integer(1),
            (Some((least, greatest)), None) => Number::Integer(random.i64(least..=greatest).into()),
            (None, _) => Number::Real(random.f64() * 2.0 - 1.0),
        };
        Ok(Encoding::of(port.dtype)?.encode((0..port.shape.iter().product()).map(number)))
    };
    (0..samples).map(|_| ports.iter().map(&mut values).collect()).collect()
}
