//! The operators whose results are known at build time.

use dunnock_core::DType;

use super::source::{integer, shape_in};
use super::{Read, Reader, Reading, Source};
use crate::base::Problem;
use crate::import::tflite::schema::builtin;
use crate::ir::elementwise::common_shape;
use crate::ir::{ANY_TYPE, INDEX_TYPES, Shape, Tensor};

const NOTE: &str = "Computed at build time";

pub const READERS: &[Reader] = &[
    Reader::new(builtin::SHAPE, ANY_TYPE, shape).note(NOTE),
    Reader::new(builtin::ZEROS_LIKE, ANY_TYPE, zeros).note(NOTE).fault(raw_zeros),
    Reader::new(builtin::BROADCAST_ARGS, INDEX_TYPES, broadcast).inputs(2, 2).note(NOTE),
    Reader::new(builtin::RANGE, &[DType::Int32, DType::Int64, DType::Float32], range)
        .inputs(3, 3)
        .note(NOTE),
];

/// The output in this shape, if it has one of `types` and is within the limits.
fn output(source: &Source<'_>, types: &[DType], shape: Shape) -> Result<Tensor, Problem> {
    let tensor = Tensor { shape, ..source.outputs[0].clone() };
    tensor.expect_type(types)?;
    tensor.check_limits().map_err(|problem| problem.on(&tensor))?;
    Ok(tensor)
}

fn integers(tensor: Tensor, values: impl Iterator<Item = i64>) -> Read {
    let bytes = values
        .flat_map(|value| value.to_le_bytes().into_iter().take(tensor.dtype.bytes(1)))
        .collect();
    Ok(Reading::Constant(tensor.shape, bytes))
}

fn lengths(source: &Source<'_>, types: &[DType], lengths: &[usize]) -> Read {
    integers(
        output(source, types, vec![lengths.len()])?,
        lengths.iter().map(|&length| length as i64),
    )
}

fn shape(source: &Source<'_>) -> Read {
    lengths(source, INDEX_TYPES, &source.input(0).shape)
}

fn broadcast(source: &Source<'_>) -> Read {
    let described = |index| {
        shape_in(source.input(index)).map(|shape| Tensor { shape, ..source.input(index).clone() })
    };
    lengths(source, &[source.input(0).dtype], &common_shape(&[described(0)?, described(1)?])?)
}

fn zeros(source: &Source<'_>) -> Read {
    let zeros = output(source, &[source.input(0).dtype], source.input(0).shape.clone())?;
    Ok(Reading::Constant(zeros.shape.clone(), zeros.zeros().to_vec()))
}

fn raw_zeros(source: &Source<'_>) -> Option<&'static str> {
    source.outputs[0]
        .zero()
        .iter()
        .any(|&byte| byte != 0)
        .then_some("gives bytes of zero, whatever the zero point")
}

fn range(source: &Source<'_>) -> Read {
    let output = |length: Option<usize>| {
        let length =
            length.ok_or_else(|| Problem::malformed("its step does not lead to its limit"))?;
        output(source, &[source.input(0).dtype], vec![length.min(u32::MAX as usize)])
    };
    if source.input(0).dtype == DType::Float32 {
        let bound = |input: &Tensor| {
            input.expect_type(&[DType::Float32]).and(input.expect_elements(1))?;
            input.values::<f32>().map(|values| values[0])
        };
        let (start, limit, step) =
            (bound(source.input(0))?, bound(source.input(1))?, bound(source.input(2))?);
        let steps = (limit - start) / step;
        let output = output((step != 0.0 && steps >= 0.0).then(|| libm::ceilf(steps) as usize))?;
        // A running sum, because LiteRT's rounding errors add up that way.
        let values = std::iter::successors(Some(start), |value| Some(value + step));
        let bytes = values.take(output.elements()).flat_map(f32::to_le_bytes).collect();
        return Ok(Reading::Constant(output.shape, bytes));
    }
    let (start, limit, step) =
        (integer(source.input(0))?, integer(source.input(1))?, integer(source.input(2))?);
    let arrives = (step > 0 && limit >= start) || (step < 0 && limit <= start);
    let output =
        output(arrives.then(|| limit.abs_diff(start).div_ceil(step.unsigned_abs()) as usize))?;
    let indices = 0..output.elements() as i64;
    integers(output, indices.map(|index| start.wrapping_add(index.wrapping_mul(step))))
}
