//! Collects the tasks and buffers that a model's operators ask for.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use dunnock_kernels::base::copy::{Fill, Receive};

use super::{Buffer, BufferId, Cost, Home, Task, View};
use crate::base::limits;
use crate::ir::{Check, Contents, Rows, Site, Tensor, TensorId};
use crate::target::Target;

/// How often bytes may be copied on before a copy has to stay. The planner and its checker follow
/// each piece through the copies that can go, which in a loop would take quadratic time.
const MOST_GENERATIONS: usize = 64;

/// A model as tasks, in the order in which they run.
#[derive(Clone, Default)]
pub struct Lowered {
    pub buffers: Vec<Buffer>,
    pub tasks: Vec<Task>,
    /// One that arrives by rows is empty.
    pub inputs: Vec<View>,
    /// Each is in the arena.
    pub outputs: Vec<View>,
    /// What it takes to find the next band and bind its operands.
    pub call_cycles: f64,
    /// The target's [`time_weight`](Target::time_weight).
    pub time_weight: f64,
    /// Whether it was lowered for [streaming](Goal::streaming).
    pub streaming: bool,
    /// Whether the first task stands for the caller, who writes an input by rows.
    pub by_rows: bool,
}

impl Lowered {
    /// Where those rows go.
    pub fn received(&self) -> Option<View> {
        self.by_rows.then(|| self.tasks[0].outputs[0].view)
    }
}

/// What lowering aims for.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub target: Target,
    /// How much time one byte of flash is worth: nothing, unless a flash budget presses.
    pub cycles_per_flash_byte: f64,
    /// Whether layers are likely to be fused, so that each should take its input band by band.
    pub streaming: bool,
    /// Whether to do without kernels that take several rows at a time, whose line buffers are taller.
    pub single_rows: bool,
    /// Whether an operator's output may be a view of its input.
    pub aliasing: bool,
}

impl Goal {
    pub fn fastest(target: Target) -> Self {
        Self {
            target,
            cycles_per_flash_byte: 0.0,
            streaming: false,
            single_rows: false,
            aliasing: true,
        }
    }
}

/// What an earlier plan has left for one node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    /// The most scratch that fits.
    pub scratch_bytes: usize,
    /// The number of bands that it ran in.
    pub bands: usize,
}

/// A [`Lowered`] model in the making.
pub struct Lowering {
    pub goal: Goal,
    /// The size of the largest tensor that the model computes.
    pub largest_tensor_bytes: usize,
    /// For the node that is being lowered, once there is a plan.
    pub room: Option<Room>,
    lowered: Lowered,
    views: HashMap<TensorId, View>,
    constants: HashMap<Rc<[u8]>, View>,
    /// The bytes of all constants asked for, equal ones too.
    constant_bytes: usize,
    /// The buffers that hold state.
    changing: HashSet<BufferId>,
    /// The longest chain of copies that leads to each buffer.
    generations: HashMap<BufferId, usize>,
}

impl Lowering {
    pub fn new(goal: Goal, largest_tensor_bytes: usize) -> Self {
        let (call_cycles, streaming) = (goal.target.call_cycles(), goal.streaming);
        let lowered = Lowered {
            call_cycles,
            time_weight: goal.target.time_weight(),
            streaming,
            ..Lowered::default()
        };
        let (views, constants, constant_bytes, changing, generations) = Default::default();
        Self {
            goal,
            largest_tensor_bytes,
            room: None,
            lowered,
            views,
            constants,
            constant_bytes,
            changing,
            generations,
        }
    }

    /// The bytes of an input or output, wherever they live. A constant that no task uses costs no
    /// flash.
    pub fn view(&mut self, tensor: &Tensor) -> View {
        if let Some(&view) = self.views.get(&tensor.id) {
            return view;
        }
        let (name, bytes, size) = (&tensor.name, tensor.bytes(), tensor.dtype.bytes(1));
        let view = match &tensor.contents {
            Contents::Constant(data) => self.constant(data),
            Contents::State(data) => self.buffer(name, bytes, size, Home::State(data.clone())),
            Contents::Computed | Contents::Fresh(_) => self.buffer(name, bytes, size, Home::Arena),
        };
        if let Contents::Fresh(data) = &tensor.contents {
            self.initialize(view, data, size);
        }
        self.changing.extend(tensor.is_state().then_some(view.buffer));
        self.views.insert(tensor.id, view);
        view
    }

