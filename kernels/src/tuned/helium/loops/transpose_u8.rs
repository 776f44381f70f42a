//! Gathers columns of bytes into rows. It has no shape.

use dunnock_core::Fault;

use crate::base::part;

/// The longest row, as eight of them are reached by offsets of 16 bits.
pub const MAX_PITCH: usize = 1 << 13;

/// Writes the first `columns` of `input`, one after another. It has so many `rows`, `pitch` apart.
#[inline(always)]
pub fn run(
    input: &[u8],
    output: &mut [u8],
    [rows, pitch, columns]: [usize; 3],
) -> Result<(), Fault> {
    cfg_select! {
        helium => { call(input, output, [rows, pitch, columns]) }
        _ => { twin(input, output, [rows, pitch, columns]) }
    }
}

#[inline(always)]
fn check(input: &[u8], output: &[u8], [rows, pitch, columns]: [usize; 3]) -> Result<(), Fault> {
    if rows == 0 || columns == 0 || pitch > MAX_PITCH {
        return Err(Fault::Shape);
    }
    part(input, (rows - 1).saturating_mul(pitch), columns)?;
    part(output, 0, rows.saturating_mul(columns)).map(drop)
}

/// What [`run`] computes.
pub fn twin(
    input: &[u8],
    output: &mut [u8],
    counts @ [rows, pitch, columns]: [usize; 3],
) -> Result<(), Fault> {
    check(input, output, counts)?;
    for (index, slot) in output.iter_mut().take(rows * columns).enumerate() {
        *slot = *input.get(index % rows * pitch + index / rows).ok_or(Fault::Buffer)?;
    }
    Ok(())
}

#[cfg(helium)]
#[inline(always)]
fn call(
    input: &[u8],
    output: &mut [u8],
    counts @ [rows, pitch, columns]: [usize; 3],
) -> Result<(), Fault> {
    check(input, output, counts)?;
    // SAFETY: `check` has held each slice to what the code touches, and no count is zero.
    unsafe { assembly(input.as_ptr(), output.as_mut_ptr(), rows, pitch, columns) };
    Ok(())
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    input: *const u8,
    output: *mut u8,
    rows: usize,
    pitch: usize,
    columns: usize,
) {
    crate::tuned::routine::assembly!(["transpose_u8.s"],)
}
