//! When each buffer is in use.

use std::ops::RangeInclusive;

use crate::task::{BufferId, Home, Lowered};

/// Who touches each buffer, and how much of the arena that takes at each task.
pub struct Lifetimes {
    pub buffers: Vec<Lifetime>,
    /// For each task, the bytes of the arena buffers that are live.
    pub live_bytes: Vec<usize>,
    /// For each task, the bytes of those that it is the last to use.
    pub dying_bytes: Vec<usize>,
    /// How many pairs of buffers are live together, which is what placement costs.
    pub pairs: usize,
}

#[derive(Clone, Default)]
pub struct Lifetime {
    /// The tasks that read or write the buffer, in order.
    pub users: Vec<usize>,
    pub writers: Vec<usize>,
    /// Whether it is in the arena for longer than a band.
    pub in_arena: bool,
    pub is_input: bool,
    pub is_output: bool,
}

impl Lifetime {
    pub fn is_born_at(&self, task: usize) -> bool {
        self.in_arena && !self.is_input && self.users.first() == Some(&task)
    }

    /// Whether nothing needs the buffer after `task`.
    pub fn is_dead_after(&self, task: usize) -> bool {
        self.in_arena && !self.is_output && self.users.last().is_none_or(|&last| last <= task)
    }
}

/// The part of a sorted list of tasks that lies in `range`.
pub fn among(tasks: &[usize], range: RangeInclusive<usize>) -> &[usize] {
    let rest = &tasks[tasks.partition_point(|task| task < range.start())..];
    &rest[..rest.partition_point(|task| task <= range.end())]
}

impl Lifetimes {
    pub fn new(lowered: &Lowered) -> Self {
        let mut buffers = vec![Lifetime::default(); lowered.buffers.len()];
        let note = |tasks: &mut Vec<usize>, task| {
            if tasks.last() != Some(&task) {
                tasks.push(task);
            }
        };
        for (index, task) in lowered.tasks.iter().enumerate() {
            task.views().for_each(|view| note(&mut buffers[view.buffer].users, index));
            task.outputs
                .iter()
                .for_each(|used| note(&mut buffers[used.view.buffer].writers, index));
        }
        lowered.inputs.iter().for_each(|view| buffers[view.buffer].is_input = true);
        lowered.outputs.iter().for_each(|view| buffers[view.buffer].is_output = true);

        let count = lowered.tasks.len();
        let (mut born_bytes, mut dying_bytes) = (vec![0; count + 1], vec![0; count + 1]);
        let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
        for (lifetime, buffer) in buffers.iter_mut().zip(&lowered.buffers) {
            lifetime.in_arena = buffer.home == Home::Arena;
            let first = if lifetime.is_input { Some(0) } else { lifetime.users.first().copied() };
            let last =
                if lifetime.is_output { Some(count) } else { lifetime.users.last().copied() };
            if let (true, Some(first), Some(last)) = (lifetime.in_arena, first, last) {
                born_bytes[first] += buffer.bytes;
                dying_bytes[last] += buffer.bytes;
                firsts.push(first);
                lasts.push(last);
            }
        }
        let live_bytes = born_bytes.iter().zip(&dying_bytes).scan(0, |live, (born, dying)| {
            *live += born;
            *live -= dying;
            Some(*live + dying)
        });
        firsts.sort_unstable();
        lasts.sort_unstable();
        let earlier = firsts.iter().enumerate();
        let pairs =
            earlier.map(|(born, first)| born - lasts.partition_point(|last| last < first)).sum();
        Self { buffers, live_bytes: live_bytes.collect(), dying_bytes, pairs }
    }
}

impl std::ops::Index<BufferId> for Lifetimes {
    type Output = Lifetime;

    fn index(&self, buffer: BufferId) -> &Lifetime {
        &self.buffers[buffer]
    }
}
