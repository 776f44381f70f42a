//! Models that are replaced in the field. `dunnock export --slot ADDRESS` writes an image of a model's
//! code and weights for one place in flash, and firmware runs whichever is there.
//!
//! ```no_run
//! use dunnock::slot::{Firmware, Image};
//! use dunnock::{Arena, DType, TensorInfo};
//!
//! const FIRMWARE: Firmware = Firmware::new("cortex-m4")
//!     .memory(16 * 1024, 0, 2048)
//!     .inputs(&[TensorInfo::new("", DType::Int8, &[1, 8, 8, 1])])
//!     .outputs(&[TensorInfo::new("", DType::Int8, &[1, 10])]);
//!
//! # fn example(flash: &[u8], arena: &mut Arena<16384>) -> Result<(), Box<dyn std::error::Error>> {
//! let (image, mut state) = (Image::check(flash, &FIRMWARE)?, Arena::<0>::new());
//! // SAFETY: the bootloader has checked the slot's signature.
//! let mut model = unsafe { image.open(&mut state)? };
//! let units = image.input_units::<i8>(0)?;
//! let scores: &[i8] = model.run(arena, &[units.quantize(0.5); 64])?;
//! # Ok(()) }
//! ```

mod firmware;
#[doc(hidden)]
pub mod format;
mod image;
mod refusal;

use core::fmt;
use core::mem::transmute;

use bytemuck::checked::{try_cast_slice, try_cast_slice_mut};
use dunnock_core::{Arena, Element, Fault};
use dunnock_kernels::base::{part, part_mut};
pub use firmware::{Firmware, FloatAbi};
use format::field;
pub use image::Image;
pub use refusal::Refusal;

use crate::seal::Seal;

/// An image's entries: they take the state, and then the arena.
type Reset = unsafe extern "C" fn(*mut u8);
type Run = unsafe extern "C" fn(*mut u8, *mut u8) -> i32;

/// The model in a slot, with its state. [`Image::open`] gives one.
pub struct Slot<'a> {
    image: Image<'a>,
    state: &'a mut [u8],
    /// Read from the image once, as a small model's run is only a few thousand cycles.
    run: Run,
    arena_bytes: usize,
}

#[allow(unsafe_code)]
impl<'a> Image<'a> {
    /// Makes the model ready to run, with `state` for what it keeps between runs.
    ///
    /// # Safety
    ///
    /// An image holds code, which runs with all the firmware's rights. It must be one that `dunnock
    /// export` wrote. The checksum finds accidents and no forgery: a signature is the bootloader's to
    /// check. The core must be the one that [`Firmware`] names, and free to execute the slot.
    pub unsafe fn open<const N: usize>(self, state: &'a mut Arena<N>) -> Result<Slot<'a>, Refusal> {
        // SAFETY: the caller's promise is the same, and an arena is aligned.
        unsafe { self.open_with(state.as_bytes_mut()) }
    }

    /// # Safety
    ///
    /// As for [`open`](Self::open), and `state` must be aligned to 8.
    #[doc(hidden)]
    pub unsafe fn open_with(self, state: &'a mut [u8]) -> Result<Slot<'a>, Refusal> {
        if !self.is_in_place() {
            return Err(Refusal::Address);
        }
        let state = state.get_mut(..self.state_bytes()).ok_or(Refusal::State)?;
        // SAFETY: the caller vouches for the image, whose header points to such a function.
        let run = unsafe { transmute::<*const u8, Run>(self.entry(field::RUN)) };
        let mut slot = Slot { image: self, state, run, arena_bytes: self.arena_bytes() };
        slot.reset();
        Ok(slot)
    }
}

#[allow(unsafe_code)]
impl<'a> Slot<'a> {
    /// What the slot holds.
    pub const fn image(&self) -> &Image<'a> {
        &self.image
    }

    /// Puts the state back to what it was in a new model.
    pub fn reset(&mut self) {
        // SAFETY: `open` vouched for the image, whose entry takes a state of its own size.
        unsafe {
            transmute::<*const u8, Reset>(self.image.entry(field::RESET))(self.state.as_mut_ptr())
        }
    }

    /// Runs a model with one input and one output.
    pub fn run<'r, I: Element, O: Element, const N: usize>(
        &mut self,
        arena: &'r mut Arena<N>,
        input: &[I],
    ) -> Result<&'r [O], Fault> {
        if self.image.counts() != [1, 1] {
            return Err(Fault::Shape);
        }
        Seal::break_any(arena.as_bytes_mut());
        let place = self.input(arena, 0)?;
        if place.len() != input.len() {
            return Err(Fault::Buffer);
        }
        place.copy_from_slice(input);
        self.invoke(arena)?;
        self.output(arena, 0)
    }

    /// Where an input lies in the arena, by its index in [`Firmware::inputs`]. Write all of each.
    pub fn input<'r, T: Element, const N: usize>(
        &self,
        arena: &'r mut Arena<N>,
        index: usize,
    ) -> Result<&'r mut [T], Fault> {
        let span = self.image.input(index)?.span(T::DTYPE)?;
        let bytes = part_mut(arena.as_bytes_mut(), span.start, span.len())?;
        crate::generated::make_valid::<T>(bytes);
        try_cast_slice_mut(bytes).map_err(|_| Fault::Buffer)
    }

    /// Runs the model on the inputs in the arena.
    pub fn invoke<const N: usize>(&mut self, arena: &mut Arena<N>) -> Result<(), Fault> {
        let arena = arena.as_bytes_mut().get_mut(..self.arena_bytes).ok_or(Fault::Buffer)?;
        // SAFETY: an arena is aligned, and this one is large enough.
        Fault::from_code(unsafe { self.invoke_at(arena.as_mut_ptr()) })
    }

    /// Gives zero or a fault's code.
    ///
    /// # Safety
    ///
    /// `arena` must be aligned to 8, and as large as the image needs.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn invoke_at(&mut self, arena: *mut u8) -> i32 {
        // SAFETY: `open` vouched for the image, and gave the state its size.
        unsafe { (self.run)(self.state.as_mut_ptr(), arena) }
    }

    /// An output of the last run, by its index in [`Firmware::outputs`].
    pub fn output<'r, T: Element, const N: usize>(
        &self,
        arena: &'r Arena<N>,
        index: usize,
    ) -> Result<&'r [T], Fault> {
        let span = self.image.output(index)?.span(T::DTYPE)?;
        try_cast_slice(part(arena.as_bytes(), span.start, span.len())?).map_err(|_| Fault::Buffer)
    }
}

impl fmt::Debug for Slot<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Slot").field(&self.image).finish()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Slot<'_> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Slot({})", self.image);
    }
}
