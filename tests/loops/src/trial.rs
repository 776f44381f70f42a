//! One call of a loop: where its operands lie, and what they hold.

use core::ops::Range;
use core::slice::IterMut;

use bytemuck::{Pod, cast_slice_mut};
use fastrand::Rng;

use crate::ROOMS;

/// How a trial differs from the others of its case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    /// The twin, whose results the others must give.
    Twin,
    /// Each operand starts its room.
    AtStart,
    /// Each operand ends its room.
    AtEnd,
    /// The same, and this operand lacks its last element.
    Short(usize),
}

/// What a case has said of one operand.
#[derive(Clone, Default)]
pub(crate) struct Operand {
    /// Where it lies in its room.
    pub bytes: Range<usize>,
    pub is_scratch: bool,
    pub has_any_length: bool,
}

/// Hands out operands, each in a room of its own and full of noise that is the same in every trial
/// of a case. They are numbered from zero, in the order of asking.
pub struct Trial<'a> {
    /// For operands that cannot be noise. It too repeats in every trial.
    pub rng: Rng,
    pass: Pass,
    rooms: IterMut<'a, &'a mut [u8]>,
    operands: [Operand; ROOMS],
    taken: usize,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(pass: Pass, rooms: &'a mut [&'a mut [u8]; ROOMS], seed: u64) -> Self {
        let (rng, rooms) = (Rng::with_seed(seed), rooms.iter_mut());
        Self { rng, pass, rooms, operands: Default::default(), taken: 0 }
    }

    /// Whether to call `twin` in place of `run`.
    pub fn wants_twin(&self) -> bool {
        self.pass == Pass::Twin
    }

    /// An operand that the loop reads. It may be one element shorter than `length`.
    pub fn input<T: Pod>(&mut self, length: usize) -> &'a [T] {
        self.output(length)
    }

    /// An operand that the loop writes, or an input that the case will change. Afterwards all of it
    /// must be as the twin leaves it.
    pub fn output<T: Pod>(&mut self, length: usize) -> &'a mut [T] {
        cast_slice_mut(self.take(length, size_of::<T>()))
    }

    /// An operand that may hold anything afterwards.
    pub fn scratch<T: Pod>(&mut self, length: usize) -> &'a mut [T] {
        self.operands[self.taken].is_scratch = true;
        self.output(length)
    }

    /// Marks the next operand as one whose length sets the work. One element short, it need not
    /// give a fault, but the loop must still stay inside it.
    pub fn any_length(&mut self) -> &mut Self {
        self.operands[self.taken].has_any_length = true;
        self
    }

    fn take(&mut self, length: usize, element: usize) -> &'a mut [u8] {
        let room = self.rooms.next().expect("more operands than rooms");
        let short = self.pass == Pass::Short(self.taken);
        let bytes = (length - usize::from(short)) * element;
        let slack = room.len().checked_sub(bytes).expect("an operand is larger than its room");
        let start = if self.pass == Pass::AtStart { 0 } else { slack };
        self.operands[self.taken].bytes = start..start + bytes;
        self.taken += 1;

        let operand = &mut room[start..start + bytes];
        self.rng.fork().fill(operand);
        operand
    }

    /// The operands so far; the rest are empty.
    pub(crate) fn operands(self) -> [Operand; ROOMS] {
        self.operands
    }
}
