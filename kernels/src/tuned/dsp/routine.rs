//! Assembly that is specialised to a layer's shape.
//!
//! The hot loops use every register, so distances and counts have to be immediates. Generated code
//! names the instance it needs, as in `Widen::routine::<3, 3, 9>()`, and links no other. The host
//! keeps just the numbers, and runs the Rust twin on them.

use core::fmt::Debug;

/// The numbers that one instance of a routine is assembled for.
pub trait Shape: Copy + Debug + Sync {
    /// The signature of the assembly.
    type Code: Copy + Debug + Sync;

    /// The name of the type.
    const NAME: &str;

    /// The fields, in the order of the const parameters of `routine`.
    fn arguments(&self) -> impl IntoIterator<Item = &dyn Debug>;
}

/// A shape with its code. The fields are private because the bounds checks that guard the code
/// rely on the two agreeing.
#[derive(Clone, Copy, Debug)]
pub struct Routine<S: Shape> {
    pub(super) shape: S,
    #[cfg(dsp)]
    pub(super) code: S::Code,
}

#[cfg(not(dsp))]
impl<S: Shape> Routine<S> {
    /// The routine's Rust twin, for any shape.
    pub const fn twin(shape: S) -> Self {
        Self { shape }
    }

    /// What the routine was made for.
    pub const fn shape(&self) -> &S {
        &self.shape
    }
}

/// Declares a [`Shape`] and its assembly, which sees each field as the symbol `.L<field>`.
macro_rules! routine {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty,)+ }
        fn($($argument:ident: $argument_type:ty),+ $(,)?) { $($body:expr),+ $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)+ }

        impl super::Shape for $name {
            type Code = unsafe extern "C" fn($($argument: $argument_type),+);

            const NAME: &str = stringify!($name);

            fn arguments(&self) -> impl IntoIterator<Item = &dyn core::fmt::Debug> {
                [$(&self.$field as &dyn core::fmt::Debug),+]
            }
        }

        #[allow(non_upper_case_globals)]
        impl $name {
            /// The instance for these values of the fields.
            pub const fn routine<$(const $field: $type),+>() -> super::Routine<Self> {
                super::Routine {
                    shape: Self { $($field),+ },
                    #[cfg(dsp)]
                    code: Self::assembly::<$($field),+>,
                }
            }

            #[cfg(dsp)]
            #[unsafe(naked)]
            unsafe extern "C" fn assembly<$(const $field: $type),+>($($argument: $argument_type),+) {
                core::arch::naked_asm!(
                    $(concat!(".set .L", stringify!($field), ", {}"),)+
                    super::routine::cpu!(),
                    super::routine::helpers!(),
                    $($body,)+
                    ".purgem advance",
                    ".purgem load_pair",
                    $(const $field as i64,)+
                )
            }
        }
    };
}
pub(super) use routine;

/// Lets the assembler accept DSP instructions, which Armv8-M targets do not promise.
#[cfg(all(dsp, armv8m))]
macro_rules! cpu {
    () => {
        ".cpu cortex-m33\n .set .Lwide_loads, 1"
    };
}

/// The M4 loads two words sooner with two LDRs, which overlap the loads around them, than with LDRD.
#[cfg(all(dsp, not(armv8m), not(cortex_m7)))]
macro_rules! cpu {
    () => {
        ".set .Lwide_loads, 0"
    };
}

#[cfg(all(dsp, cortex_m7))]
macro_rules! cpu {
    () => {
        ".set .Lwide_loads, 1"
    };
}
#[cfg(dsp)]
pub(super) use cpu;

/// Assembler macros that every routine has. Instances share one assembler, so each purges what it
/// defines.
#[cfg(dsp)]
macro_rules! helpers {
    () => {
        r"
        @ Adds a constant of up to 28 bits and either sign, and leaves the flags alone.
        .macro advance register, bytes
            .set .Lbytes, \bytes
            .irp mask, 0xFF00000, 0xFF000, 0xFFF
                .if .Lbytes > 0 && (.Lbytes & \mask)
                    add \register, \register, #(.Lbytes & \mask)
                .elseif .Lbytes < 0 && (-.Lbytes & \mask)
                    sub \register, \register, #(-.Lbytes & \mask)
                .endif
            .endr
        .endm

        @ Loads two aligned words.
        .macro load_pair first, second, base, offset
            .if .Lwide_loads
                ldrd \first, \second, [\base, #\offset]
            .else
                ldr \first, [\base, #\offset]
                ldr \second, [\base, #\offset + 4]
            .endif
        .endm
        "
    };
}
#[cfg(dsp)]
pub(super) use helpers;
