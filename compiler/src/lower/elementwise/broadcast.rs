//! NumPy's broadcasting rule, which read backwards is also the rule of reductions.

use dunnock_kernels::general::elementwise::{Grid, MAX_AXES};

use crate::base::{Problem, limits};
use crate::ir::elementwise::inner_length;
use crate::task::{Use, View};

/// How `N` tensors line up with a shape that each of them broadcasts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Broadcast<const N: usize> {
    /// The shape, with as few axes as can describe it.
    pub grid: Grid,
    /// The grid's axes that each tensor lacks.
    pub missing: [u8; N],
}

impl<const N: usize> Broadcast<N> {
    pub fn new(whole: &[usize], parts: [&[usize]; N]) -> Result<Self, Problem> {
        let mut axes: Vec<(usize, [bool; N])> = Vec::new();
        for (axis, &full) in whole.iter().rev().enumerate().filter(|&(_, &full)| full != 1) {
            let lacks = parts.map(|part| inner_length(part, axis) == 1);
            match axes.last_mut() {
                Some((merged, inner_lacks)) if *inner_lacks == lacks => *merged *= full,
                _ => axes.push((full, lacks)),
            }
        }
        limits::check(axes.len(), MAX_AXES, "groups of axes that are treated alike")?;
        let mut broadcast = Self::alike(1);
        for (axis, (length, lacks)) in axes.into_iter().enumerate() {
            broadcast.grid.lengths[axis] = length;
            for (mask, lacks) in broadcast.missing.iter_mut().zip(lacks) {
                *mask |= u8::from(lacks) << axis;
            }
        }
        Ok(broadcast)
    }

    /// Tensors that all have the same `elements`.
    pub fn alike(elements: usize) -> Self {
        let mut lengths = [1; MAX_AXES];
        lengths[0] = elements;
        Self { grid: Grid { lengths }, missing: [0; N] }
    }

    pub fn elements(&self) -> usize {
        self.grid.lengths.iter().product()
    }

    /// The length of a row, if tensor `index` is one row that repeats down a matrix.
    pub fn repeated_row(&self, index: usize) -> Option<usize> {
        (self.missing[index] == 0b10 && self.grid.lengths[2] == 1).then_some(self.grid.lengths[0])
    }

    /// Tensor `index` as an input of a kernel whose units are the grid's positions.
    pub fn input(&self, index: usize, view: View) -> Use {
        if self.missing[index] == 0 {
            view.linear(view.bytes / self.elements())
        } else {
            view.whole()
        }
    }

    /// The cycles for each position that go into finding the start of its run.
    pub fn overhead(&self) -> f64 {
        80.0 / self.grid.lengths[0] as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_axes_that_are_treated_alike_merge() {
        let broadcast = Broadcast::new(&[2, 3, 1, 4, 5], [&[2, 3, 1, 1, 1], &[4, 5]]).unwrap();
        assert_eq!(
            (broadcast.grid.lengths, broadcast.missing),
            ([20, 6, 1, 1, 1, 1], [0b01, 0b10])
        );
        assert_eq!([0, 1].map(|index| broadcast.repeated_row(index)), [None, Some(20)]);
    }
}
