//! Lowers a function of two elements.

use std::marker::PhantomData;

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::cast::{Castable, Convert};
use dunnock_kernels::general::elementwise::{Binary, Clamped, Grid, Integer, Repeated, Reversible, Unary, Zip};
use dunnock_kernels::tuned::float::loops::{Operation, Side};

use super::{Broadcast, Mapping};
use crate::base::Problem;
use crate::ir::Site;
use crate::select;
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

    /// Applies one of the quick functions, whose own clamp is the whole range of the type.
    pub fn zip_quickly<T, F>(&mut self, function: F, range: OutputRange, cycles: f64)
    where
        T: Scalar + Integer + Literal,
        F: Reversible<T, Reversed: Function> + Function,
    {
        if (range.min, range.max) == (T::LEAST, T::GREATEST) {
            return self.zip_reversible(function, cycles);
        }
        let [min, max] = [range.min, range.max].map(T::wrap);
        self.zip_reversible(Clamped { function, min, max }, cycles + 4.0);
    }

    fn zip_reversible<T: Scalar, F>(&mut self, function: F, cycles: f64)
    where
        F: Reversible<T, Reversed: Function> + Function,
    {
        let ([left, right], types) = (self.inputs, PhantomData);
        let size = size_of::<T>();
        match (self.broadcast.missing, [0, 1].map(|index| self.broadcast.repeated_row(index))) {
            ([0, 0], _) => self.repeat(Repeated { function, types }, left, right.linear(size), cycles / size as f64),
            ([0, _], [_, Some(_)]) => self.repeat(Repeated { function, types }, left, right.whole(), cycles / size as f64),
            ([_, 0], [Some(_), _]) => {
                let kernel = Repeated { function: function.reversed(), types };
                self.repeat(kernel, right, left.whole(), cycles / size as f64);
            }
            _ => self.zip::<T, T>(function, cycles),
        }
    }

    /// Each byte takes about `cycles`.
    fn repeat(&mut self, kernel: impl Kernel, full: View, other: Use, cycles: f64) {
        let unit = other.access.extent;
        let task = Task::new(kernel, full.bytes / unit, Cost::per_unit(cycles * unit as f64));
        let task = task.read(full.linear(unit)).read(other).write(self.output.linear(unit));
        self.lowering.push(task.in_place());
    }

    /// Runs float32 arithmetic on the tuned loop, and says whether the target and the shapes allow that.
    pub fn zip_floats(&mut self, operation: Operation, range: (f32, f32)) -> bool {
        let Broadcast { grid: Grid { lengths: [length, rows, 1, ..] }, missing } = self.broadcast else {
            return false;
        };
        let sides = missing.map(|mask| [Side::Full, Side::Column, Side::Row][usize::from(mask)]);
        let row = (rows > 1).then_some(length);
        let Some((kernel, cycles)) = select::float_zip(operation, sides, row, range, &self.lowering.goal.target) else {
            return false;
        };
        let (units, elements) = if rows > 1 { (rows, length) } else { (length, 1) };
        let mut task = Task::new(kernel, units, Cost::per_unit(cycles * elements as f64));
        task.inputs.extend(self.inputs.into_iter().zip(sides).map(|(view, side)| match side {
            Side::Full => view.linear(4 * elements),
            Side::Column if rows > 1 => view.linear(4),
            Side::Column | Side::Row => view.whole(),
        }));
        self.lowering.push(task.write(self.output.linear(4 * elements)).in_place());
        true
    }
}
