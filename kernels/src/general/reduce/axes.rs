use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use super::Fold;
use crate::base::{Layer, Operands, keep_rolled, part, part_mut};
use crate::general::elementwise::{Grid, Types};

/// Folds input 0 along any of its axes.
///
/// Units are input elements, and bands must run in order. The output is passed whole, and holds
/// the states between bands.
#[derive(Clone, Copy, Debug)]
pub struct Reduce<T, S, F> {
    /// The input's positions.
    pub grid: Grid,
    /// The axes that the output lacks.
    pub missing: u8,
    /// The state before the first element.
    pub start: S,
    /// How elements combine.
    pub fold: F,
    /// The input type.
    pub types: Types<T>,
}

impl<T: Pod, S: Pod + Sync, F: Fold<T, S>> Layer for Reduce<T, S, F> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, states) = (operands.input::<T>(0)?, operands.output::<S>(0)?);
        if band.start == 0 {
            for state in &mut *states {
                keep_rolled();
                *state = self.start;
            }
        }
        for run in self.grid.runs(&band) {
            let values = part(input, run.start, run.length)?;
            let first = self.grid.locate(&run, self.missing);
            if self.missing & 1 != 0 {
                let state = states.get_mut(first).ok_or(Fault::Buffer)?;
                *state = values.iter().fold(*state, |state, &value| self.fold.step(state, value));
            } else {
                for (state, &value) in part_mut(states, first, run.length)?.iter_mut().zip(values) {
                    *state = self.fold.step(*state, value);
                }
            }
        }
        Ok(())
    }
}
