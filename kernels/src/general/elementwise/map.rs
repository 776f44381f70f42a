//! Walks over one input.

use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use super::Types;
use crate::base::{Layer, Operands};

/// A function of one element.
pub trait Unary<I, O = I>: Sync {
    /// The output for `value`.
    fn apply(&self, value: I) -> O;
}

/// Applies a function to each element of input 0.
#[derive(Clone, Copy, Debug)]
pub struct Map<I, O, F> {
    /// The function.
    pub function: F,
    /// The input and output types.
    pub types: Types<(I, O)>,
}

impl<I: Pod, O: Pod, F: Unary<I, O> + Copy> Layer for Map<I, O, F> {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        // A copy can stay in registers while the output is written.
        let function = self.function;
        Row::whole(operands)?.map(|value| function.apply(value));
        Ok(())
    }
}

/// As many inputs as outputs, which may be the same bytes.
pub struct Row<'a, I, O> {
    /// `None` only if both types have one size.
    pub(super) input: Option<&'a [I]>,
    pub(super) output: &'a mut [O],
}

impl<'a, I: Pod, O: Pod> Row<'a, I, O> {
    /// Input 0 and output 0.
    #[inline]
    pub fn whole(operands: &mut Operands<'a>) -> Result<Self, Fault> {
        let (input, output) = (operands.input_unless_in_place::<I>(0)?, operands.output::<O>(0)?);
        match input {
            Some(input) if input.len() != output.len() => Err(Fault::Buffer),
            None if size_of::<I>() != size_of::<O>() => Err(Fault::Buffer),
            _ => Ok(Self { input, output }),
        }
    }

    /// The inputs, until an output has been written.
    #[inline]
    pub fn values(&self) -> &[I] {
        match self.input {
            Some(input) => input,
            None => bytemuck::try_cast_slice(self.output).unwrap_or(&[]),
        }
    }

    /// Writes the function of each input, and returns the outputs.
    #[inline(always)]
    pub fn map(self, mut function: impl FnMut(I) -> O) -> &'a mut [O] {
        if let Some(input) = self.input {
            let mut values = input.iter();
            for slot in &mut *self.output {
                let Some(&value) = values.next() else { break };
                *slot = function(value);
            }
        } else if const { size_of::<I>() == size_of::<O>() } {
            for slot in &mut *self.output {
                let Ok(value) = bytemuck::try_cast(*slot) else { break };
                *slot = function(value);
            }
        }
        self.output
    }
}

/// Divides input 0 and output 0 into rows of `length`.
#[inline(always)]
pub fn for_each_row<I: Pod, O: Pod>(
    operands: &mut Operands<'_>,
    length: usize,
    mut action: impl FnMut(Row<'_, I, O>),
) -> Result<(), Fault> {
    let Row { mut input, output: mut rest } = Row::<I, O>::whole(operands)?;
    while length != 0 && !rest.is_empty() {
        let output = rest.split_off_mut(..length).ok_or(Fault::Buffer)?;
        let input = input.as_mut().and_then(|rest| rest.split_off(..length));
        // Hidden, so that the whole action is not compiled twice, for in place and for not.
        action(Row { input: core::hint::black_box(input), output });
    }
    Ok(())
}
