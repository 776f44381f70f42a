//! A tensor's scales and zero points, checked as they are read.

use dunnock_core::{Affine, DType, Multiplier};

use super::Tensor;
use crate::base::Problem;
use crate::ir::Check;

impl Tensor {
    /// The one scale and zero point of a quantized tensor, checked.
    pub fn affine(&self) -> Result<Affine, Problem> {
        let what = match *self.quantization {
            [affine] => return self.check_affine(affine).map(|()| affine),
            [] => format!("it is {} without quantization parameters", self.dtype),
            ref many => format!("it has {} scales, where the operator takes one", many.len()),
        };
        Err(Problem::quantization(what).on(self))
    }

    /// The quantization of a model's input or output. Converters leave scale 0 for none.
    pub fn port_affine(&self) -> Result<Option<Affine>, Problem> {
        let quantized = self.quantization.iter().any(|affine| affine.scale != 0.0);
        (quantized && self.dtype.integer_range().is_some()).then(|| self.affine()).transpose()
    }

    /// The scale and zero point of each index along `axis`, from one for all or one for each.
    pub fn channel_affines(&self, axis: usize) -> Result<Vec<Affine>, Problem> {
        let (count, length) = (self.quantization.len(), self.shape.get(axis).map_or(1, |&n| n));
        let what = match count {
            0 | 1 => return Ok(vec![self.affine()?; length]),
            _ if self.quantized_axis != axis => {
                format!("its scales run along axis {}, not {axis}", self.quantized_axis)
            }
            _ if count != length => format!("it has {count} scales for {length} channels"),
            _ => {
                self.quantization.iter().try_for_each(|&affine| self.check_affine(affine))?;
                return Ok(self.quantization.to_vec());
            }
        };
        Err(Problem::quantization(what).on(self))
    }

    fn check_affine(&self, Affine { scale, zero_point }: Affine) -> Check {
        let (min, max) = self.dtype.integer_range().unwrap_or((0, 0));
        let what = if !(scale.is_finite() && scale > 0.0) {
            format!("its quantization scale is {scale}, and must be positive")
        } else if !(min..=max).contains(&i64::from(zero_point)) {
            format!("its zero point {zero_point} is outside the range of {}", self.dtype)
        } else {
            return Ok(());
        };
        Err(Problem::quantization(what).on(self))
    }

    /// For an operator that passes values through: the type and any quantization equal `other`'s.
    pub fn expect_like(&self, other: &Self) -> Check {
        self.expect_type(&[other.dtype])?;
        match (self.per_tensor(), other.per_tensor()) {
            (Some(_), Some(theirs)) if self.dtype.integer_range().is_some() => {
                self.expect_affine(theirs, 1e-6 / theirs.scale.max(1e-3))
            }
            _ => Ok(()),
        }
    }

    /// The zero point is `expected`'s, and the scale is within the fraction `tolerance` of its.
    pub fn expect_affine(&self, expected: Affine, tolerance: f32) -> Check {
        let Affine { scale, zero_point } = self.affine()?;
        let close = (scale - expected.scale).abs() <= expected.scale * tolerance;
        if close && zero_point == expected.zero_point {
            return Ok(());
        }
        let what = format!(
            "it has scale {scale} and zero point {zero_point}, where the operator needs scale {} \
             and zero point {}",
            expected.scale, expected.zero_point
        );
        Err(Problem::quantization(what).on(self))
    }

    /// An int16 tensor has zero point 0. Any other passes, as does one with no quantization.
    pub fn expect_symmetric(&self) -> Check {
        match self.per_tensor() {
            Some(Affine { zero_point, .. }) if self.dtype == DType::Int16 && zero_point != 0 => {
                let what = format!("its zero point is {zero_point}, and in int16 must be 0");
                Err(Problem::quantization(what).on(self))
            }
            _ => Ok(()),
        }
    }

    /// The scale of a tensor whose zero point must be 0.
    pub fn symmetric_scale(&self) -> Result<f64, Problem> {
        let scale = self.affine()?.scale;
        self.expect_affine(Affine::new(scale, 0), 0.0).map(|()| scale.into())
    }

    /// A factor that comes from this tensor's scale, for a kernel that shifts left only so far.
    pub fn multiplier(&self, real: f64, greatest_shift: i32) -> Result<Multiplier, Problem> {
        let what = || format!("its scale gives a factor of {real:e}, which is too large to apply");
        let multiplier =
            Some(Multiplier::from_real(real)).filter(|it| it.shift() <= greatest_shift);
        multiplier.ok_or_else(|| Problem::quantization(what()).on(self))
    }

    /// The one scale of a quantized tensor.
    pub fn scale(&self) -> Result<f64, Problem> {
        Ok(self.affine()?.scale.into())
    }

    /// The one zero point of a quantized tensor.
    pub fn zero_point(&self) -> Result<i32, Problem> {
        Ok(self.affine()?.zero_point)
    }

    /// Whether the type is one that arithmetic takes only with a scale.
    pub fn needs_scale(&self) -> bool {
        matches!(self.dtype, DType::Int8 | DType::Int16)
    }

    /// The tensor has a scale and zero point if its type needs them, and otherwise none that
    /// changes its values.
    pub fn expect_arithmetic(&self) -> Check {
        if self.needs_scale() {
            return self.affine().map(drop);
        }
        match self.port_affine()? {
            None | Some(Affine { scale: 1.0, zero_point: 0 }) => Ok(()),
            Some(_) => {
                let what = format!("it is quantized, and the operator takes plain {}", self.dtype);
                Err(Problem::quantization(what).on(self))
            }
        }
    }

    /// This tensor's quantization and `other`'s, if a raw value could stand for another step under
    /// the second. Values without a scale stand for nothing, and so pass as they are.
    pub fn rescaling_to(&self, other: &Self) -> Result<Option<[Affine; 2]>, Problem> {
        let (Some((min, max)), true) = (self.dtype.integer_range(), self.dtype == other.dtype)
        else {
            return Ok(None);
        };
        let differ = |from: Affine, to: Affine| {
            let reach = (max - i64::from(from.zero_point)).max(i64::from(from.zero_point) - min);
            let drift = f64::from(from.scale) / f64::from(to.scale) - 1.0;
            from.zero_point != to.zero_point || drift.abs() * reach as f64 >= 0.5
        };
        let channels =
            |tensor: &Self| tensor.channel_affines(tensor.quantized_axis).unwrap_or_default();
        match (self.affine(), other.affine()) {
            (Ok(from), Ok(to)) => Ok(differ(from, to).then_some([from, to])),
            // Which value came from which channel is lost on the way.
            (Err(problem), Ok(to)) if channels(self).into_iter().any(|from| differ(from, to)) => {
                Err(problem)
            }
            (Ok(from), Err(problem)) if channels(other).into_iter().any(|to| differ(from, to)) => {
                Err(problem)
            }
            _ => Ok(None),
        }
    }
}
