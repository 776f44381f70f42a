//! The loop of an ADD that the compiler has reduced to one linear form. It takes any length, and so
//! has no shape.

use dunnock_core::Fault;

use super::require;
use crate::tuned::LinearForm;
#[cfg(thumb1)]
use crate::tuned::routine::in_order;

/// Adds two inputs as long as `output`, of which one that is `None` lies in `output`.
#[inline(always)]
pub fn run(form: &LinearForm, inputs: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    let fits = |input: Option<&[i8]>| input.is_none_or(|input| input.len() == output.len());
    require(!output.is_empty() && fits(inputs[0]) && fits(inputs[1]))?;
    cfg_select! {
        thumb1 => { call(form, inputs, output) }
        _ => { twin(form, inputs, output) }
    }
}

/// What [`run`] computes.
pub fn twin(form: &LinearForm, inputs: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    form.apply(inputs, output);
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn call(form: &LinearForm, [a, b]: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    let (count, output) = (output.len(), output.as_mut_ptr());
    let start = |input: Option<&[i8]>| input.map_or(output.cast_const(), <[i8]>::as_ptr);
    // SAFETY: `run` has checked that all three have `count` elements, and at least one.
    unsafe { assembly(Job { a: start(a), b: start(b), output, count, form }) };
    Ok(())
}

#[cfg(thumb1)]
#[repr(C)]
struct Job<'a> {
    a: *const i8,
    b: *const i8,
    output: *mut i8,
    count: usize,
    form: &'a LinearForm,
}

#[cfg(thumb1)]
const _: () = assert!(in_order!(LinearForm: slopes, offset, shift, min, max));

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(job: Job<'_>) {
    crate::tuned::routine::assembly!(
        ["add_s8.s"],
        thumb2 = cfg!(thumb2),
        form = core::mem::offset_of!(Job<'_>, form),
        offset = core::mem::offset_of!(LinearForm, offset),
        form_bytes = size_of::<LinearForm>(),
    )
}
