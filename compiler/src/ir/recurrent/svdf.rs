//! Filters that each remember their last features, and weigh them over time.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use dunnock_core::{Affine, DType};
use dunnock_kernels::general::recurrent::IntegerFilters;

use crate::base::Problem;
use crate::ir::{Activation, Check, Rules, Shape, Site, Tensor};

/// Its inputs are the values, then those that its constants number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Svdf {
    pub rank: usize,
    pub activation: Activation,
}

impl Svdf {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Float32];
    pub const HISTORY: usize = 1;
    pub const FEATURE_WEIGHTS: usize = 2;
    pub const TIME_WEIGHTS: usize = 3;
    pub const BIAS: usize = 4;

    /// The scales of an int8 layer, whose history has elements of `T`.
    pub fn scaling<T>(&self, site: Site<'_>) -> Result<IntegerFilters<T>, Problem> {
        let (input, history) = (site.input(0).affine()?, site.input(Self::HISTORY).affine()?);
        if site.input(Self::HISTORY).dtype == DType::Int16 {
            site.input(Self::HISTORY).symmetric_scale()?;
        }
        let factor = |from: Affine, weights: &Tensor, to: Affine| {
            let real = f64::from(from.scale) * weights.symmetric_scale()? / f64::from(to.scale);
            weights.multiplier(real, 30)
        };
        Ok(IntegerFilters {
            input_zero_point: input.zero_point,
            history_zero_point: history.zero_point,
            to_history: factor(input, site.input(Self::FEATURE_WEIGHTS), history)?,
            to_output: factor(history, site.input(Self::TIME_WEIGHTS), site.output(0).affine()?)?,
            output: self.activation.output_range(site.output(0))?,
            feature: PhantomData,
        })
    }
}

impl Rules for Svdf {
    fn inputs(&self) -> RangeInclusive<usize> {
        Self::BIAS..=Self::BIAS + 1
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [batch, inputs] = site.input(0).dimensions()?;
        let [filters, memory] = site.input(Self::TIME_WEIGHTS).dimensions()?;
        if self.rank == 0 || !filters.is_multiple_of(self.rank) || inputs == 0 || memory == 0 {
            let what = format!(
                "{filters} filters over {inputs} inputs and {memory} steps make no layer of rank {}",
                self.rank
            );
            return Err(Problem::malformed(what));
        }
        let (units, history) = (filters / self.rank, site.input(Self::HISTORY));
        site.input(Self::FEATURE_WEIGHTS).expect_shape(&[filters, inputs])?;
        history.expect_state().and(history.expect_shape(&[batch, filters * memory]))?;
        site.optional(Self::BIAS).map_or(Ok(()), |bias| bias.expect_elements(units))?;
        Ok(vec![vec![batch, units]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (dtype, history) = (site.input(0).dtype, site.input(Self::HISTORY));
        let (histories, bias): (&[_], _) = match dtype {
            DType::Int8 => (&[DType::Int8, DType::Int16], DType::Int32),
            _ => (&[DType::Float32], DType::Float32),
        };
        let mut checks = vec![
            site.input(Self::FEATURE_WEIGHTS).expect_weights(dtype),
            site.input(Self::TIME_WEIGHTS).expect_weights(history.dtype),
            history.expect_type(histories),
            site.optional(Self::BIAS).map_or(Ok(()), |tensor| tensor.expect_type(&[bias])),
            site.output(0).expect_type(&[dtype]),
        ];
        if dtype == DType::Int8 && checks.iter().all(Result::is_ok) {
            checks.push(self.scaling::<()>(site).map(drop));
        }
        checks
    }
}
