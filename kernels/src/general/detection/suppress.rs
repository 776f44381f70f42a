//! Non-maximum suppression of boxes that are decoded already.

use core::ops::Range;

use dunnock_core::Fault;

use super::boxes::{Corners, overlap};
use crate::base::{Layer, Operands};

/// Inputs are `[boxes, scores]`, and outputs `[scratch, count, indices]` and then any scores. The scratch has a
/// float for each box. Slots past the count are zero.
#[derive(Clone, Copy, Debug)]
pub struct Suppress {
    /// A box is dropped if its intersection over union with a better one reaches this.
    pub overlap_threshold: f32,
    /// A score must exceed this.
    pub score_threshold: f32,
    /// A lesser overlap multiplies a score by `exp(decay * overlap^2)`.
    pub decay: f32,
    /// Whether the scores are an output.
    pub gives_scores: bool,
}

/// The same box, from either pair of opposite corners.
fn upright(&[y0, x0, y1, x1]: &Corners) -> Corners {
    [y0.min(y1), x0.min(x1), y0.max(y1), x0.max(x1)]
}

impl Layer for Suppress {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (boxes, scores) = (operands.input::<Corners>(0)?, operands.output::<f32>(0)?);
        scores.iter_mut().zip(operands.input::<f32>(1)?).for_each(|(slot, &score)| *slot = score);
        let (count, indices) = (
            operands.output::<i32>(1)?.first_mut().ok_or(Fault::Buffer)?,
            operands.output::<i32>(2)?,
        );
        let mut kept_scores =
            if self.gives_scores { operands.output::<f32>(3)? } else { &mut [] }.iter_mut();
        *count = 0;
        for slot in indices {
            let mut best = (None, self.score_threshold);
            for (index, &score) in scores.iter().enumerate() {
                best = if score > best.1 { (Some(index), score) } else { best };
            }
            *slot = best.0.unwrap_or(0) as i32;
            if let Some(kept) = kept_scores.next() {
                *kept = best.0.map_or(0.0, |_| best.1);
            }
            let Some(index) = best.0 else { continue };
            *count = count.wrapping_add(1);
            *scores.get_mut(index).ok_or(Fault::Buffer)? = f32::NEG_INFINITY;
            let winner = upright(boxes.get(index).ok_or(Fault::Buffer)?);
            for (score, other) in
                scores.iter_mut().zip(boxes).filter(|(score, _)| **score > self.score_threshold)
            {
                match overlap(winner, upright(other)) {
                    share if share >= self.overlap_threshold => *score = f32::NEG_INFINITY,
                    share if self.decay < 0.0 => *score *= libm::expf(self.decay * share * share),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
