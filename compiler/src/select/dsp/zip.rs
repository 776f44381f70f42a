//! Arithmetic on two quantized tensors.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::{Values, Zip, loops};
use dunnock_kernels::tuned::zip::Operation;

use super::{clamp, clamp_cycles};
use crate::select::elementwise::{Elementwise, ZipSpec};
use crate::target::Target;
use crate::task::literal;

literal!(tuned::dsp::Zip { zip, terms, row, clamp });
literal!(tuned::dsp::loops::Zip { operation, sides, values });

pub fn layer(
    spec @ &ZipSpec { operation, size, sides, row, output, .. }: &ZipSpec,
    target: &Target,
) -> Option<Elementwise> {
    let values = match (size, output.min) {
        (1, _) => Values::Int8,
        (_, 0..) => Values::Int16Rectified,
        _ => Values::Int16,
    };
    let (shape, terms, (min, max)) =
        (loops::Zip { operation, sides, values }, spec.terms()?, values.range());
    // Of all results, only the square of the least int16 has no room to double.
    let greatest = (terms.multiplier.apply(1 << 30) + output.zero_point).clamp(min, max);
    if (operation, size) == (Operation::Product, 2) && shape.rescale(&terms, 1 << 30) != greatest {
        return None;
    }
    let clamp = clamp(output, values, target);
    let cycles = if operation == Operation::Product { 12.5 } else { 17.5 } + clamp_cycles(clamp);
    Some(Elementwise {
        kernel: Rc::new(Zip { zip: shape.on_host()?, terms, row, clamp }),
        cycles,
        per_row: 20.0,
    })
}
