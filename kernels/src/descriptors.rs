//! The checks that the layers share. All are `const`, and compare no floats at run time.

use dunnock_core::{Affine, DType, Double, Fault, Mismatch, Multiplier, Quantization, TensorInfo};

/// Builds a layer or a [`View`](dunnock_core::View) while the firmware is compiled. Its multipliers then
/// cost nothing at run time, and descriptors that do not fit fail the build with a message that says why.
///
/// ```compile_fail,E0080
/// # use dunnock_core::{Affine, DType, Quantization, TensorInfo};
/// # use dunnock_kernels::{checked, softmax::Softmax};
/// # const UNITS: Quantization = Quantization::PerTensor(Affine::new(1.0 / 256.0, -128));
/// const LOGITS: TensorInfo = TensorInfo::new("logits", DType::Int8, &[1, 10]).quantized(UNITS);
/// const SCORES: TensorInfo = TensorInfo::new("scores", DType::Int8, &[1, 9]).quantized(UNITS);
///
/// // "the tensors differ in length along axis 1"
/// const SOFTMAX: Softmax = checked!(Softmax::new(&LOGITS, &SCORES));
/// # let _ = SOFTMAX;
/// ```
#[macro_export]
macro_rules! checked {
    ($type:ident::new $arguments:tt) => {
        const { match $type::explain_new $arguments { Ok(it) => it, Err(why) => ::core::panic!("{}", why.1) } }
    };
    ($type:ident::depthwise $arguments:tt) => {
        const { match $type::explain_depthwise $arguments { Ok(it) => it, Err(why) => ::core::panic!("{}", why.1) } }
    };
    ($type:ident::max $arguments:tt) => {
        const { match $type::explain_max $arguments { Ok(it) => it, Err(why) => ::core::panic!("{}", why.1) } }
    };
    ($type:ident::average $arguments:tt) => {
        const { match $type::explain_average $arguments { Ok(it) => it, Err(why) => ::core::panic!("{}", why.1) } }
    };
}

/// `?` in a `const fn`.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use attempt;

/// Returns a mismatch unless the condition holds.
macro_rules! require {
    ($condition:expr, $fault:ident, $message:expr) => {
        if !($condition) {
            return Err(dunnock_core::Mismatch(dunnock_core::Fault::$fault, $message));
        }
    };
}
pub(crate) use require;

/// The shape of an int8 tensor of `RANK` axes, or else the `message`.
pub const fn int8_shape<const RANK: usize>(
    tensor: &TensorInfo<'_>,
    message: &'static str,
) -> Result<[usize; RANK], Mismatch> {
    require!(matches!(tensor.dtype, DType::Int8), Type, "every tensor must be int8");
    require!(
        tensor.elements() > 0 && tensor.elements() <= i32::MAX as usize,
        Shape,
        "a tensor is empty, or has over 2^31 elements"
    );
    match tensor.shape.as_array() {
        Some(shape) => Ok(*shape),
        None => Err(Mismatch(Fault::Shape, message)),
    }
}

/// Checks that two tensors have one shape.
pub const fn same_shape(a: &TensorInfo<'_>, b: &TensorInfo<'_>) -> Result<(), Mismatch> {
    require!(a.shape.len() == b.shape.len(), Shape, "the tensors differ in their number of axes");
    let (mut shapes, mut axis) = ((a.shape, b.shape), 0);
    while let ([first, left @ ..], [second, right @ ..]) = shapes {
        require!(
            *first == *second,
            Shape,
            match axis {
                0 => "the tensors differ in length along axis 0",
                1 => "the tensors differ in length along axis 1",
                2 => "the tensors differ in length along axis 2",
                3 => "the tensors differ in length along axis 3",
                _ => "the tensors differ in length along an axis after 3",
            }
        );
        (shapes, axis) = ((left, right), axis + 1);
    }
    Ok(())
}

/// A map whose scale is positive and whose zero point lies within `dtype`.
pub const fn usable(affine: Option<Affine>, dtype: DType) -> Result<Affine, Mismatch> {
    let (Some(affine), Some((least, greatest))) = (affine, dtype.integer_range()) else {
        return Err(Mismatch(Fault::Quantization, "a tensor lacks its one scale and zero point"));
    };
    require!(
        matches!(affine.scale.to_bits(), 1..0x7F80_0000),
        Quantization,
        "a scale is not a positive number"
    );
    let zero_point = affine.zero_point as i64;
    require!(
        least <= zero_point && zero_point <= greatest,
        Quantization,
        "a zero point is beyond its tensor's type"
    );
    Ok(affine)
}

/// The map of an int8 tensor that has one.
pub const fn int8_affine(tensor: &TensorInfo<'_>) -> Result<Affine, Mismatch> {
    require!(matches!(tensor.dtype, DType::Int8), Type, "every tensor must be int8");
    usable(tensor.quantization.per_tensor(), DType::Int8)
}

/// The multiplier from steps of `from` to steps of `to`.
pub const fn multiplier(from: Double, to: f32) -> Result<Multiplier, Mismatch> {
    let multiplier = Multiplier::from_real(from.over(Double::from_f32(to)).to_f64());
    require!(
        multiplier.shift() <= 30,
        Quantization,
        "the output's scale is over 2^30 times finer than the input's"
    );
    Ok(multiplier)
}

/// Whether two maps are the same.
pub const fn same_affine(a: Affine, b: Affine) -> bool {
    a.scale.to_bits() == b.scale.to_bits() && a.zero_point == b.zero_point
}

/// Checks that a view's descriptor has the shape and the map that a layer was built for.
#[inline(never)]
pub fn expect(given: &TensorInfo<'_>, expected: &TensorInfo<'_>) -> Result<(), Fault> {
    Mismatch::unexplained(same_shape(given, expected))?;
    match (given.quantization, expected.quantization) {
        (Quantization::PerTensor(a), Quantization::PerTensor(b)) if same_affine(a, b) => Ok(()),
        _ => Err(Fault::Quantization),
    }
}
