//! What a generated `Stream` and front end keep between calls.

use bytemuck::NoUninit;
use dunnock_core::Fault;
use dunnock_kernels::base::copy_u8;
use dunnock_kernels::schedule::Memory;
use dunnock_kernels::signal::{self, FrontEnd};

use crate::Model;

/// The newest frames of a stream: as many as a run takes, in so many `BYTES`. If those are less than the `WINDOW`, the
/// model's rings hold the rest, and so it has to run before a window is full.
#[derive(Clone, Debug)]
#[repr(C, align(8))]
pub struct Frames<const BYTES: usize, const WINDOW: usize, const HOP: usize> {
    bytes: [u8; BYTES],
    /// Where the oldest frame starts.
    oldest: usize,
    /// The frames so far, less a hop for each output.
    count: usize,
}

impl<const BYTES: usize, const WINDOW: usize, const HOP: usize> Frames<BYTES, WINDOW, HOP> {
    /// No frames.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { bytes: [0; BYTES], oldest: 0, count: 0 }
    }

    /// Forgets them.
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds a frame, runs the model if that ends a hop, and says whether the arena has a window's output. The model's
    /// input starts at byte `INPUT`. If `ALIGNED`, no access is unaligned.
    #[inline(always)]
    pub fn push<const ALIGNED: bool, const INPUT: usize, M: Model, T: NoUninit>(
        &mut self,
        model: &mut M,
        arena: &mut [u8],
        frame: &[T],
    ) -> Result<bool, Fault> {
        let frame: &[u8] = bytemuck::must_cast_slice(frame);
        copy_u8::run::<ALIGNED>(frame, self.bytes.get_mut(self.oldest..).ok_or(Fault::Buffer)?);
        self.oldest =
            Some(self.oldest.wrapping_add(frame.len())).filter(|&next| next < BYTES).unwrap_or(0);
        self.count = self.count.wrapping_add(1);
        let missing = WINDOW.wrapping_sub(self.count);
        if missing == 0 {
            self.count = WINDOW.wrapping_sub(HOP);
        } else if BYTES / WINDOW >= frame.len() || !missing.is_multiple_of(HOP) {
            return Ok(false);
        }
        let (newer, older) = self.bytes.split_at_checked(self.oldest).ok_or(Fault::Buffer)?;
        let input =
            arena.get_mut(INPUT..).and_then(|input| input.split_at_mut_checked(older.len()));
        let (first, second) = input.ok_or(Fault::Buffer)?;
        copy_u8::run::<ALIGNED>(older, first);
        copy_u8::run::<ALIGNED>(newer, second);
        match (M::RUNNER)(M::schedule(), &mut Memory { arena, state: model.state() }) {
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
