//! UNIDIRECTIONAL_SEQUENCE_LSTM, with all four gates and nothing optional.

mod integer;
mod tuned;

use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;
use dunnock_core::DType;
use dunnock_kernels::general::recurrent::{self, Cells, Float, GATES, General};
use dunnock_kernels::schedule::Access;

use super::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::task::{Cost, Literal, Task, TypePath, literal};
use crate::tflite::FileOperator;

literal!(general::recurrent::Lstm<C: Literal> { inputs, cells, batch, run, arithmetic });
literal!(general::recurrent::General<P: Literal> { precision });
literal!(general::recurrent::Float { clip });

const TYPES: &[DType] = &[DType::Int8, DType::Int16, DType::Float32];

pub const OPERATORS: &[Registration] =
    &[Registration::new("UNIDIRECTIONAL_SEQUENCE_LSTM", TYPES, Lstm::import)
        .inputs(1, 24)
        .state(&[HIDDEN, CELL])
        .note("No peephole, projection, layer normalization or coupled gates")];

const HIDDEN: usize = 18;
const CELL: usize = 19;

/// The inputs of variants that TFLM does not run either.
const VARIANTS: [(Range<usize>, &str); 3] =
    [(9..12, "peephole connections"), (16..18, "a projection"), (20..24, "layer normalization")];

struct Lstm {
    /// The greatest magnitude of the cell state, if it has one.
    clip: Option<f32>,
    time_major: bool,
}

/// One gate's tensors.
#[derive(Clone, Copy)]
struct Gate<'a> {
    /// For the input, and for the hidden state.
    weights: [&'a Tensor; 2],
    bias: &'a Tensor,
}

/// A node's tensors and sizes.
struct Layer<'a> {
    site: Site<'a>,
    gates: [Gate<'a>; GATES],
    inputs: usize,
    cells: usize,
    batch: usize,
    steps: usize,
    options: &'a Lstm,
}

/// The arithmetic of the cells, with what it needs.
struct Choice<C> {
    arithmetic: C,
    constants: [Vec<u8>; 2],
    scratch_bytes: usize,
    cost: Cost,
    slow: bool,
}

fn unsupported(what: &str) -> Problem {
    Problem::new(
        format!("an LSTM with {what} is not supported"),
        "Use a plain LSTM, or convert the layer with `unroll=True`.",
    )
}

impl Lstm {
    fn import(source: &FileOperator<'_>) -> Imported {
        const TANH: i8 = 4;
        let options = source.options(71)?;
        if options.get::<i8>(0)? != TANH {
            return Err(unsupported("an activation other than TANH"));
        }
        if options.flag(5)? {
            return Err(unsupported("diagonal recurrent weights"));
        }
        let clip = Some(options.get::<f32>(1)?).filter(|&clip| clip > 0.0);
        Ok(Rc::new(Self { clip, time_major: options.flag(3)? }))
    }

    fn layer<'a>(&'a self, site: Site<'a>) -> Result<Layer<'a>, Problem> {
        let gate = |index: usize| {
            let weights = [site.optional(1 + index)?, site.optional(5 + index)?];
            Some(Gate { weights, bias: site.optional(12 + index)? })
        };
        let [Some(input), Some(forget), Some(candidate), Some(output)] = [0, 1, 2, 3].map(gate)
        else {
            return Err(unsupported(
                "coupled gates (CIFG), or without all its weights and biases,",
            ));
        };
        let [major, minor, inputs] = site.input(0).dimensions()?;
        let (steps, batch) = if self.time_major { (major, minor) } else { (minor, major) };
        let [cells, _] = input.weights[0].dimensions()?;
        let gates = [input, forget, candidate, output];
        Ok(Layer { site, gates, inputs, cells, batch, steps, options: self })
    }
}

