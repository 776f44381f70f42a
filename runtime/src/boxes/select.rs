//! Non-maximum suppression, with no memory but the result's.

use core::mem::swap;

use heapless::VecView;

use super::Detection;

/// Where detections come from, and which of them stand for the same thing.
pub trait Candidates {
    /// Visits each, in the same order every time.
    fn scan(&self, visit: &mut dyn FnMut(Detection));

    /// Whether a better detection of the same class, which was `kept`, rules `other` out.
    fn suppresses(&self, kept: &Detection, other: &Detection) -> bool;

    /// The last change to one that is kept.
    fn complete(&self, _: &mut Detection) {}
}

/// Fills `list` with what sorting all candidates and suppressing them in turn would give, as far as it fits.
///
/// The part of the list past those that are kept holds the best candidates of a scan. If there were
/// more, another scan follows, in which those that have been dealt with are suppressed.
pub fn select(candidates: &dyn Candidates, list: &mut VecView<Detection>) {
    let is_suppressed = |kept: &[Detection], other: &Detection| {
        let mut rivals = kept.iter().filter(|kept| kept.class == other.class);
        rivals.any(|kept| kept == other || candidates.suppresses(kept, other))
    };
    let mut overflowed = true;
    while overflowed && !list.is_full() {
        let mut kept = list.len();
        overflowed = false;
        candidates.scan(&mut |mut candidate| {
            let Some((done, waiting)) = list.split_at_mut_checked(kept) else { return };
            if is_suppressed(done, &candidate) {
                return;
            }
            let score = candidate.score;
            for place in waiting.iter_mut().skip_while(|place| place.score >= score) {
                swap(place, &mut candidate);
            }
            overflowed |= list.push(candidate).is_err();
        });
        let unchecked = kept..list.len();
        for index in unchecked {
            let Some((done, rest)) = list.split_at_mut_checked(kept) else { return };
            let Some(&(mut candidate)) = rest.get(index - kept) else { return };
            if let (false, Some(place)) = (is_suppressed(done, &candidate), rest.first_mut()) {
                candidates.complete(&mut candidate);
                (*place, kept) = (candidate, kept + 1);
            }
        }
        list.truncate(kept);
    }
}
