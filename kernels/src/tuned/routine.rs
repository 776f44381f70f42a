//! The convention for a tuned loop.
//!
//! A loop is two files, `<set>/<job>_<types>.rs` and `.s`. The Rust file holds, in order:
//!
//! 1. **The shape**: the numbers that one instance is assembled for, as named fields. The loops use
//!    every register, so distances and counts have to be immediates.
//! 2. **The reach**: a `const fn reach(&self)` that gives each operand's length in checked
//!    arithmetic, or `None` for a shape that the loop cannot take.
//! 3. **The handle**, a [`Routine`], with a safe `run` that holds the operands to the reach.
//! 4. **The twin**: Rust that computes the same. It is the specification, and runs on the host.
//! 5. The one `unsafe` call, and the listing of the assembly's symbols.
//!
//! Generated code names an instance by a [`Marker`], as in `Gemm::routine::<Gemm0>()`, and firmware
//! links no other. A shape without a reach fails that build.
//!
//! # Counts at run time
//!
//! The [`scalar`](super::scalar) loops take their counts in registers, so that all layers share one
//! copy of the code. They have no marker and no [`Routine`]: the shape is its own handle, a layer
//! makes one for each call, and `run` works out the reach each time. A layer's `fits` asks for the
//! reach of the largest shapes that it will make. The packer offers only layers that fit, and
//! generated code ends each in `.checked()`, which fails the build for one that does not. A layer
//! whose counts are just the lengths of its operands has nothing to check.

use core::fmt::Debug;

/// The numbers that one instance of a loop is assembled for.
pub trait Shape: Copy + Debug + PartialEq + Sync + 'static {
    /// What `run` checks the operands against.
    type Reach: Copy + Debug + Sync;
    /// The signature of the assembly, or `()` on a target that cannot run it.
    type Code: Copy + Debug + Sync;
}

/// A type that stands for one shape, since a struct cannot be a const parameter.
pub trait Marker<S> {
    /// The shape.
    const SHAPE: S;
    /// The link section of the loop's code, if that is not `.text`: up to [`SECTION_LETTERS`] ASCII
    /// letters, digits, dots and underscores.
    const SECTION: &str = "";
}

/// The longest name of a loop's section.
pub const SECTION_LETTERS: usize = 32;

/// Eight letters of a section's name, as `section.s` takes them.
#[cfg(dsp)]
pub(super) const fn section_word(name: &str, index: usize) -> i64 {
    let mut letters = [0; SECTION_LETTERS];
    letters.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
    i64::from_le_bytes(letters.as_chunks().0[index])
}

/// A shape with its reach and its code. The fields are private because the checks that guard the
/// code rely on the three agreeing.
#[derive(Clone, Copy, Debug)]
pub struct Routine<S: Shape> {
    pub(super) shape: S,
    pub(super) reach: S::Reach,
    #[cfg_attr(not(dsp), allow(dead_code))]
    pub(super) code: S::Code,
}

impl<S: Shape> Routine<S> {
    /// What the routine was made for.
    #[inline(always)]
    pub const fn shape(&self) -> &S {
        &self.shape
    }
}

/// The length of `count` pieces that start `step` apart and are each `piece` long, if it fits a
/// 32-bit core's `isize`. The host thus refuses the very shapes that the device would.
#[inline(always)]
pub const fn span(count: usize, step: usize, piece: usize) -> Option<usize> {
    let Some(gaps) = count.checked_sub(1) else { return Some(0) };
    let length = gaps.saturating_mul(step).saturating_add(piece);
    if length <= i32::MAX as usize { Some(length) } else { None }
}

/// The length of `count` adjacent pieces, within the limit of [`span`].
#[inline(always)]
pub const fn times(count: usize, piece: usize) -> Option<usize> {
    span(count, piece, piece)
}

/// `?` for an `Option` in a `const fn`.
macro_rules! checked {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return None,
        }
    };
}
pub(super) use checked;

/// Whether each of these fields directly follows the one before, as a load of several assumes.
macro_rules! in_order {
    ($type:ty: $($field:ident),+) => {{
        const fn size<T, F>(_: fn(&T) -> &F) -> usize {
            size_of::<F>()
        }
        let starts = [$(core::mem::offset_of!($type, $field)),+];
        let sizes = [$(size(|value: &$type| &value.$field)),+];
        let mut at = 1;
        while at < starts.len() && starts[at] == starts[at - 1] + sizes[at - 1] {
            at += 1;
        }
        at == starts.len()
    }};
}
pub(super) use in_order;

