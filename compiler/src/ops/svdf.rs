//! SVDF: filters that each remember their last features, and weigh them over time.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::{Affine, DType};
use dunnock_kernels::general::recurrent::{self, Filtering, FloatFilters, IntegerFilters};

use super::{Activation, Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::task::{Cost, Literal, Task, TypePath, literal};
use crate::tflite::FileOperator;

literal!(general::recurrent::Svdf<F: Literal> { rank, memory, arithmetic });
literal!(general::recurrent::FloatFilters { min, max });
literal!(general::recurrent::IntegerFilters<T> {
    input_zero_point, history_zero_point, to_history, to_output, output, ..feature
});

pub const OPERATORS: &[Registration] =
    &[Registration::new("SVDF", &[DType::Int8, DType::Float32], Svdf::import)
        .inputs(3, 5)
        .state(&[HISTORY])
        .note("With int8, the state and the time weights are int8 or int16")];

const FEATURE_WEIGHTS: usize = 1;
const TIME_WEIGHTS: usize = 2;
const BIAS: usize = 3;
const HISTORY: usize = 4;

struct Svdf {
    rank: usize,
    activation: Activation,
}

impl Svdf {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(6)?;
        let rank = options.get::<i32>(0)?;
        if rank < 1 {
            return Err(Problem::malformed(format!("its rank is {rank}")));
        }
        Ok(Rc::new(Self { rank: rank as usize, activation: Activation::read(options, 1)? }))
    }

    fn integer<T>(&self, site: Site<'_>) -> Result<IntegerFilters<T>, Problem> {
        let (input, history) = (site.input(0).affine()?, site.input(HISTORY).affine()?);
        if site.input(HISTORY).dtype == DType::Int16 {
            site.input(HISTORY).symmetric_scale()?;
        }
        let factor = |from: Affine, weights: &Tensor, to: Affine| {
            let real = f64::from(from.scale) * weights.symmetric_scale()? / f64::from(to.scale);
            weights.multiplier(real, 30)
        };
        Ok(IntegerFilters {
            input_zero_point: input.zero_point,
            history_zero_point: history.zero_point,
            to_history: factor(input, site.input(FEATURE_WEIGHTS), history)?,
            to_output: factor(history, site.input(TIME_WEIGHTS), site.output(0).affine()?)?,
            output: self.activation.output_range(site.output(0))?,
            feature: PhantomData,
        })
    }

    fn push<F>(&self, arithmetic: F, site: Site<'_>, lowering: &mut Lowering) -> Check
    where
        F: Filtering + Literal + TypePath + 'static,
    {
        let ([batch, inputs], [_, units]) =
            (site.input(0).dimensions()?, site.output(0).dimensions()?);
        let (rank, memory) = (self.rank, site.input(TIME_WEIGHTS).shape[1]);
        let kernel = Rc::new(recurrent::Svdf { rank, memory, arithmetic });
        let [input, features, times, history] = [0, FEATURE_WEIGHTS, TIME_WEIGHTS, HISTORY]
            .map(|index| lowering.view(site.input(index)));
        let bias = match site.optional(BIAS) {
            Some(bias) => lowering.view(bias),
            None => lowering.constant(&vec![0u32; units]),
        };
        let output = lowering.view(site.output(0));
        let cost = Cost::per_unit(50.0 + rank as f64 * (80 + 7 * inputs + 14 * memory) as f64);
        for row in 0..batch {
            let mut task = Task::shared(kernel.clone(), units, cost)
                .macs((units * rank) as u64 * (inputs + memory) as u64)
                .read(input.share(row, batch).whole());
            task.inputs.extend([features, times, bias].map(|view| view.linear(view.bytes / units)));
            let rows = [output, history].map(|view| view.share(row, batch));
            task.outputs.extend(rows.map(|view| view.linear(view.bytes / units)));
            lowering.push(task);
            if lowering.is_full() {
                break;
            }
        }
        Ok(())
    }
}

impl Operator for Svdf {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [batch, inputs] = site.input(0).dimensions()?;
        let [filters, memory] = site.input(TIME_WEIGHTS).dimensions()?;
        if !filters.is_multiple_of(self.rank) || inputs == 0 || memory == 0 {
            let what = format!(
                "{filters} filters over {inputs} inputs and {memory} steps make no layer of rank {}",
                self.rank
            );
            return Err(Problem::malformed(what));
        }
        site.input(FEATURE_WEIGHTS).expect_shape(&[filters, inputs])?;
        site.input(HISTORY).expect_shape(&[batch, filters * memory])?;
        site.optional(BIAS).map_or(Ok(()), |bias| bias.expect_elements(filters / self.rank))?;
        Ok(vec![vec![batch, filters / self.rank]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (dtype, history) = (site.input(0).dtype, site.input(HISTORY));
        let (histories, bias): (&[_], _) = match dtype {
            DType::Int8 => (&[DType::Int8, DType::Int16], DType::Int32),
            _ => (&[DType::Float32], DType::Float32),
        };
        let mut checks = vec![
            site.input(FEATURE_WEIGHTS).expect_weights(dtype),
            site.input(TIME_WEIGHTS).expect_weights(history.dtype),
            history.expect_type(histories),
            site.optional(BIAS).map_or(Ok(()), |tensor| tensor.expect_type(&[bias])),
            site.output(0).expect_type(&[dtype]),
        ];
        if dtype == DType::Int8 && checks.iter().all(Result::is_ok) {
            checks.push(self.integer::<()>(site).map(drop));
        }
        checks
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        match site.input(HISTORY).dtype {
            DType::Int8 => self.push(self.integer::<i8>(site)?, site, lowering),
            DType::Int16 => self.push(self.integer::<i16>(site)?, site, lowering),
            _ => {
                let (min, max) = self.activation.float_range();
                self.push(FloatFilters { min, max }, site, lowering)
            }
        }
    }
}
