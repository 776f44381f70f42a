//! Looks bytes up in a table, a vector at a time. It has no shape.

use dunnock_core::Fault;

/// Computes all of `output`. An input of `None` lies there.
#[inline(always)]
pub fn run(table: &[u8], input: Option<&[u8]>, output: &mut [u8]) -> Result<(), Fault> {
    cfg_select! { helium => { call(table, input, output) } _ => { twin(table, input, output) } }
}

#[inline(always)]
fn check(table: &[u8], input: Option<&[u8]>, output: &[u8]) -> Result<(), Fault> {
    let fits = input.is_none_or(|input| input.len() == output.len());
    if fits && table.len() >= 256 && !output.is_empty() { Ok(()) } else { Err(Fault::Buffer) }
}

/// What [`run`] computes.
pub fn twin(table: &[u8], input: Option<&[u8]>, output: &mut [u8]) -> Result<(), Fault> {
    check(table, input, output)?;
    for (index, slot) in output.iter_mut().enumerate() {
        let byte = input.and_then(|input| input.get(index)).unwrap_or(slot);
        *slot = *table.get(usize::from(*byte)).ok_or(Fault::Buffer)?;
    }
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call(table: &[u8], input: Option<&[u8]>, output: &mut [u8]) -> Result<(), Fault> {
    check(table, input, output)?;
    let (to, length) = (output.as_mut_ptr(), output.len());
    // SAFETY: both hold `length` bytes, there are some, and the table has an entry for any byte.
    unsafe { assembly(input.map_or(to.cast_const(), <[u8]>::as_ptr), to, length, table.as_ptr()) };
    Ok(())
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(input: *const u8, output: *mut u8, length: usize, table: *const u8) {
    crate::tuned::routine::assembly!(["lookup_u8.s"],)
}
