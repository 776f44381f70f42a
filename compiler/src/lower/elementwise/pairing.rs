//! Lowers a function of two elements.

use std::marker::PhantomData;

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::cast::{Castable, Convert};
use dunnock_kernels::general::elementwise::{
    Binary, Clamped, Grid, Integer, Repeated, Reversible, Unary, Zip,
};
use dunnock_kernels::tuned::zip::Side;

use super::{Broadcast, Mapping};
use crate::base::Problem;
use crate::ir::Site;
use crate::select::Elementwise;
use crate::target::Target;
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
            ([0, 0], _) => self.repeat(
                Repeated { function, types },
                left,
                right.linear(size),
                cycles / size as f64,
            ),
            ([0, _], [_, Some(_)]) => {
                self.repeat(Repeated { function, types }, left, right.whole(), cycles / size as f64)
            }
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

    /// Runs the kernel that `select` gives for how the inputs line up and for the length of a row, and
    /// says whether it gave one. If `swapped`, the inputs change places first.
    pub fn zip_rows(
        &mut self,
        swapped: bool,
        select: impl FnOnce([Side; 2], Option<usize>, &Target) -> Option<Elementwise>,
    ) -> bool {
        let Broadcast { grid: Grid { lengths: [length, rows, 1, ..] }, missing } = self.broadcast
        else {
            return false;
        };
        let order = [usize::from(swapped), usize::from(!swapped)];
        let sides =
            order.map(|input| [Side::Full, Side::Column, Side::Row][usize::from(missing[input])]);
        let Some(layer) = select(sides, (rows > 1).then_some(length), &self.lowering.goal.target)
        else {
            return false;
        };
        let (units, per_unit) =
            if rows > 1 { (rows, layer.row_cycles(length)) } else { (length, layer.cycles) };
        let mut task =
            Task::shared(layer.kernel, units, Cost { per_band: 110.0, ..Cost::per_unit(per_unit) });
        task.inputs.extend(order.map(|input| self.inputs[input]).into_iter().zip(sides).map(
            |(view, side)| {
                let is_divided = side == Side::Full || side == Side::Column && rows > 1;
                if is_divided { view.linear(view.bytes / units) } else { view.whole() }
            },
        ));
        self.lowering.push(task.write(self.output.linear(self.output.bytes / units)).in_place());
        true
    }
}
