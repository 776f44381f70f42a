//! Gives each block of memory an offset, in as small an arena as can be found.
//!
//! Two greedy orders give a first size. A depth-first search then tries smaller ones, putting each
//! block against an end of a free range. It finds the alternation between the arena's ends that
//! overlapped layers need, and gives up after a number of steps that is linear in the blocks.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::task::{BufferId, Lowered};

/// Memory that is in use from time `first` to time `last`.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub bytes: usize,
    pub alignment: usize,
    pub first: usize,
    pub last: usize,
}

/// How two buffers or blocks may lie, where that is more than apart.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub input: usize,
    pub output: usize,
    /// The input may start this far above the output, or further.
    pub above: isize,
    /// The input may start this far below the output, or further.
    pub below: isize,
    /// The input may start exactly this far above the output.
    pub equal: Option<isize>,
}

impl Overlap {
    /// The two buffers must lie apart.
    pub fn none(lowered: &Lowered, input: BufferId, output: BufferId) -> Self {
        let [above, below] = [output, input].map(|buffer| lowered.buffers[buffer].bytes as isize);
        Self { input, output, above, below, equal: None }
    }

    /// How far the input starts above the output.
    pub fn distance(&self, offsets: &[usize]) -> isize {
        offsets[self.input] as isize - offsets[self.output] as isize
    }

    pub fn allows(&self, offsets: &[usize]) -> bool {
        let distance = self.distance(offsets);
        distance >= self.above || -distance >= self.below || self.equal == Some(distance)
    }

    /// The most bytes that the two buffers can share.
    pub fn saving(&self, lowered: &Lowered) -> usize {
        let Self { above: output, below: input, .. } = Self::none(lowered, self.input, self.output);
        let shared = |distance: isize| (output.min(distance + input) - distance.max(0)).max(0);
        let distances = [self.above.max(0), -self.below.max(0)].into_iter().chain(self.equal);
        distances.map(shared).max().unwrap_or(0) as usize
    }
}

/// The offset of each block, and the end of the highest.
pub type Placement = (Vec<usize>, usize);

/// Places `blocks`, which are sorted by `first`, and stops looking at a size of `goal`.
pub fn place(blocks: &[Block], overlaps: &[Overlap], goal: usize) -> Placement {
    let placer = Placer::new(blocks, overlaps);
    if let Some(placement) = placer.search(goal) {
        return placement;
    }
    let mut order: Vec<_> = (0..blocks.len()).collect();
    let by_time = placer.lowest_first(&order);
    order.sort_by_key(|&block| std::cmp::Reverse(blocks[block].bytes));
    let mut best = std::cmp::min_by_key(placer.lowest_first(&order), by_time, |(_, end)| *end);
    let mut failed = goal;
    while best.1 > failed + 16 + failed / 512 {
        // The answer is usually close to the goal.
        let size = (failed + (best.1 - failed) / 3).next_multiple_of(16).max(failed + 16);
        match placer.search(size) {
            Some(placement) => best = placement,
            None => failed = size,
        }
    }
    best
}

struct Placer<'a> {
    blocks: &'a [Block],
    /// For each block, in order, those that are in use at the same time.
    neighbours: Vec<Vec<u32>>,
    /// For each block, the overlaps that it is part of.
    overlaps: Vec<Vec<Overlap>>,
}

const UNPLACED: usize = usize::MAX;

impl<'a> Placer<'a> {
    fn new(blocks: &'a [Block], all_overlaps: &[Overlap]) -> Self {
        let (mut neighbours, mut live) = (Vec::<Vec<u32>>::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            live.retain(|&other| blocks[other as usize].last >= block.first);
            live.iter().for_each(|&other| neighbours[other as usize].push(index as u32));
            neighbours.push(live.clone());
            live.push(index as u32);
        }
        let mut overlaps = vec![Vec::new(); blocks.len()];
        for overlap in all_overlaps {
            overlaps[overlap.input].push(*overlap);
            overlaps[overlap.output].push(*overlap);
        }
        Self { blocks, neighbours, overlaps }
    }

