//! The decision of an IF.

use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands};

/// From the bytes `[condition, enabled]`, writes the guards `[then, else]`. Neither is set inside a
/// branch that is itself skipped, where the condition is noise.
#[derive(Clone, Copy, Debug)]
pub struct Branch {}

impl Layer for Branch {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (&[condition], &[enabled]) = (operands.input::<u8>(0)?, operands.input::<u8>(1)?)
        else {
            return Err(Fault::Buffer);
        };
        let ([then], [otherwise]) = (operands.output::<u8>(0)?, operands.output::<u8>(1)?) else {
            return Err(Fault::Buffer);
        };
        *then = u8::from(enabled != 0 && condition != 0);
        *otherwise = u8::from(enabled != 0 && condition == 0);
        Ok(())
    }
}
