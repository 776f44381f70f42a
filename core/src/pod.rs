//! `bytemuck::Pod` without its derive macro, which would put `syn` under every build script, and
//! have the compiler built again whenever another crate turns on one of its features.

pub use bytemuck::{Pod, Zeroable};

/// Implements `Pod` for a struct, given every field. It fails to compile for one with padding, or
/// with a field that is not `Pod`. Mark the struct `repr(C)`, so that host and device agree on it.
///
/// ```
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Tap { weight: i16, offset: u16 }
/// dunnock_core::pod!(Tap { weight, offset });
/// ```
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Padded { weight: i8, offset: u16 }
/// dunnock_core::pod!(Padded { weight, offset });
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Flag { on: bool }
/// dunnock_core::pod!(Flag { on });
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! pod {
    ($name:ident { $($field:ident),+ $(,)? }) => {
        #[allow(unsafe_code)]
        const _: () = {
            let _names_each_field_once = |$name { $($field: _),+ }| ();
            let fields = 0 $(+ $crate::pod::size_of_field(|value: $name| value.$field))+;
            assert!(fields == size_of::<$name>(), "the struct has padding");
            // SAFETY: every field is `Pod`, and together they fill the struct.
            unsafe impl $crate::pod::Zeroable for $name {}
            // SAFETY: as above.
            unsafe impl $crate::pod::Pod for $name {}
        };
    };
}

/// The size of the field that a function reads.
pub const fn size_of_field<Struct, Field: Pod>(_: fn(Struct) -> Field) -> usize {
    size_of::<Field>()
}