    /// The open ranges in which `index` cannot start, sorted.
    fn forbidden(&self, index: usize, offsets: &[usize]) -> Vec<(isize, isize)> {
        let mut ranges = Vec::new();
        for other in self.neighbours[index].iter().map(|&other| other as usize) {
            if offsets[other] == UNPLACED {
                continue;
            }
            let (mut before, mut after) =
                (self.blocks[index].bytes as isize, self.blocks[other].bytes as isize);
            let mut exact = None;
            for overlap in &self.overlaps[index] {
                if overlap.input == other {
                    (before, after) = (before.min(overlap.above), after.min(overlap.below));
                    exact = exact.or(overlap.equal.map(|distance| -distance));
                } else if overlap.output == other {
                    (before, after) = (before.min(overlap.below), after.min(overlap.above));
                    exact = exact.or(overlap.equal);
                }
            }
            let at = offsets[other] as isize;
            match exact.filter(|exact| (-before..after).contains(exact)) {
                Some(exact) => ranges.extend([(at - before, at + exact), (at + exact, at + after)]),
                None => ranges.push((at - before, at + after)),
            }
        }
        ranges.sort_unstable();
        ranges
    }

    /// Both ends of each range in which `index` can start, from the lowest.
    fn candidates(&self, index: usize, offsets: &[usize], size: usize) -> Vec<usize> {
        let Block { bytes, alignment, .. } = self.blocks[index];
        let (highest, alignment) = (size as isize - bytes as isize, alignment as isize);
        let (mut candidates, mut free) = (Vec::new(), 0);
        for (start, end) in self.forbidden(index, offsets).into_iter().chain([(highest, highest)]) {
            let (low, high) =
                ((free + alignment - 1) & -alignment, start.min(highest) & -alignment);
            if low <= high {
                candidates.extend([low as usize, high as usize]);
            }
            free = free.max(end);
        }
        candidates.dedup();
        candidates
    }

    fn lowest_first(&self, order: &[usize]) -> Placement {
        let mut offsets = vec![UNPLACED; self.blocks.len()];
        for &index in order {
            offsets[index] = self.candidates(index, &offsets, isize::MAX as usize / 2)[0];
        }
        self.measure(offsets)
    }

    fn search(&self, size: usize) -> Option<Placement> {
        let count = self.blocks.len();
        let (mut offsets, mut untried) = (vec![UNPLACED; count], Vec::<Vec<usize>>::new());
        let mut visited = HashSet::new();
        let mut steps =
            4 * self.neighbours.iter().map(|list| 1 + list.len()).sum::<usize>() + 20_000;
        while untried.len() < count {
            let index = untried.len();
            steps = steps.checked_sub(1 + self.neighbours[index].len())?;
            // What can follow depends only on where the live blocks are.
            let live: Vec<_> =
                self.neighbours[index].iter().map(|&other| offsets[other as usize]).collect();
            let new =
                visited.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((index, live)));
            let mut candidates =
                if new { self.candidates(index, &offsets, size) } else { Vec::new() };
            candidates.sort_by_cached_key(|&offset| {
                std::cmp::Reverse(self.rank(index, offset, &offsets, size))
            });
            untried.push(candidates);
            loop {
                let index = untried.len().checked_sub(1)?;
                offsets[index] = untried[index].pop().unwrap_or(UNPLACED);
                if offsets[index] != UNPLACED {
                    break;
                }
                untried.pop();
            }
        }
        Some(self.measure(offsets))
    }

    /// Lower is better: in place, then with the least overlap and so the widest bands, then nearest
    /// to an end of the arena.
    fn rank(
        &self,
        index: usize,
        offset: usize,
        offsets: &[usize],
        size: usize,
    ) -> (bool, usize, usize) {
        let end = offset + self.blocks[index].bytes;
        let (mut in_place, mut shared) = (false, 0);
        for overlap in
            self.overlaps[index].iter().filter(|overlap| offsets[overlap.input] != UNPLACED)
        {
            let input = offsets[overlap.input];
            in_place |= overlap.equal == Some(input as isize - offset as isize);
            shared +=
                end.min(input + self.blocks[overlap.input].bytes).saturating_sub(offset.max(input));
        }
        (!in_place, shared, offset.min(size - end))
    }

    fn measure(&self, offsets: Vec<usize>) -> Placement {
        let ends = offsets.iter().zip(self.blocks).map(|(offset, block)| offset + block.bytes);
        let end = ends.max().unwrap_or(0);
        (offsets, end)
    }
}
