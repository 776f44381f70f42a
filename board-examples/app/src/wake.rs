//! Listens for the word "dunnock".
//!
//! The model was trained on synthetic speech only.

use dunnock::{Arena, Detector, Fault};

dunnock::include_model!("wake");

/// There are 25 scores in a second: this averages a fifth of a second, and then waits for a whole one.
const DETECTOR: Detector<5> = Detector::new(0.8, 25);

/// Everything from samples to events. It is large, so keep it in a `static`.
pub struct Ear {
    listener: Listener,
    detector: Detector<5>,
    arena: Arena<ARENA_BYTES>,
}

impl Ear {
    /// An ear that has heard nothing.
    pub const fn new() -> Self {
        Self { listener: Listener::new(), detector: DETECTOR, arena: Arena::new() }
    }

    /// Takes the next samples, at [`SAMPLE_RATE`], and says whether the word ended in them.
    pub fn hear(&mut self, samples: &[i16]) -> Result<bool, Fault> {
        let mut heard = false;
        self.listener.push(&mut self.arena, samples, |&[_, word]| {
            heard |= self.detector.push(OUTPUT_UNITS.dequantize(word));
        })?;
        Ok(heard)
    }
}

impl Default for Ear {
    fn default() -> Self {
        Self::new()
    }
}
