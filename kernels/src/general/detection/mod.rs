//! `TFLite_Detection_PostProcess`: decodes an SSD's boxes and suppresses those that overlap.
//!
//! Only boxes that pass the score threshold are decoded, and only until enough have been kept.
//!
//! Both kernels take the inputs `[encodings, scores, anchors]` and the outputs
//! `[boxes, classes, scores, count, scratch]`. Slots past the count are zero.

mod boxes;
mod queue;
mod suppress;

use core::marker::PhantomData;
use core::ops::Range;

use boxes::Corners;
use bytemuck::Pod;
use dunnock_core::{Affine, Fault};
use queue::{Candidate, Queue};
pub use suppress::Suppress;

use crate::base::{Layer, Operands, cut, part};

/// An element of the encodings or the scores.
pub trait Real: Pod + Sync + PartialOrd {
    /// Its real value.
    fn real(self, affine: Affine) -> f32;
}

impl Real for f32 {
    fn real(self, _: Affine) -> f32 {
        self
    }
}

impl Real for i8 {
    fn real(self, affine: Affine) -> f32 {
        affine.dequantize(self.into())
    }
}

impl Real for u8 {
    fn real(self, affine: Affine) -> f32 {
        affine.dequantize(self.into())
    }
}

/// What both kinds of suppression know.
#[derive(Clone, Copy, Debug)]
pub struct Detector<T> {
    /// The length of one box's encoding: its centre and size, then any key points.
    pub coordinates: usize,
    /// The number of classes.
    pub classes: usize,
    /// The number of scores before the first class's: 1 if there is a background, or else 0.
    pub background: usize,
    /// The divisors of the encoded y, x, height and width.
    pub scales: [f32; 4],
    /// The quantization of the encodings and of the scores, if they are integers.
    pub quantization: [Affine; 2],
    /// The least score that counts.
    pub score_threshold: f32,
    /// A box is dropped if its intersection over union with a better one exceeds this.
    pub overlap_threshold: f32,
    /// The most boxes that one pass keeps.
    pub limit: usize,
    /// The type of the encodings and the scores.
    pub element: PhantomData<T>,
}

/// The operands of a band.
struct Tensors<'a, T> {
    encodings: &'a [T],
    scores: &'a [T],
    anchors: &'a [[f32; 4]],
    queue: &'a mut [Candidate],
    kept: &'a mut [Corners],
}

struct Detections<'a> {
    boxes: &'a mut [Corners],
    classes: &'a mut [f32],
    scores: &'a mut [f32],
    count: &'a mut f32,
}

impl Detections<'_> {
    fn clear(&mut self) {
        self.boxes.fill([0.0; 4]);
        self.classes.fill(0.0);
        self.scores.fill(0.0);
        *self.count = 0.0;
    }

    /// Puts a detection in `slot`, and returns the one that was there.
    fn replace(&mut self, slot: usize, new: (Corners, f32, f32)) -> Option<(Corners, f32, f32)> {
        use core::mem::replace;
        Some((
            replace(self.boxes.get_mut(slot)?, new.0),
            replace(self.classes.get_mut(slot)?, new.1),
            replace(self.scores.get_mut(slot)?, new.2),
        ))
    }
}

impl<T: Real> Detector<T> {
    /// The bytes of scratch for `anchors` boxes.
    pub fn scratch_bytes(&self, anchors: usize) -> usize {
        let queue = anchors.wrapping_mul(size_of::<Candidate>());
        queue.wrapping_add(self.limit.wrapping_mul(size_of::<Corners>()))
    }

