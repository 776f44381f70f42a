//! Any function of one byte.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::lookup_u8;
use crate::base::{Layer, Operands};

/// Looks each byte up among the 256 results in input 1. It can run in place.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {}

impl Layer for Lookup {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        lookup_u8::run(operands.input(1)?, operands.input_unless_in_place(0)?, operands.output(0)?)
    }
}
