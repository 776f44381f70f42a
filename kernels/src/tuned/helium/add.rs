//! The sum of two int8 tensors.

use core::ops::Range;

use dunnock_core::Fault;

use super::loops::add_s8;
use crate::base::{Layer, Operands};
use crate::tuned::LinearForm;

/// A sum that runs in place over either input or both. Its units are any runs of elements.
#[derive(Clone, Copy, Debug)]
pub struct Add {
    /// The arithmetic.
    pub form: LinearForm,
}

impl Layer for Add {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        add_s8::run(&self.form, inputs, operands.output(0)?)
    }
}
