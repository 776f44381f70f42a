//! The planner's result: an owned form of the schedule that the device runs.

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;

use dunnock_core::Fault;
use dunnock_kernels::base::copy::Receive;
use dunnock_kernels::schedule::{self, Access, Bands, Group, Memory, Operand, Pace, Step};

use super::AlignedBytes;
use crate::task::Kernel;

/// Where everything lies and when it runs.
#[derive(Clone, Default)]
pub struct Plan {
    /// The size of the arena, a multiple of 16.
    pub arena_bytes: usize,
    /// The state's initial bytes, a multiple of 8 long.
    pub state: Vec<u8>,
    /// The constants, all different. Each must be aligned to 8.
    pub constants: Vec<Constant>,
    /// The schedule.
    pub groups: Vec<PlannedGroup>,
    /// What the arena holds over time, for people to look at.
    pub regions: Vec<Region>,
}

impl Plan {
    /// The arena and the state, which is what a RAM budget limits.
    pub fn ram_bytes(&self) -> usize {
        self.arena_bytes + self.state.len()
    }

    /// The constants with their padding.
    pub fn constant_bytes(&self) -> usize {
        self.constants.iter().map(|constant| constant.bytes.len().next_multiple_of(8)).sum()
    }

    /// Every step, in order.
    pub fn steps(&self) -> impl Iterator<Item = &PlannedStep> {
        self.groups.iter().flat_map(|group| &group.steps)
    }

    /// The inputs and then the outputs of every step.
    pub fn operands(&self) -> impl Iterator<Item = &PlannedOperand> {
        self.steps().flat_map(|step| step.inputs.iter().chain(&step.outputs))
    }

    /// Calls `visit` with the schedule as the device has it.
    pub fn with_schedule<R>(&self, visit: impl FnOnce(&[Group<'_>]) -> R) -> R {
        let constants: Vec<_> =
            self.constants.iter().map(|constant| AlignedBytes::new(&constant.bytes)).collect();
        let accesses = Vec::from_iter(self.operands().map(|operand| operand.access.trimmed()));
        let bind = |(operand, access): (&PlannedOperand, _)| match operand.location {
            Location::Arena { origin, drift } => Operand::line_buffer(origin, drift, access),
            Location::State(offset) => Operand::state(offset, access),
            Location::Constant { index, offset } => {
                Operand::constant(&constants[index].bytes()[offset..], access)
            }
        };
        let mut all = self.operands().zip(&accesses).map(bind);
        let bound = self.steps().map(|step| {
            [&step.inputs, &step.outputs].map(|list| all.by_ref().take(list.len()).collect())
        });
        let operands: Vec<[Vec<Operand<'_>>; 2]> = bound.collect();
        let mut operands = operands.iter();
        let steps = self.groups.iter().map(|group| {
            let first_layer = group.first_layer();
            let steps = group.steps.iter().zip(&mut operands).map(|(step, [inputs, outputs])| {
                let PlannedStep { layer, bands, pace, result, .. } = *step;
                Step {
                    index: layer - first_layer,
                    layer: &*step.kernel,
                    bands,
                    pace,
                    inputs,
                    outputs,
                    result,
                }
            });
            (first_layer, steps.collect())
        });
        let steps: Vec<(usize, Vec<Step<'_>>)> = steps.collect();
        let groups = self.groups.iter().zip(&steps).map(|(group, &(first_layer, ref steps))| {
            let PlannedGroup { ticks, layers_per_tick, guard, .. } = *group;
            Group { first_layer, ticks, layers_per_tick, guard, steps }
        });
        visit(&groups.collect::<Vec<_>>())
    }

    /// Runs the whole schedule over `memory`.
    pub fn run(&self, memory: &mut Memory<'_>) -> Result<(), Fault> {
        self.with_schedule(|groups| schedule::run(groups, memory))
    }
}

/// Bytes in flash.
#[derive(Clone)]
pub struct Constant {
    /// The first layer that uses it.
    pub layer: usize,
    /// The bytes.
    pub bytes: Rc<[u8]>,
}

/// The owned form of [`Group`].
#[derive(Clone)]
pub struct PlannedGroup {
    /// How often the steps run.
    pub ticks: usize,
    /// How far the layers move on at each tick, in a [rolled](Plan::rolled) loop.
    pub layers_per_tick: usize,
    /// The offset of a byte in the arena; if that is zero, the group is skipped.
    pub guard: Option<usize>,
    /// The steps, in order.
    pub steps: Vec<PlannedStep>,
}

impl PlannedGroup {
    /// The index of the first layer that has a step here.
    pub fn first_layer(&self) -> usize {
        self.steps.iter().map(|step| step.layer).min().unwrap_or(0)
    }
}

/// The owned form of [`Step`].
#[derive(Clone)]
pub struct PlannedStep {
    /// The index of its layer in the program. A layer can have several steps.
    pub layer: usize,
    /// The kernel. Steps may share one, and two may print the same.
    pub kernel: Rc<dyn Kernel>,
    /// The units that run at each tick.
    pub bands: Bands,
    /// What one unit counts for when inference runs in bounded steps.
    pub pace: Pace,
    /// What the kernel reads.
    pub inputs: Vec<PlannedOperand>,
    /// What the kernel writes.
    pub outputs: Vec<PlannedOperand>,
    /// Where output 0 starts within the layer's first output, in bytes. `None` for a step that
    /// writes something else, such as a temporary or a line buffer's kept rows.
    pub result: Option<usize>,
    /// The lowered task that it runs. `None` for a step that the planner added.
    pub task: Option<usize>,
    /// The planner's estimate for all its bands.
    pub cycles: f64,
}

impl PlannedStep {
    /// Whether it stands for the caller, who writes rows of an input.
    pub fn receives_rows(&self) -> bool {
        (&*self.kernel as &dyn Any).is::<Receive>()
    }
}

/// The owned form of [`Operand`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlannedOperand {
    /// Where the tensor lies.
    pub location: Location,
    /// Which of its bytes a band touches.
    pub access: Access,
}

/// The owned form of [`Place`](dunnock_kernels::schedule::Place).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In the arena.
    Arena {
        /// The offset of the tensor's byte 0 at tick 0.
        origin: isize,
        /// How far the origin moves each tick.
        drift: isize,
    },
    /// In the state, at this offset.
    State(usize),
    /// In flash.
    Constant {
        /// The index in [`Plan::constants`].
        index: usize,
        /// The offset within that constant.
        offset: usize,
    },
}

/// Arena bytes that hold one thing for a while. A layer's output may overlap its input.
#[derive(Clone, Debug)]
pub struct Region {
    /// A tensor's name, or what else it is. Any text can occur.
    pub name: String,
    /// The bytes.
    pub span: Range<usize>,
    /// The layers during which it is in use.
    pub layers: Range<usize>,
}
