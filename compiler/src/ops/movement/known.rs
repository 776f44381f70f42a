//! The operators whose results are known at build time.

use std::rc::Rc;

use dunnock_core::DType;

use super::{INDEX_TYPES, integer, shape_in};
use crate::base::limits;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site, elementwise};

const NOTE: &str = "Computed at build time";
const NUMBERS: &[DType] = &[DType::Int32, DType::Int64, DType::Float32];

pub const OPERATORS: &[Registration] = &[
    Registration::new("SHAPE", Registration::ANY_TYPE, |_| Ok(Rc::new(Known::Shape))).note(NOTE),
    Registration::new("ZEROS_LIKE", Registration::ANY_TYPE, |_| Ok(Rc::new(Known::Zeros)))
        .note(NOTE),
    Registration::new("BROADCAST_ARGS", INDEX_TYPES, |_| Ok(Rc::new(Known::CommonShape)))
        .inputs(2, 2)
        .note(NOTE),
    Registration::new("RANGE", NUMBERS, |_| Ok(Rc::new(Known::Range))).inputs(3, 3).note(NOTE),
];

enum Known {
    Shape,
    /// Bytes of zero, whatever the zero point, as in TFLM and LiteRT.
    Zeros,
    CommonShape,
    Range,
}

impl Known {
    fn bytes(&self, site: Site<'_>) -> Result<Vec<u8>, Problem> {
        let output = site.output(0);
        let encode = |values: &mut dyn Iterator<Item = i64>| {
            values
                .flat_map(|value| value.to_le_bytes().into_iter().take(output.dtype.bytes(1)))
                .collect()
        };
        let lengths = |shape: &[usize]| encode(&mut shape.iter().map(|&length| length as i64));
        Ok(match self {
            Self::Shape => lengths(&site.input(0).shape),
            Self::Zeros => vec![0; output.bytes()],
            Self::CommonShape => lengths(&common_shape(site)?),
            Self::Range if output.dtype == DType::Float32 => {
                // A running sum, because LiteRT's rounding errors add up that way.
                let [start, _, step] = float_bounds(site)?;
                let values = std::iter::successors(Some(start), |value| Some(value + step));
                values.take(output.elements()).flat_map(f32::to_le_bytes).collect()
            }
            Self::Range => {
                let (start, step) = (integer(site.input(0))?, integer(site.input(2))?);
                let indices = 0..output.elements() as i64;
                encode(&mut indices.map(|index| start.wrapping_add(index.wrapping_mul(step))))
            }
        })
    }
}

impl Operator for Known {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![match self {
            Self::Shape => vec![site.input(0).rank()],
            Self::Zeros => site.input(0).shape.clone(),
            Self::CommonShape => vec![common_shape(site)?.len()],
            Self::Range => vec![range_length(site)?],
        }])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![match self {
            Self::Shape => site.output(0).expect_type(INDEX_TYPES),
            _ => site.output(0).expect_type(&[site.input(0).dtype]),
        }]
    }

    fn fold(&self, site: Site<'_>) -> Option<Vec<Vec<u8>>> {
        Some(vec![self.bytes(site).ok()?])
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let values = lowering.constant(&self.bytes(site)?);
        lowering.alias(site.output(0), values);
        Ok(())
    }
}

fn common_shape(site: Site<'_>) -> Result<Shape, Problem> {
    let described = |input: &Tensor| shape_in(input).map(|shape| Tensor { shape, ..input.clone() });
    elementwise::common_shape([described(site.input(0))?, described(site.input(1))?].iter())
}

/// The start, limit and step.
fn float_bounds(site: Site<'_>) -> Result<[f32; 3], Problem> {
    let bound = |index| {
        site.input(index).expect_type(&[DType::Float32])?;
        site.input(index).expect_elements(1)?;
        site.input(index).values::<f32>().map(|values| values[0])
    };
    Ok([bound(0)?, bound(1)?, bound(2)?])
}

fn range_length(site: Site<'_>) -> Result<usize, Problem> {
    let length = if site.input(0).dtype == DType::Float32 {
        let [start, limit, step] = float_bounds(site)?;
        let steps = (limit - start) / step;
        (step != 0.0 && steps >= 0.0).then(|| libm::ceilf(steps) as usize)
    } else {
        let [start, limit, step] = [0, 1, 2].map(|index| integer(site.input(index)));
        let (start, limit, step) = (start?, limit?, step?);
        let arrives = (step > 0 && limit >= start) || (step < 0 && limit <= start);
        arrives.then(|| limit.abs_diff(start).div_ceil(step.unsigned_abs()) as usize)
    };
    let length = length.ok_or_else(|| Problem::malformed("its step does not lead to its limit"))?;
    limits::check(length, limits::TENSOR_BYTES, "values in the range").map(|()| length)
}
