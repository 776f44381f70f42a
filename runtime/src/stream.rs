//! What a generated `Stream` and front end keep between calls.

use dunnock_core::Fault;
use dunnock_kernels::schedule::{self, Memory};
use dunnock_kernels::signal::{self, FrontEnd};
use heapless::Deque;

use crate::Model;

/// The newest frames of a stream, of which a run takes `TAKEN`. If that is less than the `WINDOW`, the model's
/// rings hold the rest, and so it has to run before a window is full.
#[derive(Clone, Debug)]
pub struct Frames<T, const LENGTH: usize, const TAKEN: usize, const WINDOW: usize, const HOP: usize>
{
    frames: Deque<[T; LENGTH], TAKEN>,
    /// The frames so far, less a hop for each output.
    count: usize,
}

impl<T: Copy, const LENGTH: usize, const TAKEN: usize, const WINDOW: usize, const HOP: usize>
    Frames<T, LENGTH, TAKEN, WINDOW, HOP>
{
    /// No frames.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { frames: Deque::new(), count: 0 }
    }

    /// Forgets them.
    pub fn clear(&mut self) {
        self.frames.clear();
        self.count = 0;
    }

    /// Adds a frame, runs the model if that ends a hop, and says whether the arena has a window's output.
    pub fn push<M>(
        &mut self,
        model: &mut M,
        arena: &mut [u8],
        frame: &[T; LENGTH],
    ) -> Result<bool, Fault>
    where
        M: for<'a> Model<InputMut<'a>: AsMut<[T]>>,
    {
        if self.frames.is_full() {
            self.frames.pop_front();
        }
        // There is room, as of the line above.
        _ = self.frames.push_back(*frame);
        self.count = self.count.wrapping_add(1);
        let missing = WINDOW.wrapping_sub(self.count);
        if missing == 0 {
            self.count = WINDOW.wrapping_sub(HOP);
        } else if TAKEN == WINDOW || !missing.is_multiple_of(HOP) {
            return Ok(false);
        }
        {
            let mut input = M::inputs(arena)?;
            let (mut slots, (older, newer)) =
                (input.as_mut().as_chunks_mut::<LENGTH>().0, self.frames.as_slices());
            for frames in [newer, older] {
                let start = slots.len().saturating_sub(frames.len());
                let part = slots.split_off_mut(start..).filter(|part| part.len() == frames.len());
                part.ok_or(Fault::Buffer)?.copy_from_slice(frames);
            }
        }
        match schedule::run_hop(M::schedule(), &mut Memory { arena, state: model.state() }) {
            // Only layers after the rings can fault, and they have had noise.
            Err(Fault::Index | Fault::Divisor | Fault::Domain) if missing > 0 => Ok(false),
            result => result.map(|()| missing == 0),
        }
    }
}

/// The samples and the state of a front end.
#[derive(Clone, Debug)]
pub struct Samples<const WORDS: usize> {
    state: [u32; WORDS],
    gain: Option<f32>,
}

impl<const WORDS: usize> Samples<WORDS> {
    /// Silence.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { state: [0; WORDS], gain: None }
    }

    /// Goes back to that, and keeps the gain.
    pub fn clear(&mut self) {
        self.state.fill(0);
    }

    /// What replaces the file's gain.
    pub fn gain(&self) -> Option<f32> {
        self.gain
    }

    /// Sets that.
    pub fn set_gain(&mut self, gain: f32) {
        self.gain = Some(gain);
    }

    /// Takes `samples` off until they complete a frame, and gives what `convert` makes of its features.
    #[inline(always)]
    pub fn next<const ALIGNED: bool, F: FrontEnd, T: Copy + Default, const LENGTH: usize>(
        &mut self,
        front_end: &F,
        scratch: &mut [u32],
        samples: &mut &[i16],
        convert: impl Fn(F::Feature) -> T,
    ) -> Result<Option<[T; LENGTH]>, Fault> {
        let memory = signal::Memory { state: &mut self.state, scratch };
        Ok(signal::next_frame::<ALIGNED, F>(front_end, memory, samples)?.map(|features| {
            let mut frame = [T::default(); LENGTH];
            frame.iter_mut().zip(features).for_each(|(value, &feature)| *value = convert(feature));
            frame
        }))
    }
}

/// The whole words of an arena.
#[inline(always)]
pub fn words(arena: &mut [u8]) -> &mut [u32] {
    bytemuck::try_cast_slice_mut(arena.as_chunks_mut::<4>().0).unwrap_or_default()
}
