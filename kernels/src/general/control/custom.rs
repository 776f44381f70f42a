//! Calls a user's function for a custom operator.

use core::ops::Range;

use bytemuck::checked::{try_cast_slice, try_cast_slice_mut};
use dunnock_core::{Element, Fault, TensorInfo, View, ViewMut};

use crate::base::{Layer, Operands};

/// One unit, with every operand whole.
#[derive(Clone, Copy, Debug)]
pub struct Custom {
    /// The inputs that are there.
    pub inputs: &'static [TensorInfo<'static>],
    /// The outputs.
    pub outputs: &'static [TensorInfo<'static>],
    /// Generated code that passes the tensors and the options to the user's function.
    pub call: fn(&mut Tensors<'_, '_>) -> Result<(), Fault>,
}

impl Layer for Custom {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        (self.call)(&mut Tensors { layer: self, operands })
    }
}

/// The operands of a [`Custom`] layer, with their descriptors.
pub struct Tensors<'a, 'b> {
    layer: &'b Custom,
    operands: &'b mut Operands<'a>,
}

impl<'a> Tensors<'a, '_> {
    /// The descriptors of the inputs and of the outputs.
    pub const fn infos(&self) -> [&'static [TensorInfo<'static>]; 2] {
        [self.layer.inputs, self.layer.outputs]
    }

    /// The bytes of input `index`.
    pub fn input_bytes(&self, index: usize) -> Result<&'a [u8], Fault> {
        self.operands.input(index)
    }

    /// Takes those of output `index`. They are zeroed, so that a function that skips an element cannot
    /// make the model's answer depend on what the arena held.
    pub fn output_bytes(&mut self, index: usize) -> Result<&'a mut [u8], Fault> {
        let bytes = self.operands.output(index)?;
        bytes.fill(0);
        Ok(bytes)
    }

    /// Input `index`.
    pub fn input<T: Element>(&self, index: usize) -> Result<View<'a, T>, Fault> {
        let info = self.layer.inputs.get(index).ok_or(Fault::Buffer)?;
        match self.input_bytes(index)? {
            [] => View::new(info, &[]),
            bytes => View::new(info, try_cast_slice(bytes).map_err(|_| Fault::Buffer)?),
        }
    }

    /// Takes output `index`.
    pub fn output<T: Element>(&mut self, index: usize) -> Result<ViewMut<'a, T>, Fault> {
        let info = self.layer.outputs.get(index).ok_or(Fault::Buffer)?;
        match self.output_bytes(index)? {
            [] => ViewMut::new(info, &mut []),
            bytes => ViewMut::new(info, try_cast_slice_mut(bytes).map_err(|_| Fault::Buffer)?),
        }
    }
}