    fn initialize(&mut self, view: View, data: &[u8], size: usize) {
        match data.get(..size) {
            Some(first) if data.chunks(size).all(|element| element == first) => {
                let element = self.constant(first);
                self.fill(element, view);
            }
            _ => {
                let values = self.constant(data);
                self.copy(values, view);
            }
        }
    }

    /// Values in flash. Equal constants are stored once.
    pub fn constant<T: bytemuck::Pod>(&mut self, values: &[T]) -> View {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.constant_bytes += bytes.len();
        if let Some(&view) = self.constants.get(bytes) {
            return view;
        }
        let data: Rc<[u8]> = bytes.into();
        let view = self.buffer("constant", data.len(), 8, Home::Constant(data.clone()));
        self.constants.insert(data, view);
        view
    }

    /// Working memory for one band of one task, aligned to four.
    pub fn scratch(&mut self, bytes: usize) -> View {
        self.buffer("scratch", bytes, 4, Home::Scratch)
    }

    /// Arena bytes that pass between the tasks of one operator, or between the bands of an ordered
    /// task. They hold noise at first.
    pub fn temporary(&mut self, bytes: usize, alignment: usize) -> View {
        self.buffer("temporary", bytes, alignment, Home::Arena)
    }

    fn buffer(&mut self, name: &str, bytes: usize, size: usize, home: Home) -> View {
        let (buffer, alignment) = (self.lowered.buffers.len(), self.alignment(size));
        self.lowered.buffers.push(Buffer { name: name.to_owned(), bytes, alignment, home });
        View { buffer, offset: 0, bytes }
    }

    /// What a tensor with elements of `size` bytes is aligned to.
    fn alignment(&self, size: usize) -> usize {
        size.max(if self.goal.target.strict_align { 4 } else { 1 })
    }

    /// Makes `output` the bytes of `source`, without a copy where that is safe.
    pub fn alias(&mut self, output: &Tensor, source: View) {
        let alignment = self.alignment(output.dtype.bytes(1));
        let changes = self.changing.contains(&source.buffer);
        if self.goal.aliasing && !changes && source.offset.is_multiple_of(alignment) {
            let buffer = &mut self.lowered.buffers[source.buffer];
            buffer.alignment = buffer.alignment.max(alignment);
            self.views.insert(output.id, source);
        } else {
            let output = self.view(output);
            self.copy(source, output);
        }
    }

    /// Copies between views of one size. The planner avoids the copy where it can.
    pub fn copy(&mut self, from: View, to: View) {
        let generation = self.generations.get(&from.buffer).map_or(1, |earlier| earlier + 1);
        let transfer = generation <= MOST_GENERATIONS;
        if transfer {
            let longest = self.generations.entry(to.buffer).or_default();
            *longest = generation.max(*longest);
        }
        self.push(Task { transfer, ..Task::transfer(from, to) });
    }

    /// Repeats the bytes of `element` over `output`.
    pub fn fill(&mut self, element: View, output: View) {
        let per_unit = Task::CYCLES_PER_COPIED_BYTE * element.bytes as f64;
        let cost = Cost { per_band: 200.0, ..Cost::per_unit(per_unit) };
        let task = Task::new(Fill {}, output.bytes / element.bytes, cost);
        self.push(task.read(element.whole()).write(output.linear(element.bytes)));
    }

    /// Makes the first task the arrival of `input`. It counts as a part of the first node.
    pub fn receive(&mut self, input: &Tensor, rows: Rows) {
        const CYCLES_PER_ROW: f64 = 30.0;
        let task = Task::new(Receive {}, rows.count, Cost::per_unit(CYCLES_PER_ROW)).ordered();
        let view = self.view(input);
        self.push(task.write(view.linear(rows.bytes)));
        self.lowered.by_rows = true;
    }

