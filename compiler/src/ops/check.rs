//! The checks that operators make of their tensors.

use bytemuck::Pod;
use dunnock_core::{Affine, DType, Multiplier};

use super::{Check, Problem};
use crate::graph::Tensor;

impl Problem {
    /// How to get a model that is quantized throughout.
    pub(crate) const QUANTIZE_FULLY: &str = "Convert again with full integer quantization: set \
        `optimizations = [tf.lite.Optimize.DEFAULT]`, a `representative_dataset` and \
        `target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]`.";

    /// Quantization or types that a current converter would have got right.
    pub(crate) fn quantization(what: impl Into<String>) -> Self {
        Self::new(what, Self::QUANTIZE_FULLY)
    }
}

impl Tensor {
    pub fn expect_type(&self, types: &[DType]) -> Check {
        if types.contains(&self.dtype) {
            return Ok(());
        }
        let names: Vec<_> = types.iter().map(|dtype| dtype.name()).collect();
        let list = match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => names.concat(),
        };
        let what = format!("it is {}, where the operator takes {list}", self.dtype);
        let problem = match self.dtype {
            DType::Uint8 if !self.quantization.is_empty() => Problem::quantization(
                what + "; arithmetic in uint8 is TensorFlow 1's old quantization scheme",
            ),
            _ => Problem::new(what, format!("Cast it to {list}, and convert the model again.")),
        };
        Err(problem.on(self))
    }

    pub fn expect_rank(&self, rank: usize) -> Check {
        if self.rank() == rank {
            return Ok(());
        }
        let what = format!("its shape is {:?}, where the operator takes {rank} axes", self.shape);
        Err(Problem::malformed(what).on(self))
    }

    /// The lengths of a tensor with `N` axes.
    pub fn dimensions<const N: usize>(&self) -> Result<[usize; N], Problem> {
        self.expect_rank(N).map(|()| std::array::from_fn(|axis| self.shape[axis]))
    }

    pub fn expect_shape(&self, shape: &[usize]) -> Check {
        if self.shape == shape {
            return Ok(());
        }
        let what = format!("its shape is {:?}, where the operator takes {shape:?}", self.shape);
        Err(Problem::malformed(what).on(self))
    }

    /// Constant weights of one type.
    pub fn expect_weights(&self, dtype: DType) -> Check {
        self.expect_no_hybrid(dtype)?;
        self.expect_type(&[dtype])?;
        self.constant().map(drop)
    }

    /// Checks that these weights are not quantized if the `activations` are float32.
    pub fn expect_no_hybrid(&self, activations: DType) -> Check {
        if activations != DType::Float32 || self.dtype.integer_range().is_none() {
            return Ok(());
        }
        let what = format!(
            "{} weights with float32 activations make a hybrid (dynamic-range) model, which the \
             converter writes when it has no representative dataset",
            self.dtype
        );
        let remedy =
            format!("{} For float32 throughout, set no `optimizations`.", Problem::QUANTIZE_FULLY);
        Err(Problem::new(what, remedy).on(self))
    }

    pub fn expect_elements(&self, count: usize) -> Check {
        if self.elements() == count {
            return Ok(());
        }
        let what = format!("it has {} elements, where the operator takes {count}", self.elements());
        Err(Problem::malformed(what).on(self))
    }

    /// An axis of this tensor, which may be counted from the end.
    pub fn axis(&self, axis: i64) -> Result<usize, Problem> {
        let rank = self.rank() as i64;
        if (-rank..rank).contains(&axis) {
            return Ok(axis.rem_euclid(rank) as usize);
        }
        Err(Problem::malformed(format!("its shape {:?} has no axis {axis}", self.shape)).on(self))
    }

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

    /// The bytes of a tensor that must be known at build time.
    pub fn constant(&self) -> Result<&[u8], Problem> {
        match self.data() {
            Some(bytes) => Ok(bytes),
            None => Err(Problem::new(
                "its values are only known at run time, and the operator needs them at build time",
                "Give the model fixed shapes and parameters, and convert it again.",
            )
            .on(self)),
        }
    }

    /// The values of a constant whose type has been checked to be `T`.
    pub fn values<T: Pod>(&self) -> Result<Vec<T>, Problem> {
        Ok(self
            .constant()?
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    /// The values of an integer constant, such as a shape or a list of axes.
    pub fn integers(&self) -> Result<Vec<i64>, Problem> {
        fn widen<T: Pod + Into<i64>>(tensor: &Tensor) -> Result<Vec<i64>, Problem> {
            Ok(tensor.values::<T>()?.into_iter().map(T::into).collect())
        }
        self.expect_type(&[DType::Int8, DType::Int16, DType::Int32, DType::Int64])?;
        match self.dtype {
            DType::Int8 => widen::<i8>(self),
            DType::Int16 => widen::<i16>(self),
            DType::Int32 => widen::<i32>(self),
            _ => self.values(),
        }
    }
}
