//! Lowers a reduction to a task that takes its input band by band, and one that finishes it.

use std::marker::PhantomData;

use dunnock_core::DType;
use dunnock_kernels::general::reduce::{Fold, Reduce, Sum};

use crate::base::Problem;
use crate::ir::{Site, Tensor};
use crate::lower::elementwise::{Broadcast, Mapping};
use crate::select::Elementwise;
use crate::task::{Cost, Function, Literal, Lowering, Scalar, Task, View};

/// An input and its smaller result, waiting for the way to combine elements.
pub struct Folding<'a> {
    lowering: &'a mut Lowering,
    broadcast: Broadcast<1>,
    input: View,
    /// Where [`fold`](Self::fold) leaves its states.
    states: View,
    output: View,
    results: usize,
}

impl<'a> Folding<'a> {
    /// From a node's first input to its output, whose shape is `kept` if no axis is dropped.
    pub fn of(site: Site<'_>, kept: &[usize], lowering: &'a mut Lowering) -> Result<Self, Problem> {
        let broadcast = Broadcast::new(&site.input(0).shape, [kept])?;
        let (input, output) = (lowering.view(site.input(0)), lowering.view(site.output(0)));
        let results = site.output(0).elements();
        Ok(Self { lowering, broadcast, input, states: output, output, results })
    }

    /// The elements behind each result.
    pub fn count(&self) -> usize {
        self.broadcast.elements() / self.results
    }

    /// Keeps the states in a temporary, `bytes` for each, to be finished later.
    pub fn apart(self, bytes: usize) -> Self {
        Self { states: self.lowering.temporary(bytes * self.results, bytes), ..self }
    }

    /// Folds the input, and returns the way from the states to the output.
    pub fn fold<T, S>(self, start: S, fold: impl Fold<T, S> + Function) -> Mapping<'a>
    where
        T: Scalar,
        S: Scalar + Literal,
    {
        let Broadcast { grid, missing: [missing] } = self.broadcast;
        let kernel = Reduce { grid, missing, start, fold, types: PhantomData };
        let cost = Cost::per_unit(8.0 + self.broadcast.overhead());
        let task = Task::new(kernel, self.broadcast.elements(), cost);
        self.push(task)
    }

    /// Sums an int8 or int16 input as `i32`, and returns the way from the sums to the output.
    pub fn sum_quantized(self, input: &Tensor) -> Mapping<'a> {
        let folding = self.apart(4);
        match (input.dtype, folding.broadcast.repeated_row(0)) {
            (dtype, Some(channels)) => {
                let layer = Elementwise::channel_sums(dtype, &folding.lowering.goal.target);
                let cost = Cost {
                    per_band: 6.0 * channels as f64,
                    ..Cost::per_unit(layer.row_cycles(channels))
                };
                let task = Task::shared(layer.kernel, folding.count(), cost);
                folding.push(task)
            }
            (DType::Int8, None) => folding.fold::<i8, i32>(0, Sum {}),
            _ => folding.fold::<i16, i32>(0, Sum {}),
        }
    }

    fn push(self, task: Task) -> Mapping<'a> {
        let input = self.input.linear(self.input.bytes / task.units);
        self.lowering.push(task.read(input).write(self.states.whole()).ordered());
        Mapping { lowering: self.lowering, input: self.states, output: self.output }
    }
}