    /// Adds the next task, unless it has no units. Its outputs must not overlap its inputs: to
    /// update bytes, a kernel takes them as an output alone.
    pub fn push(&mut self, mut task: Task) {
        // Past the limit, `node` refuses the model.
        if task.units == 0 || self.is_full() {
            return;
        }
        // Tasks may be given the same scratch, but each has its own placed.
        for output in &mut task.outputs {
            if self.lowered.buffers[output.view.buffer].home == Home::Scratch {
                output.view = self.scratch(output.view.bytes);
            }
        }
        task.cost.per_band += self.lowered.call_cycles;
        self.lowered.tasks.push(Task { id: Some(self.lowered.tasks.len()), ..task });
    }

    /// Whether the model is past a limit, so that a loop that pushes tasks can stop.
    pub fn is_full(&self) -> bool {
        self.lowered.tasks.len() > limits::TASKS || self.constant_bytes > limits::CONSTANT_BYTES
    }

    /// Calls `lower` for the tasks of the graph's node `index`. Their units take `slowdown` times as
    /// long as `lower` says.
    pub fn node(
        &mut self,
        site: Site<'_>,
        index: usize,
        slowdown: f64,
        lower: impl FnOnce(&mut Self) -> Check,
    ) -> Check {
        let first = self.lowered.tasks.len();
        // A state that starts afresh does so whichever branch runs.
        for input in site.inputs().filter(|input| matches!(input.contents, Contents::Fresh(_))) {
            self.view(input);
        }
        let own = self.lowered.tasks.len();
        lower(self)?;
        let guard = site.node.guard.map(|guard| self.view(&site.graph[guard]));
        let result = site.node.outputs.first().and_then(|output| self.views.get(output));
        self.lowered.tasks[first..].iter_mut().for_each(|task| task.node = index);
        for task in &mut self.lowered.tasks[own..] {
            task.guard = task.guard.or(guard);
            task.cost.per_unit *= if task.transfer { 1.0 } else { slowdown };
            task.result = task.outputs.first().zip(result).and_then(|(written, result)| {
                result.contains(written.view).then(|| written.view.offset - result.offset)
            });
            // The device works out spans in 32 bits.
            for used in &task.inputs {
                let reach = used.access.extent.max(used.access.stride).max(used.access.padding);
                limits::check(reach, limits::RAM_BYTES, "bytes under the filter")?;
            }
        }
        limits::check(self.lowered.tasks.len(), limits::TASKS, "or more kernel calls")?;
        limits::check(self.constant_bytes, limits::CONSTANT_BYTES, "or more bytes of constants")
    }

    /// Ends the model. An output that is a constant is copied to the arena, as part of node `last`.
    pub fn finish(mut self, inputs: &[&Tensor], outputs: &[&Tensor], last: usize) -> Lowered {
        self.lowered.inputs = inputs.iter().map(|input| self.view(input)).collect();
        let received = self.lowered.received();
        if let Some(index) = self.lowered.inputs.iter().position(|&view| Some(view) == received) {
            self.lowered.inputs[index] = self.temporary(0, 1);
        }
        for output in outputs {
            let mut view = self.view(output);
            if self.lowered.buffers[view.buffer].home != Home::Arena {
                let copy =
                    self.buffer(&output.name, view.bytes, output.dtype.bytes(1), Home::Arena);
                self.push(Task { node: last, result: Some(0), ..Task::transfer(view, copy) });
                view = copy;
            }
            self.lowered.outputs.push(view);
        }
        self.lowered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_passes_through_more_than_so_many_copies_that_can_go() {
        let mut lowering = Lowering::new(Goal::fastest(Target::HOST), 0);
        let mut sequence = lowering.temporary(0, 1);
        for _ in 0..1000 {
            let (item, longer) =
                (lowering.temporary(1, 1), lowering.temporary(sequence.bytes + 1, 1));
            lowering.copy(sequence, longer.part(0, sequence.bytes));
            lowering.copy(item, longer.part(sequence.bytes, 1));
            sequence = longer;
        }
        let whole =
            lowering.lowered.tasks.into_iter().filter(|task| task.outputs[0].view.offset == 0);
        let can_go: Vec<_> = whole.map(|task| task.transfer).collect();
        let longest = can_go.split(|&transfer| !transfer).map(<[bool]>::len).max();
        assert_eq!(longest, Some(MOST_GENERATIONS));
    }
}
