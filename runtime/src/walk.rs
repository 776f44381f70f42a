//! The way through a schedule. Models share this code, and so does the C interface.

use core::ops::Range;
use core::task::Poll;

use dunnock_core::Fault;
use dunnock_kernels::schedule::{Call, Cursor, Group, Memory};

use crate::observe::{Band, Observer};

/// How far an inference has come.
pub struct Walk {
    /// A fault stays here, so that an inference cannot be carried on past one.
    cursor: Result<Cursor<'static>, Fault>,
    missing_rows: usize,
    /// The arena bytes that wait for rows.
    vacant: Range<usize>,
}

impl Walk {
    /// The start of a schedule that receives so many `rows`, which may be none.
    pub const fn new(schedule: &'static [Group<'static>], rows: usize) -> Self {
        Self { cursor: Ok(Cursor::new(schedule)), missing_rows: rows, vacant: 0..0 }
    }

    /// What has stopped it.
    pub fn fault(&self) -> Option<Fault> {
        self.cursor.as_ref().err().copied()
    }

    /// The rows that have yet to come.
    pub const fn missing_rows(&self) -> usize {
        self.missing_rows
    }

    /// Runs bands until `budget` is spent.
    pub fn step(
        &mut self,
        memory: &mut Memory<'_>,
        observer: &mut impl Observer,
        budget: usize,
    ) -> Result<Poll<()>, Fault> {
        let cursor = self.cursor.as_mut().map_err(|fault| *fault)?;
        if self.missing_rows > 0 {
            return Err(Fault::Sequence);
        }
        let (mut left, mut idle) = (budget, true);
        while let Some(mut call) = cursor.peek(memory.arena) {
            call.shorten(left);
            if call.work() > left && !idle {
                return Ok(Poll::Pending);
            }
            if let Err(fault) = run(&call, memory, observer) {
                self.cursor = Err(fault);
                return Err(fault);
            }
            cursor.pass(&call);
            (left, idle) = (left.saturating_sub(call.work()), false);
        }
        Ok(Poll::Ready(()))
    }

    /// Runs whatever is left.
    pub fn finish(
        self,
        memory: &mut Memory<'_>,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        let mut cursor = self.cursor?;
        if self.missing_rows > 0 {
            return Err(Fault::Sequence);
        }
        while let Some((call, _)) = cursor.take(memory.arena) {
            run(&call, memory, observer)?;
        }
        Ok(())
    }

    /// Where in the arena the next row starts.
    #[inline]
    pub fn row(
        &mut self,
        memory: &mut Memory<'_>,
        observer: &mut impl Observer,
    ) -> Result<usize, Fault> {
        if self.vacant.is_empty() {
            self.make_room(memory, observer)?;
        }
        Ok(self.vacant.start)
    }

    /// Takes that row as written, and runs what it makes possible. After the last row nothing runs.
    #[inline]
    pub fn commit_row(
        &mut self,
        memory: &mut Memory<'_>,
        observer: &mut impl Observer,
        row_bytes: usize,
    ) -> Result<(), Fault> {
        self.vacant.start = self.row(memory, observer)?.wrapping_add(row_bytes);
        self.missing_rows = self.missing_rows.wrapping_sub(1);
        if self.vacant.is_empty() && self.missing_rows > 0 {
            self.make_room(memory, observer)?;
        }
        Ok(())
    }

    /// Runs bands up to the next that receives rows. While rows are missing the cursor is in the
    /// first group, whose first step that is.
    #[inline(never)]
    fn make_room(
        &mut self,
        memory: &mut Memory<'_>,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        let cursor = self.cursor.as_mut().map_err(|fault| *fault)?;
        if self.missing_rows == 0 {
            return Err(Fault::Sequence);
        }
        while let Some((call, is_first)) = cursor.take(memory.arena) {
            if let (true, [rows]) = (is_first, call.step.outputs) {
                self.vacant = call.span(rows);
                return Ok(());
            }
            if let Err(fault) = run(&call, memory, observer) {
                self.cursor = Err(fault);
                return Err(fault);
            }
        }
        Err(Fault::Buffer)
    }
}

#[inline(always)]
fn run(
    call: &Call<'_>,
    memory: &mut Memory<'_>,
    observer: &mut impl Observer,
) -> Result<(), Fault> {
    observer.enter(call.layer);
    call.run(memory)?;
    observer.leave(&Band::new(call, memory));
    Ok(())
}
