//! The types and the quantization that all weighted layers share.

use dunnock_core::{Affine, DType, Multiplier};

use crate::base::Problem;
use crate::ir::{Activation, Check, Site, Tensor};

/// The tensors of a weighted layer.
#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    pub input: &'a Tensor,
    pub weights: &'a Tensor,
    pub bias: Option<&'a Tensor>,
    pub output: &'a Tensor,
    /// The axis of the weights along which the output channels lie.
    pub axis: usize,
    pub activation: Activation,
    /// Whether an int16 layer without a bias sums in 32 bits. With one, its type decides.
    pub(super) narrow: bool,
    /// Whether int8 weights with one scale may have a zero point.
    pub(super) asymmetric: bool,
}

impl<'a> Weighted<'a> {
    pub(super) fn new(site: Site<'a>, axis: usize, activation: Activation) -> Self {
        let (input, weights, bias, output) =
            (site.input(0), site.input(1), site.optional(2), site.output(0));
        Self { input, weights, bias, output, axis, activation, narrow: false, asymmetric: false }
    }

    pub fn channel_count(&self) -> usize {
        self.weights.shape[self.axis]
    }

    /// Whether float32 values meet int8 weights, as dynamic-range quantization leaves them.
    pub fn is_hybrid(&self) -> bool {
        [self.input.dtype, self.weights.dtype] == [DType::Float32, DType::Int8]
    }

    /// Whether sums have 64 bits, which also changes how they are rounded.
    pub fn is_wide(&self) -> bool {
        let narrow = self.bias.map_or(self.narrow, |bias| bias.dtype == DType::Int32);
        self.input.dtype == DType::Int16 && !narrow
    }

    pub fn weight_zero_point(&self) -> Result<i32, Problem> {
        let affines = self.weights.channel_affines(self.axis)?;
        let int8 = [self.input.dtype, self.weights.dtype] == [DType::Int8; 2];
        match affines.iter().map(|affine| affine.zero_point).find(|&zero_point| zero_point != 0) {
            None => Ok(0),
            Some(zero_point) if self.asymmetric && int8 && self.weights.per_tensor().is_some() => {
                Ok(zero_point)
            }
            Some(zero_point) => {
                let what = format!("it has zero point {zero_point}, and these weights must have 0");
                Err(Problem::quantization(what).on(self.weights))
            }
        }
    }

    /// From each channel's sum to the output.
    pub fn multipliers(&self) -> Result<Vec<Multiplier>, Problem> {
        let (input, output) = (self.input.scale()?, self.output.scale()?);
        let greatest_shift = if self.is_wide() { 14 } else { 30 };
        let multiplier = |weight: &Affine| {
            self.output.multiplier(input * f64::from(weight.scale) / output, greatest_shift)
        };
        self.weights.channel_affines(self.axis)?.iter().map(multiplier).collect()
    }

    /// The biases of an integer layer, if they are known at build time.
    pub fn biases(&self) -> Option<Vec<i64>> {
        self.bias.map_or(Some(vec![0; self.channel_count()]), |bias| bias.integers().ok())
    }

    /// Checks the types and the quantization, given the weights that int8 and int16 values take.
    pub(super) fn verify(&self, int8_weights: &[DType], int16_weights: &[DType]) -> Vec<Check> {
        let Self { input, weights, bias, output, .. } = *self;
        let (weight_types, bias_types): (&[_], &[_]) = match input.dtype {
            DType::Int8 => (int8_weights, &[DType::Int32]),
            DType::Int16 => (int16_weights, &[DType::Int16, DType::Int32, DType::Int64]),
            _ => (&[DType::Float32, DType::Int8], &[DType::Float32]),
        };
        let mut checks =
            vec![weights.expect_type(weight_types), output.expect_type(&[input.dtype])];
        checks.extend(bias.map(|bias| {
            bias.expect_type(bias_types)?;
            bias.expect_elements(self.channel_count())?;
            if bias.dtype == DType::Int16 { bias.constant().map(drop) } else { Ok(()) }
        }));
        if weights.elements() == 0 {
            checks.push(Err(Problem::malformed("there are no weights").on(weights)));
        } else if self.is_hybrid() {
            checks.push(self.weight_zero_point().map(drop));
        } else if input.dtype != DType::Float32 {
            let scales = [
                input.affine().and(input.expect_symmetric()),
                output.affine().and(output.expect_symmetric()),
                self.weight_zero_point().map(drop),
            ];
            let usable = scales.iter().all(Result::is_ok);
            checks.extend(scales);
            checks.extend(usable.then(|| self.multipliers().map(drop)));
        }
        checks
    }

    /// The same, for a layer that reads its weights in their own order and so can take packed ones.
    pub(super) fn verify_packed(&self) -> Vec<Check> {
        self.verify(&[DType::Int8, DType::Int4], &[DType::Int8])
    }

    /// Checks that a bias is in the scale of the sums, to within the 0.02 output steps that TFLM
    /// allows. It makes this check only of a dense layer with one scale.
    pub(super) fn expect_bias_scale(&self) -> Check {
        let scale = |tensor: &Tensor| Some(f64::from(tensor.per_tensor()?.scale));
        let scales = [self.input, self.weights, self.output].map(scale);
        match (scales, self.bias.zip(self.bias.and_then(scale))) {
            ([Some(input), Some(weights), Some(output)], Some((bias, found)))
                if self.input.dtype != DType::Float32
                    && (input * weights - found).abs() > 0.02 * output =>
            {
                let (found, needed) = (found as f32, (input * weights) as f32);
                let what = format!(
                    "its scale is {found}, and must be the input's times the weights', {needed}"
                );
                Err(Problem::quantization(what).on(bias))
            }
            _ => Ok(()),
        }
    }
}
