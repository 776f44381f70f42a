//! Copies evenly spaced runs of bytes.

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::Fault;

use super::holds;
use crate::base::{CopyRuns, part_mut};
use crate::tuned::plain::Isa;

/// Copies `count` runs from the start of `from` to that of `to`.
#[inline(always)]
pub fn run(
    isa: Isa,
    runs: CopyRuns,
    count: usize,
    from: &[i8],
    to: &mut [i8],
) -> Result<(), Fault> {
    holds(from, [count, runs.from_stride], runs.bytes)?;
    let to = covered(runs, count, to)?;
    match (isa, runs.bytes) {
        #[cfg(helium)]
        (Isa::Helium, _) => call(helium_assembly, runs, count, from, to),
        #[cfg(dsp)]
        (Isa::Dsp, 16..) => call(dsp_assembly::<16>, runs, count, from, to),
        #[cfg(dsp)]
        (Isa::Dsp, 8..) => call(dsp_assembly::<8>, runs, count, from, to),
        #[cfg(dsp)]
        (Isa::Dsp, 4..) => call(dsp_assembly::<4>, runs, count, from, to),
        (Isa::Scalar, _) => runs.run::<true>(cast_slice(from), 0, to),
        _ => runs.run::<false>(cast_slice(from), 0, to),
    }
}

/// What [`run`] computes.
pub fn twin(_: Isa, runs: CopyRuns, count: usize, from: &[i8], to: &mut [i8]) -> Result<(), Fault> {
    runs.twin(cast_slice(from), 0, covered(runs, count, to)?)
}

/// `to`, up to the end of the last run.
#[inline(always)]
fn covered(runs: CopyRuns, count: usize, to: &mut [i8]) -> Result<&mut [u8], Fault> {
    if count == 0 || runs.bytes == 0 || runs.bytes > runs.to_stride {
        return Err(Fault::Shape);
    }
    let length = count.wrapping_sub(1).saturating_mul(runs.to_stride).saturating_add(runs.bytes);
    part_mut(cast_slice_mut(to), 0, length)
}

/// Takes the source, the target, the bytes of a run, the runs, and the two strides.
#[cfg(dsp)]
type Assembly = unsafe extern "C" fn(*const i8, *mut u8, usize, usize, usize, usize);

#[cfg(dsp)]
#[inline(always)]
fn call(
    assembly: Assembly,
    runs: CopyRuns,
    count: usize,
    from: &[i8],
    to: &mut [u8],
) -> Result<(), Fault> {
    let CopyRuns { bytes, from_stride, to_stride } = runs;
    // SAFETY: both slices hold all the runs, and a run is as long as the body needs.
    unsafe { assembly(from.as_ptr(), to.as_mut_ptr(), bytes, count, from_stride, to_stride) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn dsp_assembly<const CHUNK: usize>(
    _: *const i8,
    _: *mut u8,
    _: usize,
    _: usize,
    _: usize,
    _: usize,
) {
    crate::tuned::routine::assembly!(["runs_u8_dsp.s"], thumb2 = true, chunk = CHUNK)
}

#[cfg(helium)]
#[unsafe(naked)]
unsafe extern "C" fn helium_assembly(
    _: *const i8,
    _: *mut u8,
    _: usize,
    _: usize,
    _: usize,
    _: usize,
) {
    crate::tuned::routine::assembly!(["runs_u8_helium.s"], thumb2 = true)
}
