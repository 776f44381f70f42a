//! Arithmetic on two quantized tensors.

use std::rc::Rc;

use dunnock_core::Multiplier;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::helium::{ByteDots, Zip, loops};
use dunnock_kernels::tuned::zip::Operation;

use crate::select::elementwise::{Elementwise, ZipSpec};
use crate::task::literal;

literal!(tuned::helium::ByteDots { zip, terms });
literal!(tuned::helium::Zip { zip, terms, row });
literal!(tuned::helium::loops::Zip { operation, sides, size });

pub fn layer(spec @ &ZipSpec { operation, size, sides, row, .. }: &ZipSpec) -> Option<Elementwise> {
    let kernel =
        Zip { zip: loops::Zip { operation, sides, size }.on_host()?, terms: spec.terms()?, row };
    let cycles = if operation == Operation::Product { 4.7 } else { 6.2 };
    Some(Elementwise { kernel: Rc::new(kernel), cycles, per_row: 18.0 })
}

pub fn byte_dots(multiplier: Multiplier, output: OutputRange) -> Option<ByteDots> {
    let spec @ ZipSpec { operation, sides, size, .. } = ZipSpec::of_sums(multiplier, output);
    Some(ByteDots { zip: loops::Zip { operation, sides, size }.on_host()?, terms: spec.terms()? })
}
