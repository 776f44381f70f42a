use core::ops::Range;

use dunnock_core::Fault;

use super::loops::add_s8;
use crate::base::{Layer, Operands};
use crate::tuned::LinearForm;

/// The sum of two tensors. It can run in place, and its units are runs of any length.
#[derive(Clone, Copy, Debug)]
pub struct Add {
    /// The sum of two raw bytes.
    pub form: LinearForm,
}

impl Layer for Add {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        add_s8::run(&self.form, inputs, operands.output(0)?)
    }
}
