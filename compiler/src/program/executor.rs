//! Runs a program on the host, through the same schedule and kernels as the device.

use std::ops::Range;

use dunnock_core::Fault;
use dunnock_kernels::schedule::{Call, Cursor, Group, Memory};

use super::{Port, Program};
use crate::plan::AlignedBytes;

/// What comes next in a schedule.
pub enum Event<'a> {
    /// Rows of the input have arrived in these bytes of the arena.
    Rows(Range<usize>),
    /// A kernel is to run.
    Call(&'a Call<'a>),
}

impl Event<'_> {
    /// Runs the kernel, if there is one.
    pub fn run(self, memory: &mut Memory<'_>) -> Result<(), Fault> {
        match self {
            Self::Rows(_) => Ok(()),
            Self::Call(call) => call.run(memory),
        }
    }
}

/// A model with its arena and state, on the host.
pub struct Executor<'p> {
    program: &'p Program,
    arena: AlignedBytes,
    state: AlignedBytes,
}

impl<'p> Executor<'p> {
    /// A fresh model.
    pub fn new(program: &'p Program) -> Self {
        let arena = AlignedBytes::zeroed(program.plan.arena_bytes);
        Self { program, arena, state: AlignedBytes::new(&program.plan.state) }
    }

    /// Runs one sample, given as the little-endian bytes of each input, and returns the outputs'.
    pub fn run(&mut self, inputs: &[&[u8]]) -> Result<Vec<Vec<u8>>, Fault> {
        let plan = &self.program.plan;
        plan.with_schedule(|schedule| {
            self.walk(schedule, inputs, |event, memory| event.run(memory))
        })?;
        Ok(self.outputs())
    }

    /// The same with the plan's `schedule`, leaving the calls of kernels to `visit`.
    pub fn walk(
        &mut self,
        schedule: &[Group<'_>],
        inputs: &[&[u8]],
        mut visit: impl FnMut(Event<'_>, &mut Memory<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (rows, mut cursor) = (self.program.rows, Cursor::new(schedule));
        let mut memory = self.load(inputs)?;
        let mut missing = rows.map_or(&[][..], |rows| inputs[rows.input]);
        while let Some((call, is_first)) = cursor.take(memory.arena) {
            if is_first && !missing.is_empty() {
                let span = call.span(&call.step.outputs[0]);
                let rows = missing.split_off(..span.len()).ok_or(Fault::Buffer)?;
                memory.arena[span.clone()].copy_from_slice(rows);
                visit(Event::Rows(span), &mut memory)?;
            } else {
                visit(Event::Call(&call), &mut memory)?;
            }
        }
        Ok(())
    }

    /// Puts one sample in the arena, but for an input that arrives by rows.
    pub fn load(&mut self, inputs: &[&[u8]]) -> Result<Memory<'_>, Fault> {
        let ports = &self.program.inputs;
        if !ports.iter().map(Port::bytes).eq(inputs.iter().map(|input| input.len())) {
            return Err(Fault::Buffer);
        }
        let arena = self.arena.bytes_mut();
        for (port, input) in ports.iter().zip(inputs) {
            arena[port.span.clone()].copy_from_slice(&input[..port.span.len()]);
        }
        Ok(Memory { arena, state: self.state.bytes_mut() })
    }

    /// The outputs of the last run.
    pub fn outputs(&self) -> Vec<Vec<u8>> {
        let ports = self.program.outputs.iter();
        ports.map(|port| self.arena.bytes()[port.span.clone()].to_vec()).collect()
    }
}

#[cfg(feature = "tools")]
impl Program {
    /// The outputs for each sample, each from fresh state and on any core. A fault comes with its sample.
    pub fn run_each(&self, samples: &[Vec<Vec<u8>>]) -> Result<Vec<Vec<Vec<u8>>>, (usize, Fault)> {
        let [inputs, outputs] = [&self.inputs, &self.outputs]
            .map(|ports| Vec::from_iter(ports.iter().map(|port| port.span.clone())));
        let input = |sample: usize, index: usize| &samples[sample][index][..];
        crate::eval::batch::run(
            (&self.plan, self.estimated_cycles),
            [&inputs, &outputs],
            samples.len(),
            input,
        )
    }
}
