//! Prints a kernel's own struct as a Rust constant, so that nothing is mirrored.

use dunnock_core::{Affine, DType, Multiplier, bf16, f16};
use dunnock_kernels::base::Layer;

use super::Markers;

/// A value that can be written as a constant expression. Paths start at `kernels`, which in
/// generated code is the `dunnock_kernels` crate.
pub trait Literal {
    /// The expression, on one line; the emitter breaks long ones. It may name `markers`.
    fn literal(&self, markers: &mut Markers) -> String;
}

/// A type that can be named in generated code.
pub trait TypePath {
    /// The type and its family, such as `weighted::Conv`.
    const NAME: &str;

    /// The path, with generic arguments behind `::`.
    fn type_path() -> String;
}

/// A layer that both consumers of a plan can use: the host runs it and the emitter prints it.
pub trait Kernel: Layer + Literal + std::any::Any {
    /// What reports call it, such as `weighted::Conv`.
    fn name(&self) -> &'static str;
}

impl<T: Layer + Literal + TypePath + 'static> Kernel for T {
    fn name(&self) -> &'static str {
        T::NAME
    }
}

/// A type of element that a kernel can be instantiated with.
pub trait Scalar: bytemuck::Pod + TypePath + Sync {}

impl<T: bytemuck::Pod + TypePath + Sync> Scalar for T {}

/// A kernel's function, which is printed as part of it.
pub trait Function: Copy + Literal + TypePath + 'static {}

impl<T: Copy + Literal + TypePath + 'static> Function for T {}

/// The Rust type of an element.
pub fn element(dtype: DType) -> String {
    match dtype {
        DType::Bool => "bool".to_owned(),
        DType::Float16 => "::dunnock::f16".to_owned(),
        DType::Bfloat16 => "::dunnock::bf16".to_owned(),
        DType::Float32 => "f32".to_owned(),
        _ if matches!(dtype.integer_range(), Some((0, _))) => format!("u{}", dtype.bits()),
        _ => format!("i{}", dtype.bits()),
    }
}

/// The literal of a value that holds no tuned loop.
pub fn plain(value: &(impl Literal + ?Sized)) -> String {
    value.literal(&mut Markers::default())
}

/// Implements [`Literal`] and [`TypePath`] for a struct of `dunnock_kernels`, given its path there
/// and every field; a forgotten field fails to compile. `..marker` names a `PhantomData` field.
/// A `const fn` that returns the struct may follow, to check it in the firmware's build.
///
/// ```text
/// literal!(base::Window { rows, columns });
/// literal!(general::weighted::Dense<A: Literal> { arithmetic });
/// literal!(cast::Cast<From, To> { rounding, ..types });
/// literal!(tuned::scalar::Pool { window, channels, clamp }.checked());
/// ```
macro_rules! literal {
    ($($path:ident)::+ $(<$($generic:ident $(: $bound:path)?),+>)? {
        $($field:ident),* $(,)? $(..$marker:ident)?
    } $(.$method:ident())?) => {
        impl$(<$($generic: $crate::task::TypePath $(+ $bound)?),+>)? $crate::task::TypePath
            for dunnock_kernels$(::$path)+$(<$($generic),+>)?
        {
            const NAME: &str = $crate::task::short_name!($($path)+);

            fn type_path() -> String {
                let path = concat!("kernels" $(, "::", stringify!($path))+).to_owned();
                $(let path = format!("{path}::<{}>", [$($generic::type_path()),+].join(", "));)?
                path
            }
        }

        impl$(<$($generic: $crate::task::TypePath $(+ $bound)?),+>)? $crate::task::Literal
            for dunnock_kernels$(::$path)+$(<$($generic),+>)?
        {
            #[allow(unused_variables)]
            fn literal(&self, markers: &mut $crate::task::Markers) -> String {
                let Self { $($field,)* $($marker: _)? } = self;
                $crate::task::struct_literal(<Self as $crate::task::TypePath>::type_path(), &[
                    $((stringify!($field), $crate::task::Literal::literal($field, markers)),)*
                    $((stringify!($marker), "core::marker::PhantomData".to_owned()))?
                ]) $(+ concat!(".", stringify!($method), "()"))?
            }
        }
    };
}
pub(crate) use literal;

/// The last two parts of a path.
macro_rules! short_name {
    ($family:ident $type:ident) => { concat!(stringify!($family), "::", stringify!($type)) };
    ($outer:ident $($rest:ident)+) => { $crate::task::short_name!($($rest)+) };
}
pub(crate) use short_name;

/// Implements [`Literal`] for an enum of `dunnock_kernels` whose variants have no fields.
macro_rules! variants {
    ($($path:ident)::+) => {
        impl $crate::task::Literal for dunnock_kernels$(::$path)+ {
            fn literal(&self, _: &mut $crate::task::Markers) -> String {
                format!("{}::{self:?}", concat!("kernels" $(, "::", stringify!($path))+))
            }
        }
    };
}
pub(crate) use variants;

/// `path { name: value, .. }`
pub fn struct_literal(path: String, fields: &[(&str, String)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    if fields.is_empty() { path + " {}" } else { format!("{path} {{ {} }}", fields.join(", ")) }
}

macro_rules! primitives {
    ($($type:ty),*) => {$(
        impl Literal for $type {
            fn literal(&self, _: &mut Markers) -> String {
                self.to_string()
            }
        }
    )*};
}
primitives!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! type_paths {
    ($prefix:literal: $($type:ty),*) => {$(
        impl TypePath for $type {
            const NAME: &str = stringify!($type);

            fn type_path() -> String {
                concat!($prefix, stringify!($type)).to_owned()
            }
        }
    )*};
}
type_paths!("": bool, i8, i16, i32, i64, u8, u16, u32, u64, f32);
type_paths!("::dunnock::": f16, bf16, Multiplier);

impl Literal for f32 {
    fn literal(&self, _: &mut Markers) -> String {
        match *self {
            value if value.is_finite() => format!("{value:?}"),
            f32::INFINITY => "f32::INFINITY".to_owned(),
            f32::NEG_INFINITY => "f32::NEG_INFINITY".to_owned(),
            _ => "f32::NAN".to_owned(),
        }
    }
}

impl<T: Literal> Literal for [T] {
    fn literal(&self, markers: &mut Markers) -> String {
        format!(
            "[{}]",
            self.iter().map(|value| value.literal(markers)).collect::<Vec<_>>().join(", ")
        )
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn literal(&self, markers: &mut Markers) -> String {
        self.as_slice().literal(markers)
    }
}

impl<T: Literal> Literal for Option<T> {
    fn literal(&self, markers: &mut Markers) -> String {
        self.as_ref().map_or("None".to_owned(), |value| format!("Some({})", value.literal(markers)))
    }
}

impl Literal for Multiplier {
    fn literal(&self, _: &mut Markers) -> String {
        format!("::dunnock::Multiplier::from_bits({}, {})", self.bits(), self.shift())
    }
}

impl Literal for Affine {
    fn literal(&self, markers: &mut Markers) -> String {
        format!("::dunnock::Affine::new({}, {})", self.scale.literal(markers), self.zero_point)
    }
}

impl Literal for DType {
    fn literal(&self, _: &mut Markers) -> String {
        format!("::dunnock::DType::{self:?}")
    }
}

literal!(base::Axis { input, output, filter, stride, dilation, padding });
literal!(base::Window { rows, columns });
literal!(base::copy::Fill {});
literal!(base::copy::Transfer {});
literal!(base::copy::Slide { distance });
literal!(base::copy::Receive {});
