//! What generated code needs beyond the public interface. It changes together with the compiler.

use core::mem::take;

use bytemuck::checked::{try_cast_slice, try_cast_slice_mut};
use dunnock_core::{DType, Element, Fault};
pub use dunnock_kernels as kernels;
use dunnock_kernels::base::part;

pub use crate::model::claim;
pub use crate::seal::Seal;
pub use crate::stream::{Frames, Samples, words};
pub use crate::walk::Walk;
pub use crate::{
    __format_as as format_as, __format_struct as format_struct, __in_section as in_section,
};

/// Cuts a model's inputs out of the arena, from left to right.
pub struct Slots<'a> {
    rest: &'a mut [u8],
    position: usize,
}

impl<'a> Slots<'a> {
    /// The start of `arena`.
    #[inline]
    pub fn new(arena: &'a mut [u8]) -> Self {
        Self { rest: arena, position: 0 }
    }

    /// The input at `offset`, which lies past all those taken before.
    #[inline]
    pub fn take<T: Element, const N: usize>(
        &mut self,
        offset: usize,
    ) -> Result<&'a mut [T; N], Fault> {
        let (gap, length) = (offset.wrapping_sub(self.position), size_of::<[T; N]>());
        let rest = take(&mut self.rest).get_mut(gap..).ok_or(Fault::Buffer)?;
        let (bytes, rest) = rest.split_at_mut_checked(length).ok_or(Fault::Buffer)?;
        (self.rest, self.position) = (rest, offset.wrapping_add(length));
        make_valid::<T>(bytes);
        try_cast_slice_mut(bytes).ok().and_then(<[T]>::first_chunk_mut).ok_or(Fault::Buffer)
    }
}

/// Not every byte that an earlier run left behind is a valid bool.
#[inline]
pub(crate) fn make_valid<T: Element>(bytes: &mut [u8]) {
    if T::DTYPE == DType::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte == 1));
    }
}

/// The output at `offset`.
#[inline]
pub fn output<T: Element, const N: usize>(arena: &[u8], offset: usize) -> Result<&[T; N], Fault> {
    let bytes = part(arena, offset, size_of::<[T; N]>())?;
    try_cast_slice(bytes).ok().and_then(<[T]>::first_chunk).ok_or(Fault::Buffer)
}

/// The greatest of `sizes`.
pub const fn largest(sizes: &[usize]) -> usize {
    let [first, rest @ ..] = sizes else { return 0 };
    let other = largest(rest);
    if *first > other { *first } else { other }
}

/// Copies an array. Plain assignment would take it through the stack in a debug build.
#[inline]
pub fn copy<T: Copy, const N: usize>(from: &[T; N], to: &mut [T; N]) {
    to.copy_from_slice(from);
}

/// Puts a static into a link section of the firmware. A host's linker has other rules for the names.
#[doc(hidden)]
#[macro_export]
macro_rules! __in_section {
    ($section:literal, $item:item) => {
        #[cfg_attr(target_os = "none", unsafe(link_section = $section))]
        $item
    };
}

// These are macros because generated code cannot see this crate's features.

/// Implements `defmt::Format` for a generated type, as a piece of text.
#[doc(hidden)]
#[macro_export]
macro_rules! __format_as {
    ($type:ty, |$this:pat_param| $text:expr) => {
        $crate::__implement_format!($type, |$this, formatter| {
            $crate::generated::show::text(formatter, $text);
        });
    };
}

/// Implements `defmt::Format` for a generated struct of references.
#[doc(hidden)]
#[macro_export]
macro_rules! __format_struct {
    ($name:ident { $($field:ident),* $(,)? } $(,)?) => {
        $crate::__implement_format!($name<'_>, |this, formatter| {
            $crate::generated::show::text(formatter, concat!(stringify!($name), " {"));
            $($crate::generated::show::field(formatter, stringify!($field), &this.$field[..]);)*
            $crate::generated::show::text(formatter, " }");
        });
    };
}

#[cfg(feature = "defmt")]
#[doc(hidden)]
#[macro_export]
macro_rules! __implement_format {
    ($type:ty, |$this:pat_param, $formatter:ident| $body:block) => {
        impl $crate::generated::show::Format for $type {
            fn format(&self, $formatter: $crate::generated::show::Formatter<'_>) {
                let $this = self;
                $body
            }
        }
    };
}

#[cfg(not(feature = "defmt"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __implement_format {
    ($($unused:tt)*) => {};
}

/// The pieces that generated types are logged in.
#[cfg(feature = "defmt")]
pub mod show {
    pub use defmt::{Format, Formatter};

    /// Plain text.
    pub fn text(formatter: Formatter<'_>, text: &str) {
        defmt::write!(formatter, "{=str}", text);
    }

    /// One tensor of several.
    pub fn field<T: Shown>(formatter: Formatter<'_>, name: &str, values: &[T]) {
        defmt::write!(formatter, " {=str}: ", name);
        T::write(formatter, values);
    }

    /// An element type, which for half-precision floats has no `Format` of its own.
    pub trait Shown: Sized {
        /// Writes a list of values.
        fn write(formatter: Formatter<'_>, values: &[Self]);
    }

    macro_rules! shown {
        ($($type:ty),*; $($half:ty),*) => {
            $(impl Shown for $type {
                fn write(formatter: Formatter<'_>, values: &[Self]) {
                    defmt::write!(formatter, "{=[?]}", values);
                }
            })*
            $(impl Shown for $half {
                fn write(formatter: Formatter<'_>, values: &[Self]) {
                    defmt::write!(formatter, "bits {=[?]:#06x}", bytemuck::cast_slice::<_, u16>(values));
                }
            })*
        };
    }
    shown!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32; crate::f16, crate::bf16);
}

#[cfg(test)]
mod tests {
    use dunnock_core::Arena;

    use super::*;

    #[test]
    fn a_bool_input_is_valid_whatever_the_arena_held() {
        let mut arena = Arena::<8>::new();
        arena.as_bytes_mut().fill(0xA5);
        arena.as_bytes_mut()[2] = 1;
        let mut slots = Slots::new(arena.as_bytes_mut());
        assert_eq!(slots.take::<bool, 2>(1), Ok(&mut [false, true]));
        assert_eq!(slots.take::<u8, 2>(4), Ok(&mut [0xA5; 2]));
    }

    #[test]
    fn inputs_that_overlap_are_a_fault() {
        let mut arena = Arena::<8>::new();
        let mut slots = Slots::new(arena.as_bytes_mut());
        assert!(slots.take::<i8, 4>(0).is_ok());
        assert_eq!(slots.take::<i8, 4>(3), Err(Fault::Buffer));
    }
}
