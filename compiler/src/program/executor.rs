//! Runs a program on the host, through the same schedule and kernels as the device.

use dunnock_core::Fault;
use dunnock_kernels::schedule::Memory;

use super::Program;
use crate::plan::AlignedBytes;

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
        let program = self.program;
        program.plan.run(&mut self.load(inputs)?)?;
        Ok(self.outputs())
    }

    /// Puts one sample in the arena, for a caller that walks [`Plan::with_schedule`](crate::plan::Plan::with_schedule) itself.
    pub fn load(&mut self, inputs: &[&[u8]]) -> Result<Memory<'_>, Fault> {
        let ports = &self.program.inputs;
        if !ports.iter().map(|port| port.span.len()).eq(inputs.iter().map(|input| input.len())) {
            return Err(Fault::Buffer);
        }
        let arena = self.arena.bytes_mut();
        for (port, input) in ports.iter().zip(inputs) {
            arena[port.span.clone()].copy_from_slice(input);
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
