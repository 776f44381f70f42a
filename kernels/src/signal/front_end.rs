//! Cuts a stream of samples into frames.

use bytemuck::try_cast_slice_mut;
use dunnock_core::Fault;

use crate::base::part_mut;

/// Computes the features of one frame.
pub trait FrontEnd {
    /// The type of a feature.
    type Feature;

    /// The samples of a frame, and those from its start to the next one's.
    fn frame_and_hop(&self) -> (usize, usize);

    /// The words of its state and its scratch.
    fn words(&self) -> usize;

    /// Takes the sample before the frame, and then the frame. The words start as zeros.
    fn features<'a>(
        &self,
        samples: &[i16],
        words: &'a mut [u32],
    ) -> Result<&'a [Self::Feature], Fault>;
}

/// The length of [`push`]'s memory: a position, the samples, and the front end's own words.
pub fn memory_words(front_end: &impl FrontEnd) -> usize {
    (front_end.frame_and_hop().0 / 2 + 3).wrapping_add(front_end.words())
}

/// Takes in `samples`, and gives the features of each frame that they complete to `each`. A stream starts
/// from a `memory` of zeros.
pub fn push<F: FrontEnd>(
    front_end: &F,
    memory: &mut [u32],
    mut samples: &[i16],
    mut each: impl FnMut(&[F::Feature]),
) -> Result<(), Fault> {
    let (frame, hop) = front_end.frame_and_hop();
    // How much of the frame is there. It is negative in a gap between frames.
    let (filled, rest) = memory.split_first_mut().ok_or(Fault::Buffer)?;
    let (kept, words) = rest.split_at_mut_checked(frame / 2 + 2).ok_or(Fault::Buffer)?;
    let kept: &mut [i16] = try_cast_slice_mut(kept).map_err(|_| Fault::Buffer)?;
    // The frame starts at a word, which makes copies quick.
    let kept = part_mut(kept, 1, frame.wrapping_add(1))?;
    while !samples.is_empty() {
        let next = (*filled as i32).wrapping_add(1);
        let (room, skipped) = match usize::try_from(next) {
            Ok(next) => (kept.get_mut(next..).ok_or(Fault::Buffer)?, 0),
            Err(_) => (&mut [][..], next.unsigned_abs() as usize),
        };
        let count = room.len().max(skipped).max(1).min(samples.len());
        let taken = samples.split_off(..count).ok_or(Fault::Buffer)?;
        room.iter_mut().zip(taken).for_each(|(slot, &sample)| *slot = sample);
        *filled = filled.wrapping_add(count as u32);
        if *filled == frame as u32 {
            each(front_end.features(kept, words)?);
            *filled = filled.wrapping_sub(hop as u32);
            if hop < kept.len() {
                kept.copy_within(hop.., 0);
            }
        }
    }
    Ok(())
}
