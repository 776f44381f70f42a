/// Turns a stream of scores into events: one each time that the mean of the last `AVERAGED` is above a threshold.
///
/// ```
/// let mut detector = dunnock::Detector::<2>::new(0.7, 2);
/// let events = [0.9, 0.2, 0.9, 0.9, 0.9, 0.9, 0.9].map(|score| detector.push(score));
/// assert_eq!(events, [false, false, false, true, false, false, true]);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Detector<const AVERAGED: usize> {
    scores: [f32; AVERAGED],
    /// Where the next one goes.
    next: usize,
    threshold: f32,
    hold_off: usize,
    /// The scores to go before there can be an event.
    wait: usize,
}

impl<const AVERAGED: usize> Detector<AVERAGED> {
    /// After an event, the next `hold_off` scores give none. Scores from before the first, and from before an
    /// event, count as zero. An average of no scores fails the build.
    pub const fn new(threshold: f32, hold_off: usize) -> Self {
        const { assert!(AVERAGED > 0, "a detector must average at least one score") };
        Self { scores: [0.0; AVERAGED], next: 0, threshold, hold_off, wait: 0 }
    }

    /// Takes the next score, and says whether it makes an event.
    pub fn push(&mut self, score: f32) -> bool {
        if let Some(slot) = self.scores.get_mut(self.next) {
            *slot = score;
        }
        self.next = self.next.wrapping_add(1) % AVERAGED;
        let is_event =
            self.wait == 0 && self.scores.iter().sum::<f32>() > self.threshold * AVERAGED as f32;
        self.wait = self.wait.saturating_sub(1);
        if is_event {
            (self.scores, self.wait) = ([0.0; AVERAGED], self.hold_off);
        }
        is_event
    }

    /// Forgets every score, as after a gap in the stream.
    pub fn reset(&mut self) {
        *self = Self::new(self.threshold, self.hold_off);
    }
}
