//! Cuts a stream of samples into frames.

use core::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use crate::base::{Layer, Operands, copy_u8, from_mut, part_mut};

/// A table that starts at a word.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub struct Table<T>(pub T);

/// Computes the features of one frame.
pub trait FrontEnd: Sync {
    /// The type of a feature.
    type Feature: Pod;

    /// The samples of a frame, and those from its start to the next one's.
    fn frame_and_hop(&self) -> (usize, usize);

    /// The samples that it reads from the start of a frame on. Those past the frame count for nothing.
    fn span(&self) -> usize {
        self.frame_and_hop().0
    }

    /// The words of its state, which start as zeros, and of its scratch.
    fn words(&self) -> (usize, usize);

    /// Takes the two samples before the frame, and then its span.
    fn features<'a>(
        &self,
        samples: &[i16],
        memory: Memory<'_, 'a>,
    ) -> Result<&'a [Self::Feature], Fault>;
}

/// What a front end writes.
pub struct Memory<'s, 'a> {
    /// It lasts from frame to frame.
    pub state: &'s mut [u32],
    /// It holds the features afterwards.
    pub scratch: &'a mut [u32],
}

/// The state that [`next_frame`] takes: a position, the samples, and the front end's own.
pub fn state_words(front_end: &impl FrontEnd) -> usize {
    (front_end.span().div_ceil(2) + 2).wrapping_add(front_end.words().0)
}

/// Takes `samples` off until they complete a frame, and gives its features. If `ALIGNED`, no access is
/// unaligned.
#[inline(always)]
pub fn next_frame<'a, const ALIGNED: bool, F: FrontEnd>(
    front_end: &F,
    Memory { state, scratch }: Memory<'_, 'a>,
    samples: &mut &[i16],
) -> Result<Option<&'a [F::Feature]>, Fault> {
    let (frame, hop) = front_end.frame_and_hop();
    // How much of the frame is there. It is negative in a gap between frames.
    let (filled, rest) = state.split_first_mut().ok_or(Fault::Buffer)?;
    let (all, state) =
        rest.split_at_mut_checked(front_end.span().div_ceil(2) + 1).ok_or(Fault::Buffer)?;
    let all: &mut [i16] = part_mut(cast_slice_mut(all), 0, front_end.span().wrapping_add(2))?;
    let kept = part_mut(all, 0, frame.wrapping_add(2))?;
    let next = (*filled as i32).wrapping_add(2);
    let missing = (kept.len() as i32).wrapping_sub(next) as usize;
    let taken = samples.split_off(..missing.min(samples.len())).ok_or(Fault::Buffer)?;
    let past_gap = taken.get(next.min(0).unsigned_abs() as usize..).unwrap_or_default();
    copy_u8::run::<ALIGNED>(
        cast_slice(past_gap),
        cast_slice_mut(from_mut(kept, next.max(0) as usize)?),
    );
    *filled = filled.wrapping_add(taken.len() as u32);
    if taken.len() < missing {
        return Ok(None);
    }
    let features = front_end.features(all, Memory { state, scratch })?;
    *filled = filled.wrapping_sub(hop as u32);
    copy_u8::slide::<ALIGNED>(
        cast_slice_mut(part_mut(all, 0, frame.wrapping_add(2))?),
        hop.wrapping_mul(2),
    );
    Ok(Some(features))
}

/// A front end as a layer of one unit. Its input is what [`FrontEnd::features`] takes, and its outputs
/// are the features, the scratch and the state.
#[derive(Clone, Copy, Debug)]
pub struct Frames<F> {
    /// The front end.
    pub front_end: F,
}

impl<F: FrontEnd> Layer for Frames<F> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let memory = Memory { scratch: operands.output(1)?, state: operands.output(2)? };
        let features = self.front_end.features(operands.input(0)?, memory)?;
        copy_u8::run::<true>(cast_slice(features), operands.output(0)?);
        Ok(())
    }
}
