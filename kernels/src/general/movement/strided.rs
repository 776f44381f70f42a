use core::hint::black_box;
use core::ops::Range;

use dunnock_core::Fault;

use crate::base::copy::copy;
use crate::base::{CopyRuns, Copying, Operands, cut, part, part_mut};

/// The most loops that a [`Strided`] copy can nest.
pub const MAX_LOOPS: usize = 16;

/// One loop of a [`Strided`] copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Loop {
    /// The number of turns.
    pub count: u32,
    /// How many bytes each turn moves on in the input.
    pub stride: i32,
}
dunnock_core::pod!(Loop { count, stride });

/// Reads runs of the input under nested loops: a transpose, slice, reversal or broadcast.
///
/// Inputs are `[values, loops]`, the outermost loop first, and units are that loop's turns. If it
/// runs forwards, a band's input starts one stride later for each unit before the band; otherwise
/// every band has the whole input.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    /// The offset of the first run of unit 0.
    pub start: usize,
    /// The bytes in a run.
    pub run: usize,
}

impl Copying for Strided {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, loops) = (operands.input(0)?, operands.input::<Loop>(1)?);
        let mut output = operands.output(0)?;
        let (line, outer) = loops.split_last().ok_or(Fault::Shape)?;
        let backwards = outer.first().unwrap_or(line).stride.min(0) as usize;
        let mut offset = self.start.wrapping_add(band.start.wrapping_mul(backwards));
        let count = if outer.is_empty() { band.len() } else { line.count as usize };
        let runs =
            CopyRuns { bytes: self.run, from_stride: line.stride as usize, to_stride: self.run };
        let line_bytes = count.wrapping_mul(self.run).max(1);
        let mut turns = [0u32; MAX_LOOPS];
        // If it sees the length, the optimizer writes out a carry for each of the loops.
        let turns = black_box(turns.as_mut_slice());
        while !output.is_empty() {
            runs.run::<ALIGNED>(input, offset, cut(&mut output, line_bytes)?)?;
            for (outer, turn) in outer.iter().rev().zip(&mut *turns) {
                offset = offset.wrapping_add(outer.stride as usize);
                *turn = turn.wrapping_add(1);
                if *turn < outer.count {
                    break;
                }
                offset = offset.wrapping_sub((outer.stride as usize).wrapping_mul(*turn as usize));
                *turn = 0;
            }
        }
        Ok(())
    }
}

/// Copies one run. A single byte is not worth a call.
#[inline(always)]
pub(super) fn copy_run<const ALIGNED: bool>(
    from: &[u8],
    source: usize,
    to: &mut [u8],
    target: usize,
    bytes: usize,
) -> Result<(), Fault> {
    if bytes == 1 {
        *to.get_mut(target).ok_or(Fault::Buffer)? = *from.get(source).ok_or(Fault::Buffer)?;
        return Ok(());
    }
    copy::<ALIGNED>(part(from, source, bytes)?, part_mut(to, target, bytes)?)
}
