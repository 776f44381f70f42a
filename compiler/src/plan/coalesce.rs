//! Removes copies by giving both sides one place: the parts of a concatenation are written where
//! they belong, and a variable is read and updated where it is kept.

use std::ops::Range;

use dunnock_kernels::schedule::Access;

use crate::task::{Home, Lowered, Task, View};

/// How many touches may be compared in all. The copies that are left then stay.
const EFFORT: usize = 20_000_000;

/// A read or write of a buffer. Time 0 is before the first task, and task `n` runs at `n + 1`.
#[derive(Clone)]
struct Touch {
    time: usize,
    bytes: Range<usize>,
    writes: bool,
    /// The access of an operand that can be shared with the task's output 0, or is that.
    in_place: Option<Access>,
}

/// The same model with fewer copies, if any can go.
pub fn coalesce(lowered: &Lowered) -> Option<Lowered> {
    let mut merger = Merger::new(lowered);
    for (index, task) in lowered.tasks.iter().enumerate() {
        if task.transfer && task.guard.is_none() && merger.effort < EFFORT {
            merger.try_merge(task, index + 1);
        }
    }
    merger.moved.iter().any(Option::is_some).then(|| merger.finish())
}

struct Merger {
    lowered: Lowered,
    touches: Vec<Vec<Touch>>,
    /// Where a buffer has gone.
    moved: Vec<Option<View>>,
    /// Whether a buffer holds an input or output of the model, and so must stay in the arena.
    pinned: Vec<bool>,
    effort: usize,
}

impl Merger {
    fn new(lowered: &Lowered) -> Self {
        let count = lowered.buffers.len();
        let (mut touches, mut pinned) = (vec![Vec::new(); count], vec![false; count]);
        let mut note = |view: View, time, writes, in_place| {
            touches[view.buffer].push(Touch {
                time,
                bytes: view.offset..view.offset + view.bytes,
                writes,
                in_place,
            });
        };
        let buffers = lowered.buffers.iter().enumerate();
        let states = buffers.filter(|(_, buffer)| matches!(buffer.home, Home::State(_)));
        let states = states.map(|(buffer, state)| View { buffer, offset: 0, bytes: state.bytes });
        states
            .clone()
            .chain(lowered.inputs.iter().copied())
            .for_each(|view| note(view, 0, true, None));
        states
            .chain(lowered.outputs.iter().copied())
            .for_each(|view| note(view, usize::MAX, false, None));
        for (task, time) in lowered.tasks.iter().zip(1..) {
            task.inputs.iter().for_each(|used| {
                note(used.view, time, false, task.in_place.then_some(used.access))
            });
            for (index, used) in task.outputs.iter().enumerate() {
                note(used.view, time, true, (task.in_place && index == 0).then_some(used.access));
            }
            task.guard.into_iter().for_each(|guard| note(guard, time, false, None));
        }
        let ends = lowered.inputs.iter().chain(&lowered.outputs).copied();
        ends.chain(lowered.received()).for_each(|view| pinned[view.buffer] = true);
        Self { lowered: lowered.clone(), touches, moved: vec![None; count], pinned, effort: 0 }
    }

    fn resolve(&self, mut view: View) -> View {
        while let Some(place) = self.moved[view.buffer] {
            view = place.part(view.offset, view.bytes);
        }
        view
    }

    fn try_merge(&mut self, copy: &Task, time: usize) {
        let (from, to) = (self.resolve(copy.inputs[0].view), self.resolve(copy.outputs[0].view));
        let directions = [(from, to), (to, from)];
        let Some((guest, host)) =
            directions.into_iter().find(|&(guest, host)| self.can_move(guest, host))
        else {
            return;
        };
        self.effort += self.touches[from.buffer].len() + self.touches[to.buffer].len();
        let [source, target] = [from, to].map(|view| self.touches_of(view, time));
        let before = |touch: &&Touch| touch.time < time;
        let after = |touch: &&Touch| touch.time > time;
        // The target's old value must be done with when the source is written. After the copy,
        // neither side may change while the other is still needed.
        let safe = precede(target.iter().filter(before), source.iter().filter(before))
            && precede(source.iter().filter(after), target.iter().filter(after))
            && precede(target.iter().filter(after), source.iter().filter(after));
        if !safe {
            return;
        }
        let mut touches = std::mem::take(&mut self.touches[guest.buffer]);
        touches.iter_mut().for_each(|touch| {
            touch.bytes = touch.bytes.start + host.offset..touch.bytes.end + host.offset
        });
        self.touches[host.buffer].append(&mut touches);
        self.touches[host.buffer].retain(|touch| touch.time != time);
        self.pinned[host.buffer] |= self.pinned[guest.buffer];
        let alignment = self.lowered.buffers[guest.buffer].alignment;
        let buffer = &mut self.lowered.buffers[host.buffer];
        buffer.alignment = buffer.alignment.max(alignment);
        self.moved[guest.buffer] = Some(host);
    }

    /// Whether `guest` is a whole buffer that could live at `host`.
    fn can_move(&self, guest: View, host: View) -> bool {
        let buffer = &self.lowered.buffers[guest.buffer];
        let welcome = match self.lowered.buffers[host.buffer].home {
            Home::Arena => host.buffer != guest.buffer,
            Home::State(_) => !self.pinned[guest.buffer],
            Home::Scratch | Home::Constant(_) => false,
        };
        welcome
            && buffer.home == Home::Arena
            && buffer.bytes == guest.bytes
            && host.offset.is_multiple_of(buffer.alignment)
    }

    /// The touches of a view at other times than `skipped`, counted from its start.
    fn touches_of(&self, view: View, skipped: usize) -> Vec<Touch> {
        let touches = self.touches[view.buffer].iter().filter(|touch| {
            touch.time != skipped
                && touch.bytes.start < view.offset + view.bytes
                && view.offset < touch.bytes.end
        });
        let relative = |at: usize| at.wrapping_sub(view.offset);
        touches
            .map(|touch| Touch {
                bytes: relative(touch.bytes.start)..relative(touch.bytes.end),
                ..touch.clone()
            })
            .collect()
    }

    fn finish(mut self) -> Lowered {
        // Newer moves first, so that each chain is followed once.
        for buffer in (0..self.moved.len()).rev() {
            self.moved[buffer] = self.moved[buffer].map(|place| self.resolve(place));
        }
        let mut lowered = std::mem::take(&mut self.lowered);
        let uses = lowered.tasks.iter_mut().flat_map(|task| {
            task.inputs
                .iter_mut()
                .chain(&mut task.outputs)
                .map(|used| &mut used.view)
                .chain(&mut task.guard)
        });
        uses.chain(&mut lowered.inputs)
            .chain(&mut lowered.outputs)
            .for_each(|view| *view = self.resolve(*view));
        lowered.tasks.retain(|task| {
            !(task.transfer && task.guard.is_none() && task.inputs[0].view == task.outputs[0].view)
        });
        lowered
    }
}

/// Whether all `touches` come before the first write among `others`, or are read in place by it.
fn precede<'a>(
    mut touches: impl Iterator<Item = &'a Touch>,
    others: impl Iterator<Item = &'a Touch> + Clone,
) -> bool {
    let writes = others.filter(|other| other.writes);
    let Some(first) = writes.clone().map(|write| write.time).min() else { return true };
    touches.all(|touch| {
        let shares = |write: &Touch| {
            touch.in_place.is_some()
                && (write.in_place, &write.bytes) == (touch.in_place, &touch.bytes)
        };
        touch.time < first
            || (touch.time == first
                && !touch.writes
                && writes.clone().filter(|write| write.time == first).all(shares))
    })
}
