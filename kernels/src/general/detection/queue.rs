//! A binary heap in scratch. Few candidates are ever taken, so this beats sorting them all.

/// A box that passed the score threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Candidate {
    pub score: f32,
    pub anchor: u32,
}
dunnock_core::pod!(Candidate { score, anchor });

impl Candidate {
    /// Of equal scores, the earlier anchor comes first.
    fn precedes(&self, other: &Self) -> bool {
        self.score > other.score || (self.score == other.score && self.anchor < other.anchor)
    }
}

/// Yields candidates from the best down.
pub struct Queue<'a> {
    slots: &'a mut [Candidate],
    length: usize,
}

impl<'a> Queue<'a> {
    pub fn new(slots: &'a mut [Candidate]) -> Self {
        Self { slots, length: 0 }
    }

    /// Returns `None` if there is no room.
    pub fn push(&mut self, new: Candidate) -> Option<()> {
        let mut hole = self.length;
        while let Some(above) = hole.checked_sub(1).map(|index| index / 2)
            && let Some(&parent) = self.slots.get(above).filter(|parent| new.precedes(parent))
        {
            (*self.slots.get_mut(hole)?, hole) = (parent, above);
        }
        *self.slots.get_mut(hole)? = new;
        self.length = self.length.wrapping_add(1);
        Some(())
    }

    pub fn pop(&mut self) -> Option<Candidate> {
        let (&mut last, heap) = self.slots.get_mut(..self.length)?.split_last_mut()?;
        self.length = heap.len();
        let Some(&best) = heap.first() else { return Some(last) };
        let mut hole = 0usize;
        loop {
            let left = hole.wrapping_mul(2).wrapping_add(1);
            let (below, child) = match *heap.get(left..).unwrap_or_default() {
                [first, second, ..] if second.precedes(&first) => (left.wrapping_add(1), second),
                [first, ..] => (left, first),
                [] => break,
            };
            if !child.precedes(&last) {
                break;
            }
            (*heap.get_mut(hole)?, hole) = (child, below);
        }
        *heap.get_mut(hole)? = last;
        Some(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn candidates_come_out_by_score_and_then_by_anchor() {
        let candidate = |anchor: u32| Candidate { score: (anchor * 7 % 5) as f32, anchor };
        let mut slots = [candidate(0); 23];
        let mut queue = Queue::new(&mut slots);
        assert!((0..23).all(|anchor| queue.push(candidate(anchor)).is_some()));
        let sorted: [_; 23] = core::array::from_fn(|_| queue.pop().unwrap());
        assert!(sorted.is_sorted_by(Candidate::precedes));
        assert_eq!(queue.pop(), None);
    }
}
