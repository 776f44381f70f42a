//! From the sums of an LSTM's gates to its new state.

#[cfg(dsp)]
use core::mem::offset_of;

use dunnock_core::Fault;

use crate::general::recurrent::{CHUNK, Finish, GATES, GateRescale, Rescale, RescaleOnce};
use crate::tuned::routine::in_order;

/// A rescaling that the assembly has a form for.
pub trait Assembled: GateRescale + sealed::Sealed {}
impl Assembled for Rescale {}
impl Assembled for RescaleOnce {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Rescale {}
    impl Sealed for super::RescaleOnce {}
}

/// Updates up to [`CHUNK`] cells. `sums` has the input's row for each, and [`CHUNK`] rows after that
/// the hidden state's; it is overwritten.
#[inline(always)]
pub fn run<R: Assembled>(
    constants: &Finish<R>,
    sums: &mut [[i32; GATES]],
    memory: &mut [i16],
    output: &mut [R::Value],
) -> Result<(), Fault> {
    cfg_select! {
        dsp => { call(constants, sums, memory, output) }
        _ => { twin(constants, sums, memory, output) }
    }
}

#[inline(always)]
fn check<V>(sums: &[[i32; GATES]], memory: &[i16], output: &[V]) -> Result<(), Fault> {
    let cells = output.len();
    let fits = matches!(cells, 1..=CHUNK) && memory.len() == cells && sums.len() == cells + CHUNK;
    if fits { Ok(()) } else { Err(Fault::Buffer) }
}

/// What [`run`] computes.
pub fn twin<R: Assembled>(
    constants: &Finish<R>,
    sums: &mut [[i32; GATES]],
    memory: &mut [i16],
    output: &mut [R::Value],
) -> Result<(), Fault> {
    check(sums, memory, output)?;
    constants.apply(sums, memory, output)
}

#[cfg(dsp)]
fn call<R: Assembled>(
    constants: &Finish<R>,
    sums: &mut [[i32; GATES]],
    memory: &mut [i16],
    output: &mut [R::Value],
) -> Result<(), Fault> {
    check(sums, memory, output)?;
    let (sums, cells) = (sums.as_mut_ptr(), output.len());
    let (memory, output) = (memory.as_mut_ptr(), output.as_mut_ptr());
    // SAFETY: each of the cells has its two rows of sums, its memory and its output. Every index
    // into the segments is saturated to fit them, whatever the constants.
    unsafe { assembly(sums, sums.wrapping_add(cells), memory, output, constants, &SEGMENTS) };
    Ok(())
}

/// A piece of the logistic function: its slope, and then `2^15 - 1` less its start. One SMUAD
/// interpolates in that, and adds the half that rounds a logistic value.
#[cfg(dsp)]
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Segment([i16; 2]);

#[cfg(dsp)]
static SEGMENTS: [Segment; 256] = {
    use crate::math::SIGMOID_SAMPLES;

    let (mut segments, mut index) = ([Segment([0, i16::MIN]); 256], 0);
    while index < 255 {
        let (start, end) = (SIGMOID_SAMPLES[index] as i32, SIGMOID_SAMPLES[index + 1] as i32);
        segments[index] = Segment([(end - start) as i16, (32767 - start) as i16]);
        index += 1;
    }
    segments
};

const _: () = assert!(in_order!(Rescale: left, fraction, minus_half, right));
const _: () = assert!(in_order!(RescaleOnce: factor, offset, shift));

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<R: Assembled>(
    sums: *mut [i32; GATES],
    sums_end: *mut [i32; GATES],
    memory: *mut i16,
    output: *mut R::Value,
    constants: &Finish<R>,
    segments: &[Segment; 256],
) {
    crate::tuned::routine::assembly!(
        ["lstm_finish_s8.s"],
        chunk = CHUNK,
        row = size_of::<[i32; GATES]>(),
        rescales = offset_of!(Finish<R>, rescales),
        gate_rescales = size_of::<[R; 2]>(),
        wide = size_of::<R::Value>() == 2,
        to_memory = offset_of!(Finish<R>, update.to_memory),
        to_hidden = offset_of!(Finish<R>, update.to_hidden),
        max = offset_of!(Finish<R>, update.max),
        min = offset_of!(Finish<R>, update.min),
        factor = offset_of!(Finish<R>, update.factor),
        half = offset_of!(Finish<R>, update.half),
        shift = offset_of!(Finish<R>, update.shift),
        zero_point = offset_of!(Finish<R>, zero_point),
        fraction = offset_of!(Rescale, fraction),
        minus_half = offset_of!(Rescale, minus_half),
        right = offset_of!(Rescale, right),
    )
}
