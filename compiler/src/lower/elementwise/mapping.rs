//! Lowers a function of one element.

use std::marker::PhantomData;

use bytemuck::Pod;
use dunnock_kernels::general::elementwise::{Interpolate, LookupFrom, Map, Unary};

use crate::ir::Site;
use crate::select::Elementwise;
use crate::task::{Cost, Function, Kernel, Lowering, Scalar, Task, View};

/// An input and an output with as many elements, waiting for the function between them.
pub struct Mapping<'a> {
    pub lowering: &'a mut Lowering,
    pub input: View,
    pub output: View,
}

impl<'a> Mapping<'a> {
    /// From a node's first input to its output.
    pub fn of(site: Site<'_>, lowering: &'a mut Lowering) -> Self {
        Self {
            input: lowering.view(site.input(0)),
            output: lowering.view(site.output(0)),
            lowering,
        }
    }

    /// To a new temporary of `elements` words.
    pub fn to_words(lowering: &'a mut Lowering, input: View, elements: usize) -> Self {
        Self { input, output: lowering.temporary(4 * elements, 4), lowering }
    }

    /// Applies `function`, which takes about `cycles`.
    pub fn map<I: Scalar, O: Scalar>(
        &mut self,
        function: impl Unary<I, O> + Function,
        cycles: f64,
    ) {
        let kernel = Map { function, types: PhantomData };
        self.run(kernel, self.output.bytes / size_of::<O>(), cycles, &[]);
    }

    /// Looks up each byte's result, which is worked out here.
    pub fn tabulate<I: Pod, O: Pod>(&mut self, function: impl Fn(I) -> O) {
        let table = byte_table(function);
        if table.iter().enumerate().all(|(index, &byte)| usize::from(byte) == index) {
            return self.lowering.copy(self.input, self.output);
        }
        let table = self.lowering.constant(&table);
        let Elementwise { kernel, cycles, .. } = Elementwise::lookup(&self.lowering.goal.target);
        self.push(Task::shared(kernel, self.output.bytes, Cost::per_unit(cycles)), &[table]);
    }

    /// The same for a function that has no result below `least`.
    pub fn tabulate_from(&mut self, least: i8, function: impl Fn(i8) -> i8) {
        if least == i8::MIN {
            return self.tabulate(function);
        }
        let table = self.lowering.constant(&byte_table(|value: i8| function(value.max(least))));
        self.run(LookupFrom { least }, self.output.bytes, 15.0, &[table]);
    }

    /// Interpolates an int16 function between its [`samples`](super::samples).
    pub fn interpolate(&mut self, samples: &[i16]) {
        let samples = self.lowering.constant(samples);
        self.run(Interpolate {}, self.output.bytes / 2, 18.0, &[samples]);
    }

    /// Runs a kernel whose units divide both tensors equally, and which can run in place.
    pub fn run(&mut self, kernel: impl Kernel, units: usize, cycles: f64, constants: &[View]) {
        self.push(Task::new(kernel, units, Cost::per_unit(cycles)), constants);
    }

    fn push(&mut self, task: Task, constants: &[View]) {
        let [input, output] =
            [self.input, self.output].map(|view| view.linear(view.bytes / task.units));
        let mut task = task.read(input).write(output).in_place();
        task.inputs.extend(constants.iter().map(|constant| constant.whole()));
        self.lowering.push(task);
    }
}

fn byte_table<I: Pod, O: Pod>(function: impl Fn(I) -> O) -> Vec<u8> {
    (0..=u8::MAX).map(|byte| bytemuck::cast(function(bytemuck::cast(byte)))).collect()
}
