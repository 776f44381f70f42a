//! What every operand must hold, found by running the tasks with a memory for each buffer.

use std::collections::HashMap;

use dunnock_kernels::base::MAX_OUTPUTS;

use super::tags::{Run, Tags};
use crate::task::{BufferId, Home, Lowered, Task, View};

/// All tags count from the start of their operand.
#[derive(Clone)]
pub struct Reference {
    pub tasks: Vec<Expectation>,
    pub inputs: Vec<Tags>,
    pub outputs: Vec<Tags>,
    /// Each state before and after a run.
    pub states: HashMap<BufferId, [Tags; 2]>,
}

#[derive(Clone, Default)]
pub struct Expectation {
    pub inputs: Vec<Tags>,
    /// A kernel may read its outputs, so what was written there before must still be there.
    pub outputs: Vec<Tags>,
    pub guard: Tags,
}

/// The value that a task writes to one of its outputs.
pub fn value(task: usize, output: usize) -> usize {
    task * MAX_OUTPUTS + output
}

/// Whether a task just moves a value, and so need not run if the value is in place already.
pub fn only_moves(lowered: &Lowered, task: &Task) -> bool {
    let from_flash =
        || matches!(lowered.buffers[task.inputs[0].view.buffer].home, Home::Constant(_));
    task.transfer && task.guard.is_none() && !from_flash()
}

struct Buffers(Vec<Tags>);

impl Buffers {
    fn read(&self, view: View) -> Tags {
        let mut tags = Tags::default();
        tags.write(0..0, self.0[view.buffer].copied(view.offset..view.offset + view.bytes, 0));
        tags
    }

    fn define(&mut self, view: View, value: usize) {
        let (start, end) = (view.offset, view.offset + view.bytes);
        self.0[view.buffer].write(start..end, [Run { start, end, value, byte: 0 }]);
    }
}

impl Reference {
    pub fn new(lowered: &Lowered) -> Self {
        let mut memory = Buffers(vec![Tags::default(); lowered.buffers.len()]);
        let buffers = lowered.buffers.iter().enumerate();
        let states = buffers.filter(|(_, buffer)| matches!(buffer.home, Home::State(_)));
        let states: Vec<_> =
            states.map(|(buffer, state)| View { buffer, offset: 0, bytes: state.bytes }).collect();
        let given = lowered.inputs.iter().chain(&states).zip(value(lowered.tasks.len(), 0)..);
        given.for_each(|(&view, value)| memory.define(view, value));
        let inputs = lowered.inputs.iter().map(|&view| memory.read(view)).collect();
        let initial: Vec<_> = states.iter().map(|&view| memory.read(view)).collect();

        let mut tasks = Vec::new();
        for (index, task) in lowered.tasks.iter().enumerate() {
            if only_moves(lowered, task) {
                let (from, to) = (task.inputs[0].view, task.outputs[0].view);
                let runs =
                    memory.0[from.buffer].copied(from.offset..from.offset + from.bytes, to.offset);
                memory.0[to.buffer].write(to.offset..to.offset + to.bytes, runs);
                tasks.push(Expectation::default());
                continue;
            }
            let [inputs, outputs] = [&task.inputs, &task.outputs]
                .map(|uses| uses.iter().map(|used| memory.read(used.view)).collect());
            let guard = task.guard.map(|guard| memory.read(guard)).unwrap_or_default();
            tasks.push(Expectation { inputs, outputs, guard });
            task.outputs
                .iter()
                .enumerate()
                .for_each(|(output, used)| memory.define(used.view, value(index, output)));
        }
        let outputs = lowered.outputs.iter().map(|&view| memory.read(view)).collect();
        let states = states
            .iter()
            .zip(initial)
            .map(|(&view, before)| (view.buffer, [before, memory.read(view)]));
        Self { tasks, inputs, outputs, states: states.collect() }
    }
}
