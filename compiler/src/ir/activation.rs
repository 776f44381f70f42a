//! The activation that many operators have fused into them.

use dunnock_kernels::base::OutputRange;

use super::Tensor;
use crate::base::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    None,
    Relu,
    ReluN1To1,
    Relu6,
}

impl Activation {
    /// The least and greatest real output, where there is one.
    pub fn bounds(self) -> (Option<f32>, Option<f32>) {
        match self {
            Self::None => (None, None),
            Self::Relu => (Some(0.0), None),
            Self::ReluN1To1 => (Some(-1.0), Some(1.0)),
            Self::Relu6 => (Some(0.0), Some(6.0)),
        }
    }

    /// The clamp of a float layer. As in TFLM, infinities become the largest finite values.
    pub fn float_range(self) -> (f32, f32) {
        let (min, max) = self.bounds();
        (min.unwrap_or(f32::MIN), max.unwrap_or(f32::MAX))
    }

    /// The zero point and clamp of a quantized `output`.
    pub fn output_range(self, output: &Tensor) -> Result<OutputRange, Problem> {
        let affine = output.affine()?;
        let (least, greatest) = output.dtype.integer_range().unwrap_or_default();
        let bound = |real: Option<f32>, otherwise: i64| {
            real.map_or(otherwise, |real| affine.quantize(real).into()).clamp(least, greatest)
                as i32
        };
        let (min, max) = self.bounds();
        let zero_point = affine.zero_point;
        Ok(OutputRange { zero_point, min: bound(min, least), max: bound(max, greatest) })
    }
}
