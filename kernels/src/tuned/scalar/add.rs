use core::ops::Range;

use dunnock_core::Fault;

use super::loops;
use crate::base::{Layer, Operands};

/// The sum of two tensors as `(a * slopes[0] + b * slopes[1] + offset) >> shift`, clamped. It can
/// run in place, and its units are runs of any length.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Add {
    /// The factor of each raw input byte.
    pub slopes: [i32; 2],
    /// The zero points and the rounding.
    pub offset: i32,
    /// The fraction bits of the sum.
    pub shift: u32,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl Layer for Add {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        loops::add::sum(self, inputs, operands.output(0)?)
    }
}
