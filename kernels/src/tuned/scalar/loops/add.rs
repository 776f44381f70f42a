//! The loop of an ADD that the compiler has reduced to one linear form.

use dunnock_core::Fault;

use super::require;
use crate::tuned::scalar::Add;

/// The arguments of the assembly. It reads each pair of inputs before it writes their output.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job<'a> {
    pub a: *const i8,
    pub b: *const i8,
    pub output: *mut i8,
    pub count: usize,
    pub form: &'a Add,
}

/// Adds two inputs, of which one that is `None` lies in `output`.
#[inline(always)]
pub fn sum(form: &Add, inputs: [Option<&[i8]>; 2], output: &mut [i8]) -> Result<(), Fault> {
    let fits = |input: Option<&[i8]>| input.is_none_or(|input| input.len() == output.len());
    require(!output.is_empty() && fits(inputs[0]) && fits(inputs[1]))?;
    run(form, inputs, output);
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn run(form: &Add, [a, b]: [Option<&[i8]>; 2], output: &mut [i8]) {
    let (count, output) = (output.len(), output.as_mut_ptr());
    let start = |input: Option<&[i8]>| input.map_or(output.cast_const(), <[i8]>::as_ptr);
    // SAFETY: `sum` has checked that all three have `count` elements, and at least one.
    unsafe { super::assembly::add(Job { a: start(a), b: start(b), output, count, form }) }
}

#[cfg(not(thumb1))]
fn run(form: &Add, inputs: [Option<&[i8]>; 2], output: &mut [i8]) {
    for (index, output) in output.iter_mut().enumerate() {
        let [a, b] = inputs.map(|input| i32::from(input.map_or(*output, |input| input[index])));
        let products = a.wrapping_mul(form.slopes[0]).wrapping_add(b.wrapping_mul(form.slopes[1]));
        let sum = products.wrapping_add(form.offset).wrapping_shr(form.shift);
        *output = sum.max(form.min).min(form.max) as i8;
    }
}
