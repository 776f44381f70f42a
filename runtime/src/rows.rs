//! Input that arrives a row at a time.

use bytemuck::Pod;
use dunnock_core::{Element, Fault};
use dunnock_kernels::schedule::Memory;

use crate::observe::Observer;
use crate::{Inference, Model};

/// A model that was compiled with `Build::input_by_rows`. Its [`Inference`] starts without the
/// picture, and faults if it is stepped or finished before it has had every row.
pub trait ByRows: Model {
    /// The type of the picture's values.
    type Value: Element + Pod;
    /// An array of those.
    type Row: Pod + AsMut<[Self::Value]>;
}

impl<M: ByRows, O: Observer> Inference<'_, '_, M, O> {
    /// Copies the next row, and runs the layers that waited for it. What follows the last row is
    /// left to [`step`](Self::step) and [`finish`](Self::finish).
    pub fn push_row(&mut self, row: &M::Row) -> Result<(), Fault> {
        // Plain assignment would take it through the stack in a debug build.
        bytemuck::bytes_of_mut(self.row()?).copy_from_slice(bytemuck::bytes_of(row));
        self.commit_row()
    }

    /// Pushes several rows, such as a whole frame in external memory.
    pub fn push_rows(&mut self, values: &[M::Value]) -> Result<(), Fault> {
        let rows: &[M::Row] = bytemuck::try_cast_slice(values).map_err(|_| Fault::Buffer)?;
        rows.iter().try_for_each(|row| self.push_row(row))
    }

    /// The place of the next row in the arena. Write all of it, then call [`commit_row`](Self::commit_row).
    #[inline]
    pub fn row(&mut self) -> Result<&mut M::Row, Fault> {
        let memory = &mut Memory { arena: self.arena, state: self.state };
        let start = self.walk.row(memory, &mut self.observer)?;
        let bytes = dunnock_kernels::base::part_mut(self.arena, start, size_of::<M::Row>())?;
        bytemuck::try_from_bytes_mut(bytes).map_err(|_| Fault::Buffer)
    }

    /// Does what [`push_row`](Self::push_row) does after its copy.
    #[inline]
    pub fn commit_row(&mut self) -> Result<(), Fault> {
        let memory = &mut Memory { arena: self.arena, state: self.state };
        self.walk.commit_row(memory, &mut self.observer, size_of::<M::Row>())
    }

    /// The rows that have yet to come.
    pub fn missing_rows(&self) -> usize {
        self.walk.missing_rows()
    }
}
