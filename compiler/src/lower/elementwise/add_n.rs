//! The sum of several tensors, as a chain of sums of two.

use dunnock_core::DType;
use dunnock_kernels::general::elementwise::Add;

use super::pairing::Pairing;
use super::{Broadcast, Mapping, wide_rescale};
use crate::ir::{Check, Site};
use crate::task::{Lowering, View};

pub fn lower(site: Site<'_>, lowering: &mut Lowering) -> Check {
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