impl Operator for Lstm {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let present = |inputs: &Range<usize>| inputs.clone().any(|at| site.optional(at).is_some());
        if let Some((_, variant)) = VARIANTS.iter().find(|(inputs, _)| present(inputs)) {
            return Err(unsupported(variant));
        }
        let Layer { gates, inputs, cells, batch, .. } = self.layer(site)?;
        if inputs == 0 {
            return Err(Problem::malformed("its time steps are empty").on(site.input(0)));
        }
        for Gate { weights: [forward, back], bias } in gates {
            forward.expect_shape(&[cells, inputs])?;
            back.expect_shape(&[cells, cells])?;
            bias.expect_elements(cells)?;
        }
        site.input(HIDDEN).expect_elements(batch * cells)?;
        site.input(CELL).expect_elements(batch * cells)?;
        Ok(vec![[&site.input(0).shape[..2], &[cells]].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let layer = match self.layer(site) {
            Ok(layer) => layer,
            Err(problem) => return vec![Err(problem)],
        };
        let (input, hidden) = (site.input(0), site.input(HIDDEN));
        let (weight, bias, memory) = match input.dtype {
            DType::Int8 => (DType::Int8, DType::Int32, DType::Int16),
            DType::Int16 => (DType::Int8, DType::Int64, DType::Int16),
            _ => (DType::Float32, DType::Float32, DType::Float32),
        };
        let gate_check = |gate: &Gate<'_>| {
            gate.weights.iter().try_for_each(|weights| weights.expect_weights(weight))?;
            gate.bias.expect_type(&[bias])?;
            gate.bias.constant().map(drop)
        };
        let mut checks = vec![
            layer.gates.iter().try_for_each(gate_check),
            hidden.expect_type(&[input.dtype]),
            site.input(CELL).expect_type(&[memory]),
            site.output(0).expect_like(hidden),
        ];
        if input.dtype != DType::Float32 && checks.iter().all(Result::is_ok) {
            checks.push(integer::Scaling::of(&layer).map(drop));
        }
        checks
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let layer = self.layer(site)?;
        match site.input(0).dtype {
            DType::Int8 => tuned::lower(&layer, lowering),
            DType::Int16 => integer::lower::<i16>(&layer, lowering),
            _ => {
                let precision = Float { clip: self.clip.unwrap_or(f32::INFINITY) };
                let biases = layer.by_cell(Tensor::values::<f32>)?;
                layer.push(layer.general(precision, &biases, 1200.0)?, lowering);
                Ok(())
            }
        }
    }
}

impl Layer<'_> {
    /// The multiply-accumulates of one cell at one step.
    fn macs(&self) -> usize {
        GATES * (self.inputs + self.cells)
    }

    /// The biases as `[cell][gate]`.
    fn by_cell<T: Copy>(
        &self,
        read: impl Fn(&Tensor) -> Result<Vec<T>, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let biases: Vec<_> =
            self.gates.iter().map(|gate| read(gate.bias)).collect::<Result<_, _>>()?;
        Ok((0..self.cells).flat_map(|cell| biases.iter().map(move |gate| gate[cell])).collect())
    }

    /// The general cells, each of which takes `cycles` beyond its products.
    fn general<P>(
        &self,
        precision: P,
        biases: &[impl Pod],
        cycles: f64,
    ) -> Result<Choice<General<P>>, Problem> {
        let mut weights = Vec::new();
        for cell in 0..self.cells {
            for matrix in self.gates.iter().flat_map(|gate| gate.weights) {
                let row_bytes = matrix.bytes() / self.cells;
                weights.extend_from_slice(&matrix.constant()?[cell * row_bytes..][..row_bytes]);
            }
        }
        Ok(Choice {
            arithmetic: General { precision },
            constants: [weights, bytemuck::cast_slice(biases).to_vec()],
            scratch_bytes: 0,
            cost: Cost::per_unit(cycles + 9.0 * self.macs() as f64),
            slow: false,
        })
    }

    fn push<C: Cells + Literal + TypePath + 'static>(
        &self,
        choice: Choice<C>,
        lowering: &mut Lowering,
    ) {
        let Self { site, inputs, cells, batch, steps, .. } = *self;
        let Choice { arithmetic, constants, scratch_bytes, cost, slow } = choice;
        let run = if self.options.time_major { 1 } else { steps };
        let kernel = recurrent::Lstm { inputs, cells, batch, run, arithmetic };
        let (units, value_bytes) = (batch * steps * cells, size_of::<C::Value>());
        let input = lowering.view(site.input(0));
        let rows =
            Access { units_per_row: cells, ..Access::linear(input.bytes, inputs * value_bytes) };
        let mut task = Task::new(kernel, units, cost)
            .ordered()
            .macs(units as u64 * self.macs() as u64)
            .read(input.with(rows))
            .write(lowering.view(site.output(0)).linear(value_bytes))
            .write(lowering.view(site.input(HIDDEN)).whole())
            .write(lowering.view(site.input(CELL)).whole())
            .write(lowering.temporary(cells * value_bytes, value_bytes).whole());
        task.inputs.extend(constants.map(|bytes| lowering.constant(&bytes).whole()));
        if scratch_bytes > 0 {
            task.outputs.push(lowering.scratch(scratch_bytes).whole());
        }
        lowering.push(Task { slow, ..task });
    }
}
