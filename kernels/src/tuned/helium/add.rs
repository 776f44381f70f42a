//! The sum of two int8 tensors, as one linear form of their raw bytes.

use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands};

/// `(a * slopes[0] + b * slopes[1] + offset) >> shift`, clamped. It runs in place over either
/// input or both, and its units are any runs of elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Add {
    /// The factors of the two inputs.
    pub slopes: [i32; 2],
    /// The zero points and the rounding.
    pub offset: i32,
    /// The bits of fraction in the sum.
    pub shift: u32,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl Layer for Add {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        let output = operands.output(0)?;
        let fits = |input: Option<&[i8]>| input.is_none_or(|input| input.len() == output.len());
        let [first, second] = inputs;
        if output.is_empty() || !fits(first) || !fits(second) {
            return Err(Fault::Buffer);
        }
        self.call(inputs, output);
        Ok(())
    }
}

impl Add {
    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline(always)]
    fn call(&self, [first, second]: [Option<&[i8]>; 2], output: &mut [i8]) {
        let (to, length) = (output.as_mut_ptr(), output.len());
        let from = |input: Option<&[i8]>| input.map_or(to.cast_const(), <[i8]>::as_ptr);
        // SAFETY: `run` has checked that all three hold `length` bytes, and that there are some.
        unsafe { routine::<Self>(from(first), from(second), to, length, self) }
    }

    #[cfg(not(helium))]
    fn call(&self, inputs: [Option<&[i8]>; 2], output: &mut [i8]) {
        for (index, output) in output.iter_mut().enumerate() {
            let sum = inputs.iter().zip(self.slopes).fold(self.offset, |sum, (input, slope)| {
                let value = input.and_then(|input| input.get(index)).unwrap_or(output);
                sum.wrapping_add(slope.wrapping_mul((*value).into()))
            });
            *output = sum.wrapping_shr(self.shift).max(self.min).min(self.max) as i8;
        }
    }
}

// Generic, so that it is assembled only into firmware that uses it.
#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<T>(
    first: *const i8,
    second: *const i8,
    output: *mut i8,
    length: usize,
    form: &T,
) {
    routine!("add.s",)
}
