use core::ops::Range;

use dunnock_core::Fault;

use super::Index;
use crate::base::{Layer, Operands};
use crate::general::elementwise::{Number, Types};

/// Writes runs where a tensor of indices says, in one unit.
///
/// Inputs are `[limits, updates, indices]`, as a [`Gather`](super::Gather) takes them, and then the base.
#[derive(Clone, Copy, Debug)]
pub struct Scatter<T, I> {
    /// The elements in a run.
    pub run: usize,
    /// Whether a run is added to what is there.
    pub adds: bool,
    /// Whether the output starts as the base, and not as zeros.
    pub has_base: bool,
    /// The types of the values and the indices.
    pub types: Types<(T, I)>,
}

impl<T: Number, I: Index> Layer for Scatter<T, I> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (limits, mut updates) = (operands.input::<u32>(0)?, operands.input::<T>(1)?);
        let (mut indices, output) = (operands.input::<I>(2)?.iter(), operands.output::<T>(0)?);
        let mut base = if self.has_base { operands.input::<T>(3)? } else { &[] }.iter();
        output.iter_mut().for_each(|slot| *slot = base.next().copied().unwrap_or_default());
        while let Some(values) = updates.split_off(..self.run) {
            let mut run = 0usize;
            for &limit in limits {
                let index = indices.next().ok_or(Fault::Buffer)?.below(limit as usize)?;
                run = run.wrapping_mul(limit as usize).wrapping_add(index);
            }
            let slots = output.get_mut(run.wrapping_mul(self.run)..).ok_or(Fault::Buffer)?;
            for (slot, &value) in slots.iter_mut().zip(values) {
                *slot = if self.adds { slot.plus(value) } else { value };
            }
        }
        Ok(())
    }
}
