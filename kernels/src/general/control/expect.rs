//! A check of what the compiler has assumed.

use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands};

/// Faults unless its two inputs, which are int32, are equal.
#[derive(Clone, Copy, Debug)]
pub struct Expect {}

impl Layer for Expect {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (found, expected) = (operands.input::<i32>(0)?, operands.input::<i32>(1)?);
        found.iter().eq(expected).then_some(()).ok_or(Fault::Shape)
    }
}
