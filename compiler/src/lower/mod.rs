//! Turns the graph's operators into kernel tasks.

mod alone;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::task::{Buffer, Cost, Home, Task, View};
use dunnock_kernels::base::copy::Transfer;

use crate::base::{Problem, limits};
use crate::graph::{Contents, Graph, Node, Tensor, TensorId};
use crate::target::Target;

/// A model as tasks, in the order in which they run.
#[derive(Clone, Default)]
pub struct Lowered {
    pub buffers: Vec<Buffer>,
    pub tasks: Vec<Task>,
    pub inputs: Vec<View>,
    /// Each is in the arena.
    pub outputs: Vec<View>,
    /// What it takes to find the next band and bind its operands.
    pub call_cycles: f64,
}

impl Lowered {
    /// The size of the constants that tasks use, as a plan counts it.
    pub fn constant_bytes(&self) -> usize {
        let views = self.tasks.iter().flat_map(Task::views).filter(|view| view.bytes > 0);
        let used: HashSet<_> = views.map(|view| view.buffer).collect();
        let buffers = used.into_iter().map(|buffer| &self.buffers[buffer]);
        let constants = buffers.filter(|buffer| matches!(buffer.home, Home::Constant(_)));
        constants.map(|buffer| buffer.bytes.next_multiple_of(8)).sum()
    }
}

/// What lowering aims for.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub target: Target,
    /// How much time one byte of constants is worth.
    pub cycles_per_flash_byte: f64,
    /// Whether to take forms that are slower but need less RAM.
    pub streaming: bool,
    /// Whether an operator's output may be a view of its input.
    pub aliasing: bool,
}

impl Goal {
    pub fn fastest(target: Target) -> Self {
        Self { target, cycles_per_flash_byte: 0.0, streaming: false, aliasing: true }
    }
}

/// Collects the tasks and buffers that operators ask for.
pub struct Lowering {
    goal: Goal,
    lowered: Lowered,
    views: HashMap<TensorId, View>,
    constants: HashMap<Rc<[u8]>, View>,
    /// The bytes of all constants asked for, equal ones too.
    constant_bytes: usize,
    largest_tensor_bytes: usize,
}

impl Lowering {
    pub fn new(goal: Goal) -> Self {
        let call_cycles = goal.target.call_cycles();
        let lowered = Lowered { call_cycles, ..Lowered::default() };
        let (views, constants) = Default::default();
        Self { goal, lowered, views, constants, constant_bytes: 0, largest_tensor_bytes: 0 }
    }

    pub fn target(&self) -> Target {
        self.goal.target
    }

    /// How much time one byte of constants is worth: nothing, unless a flash budget presses.
    pub fn cycles_per_flash_byte(&self) -> f64 {
        self.goal.cycles_per_flash_byte
    }

    /// Whether a RAM budget presses, so that a layer should take its input band by band if it can.
    pub fn prefers_streaming(&self) -> bool {
        self.goal.streaming
    }

    /// The size of the largest tensor that the model computes.
    pub fn largest_tensor_bytes(&self) -> usize {
        self.largest_tensor_bytes
    }

