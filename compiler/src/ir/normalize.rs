//! The operators that normalize along the last axis.

use dunnock_core::Affine;
use dunnock_core::DType::{self, Float32, Int8, Int16};

use super::{Check, Rules, Shape, Site};
use crate::base::Problem;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Normalize {
    Softmax { beta: f32 },
    LogSoftmax,
    L2,
}

impl Normalize {
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Softmax { .. } => &[Int8, Int16, Float32],
            Self::LogSoftmax | Self::L2 => &[Int8, Float32],
        }
    }
}

impl Rules for Normalize {
    fn types(&self) -> &'static [DType] {
        Self::types(*self)
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).axis(-1).map(|_| vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        let types: &[DType] = match (self, input.dtype) {
            (Self::Softmax { .. }, Int8) => &[Int8, Int16],
            _ => &[input.dtype],
        };
        if input.dtype == Float32 || !types.contains(&output.dtype) {
            return vec![output.expect_type(types)];
        }
        let (steps_in_one, zero_point) = match (self, input.dtype, output.dtype) {
            (Self::LogSoftmax, ..) => (16.0, 127),
            (Self::L2, ..) => (128.0, 0),
            (_, _, Int8) => (256.0, -128),
            (_, Int8, _) => (65536.0, -32768),
            _ => (32768.0, 0),
        };
        let mut checks = vec![
            input.expect_arithmetic().and(input.expect_symmetric()),
            output.expect_affine(Affine::new(1.0 / steps_in_one, zero_point), 1e-3),
        ];
        if let &Self::Softmax { beta } = self
            && !(0.0..=f32::MAX).contains(&beta)
        {
            let what = format!("its beta is {beta}, and for quantized values must be 0 or more");
            checks.push(Err(Problem::malformed(what)));
        }
        checks
    }
}
