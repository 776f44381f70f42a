//! One vector of bytes by rows of bytes, four at a time. It has no shape.

use dunnock_core::Fault;

use crate::tuned::matmul;

/// Does [`RowDots::dots`](matmul::RowDots::dots). Each row is loaded as words from its start on.
#[inline(always)]
pub fn run(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
    cfg_select! { dsp => { call(values, rows, sums) } _ => { twin(values, rows, sums) } }
}

/// What [`run`] computes.
pub fn twin(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
    matmul::groups(values, rows, sums)?;
    matmul::dots(values, rows, sums)
}

#[cfg(dsp)]
#[inline(always)]
fn call(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
    let groups = matmul::groups(values, rows, sums)?;
    // SAFETY: the rows and the sums hold that many groups, and no count is zero.
    unsafe { assembly(values.as_ptr(), rows.as_ptr(), sums.as_mut_ptr(), values.len(), groups) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    values: *const i8,
    rows: *const i8,
    sums: *mut i32,
    depth: usize,
    groups: usize,
) {
    crate::tuned::routine::assembly!(["dot_s8.s"],)
}