    /// The bytes of an input or output, wherever they live. A constant that no task uses costs no
    /// flash.
    pub fn view(&mut self, tensor: &Tensor) -> View {
        if let Some(&view) = self.views.get(&tensor.id) {
            return view;
        }
        let (name, bytes, alignment) = (&tensor.name, tensor.bytes(), tensor.dtype.bytes(1));
        let view = match &tensor.contents {
            Contents::Constant(data) => self.constant(data),
            Contents::State(data) => self.buffer(name, bytes, alignment, Home::State(data.clone())),
            Contents::Computed => self.buffer(name, bytes, alignment, Home::Arena),
        };
        self.views.insert(tensor.id, view);
        view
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

    fn buffer(&mut self, name: &str, bytes: usize, alignment: usize, home: Home) -> View {
        let (buffer, alignment) = (self.lowered.buffers.len(), alignment.max(1));
        self.lowered.buffers.push(Buffer { name: name.to_owned(), bytes, alignment, home });
        View { buffer, offset: 0, bytes }
    }

    /// Makes `output` the bytes of `source`, without a copy where that is safe.
    pub fn alias(&mut self, output: &Tensor, source: View) {
        let (buffer, alignment) = (&mut self.lowered.buffers[source.buffer], output.dtype.bytes(1));
        let changes = matches!(buffer.home, Home::State(_));
        if self.goal.aliasing && !changes && source.offset.is_multiple_of(alignment) {
            buffer.alignment = buffer.alignment.max(alignment);
            self.views.insert(output.id, source);
        } else {
            let output = self.view(output);
            self.copy(source, output);
        }
    }

    /// Copies between views of one size. The planner avoids the copy where it can.
    pub fn copy(&mut self, from: View, to: View) {
        self.push(Task::transfer(from, to));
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

    /// Whether the model is past the limit on tasks, so that a loop that pushes them can stop.
    pub fn is_full(&self) -> bool {
        self.lowered.tasks.len() > limits::TASKS
    }

    /// Lowers `node`, which is the graph's node `index`.
    pub fn node(&mut self, graph: &Graph, node: &Node, index: usize) -> Result<(), Problem> {
        let first = self.lowered.tasks.len();
        node.operator.lower(graph.site(node), self)?;
        let guard = node.guard.map(|guard| self.view(&graph[guard]));
        let result = node.outputs.first().and_then(|output| self.views.get(output));
        for task in &mut self.lowered.tasks[first..] {
            (task.node, task.guard) = (index, task.guard.or(guard));
            task.result = task.outputs.first().zip(result).and_then(|(written, result)| {
                result.contains(written.view).then(|| written.view.offset - result.offset)
            });
        }
        // The device works out spans in 32 bits.
        for used in self.lowered.tasks[first..].iter().flat_map(|task| &task.inputs) {
            let reach = used.access.extent.max(used.access.stride).max(used.access.padding);
            limits::check(reach, limits::RAM_BYTES, "bytes under the filter")?;
        }
        limits::check(self.lowered.tasks.len(), limits::TASKS, "or more kernel calls")?;
        limits::check(self.constant_bytes, limits::CONSTANT_BYTES, "or more bytes of constants")
    }

    /// Ends the model. An output that is a constant is copied to the arena, as part of node `last`.
    pub fn finish(mut self, inputs: &[&Tensor], outputs: &[&Tensor], last: usize) -> Lowered {
        self.lowered.inputs = inputs.iter().map(|input| self.view(input)).collect();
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

impl Task {
    pub const CYCLES_PER_COPIED_BYTE: f64 = 0.75;

    /// A plain copy between views of one size.
    pub fn transfer(from: View, to: View) -> Self {
        let task = Self::new(Transfer {}, to.bytes, Cost::per_unit(Self::CYCLES_PER_COPIED_BYTE))
            .in_place();
        Self { transfer: true, ..task.read(from.linear(1)).write(to.linear(1)) }
    }
}

/// Lowers every node. Tasks that belong to none have the index after the last.
pub fn lower(graph: &Graph, goal: Goal) -> Result<Lowered, Vec<Problem>> {
    let (mut lowering, mut problems) = (Lowering::new(goal), Vec::new());
    let computed = graph.nodes.iter().flat_map(|node| &node.outputs).map(|&id| graph[id].bytes());
    lowering.largest_tensor_bytes = computed.max().unwrap_or(0);
    for (index, node) in graph.nodes.iter().enumerate() {
        if let Err(problem) = lowering.node(graph, node, index) {
            problems.push(problem.at(&node.origin));
            if lowering.is_full() || lowering.constant_bytes > limits::CONSTANT_BYTES {
                break;
            }
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let [inputs, outputs] = [&graph.inputs, &graph.outputs]
        .map(|list| list.iter().map(|terminal| &graph[terminal.tensor]).collect::<Vec<_>>());
    Ok(lowering.finish(&inputs, &outputs, graph.nodes.len()))
}
