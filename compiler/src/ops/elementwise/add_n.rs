//! ADD_N, as a chain of sums of two.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::elementwise::Add;

use super::pairing::Pairing;
use super::{Broadcast, Mapping, wide_rescale};
use crate::lower::Lowering;
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site};
use crate::task::View;

const TYPES: &[DType] = &[DType::Int8, DType::Int32, DType::Float32];

pub const OPERATORS: &[Registration] =
    &[Registration::new("ADD_N", TYPES, |_| Ok(Rc::new(AddN))).inputs(2, Registration::MANY)];

struct AddN;

impl Operator for AddN {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let shape = &site.input(0).shape;
        match site.inputs().find(|input| input.shape != *shape) {
            None => Ok(vec![shape.clone()]),
            Some(odd) => {
                let what = format!("its shape is {:?}, and the first input's {shape:?}", odd.shape);
                Err(Problem::malformed(what).on(odd))
            }
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (first, output) = (site.input(0), site.output(0));
        let inputs =
            site.inputs().map(|input| input.expect_arithmetic().and(input.expect_like(first)));
        inputs.chain([output.expect_type(&[first.dtype]).and(output.expect_arithmetic())]).collect()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (first, result) = (site.input(0), site.output(0));
        let (elements, output) = (result.elements(), lowering.view(result));
        let scales = first.needs_scale().then(|| wide_rescale(first, result)).transpose()?;
        let term = |lowering: &mut Lowering, index| -> View {
            let input = lowering.view(site.input(index));
            let Some((centre, _)) = scales else { return input };
            let mut mapping = Mapping::to_words(lowering, input, elements);
            mapping.map::<i8, i32>(centre, 25.0);
            mapping.output
        };

        let (mut sum, count) = (term(lowering, 0), site.inputs().count());
        for index in 1..count {
            let inputs = [sum, term(lowering, index)];
            let is_result = index + 1 == count && scales.is_none();
            sum = if is_result { output } else { lowering.temporary(4 * elements, 4) };
            let mut pairing = Pairing::new(lowering, Broadcast::alike(elements), inputs, sum);
            match first.dtype {
                DType::Float32 => pairing.zip::<f32, f32>(Add {}, 2.0),
                _ => pairing.zip::<i32, i32>(Add {}, 2.0),
            }
        }
        if let Some((_, finish)) = scales {
            Mapping { lowering, input: sum, output }.map::<i32, i8>(finish, 50.0);
        }
        Ok(())
    }
}
