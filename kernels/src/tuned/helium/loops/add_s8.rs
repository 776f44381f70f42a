//! The sum of two int8 tensors, as one linear form of their raw bytes. It has no shape.

use dunnock_core::Fault;

use crate::tuned::LinearForm;
use crate::tuned::routine::in_order;

/// Computes all of `output`. An input of `None` lies there.
#[inline(always)]
pub fn run(form: &LinearForm, inputs: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    check(inputs, output)?;
    cfg_select! {
        helium => { call(form, inputs, output) }
        _ => { twin(form, inputs, output) }
    }
}

#[inline(always)]
fn check([first, second]: [Option<&[i8]>; 2], output: &[i8]) -> Result<(), Fault> {
    let fits = |input: Option<&[i8]>| input.is_none_or(|input| input.len() == output.len());
    if !output.is_empty() && fits(first) && fits(second) { Ok(()) } else { Err(Fault::Buffer) }
}

/// What [`run`] computes.
pub fn twin(form: &LinearForm, inputs: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    check(inputs, output)?;
    form.apply(inputs, output);
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call(
    form: &LinearForm,
    [first, second]: [Option<&[i8]>; 2],
    output: &mut [i8],
) -> Result<(), Fault> {
    let (to, length) = (output.as_mut_ptr(), output.len());
    let from = |input: Option<&[i8]>| input.map_or(to.cast_const(), <[i8]>::as_ptr);
    // SAFETY: `run` has checked that all three hold `length` bytes, and that there are some.
    unsafe { assembly(from(first), from(second), to, length, form) };
    Ok(())
}

const _: () = assert!(in_order!(LinearForm: slopes, offset, shift, min, max));

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    first: *const i8,
    second: *const i8,
    output: *mut i8,
    length: usize,
    form: &LinearForm,
) {
    crate::tuned::routine::assembly!(["add_s8.s"],)
}
