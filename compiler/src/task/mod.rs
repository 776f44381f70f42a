//! The lowered model: kernels bound to views of buffers that have no addresses yet.

mod literal;
mod lowering;
mod markers;

use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::base::copy::Transfer;
use dunnock_kernels::schedule::Access;

pub use literal::{Function, Kernel, Literal, Scalar, TypePath, element, plain, struct_literal};
pub(crate) use literal::{literal, short_name, variants};
pub use lowering::{Goal, Lowered, Lowering, Room};
pub use markers::{Declaration, Markers};

/// The index of a [`Buffer`].
pub type BufferId = usize;

/// Bytes that are placed together.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub bytes: usize,
    /// The size of its widest element.
    pub alignment: usize,
    pub home: Home,
}

impl Buffer {
    /// Kernels are quicker on whole words, whatever the elements.
    pub fn placement_alignment(&self) -> usize {
        self.alignment.max(4)
    }
}

/// Which memory a buffer lives in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    /// In the arena, from its first write to its last read.
    Arena,
    /// In the arena, for one band at a time.
    Scratch,
    /// In the model value, starting with these bytes.
    State(Rc<[u8]>),
    /// In flash.
    Constant(Rc<[u8]>),
}

/// Consecutive bytes of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub buffer: BufferId,
    pub offset: usize,
    pub bytes: usize,
}

impl View {
    /// The `bytes` from `offset` within this view.
    pub fn part(self, offset: usize, bytes: usize) -> Self {
        Self { buffer: self.buffer, offset: self.offset + offset, bytes }
    }

    /// Part `index` of `count` equal parts, such as one image of a batch.
    pub fn share(self, index: usize, count: usize) -> Self {
        self.part(index * (self.bytes / count), self.bytes / count)
    }

    /// Whether every byte of `other` is in this view.
    pub fn contains(self, other: Self) -> bool {
        self.buffer == other.buffer
            && self.offset <= other.offset
            && other.offset + other.bytes <= self.offset + self.bytes
    }

    /// An operand that every band touches all of.
    pub fn whole(self) -> Use {
        self.with(Access::whole(self.bytes))
    }

    /// An operand of which each unit touches its own `unit_bytes`.
    pub fn linear(self, unit_bytes: usize) -> Use {
        self.with(Access::linear(self.bytes, unit_bytes))
    }

    /// One image under a sliding window, for a kernel with `units_per_row` units to an output row.
    pub fn windowed(self, window: &Window, units_per_row: usize) -> Use {
        let row_bytes = self.bytes / window.rows.input.max(1);
        self.with(Access {
            bytes: self.bytes,
            units_per_row,
            stride: window.rows.stride * row_bytes,
            extent: window.rows.extent() * row_bytes,
            padding: window.rows.padding * row_bytes,
        })
    }

    /// An operand with any access; `access.bytes` is the size of this view.
    pub fn with(self, access: Access) -> Use {
        Use { view: self, access }
    }
}

/// A view as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub view: View,
    pub access: Access,
}

/// An estimate of a kernel's time, in cycles. It picks kernels, band
/// sizes and fused plans, so what matters is how it changes with the length of a band.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// Paid once for every band, beyond the schedule's own overhead, which lowering adds.
    pub per_band: f64,
    pub per_unit: f64,
    /// The number of units that the kernel handles together: a band costs as if it were rounded up
    /// to a multiple of this.
    pub granule: usize,
}

impl Cost {
    /// A cost that is the same for each unit, in bands of any length.
    pub fn per_unit(per_unit: f64) -> Self {
        Self { per_band: 0.0, per_unit, granule: 1 }
    }

    /// The cost of `units` in bands of `width`.
    pub fn total(&self, units: usize, width: usize) -> f64 {
        let band = |units: usize| {
            let rounded = units.next_multiple_of(self.granule.max(1));
            self.per_band + self.per_unit * rounded as f64
        };
        let (width, last) = (width.max(1), units % width.max(1));
        (units / width) as f64 * band(width) + if last > 0 { band(last) } else { 0.0 }
    }
}

/// One kernel with its operands.
#[derive(Clone)]
pub struct Task {
    pub kernel: Rc<dyn Kernel>,
    pub units: usize,
    pub cost: Cost,
    /// The multiply-accumulates of all units.
    pub macs: u64,
    /// The bytes of flash that every band reads, however short it is.
    pub weight_bytes: usize,
    pub inputs: Vec<Use>,
    /// Output 0 is the result. A kernel may read its outputs too, such as state or a running sum.
    pub outputs: Vec<Use>,
    /// Whether output 0 may be the very bytes of an input that has the same access.
    pub in_place: bool,
    /// Whether the bands must run first to last, because each builds on the one before.
    pub ordered: bool,
    /// Whether this is a general kernel on a core that has tuned ones for the operator.
    pub general: bool,
    /// Whether this only moves input 0 to output 0, which the planner avoids where it can.
    pub transfer: bool,
    /// A byte that must be non-zero for the task to run.
    pub guard: Option<View>,
    /// Its index among the lowered tasks. `None` for one that the planner added.
    pub id: Option<usize>,
    /// The index of the graph's node that this came from.
    pub node: usize,
    /// Where output 0 starts within the node's first output, if it is part of that.
    pub result: Option<usize>,
}

impl Task {
    pub const CYCLES_PER_COPIED_BYTE: f64 = 0.75;

    /// A plain copy between views of one size.
    pub fn transfer(from: View, to: View) -> Self {
        let task = Self::new(Transfer {}, to.bytes, Cost::per_unit(Self::CYCLES_PER_COPIED_BYTE));
        Self { transfer: true, ..task.in_place().read(from.linear(1)).write(to.linear(1)) }
    }

    /// A task with no operands yet.
    pub fn new(kernel: impl Kernel, units: usize, cost: Cost) -> Self {
        Self::shared(Rc::new(kernel), units, cost)
    }

    /// The same, for a kernel that several tasks run.
    pub fn shared(kernel: Rc<dyn Kernel>, units: usize, cost: Cost) -> Self {
        Self {
            kernel,
            units,
            cost,
            macs: 0,
            weight_bytes: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            in_place: false,
            ordered: false,
            general: false,
            transfer: false,
            guard: None,
            id: None,
            node: 0,
            result: None,
        }
    }

    /// Adds the next input.
    pub fn read(mut self, input: Use) -> Self {
        self.inputs.push(input);
        self
    }

    /// Adds the next output.
    pub fn write(mut self, output: Use) -> Self {
        self.outputs.push(output);
        self
    }

    /// Sets [`macs`](field@Self::macs).
    pub fn macs(self, macs: u64) -> Self {
        Self { macs, ..self }
    }

    /// Sets [`in_place`](field@Self::in_place).
    pub fn in_place(self) -> Self {
        Self { in_place: true, ..self }
    }

    /// Sets [`ordered`](field@Self::ordered).
    pub fn ordered(self) -> Self {
        Self { ordered: true, ..self }
    }

    /// Every view that the task reads or writes.
    pub fn views(&self) -> impl Iterator<Item = View> {
        self.inputs.iter().chain(&self.outputs).map(|operand| operand.view).chain(self.guard)
    }

    /// The estimated cycles when all units run as one band.
    pub fn cycles(&self) -> f64 {
        self.cost.total(self.units, self.units)
    }
}