/// Gives a shape its two constructors and its assembly. Each symbol is a constant expression of the
/// shape, which the files see as `.L<symbol>`.
///
/// ```text
/// routine! {
///     dsp: Clamp -> Reach,
///     fn(values: *mut i8, length: usize),
///     ["clamp_s8.s"],
///     |shape| { min = shape.min, max = shape.max }
/// }
/// ```
macro_rules! routine {
    (
        $set:ident: $shape:ident -> $reach:ty,
        fn($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?,
        [$($file:literal),+],
        |$name:pat_param| { $($symbol:ident = $value:expr),* $(,)? }
    ) => {
        impl $crate::tuned::Shape for $shape {
            type Reach = $reach;
            #[cfg($set)]
            type Code = unsafe extern "C" fn($($argument: $type),*) $(-> $result)?;
            #[cfg(not($set))]
            type Code = ();
        }

        impl $shape {
            /// The instance for the shape of `M`. The build fails if the loop cannot take that.
            pub const fn routine<M: $crate::tuned::Marker<Self>>() -> $crate::tuned::Routine<Self> {
                $crate::tuned::Routine {
                    shape: M::SHAPE,
                    reach: const {
                        M::SHAPE.reach().expect(concat!(stringify!($shape), " cannot take this shape"))
                    },
                    code: cfg_select! { $set => { Self::assembly::<M> } _ => { () } },
                }
            }

            /// The same for the compiler, which runs the twin, or `None` if the loop cannot take it.
            #[cfg(not($set))]
            pub fn on_host(self) -> Option<$crate::tuned::Routine<Self>> {
                Some($crate::tuned::Routine { shape: self, reach: self.reach()?, code: () })
            }

            #[cfg($set)]
            #[allow(unsafe_code)]
            #[unsafe(naked)]
            unsafe extern "C" fn assembly<M: $crate::tuned::Marker<Self>>(
                $($argument: $type),*
            ) $(-> $result)? {
                $crate::tuned::routine::assembly!(
                    in M::SECTION,
                    [$($file),+],
                    $($symbol = { #[allow(unused_variables)] let $name = M::SHAPE; $value }),*
                )
            }
        }
    };
}
pub(super) use routine;

/// The body of a naked function: `files`, with the symbols set and the macros of `common.s` and of
/// the `common.s` beside them in scope. All instances share one assembler, so each of those files
/// defines a macro that purges its others, and a loop's own file purges what it defines.
#[cfg(thumb1)]
macro_rules! assembly {
    ([$($file:literal),+], $($symbol:ident = $value:expr),* $(,)?) => {
        $crate::tuned::routine::assembly!(@ ["", ""], [$($file),+], $($symbol = $value),*)
    };
    (in $section:expr, [$($file:literal),+], $($symbol:ident = $value:expr),* $(,)?) => {
        $crate::tuned::routine::assembly!(
            @ [
                concat!(".if .Lname0\n", include_str!("../../section.s"), ".endif"),
                ".if .Lname0; .popsection; .endif"
            ],
            [$($file),+],
            name0 = $crate::tuned::routine::section_word($section, 0),
            name1 = $crate::tuned::routine::section_word($section, 1),
            name2 = $crate::tuned::routine::section_word($section, 2),
            name3 = $crate::tuned::routine::section_word($section, 3),
            $($symbol = $value),*
        )
    };
    (@ [$before:expr, $after:expr], [$($file:literal),+], $($symbol:ident = $value:expr),* $(,)?) => {
        core::arch::naked_asm!(
            ".set .Larmv8m, {}",
            $(concat!(".set .L", stringify!($symbol), ", {}"),)*
            $before,
            include_str!("../../common.s"),
            include_str!("common.s"),
            $(include_str!($file),)+
            "purge_set; .purgem purge_set; purge_common; .purgem purge_common",
            $after,
            const cfg!(armv8m) as u8,
            $(const $value as i64,)*
        )
    };
}
#[cfg(thumb1)]
pub(super) use assembly;
