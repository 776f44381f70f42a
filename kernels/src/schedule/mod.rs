//! A planned model as data: which layer runs on which bytes, and when.
//!
//! A schedule is a list of [`Group`]s. A group repeats its [`Step`]s for a number of *ticks*, and
//! at each tick a step runs one band of its layer. A layer on its own is a group of one step; fused
//! layers share a group. Generated code holds the schedule in flash, and the host executor and the
//! plan's checker walk the same structures with the same [`Cursor`].

mod access;
mod cursor;
mod fixed;
mod memory;

use core::ops::Range;

use dunnock_core::Fault;

pub use access::Access;
pub use cursor::{Call, Cursor, run, run_plain};
pub use fixed::run_fixed;
pub use memory::Memory;

use crate::base::Layer;

/// Runs a whole schedule. A model names the smallest or quickest one that can run its own.
pub type Runner = fn(&[Group<'_>], &mut Memory<'_>) -> Result<(), Fault>;

/// Steps that run in turn, `ticks` times over.
pub struct Group<'a> {
    /// The index of the first of the model's layers that run here.
    pub first_layer: usize,
    /// How often the steps run.
    pub ticks: usize,
    /// How far the layers move on at each tick, if the ticks are the passes of a loop.
    pub layers_per_tick: usize,
    /// The offset of a byte in the arena; if that is zero, the group is skipped.
    pub guard: Option<usize>,
    /// The steps, in order.
    pub steps: &'a [Step<'a>],
}

impl<'a> Group<'a> {
    /// What `step` has to do at `tick`, which may be nothing.
    #[inline(always)]
    fn call(&self, step: &'a Step<'a>, tick: usize) -> Call<'a> {
        let layer = self
            .layers_per_tick
            .wrapping_mul(tick)
            .wrapping_add(self.first_layer)
            .wrapping_add(step.index);
        Call { step, layer, tick, band: step.bands.at(tick) }
    }

    #[inline(always)]
    fn is_skipped(&self, arena: &[u8]) -> bool {
        self.guard.is_some_and(|guard| arena.get(guard) == Some(&0))
    }
}

/// A layer bound to its operands.
pub struct Step<'a> {
    /// The model's layer that this step belongs to, counted from its group's first. That lets the
    /// passes of an unrolled loop share their steps.
    pub index: usize,
    /// The kernel.
    pub layer: &'a dyn Layer,
    /// The units that run at each tick.
    pub bands: Bands,
    /// What one unit counts for when inference runs in bounded steps.
    pub pace: Pace,
    /// What the layer reads.
    pub inputs: &'a [Operand<'a>],
    /// What the layer writes.
    pub outputs: &'a [Operand<'a>],
    /// Where output 0 starts within the output of the model's layer, if it is a part of that.
    pub result: Option<usize>,
}

/// At tick `t`, the `width` units from `first + t * advance`, as far as they lie in `0..units`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bands {
    /// The units of the whole layer.
    pub units: usize,
    /// The first unit at tick 0. It is negative for a fused layer that starts late.
    pub first: isize,
    /// The units in a band.
    pub width: usize,
    /// How far the band moves each tick. It is negative for a layer that runs backwards.
    pub advance: isize,
}

impl Bands {
    /// Every unit at once.
    pub const fn all(units: usize) -> Self {
        Self { units, first: 0, width: units, advance: 0 }
    }

    /// The units at `tick`, which may be none.
    #[inline(always)]
    pub fn at(&self, tick: usize) -> Range<usize> {
        let start = self.first.wrapping_add(self.advance.wrapping_mul(tick as isize));
        let inside = |unit: isize| (unit.max(0) as usize).min(self.units);
        inside(start)..inside(start.wrapping_add_unsigned(self.width))
    }
}

/// How a band divides when it is too long for one bounded step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// The work of one unit, in multiply-accumulates or their equivalent in time.
    pub work: usize,
    /// The number of units that the kernel handles together, or 0 for a step that [is fixed](Self::is_fixed).
    pub granule: usize,
}

impl Pace {
    /// Whether the step runs all of its units at once, on whole operands that do not drift. It then writes one
    /// result, and perhaps scratch in the arena.
    #[inline(always)]
    pub const fn is_fixed(self) -> bool {
        self.granule == 0
    }
}

/// One tensor of a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Operand<'a> {
    /// Where the tensor lies.
    pub place: Place<'a>,
    /// Which of its bytes a band touches: a [trimmed](Access::trimmed) access, which operands share.
    pub access: &'a Access,
}

/// Where a tensor lies.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// In the arena, with its byte 0 at `origin + tick * drift`. A line buffer holds only some
    /// rows of its tensor, so the origin drifts backwards, out of the arena, as the rows move on.
    Arena {
        /// The offset of the tensor's byte 0 at tick 0.
        origin: isize,
        /// How far the origin moves each tick.
        drift: isize,
    },
    /// In the model's state, at this offset.
    State(usize),
    /// In flash.
    Constant(&'a [u8]),
}

impl<'a> Operand<'a> {
    /// A whole tensor at `offset` in the arena.
    pub const fn arena(offset: isize, access: &'a Access) -> Self {
        Self::line_buffer(offset, 0, access)
    }

    /// A tensor that passes through a line buffer.
    pub const fn line_buffer(origin: isize, drift: isize, access: &'a Access) -> Self {
        Self { place: Place::Arena { origin, drift }, access }
    }

    /// A tensor at `offset` in the model's state.
    pub const fn state(offset: usize, access: &'a Access) -> Self {
        Self { place: Place::State(offset), access }
    }

    /// A tensor in flash.
    pub const fn constant(bytes: &'a [u8], access: &'a Access) -> Self {
        Self { place: Place::Constant(bytes), access }
    }

    /// The bytes of the arena, the state or the constant that `band` touches at `tick`.
    #[inline(always)]
    pub fn span(&self, tick: usize, band: &Range<usize>) -> Range<usize> {
        let origin = match self.place {
            Place::Arena { origin, drift } => {
                origin.wrapping_add(drift.wrapping_mul(tick as isize)) as usize
            }
            Place::State(offset) => offset,
            Place::Constant(_) => 0,
        };
        let span =
            if self.access.stride == 0 { 0..self.access.extent } else { self.access.span(band) };
        span.start.wrapping_add(origin)..span.end.wrapping_add(origin)
    }
}

/// Constant bytes, aligned to eight for any element type.
#[derive(Clone, Debug)]
#[repr(C, align(8))]
pub struct Aligned<const N: usize>(pub [u8; N]);

impl<const N: usize> Aligned<N> {
    /// The bytes from `offset` on.
    pub const fn from(&self, offset: usize) -> &[u8] {
        match self.0.split_at_checked(offset) {
            Some((_, rest)) => rest,
            None => &[],
        }
    }
}