    // Returned through memory, this `Result` takes unaligned loads to unwrap.
    #[inline(always)]
    fn bind<'a>(
        &self,
        operands: &mut Operands<'a>,
    ) -> Result<(Tensors<'a, T>, Detections<'a>), Fault> {
        let (encodings, scores) = (operands.input(0)?, operands.input(1)?);
        let (anchors, mut scratch) = (operands.input(2)?, operands.output::<u32>(4)?);
        let kept = cut(&mut scratch, self.limit.wrapping_mul(4))?;
        let kept = bytemuck::try_cast_slice_mut(kept).map_err(|_| Fault::Buffer)?;
        let queue = bytemuck::try_cast_slice_mut(scratch).map_err(|_| Fault::Buffer)?;
        let detections = Detections {
            boxes: operands.output(0)?,
            classes: operands.output(1)?,
            scores: operands.output(2)?,
            count: operands.output(3)?.first_mut().ok_or(Fault::Buffer)?,
        };
        Ok((Tensors { encodings, scores, anchors, queue, kept }, detections))
    }

    /// One box's scores, without the background's.
    fn scores<'a>(&self, all: &'a [T], anchor: usize) -> Result<&'a [T], Fault> {
        let row = anchor.wrapping_mul(self.classes.wrapping_add(self.background));
        part(all, row.wrapping_add(self.background), self.classes)
    }

    /// Offers `keep` the boxes from the best `score` down, but for those that overlap one it has
    /// had. It ends at the limit, or when `keep` returns `None`.
    fn suppress(
        &self,
        tensors: &mut Tensors<'_, T>,
        score: impl Fn(&[T]) -> Option<T>,
        mut keep: impl FnMut(Candidate, Corners) -> Option<()>,
    ) -> Result<(), Fault> {
        let [encoding, scoring] = self.quantization;
        let mut queue = Queue::new(tensors.queue);
        for anchor in 0..tensors.anchors.len() {
            let score =
                score(self.scores(tensors.scores, anchor)?).ok_or(Fault::Shape)?.real(scoring);
            if score >= self.score_threshold {
                queue.push(Candidate { score, anchor: anchor as u32 }).ok_or(Fault::Buffer)?;
            }
        }
        let mut count = 0;
        while let Some((earlier, [next, ..])) = tensors.kept.split_at_mut_checked(count)
            && let Some(candidate) = queue.pop()
        {
            let index = candidate.anchor as usize;
            let encoded = tensors.encodings.get(index.wrapping_mul(self.coordinates)..);
            let encoded = encoded.and_then(<[T]>::first_chunk).ok_or(Fault::Buffer)?;
            let anchor = tensors.anchors.get(index).ok_or(Fault::Buffer)?;
            // By value, four bytes would be one unaligned load.
            let encoded = encoded.each_ref().map(|value| value.real(encoding));
            *next = boxes::decode(encoded, self.scales, *anchor);
            if !earlier.iter().any(|&kept| boxes::overlap(kept, *next) > self.overlap_threshold) {
                let Some(()) = keep(candidate, *next) else { break };
                count = count.wrapping_add(1);
            }
        }
        Ok(())
    }
}

/// Suppression by each box's best score, whatever its class. It is one unit.
#[derive(Clone, Copy, Debug)]
pub struct Fast<T> {
    /// The model and the thresholds.
    pub detector: Detector<T>,
    /// The slots of one detection, which list its best classes.
    pub slots: usize,
}

impl<T: Real> Layer for Fast<T> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let detector = &self.detector;
        let (mut tensors, mut detections) = detector.bind(operands)?;
        detections.clear();
        let (all, mut first_slot) = (tensors.scores, 0usize);
        let best = |scores: &[T]| Some(best_after(scores, None)?.1);
        detector.suppress(&mut tensors, best, |candidate, corners| {
            let (scores, mut last) = (detector.scores(all, candidate.anchor as usize).ok()?, None);
            for slot in first_slot..first_slot.wrapping_add(self.slots) {
                let Some((class, score)) = best_after(scores, last) else { break };
                let real = score.real(detector.quantization[1]);
                detections.replace(slot, (corners, class as f32, real))?;
                last = Some((class, score));
            }
            first_slot = first_slot.wrapping_add(self.slots);
            *detections.count += 1.0;
            Some(())
        })
    }
}

/// The best class and score that rank below `last`. Of equal scores, the first class ranks higher.
#[inline(always)]
fn best_after<T: Real>(scores: &[T], last: Option<(usize, T)>) -> Option<(usize, T)> {
    let below = |&(class, score): &(usize, T)| {
        last.is_none_or(|last| score < last.1 || (score == last.1 && class > last.0))
    };
    let classes = scores.iter().copied().enumerate().filter(below);
    classes.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// Suppression within each class. Units are classes, and bands run in order.
#[derive(Clone, Copy, Debug)]
pub struct Regular<T> {
    /// The model and the thresholds; its limit is for one class.
    pub detector: Detector<T>,
    /// The most detections of all classes together.
    pub detections: usize,
}

impl<T: Real> Layer for Regular<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut tensors, mut detections) = self.detector.bind(operands)?;
        if band.start == 0 {
            detections.clear();
        }
        for class in band {
            let score = |scores: &[T]| scores.get(class).copied();
            self.detector.suppress(&mut tensors, score, |Candidate { score, .. }, corners| {
                // The outputs are the best so far, in order. A box that misses them ends its class.
                let count = *detections.count as usize;
                let better = detections.scores.iter().take(count).filter(|&&other| other >= score);
                let slots = better.count()..count.wrapping_add(1).min(self.detections);
                (!slots.is_empty()).then(|| *detections.count = slots.end as f32)?;
                let new = (corners, class as f32, score);
                slots
                    .into_iter()
                    .try_fold(new, |moved, slot| detections.replace(slot, moved))
                    .map(drop)
            })?;
        }
        Ok(())
    }
}
