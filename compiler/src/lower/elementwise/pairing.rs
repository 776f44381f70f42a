//! Lowers a function of two elements.

use std::marker::PhantomData;

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::cast::{Castable, Convert};
use dunnock_kernels::general::elementwise::{Binary, Clamped, Repeated, Reversible, Unary, Zip};

use super::{Broadcast, Mapping};
use crate::base::Problem;
use crate::ir::Site;
use crate::task::{Cost, Function, Kernel, Literal, Lowering, Scalar, Task, Use, View};

/// Two inputs and the output that they broadcast to, waiting for the function between them.
pub struct Pairing<'a> {
    pub lowering: &'a mut Lowering,
    pub broadcast: Broadcast<2>,
    pub inputs: [View; 2],
    pub output: View,
    /// The index and value of an input that is one constant byte.
    constant: Option<(usize, i8)>,
}

impl<'a> Pairing<'a> {
    pub fn of(site: Site<'_>, lowering: &'a mut Lowering) -> Result<Self, Problem> {
        let (inputs, output) = ([site.input(0), site.input(1)], site.output(0));
        let broadcast = Broadcast::new(&output.shape, inputs.map(|input| &input.shape[..]))?;
        let constant = (0..2).find_map(|index| match **inputs[index].data()? {
            [byte] => Some((index, byte as i8)),
            _ => None,
        });
        let (inputs, output) = (inputs.map(|input| lowering.view(input)), lowering.view(output));
        Ok(Self { lowering, broadcast, inputs, output, constant })
    }

    pub fn new(
        lowering: &'a mut Lowering,
        broadcast: Broadcast<2>,
        inputs: [View; 2],
        output: View,
    ) -> Self {
        Self { lowering, broadcast, inputs, output, constant: None }
    }

    /// Applies `function`, which takes about `cycles`.
    pub fn zip<T: Scalar, O: Scalar>(
        &mut self,
        function: impl Binary<T, O> + Function,
        cycles: f64,
    ) {
        let cost = Cost::per_unit(cycles + 10.0 + self.broadcast.overhead());
        let Broadcast { grid, missing } = self.broadcast;
        let kernel = Zip { grid, missing, function, types: PhantomData };
        self.push(Task::new(kernel, self.broadcast.elements(), cost));
    }

    fn push(&mut self, task: Task) {
        let [left, right] = [0, 1].map(|index| self.broadcast.input(index, self.inputs[index]));
        let output = self.output.linear(self.output.bytes / task.units);
        self.lowering.push(task.read(left).read(right).write(output).in_place());
    }

    /// Applies `function` and keeps its results between two real values.
    pub fn zip_clamped<T>(&mut self, function: impl Binary<T> + Function, (min, max): (f32, f32))
    where
        T: Scalar + Castable + PartialOrd + Literal,
    {
        let [min, max] = [min, max].map(|bound| Convert {}.apply(bound));
        self.zip::<T, T>(Clamped { function, min, max }, 12.0);
    }

    /// Applies an int8 function, as a table if one input is a constant.
    pub fn zip_bytes<O: Scalar>(&mut self, function: impl Binary<i8, O> + Function, cycles: f64) {
        if !self.tabulate(function) {
            self.zip(function, cycles);
        }
    }

    /// Lowers an int8 function to a table if one input is a constant, and says whether it did.
    pub fn tabulate<O: Scalar>(&mut self, function: impl Binary<i8, O>) -> bool {
        let Some((index, constant)) = self.constant else { return false };
        let result = |value| match index {
            0 => function.apply(constant, value),
            _ => function.apply(value, constant),
        };
        // A fault has to wait until the value that causes it turns up.
        if (i8::MIN..=i8::MAX).any(|value| result(value).is_err()) {
            return false;
        }
        let (input, output) = (self.inputs[1 - index], self.output);
        Mapping { lowering: self.lowering, input, output }
            .tabulate(|value| result(value).unwrap_or(O::zeroed()));
        true
    }

    /// Applies one of the quick int8 functions, whose own clamp is the whole range of the type.
    pub fn zip_quickly(
        &mut self,
        function: impl Reversible + Function,
        range: OutputRange,
        cycles: f64,
    ) {
        match (range.min as i8, range.max as i8) {
            (i8::MIN, i8::MAX) => self.zip_reversible(function, cycles),
            (min, max) => self.zip_reversible(Clamped { function, min, max }, cycles + 4.0),
        }
    }

    fn zip_reversible(&mut self, function: impl Reversible + Function, cycles: f64) {
        let [left, right] = self.inputs;
        match (self.broadcast.missing, [0, 1].map(|index| self.broadcast.repeated_row(index))) {
            ([0, 0], _) => self.repeat(Repeated { function }, left, right.linear(1), cycles),
            ([0, _], [_, Some(_)]) => {
                self.repeat(Repeated { function }, left, right.whole(), cycles)
            }
            ([_, 0], [Some(_), _]) => {
                self.repeat(
                    Repeated { function: function.reversed() },
                    right,
                    left.whole(),
                    cycles,
                );
            }
            _ => self.zip::<i8, i8>(function, cycles),
        }
    }

    fn repeat(&mut self, kernel: impl Kernel, full: View, other: Use, cycles: f64) {
        let unit = other.access.extent;
        let task = Task::new(kernel, full.bytes / unit, Cost::per_unit(cycles * unit as f64));
        let task = task.read(full.linear(unit)).read(other).write(self.output.linear(unit));
        self.lowering.push(task.in_place());
    }
}
