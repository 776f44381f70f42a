//! The bytes of each Helium loop that depend on its shape. The functions follow the assembly's macros.

use std::any::Any;

use dunnock_kernels::tuned::helium::loops::gemm_s8::Passes;
use dunnock_kernels::tuned::helium::loops::{Dw, Gemm, Gemv, Im2col, Lanes, Pool, Reduction, Zip};
use dunnock_kernels::tuned::helium::{Form, Types};
use dunnock_kernels::tuned::zip::Operation;

use super::when;

/// The bytes of a vector.
const VECTOR: usize = 16;
/// The greatest offset of a vector's load or store.
const REACH: usize = 127;

pub fn bytes(shape: &dyn Any) -> Option<usize> {
    None.or(shape.downcast_ref().map(gemm))
        .or(shape.downcast_ref().map(gemv))
        .or(shape.downcast_ref().map(dw))
        .or(shape.downcast_ref().map(im2col))
        .or(shape.downcast_ref().map(pool))
        .or(shape.downcast_ref().map(zip))
}

fn repeat(count: usize, unroll: usize, body: usize) -> usize {
    if count >= 2 * unroll { 12 + (unroll + count % unroll) * body } else { count * body }
}

/// What a form takes beyond the shortest.
fn requantize(form: Form, vectors: usize) -> usize {
    match form {
        Form::HighWord => 0,
        Form::Rectified => 8 + 4 * vectors,
        Form::Signed => 12 + 8 * vectors,
        Form::General | Form::Wide => 40 + 20 * vectors,
    }
}

/// The further code for the nibbles of four lanes: in a chunk, and at the end.
fn nibbles(types: Types) -> [usize; 2] {
    [when(types == Types::Int4Apart, 16), when(types.sharing() == 2, 20)]
}

fn gemm(shape @ &Gemm { depth, step, channels, pitch, types, form }: &Gemm) -> usize {
    let (Passes { head, passes, body }, [in_chunk, at_end]) = (Passes::of(shape), nibbles(types));
    let written = head + depth.div_ceil(VECTOR) - passes.saturating_sub(1) * body;
    let finish =
        requantize(form, 2) + at_end + when(channels < 4, 16 * channels) + when(pitch > REACH, 8);
    written * (56 + in_chunk)
        + when(passes > 0, 16)
        + when(!depth.is_multiple_of(VECTOR), 14)
        + 2 * finish
        + when(channels >= 4, 32)
        + when(depth > 32, 8)
        + when(step > REACH / 2, 8)
        + when(step > REACH, 12)
}

fn gemv(shape @ &Gemv { depth, stored, types, form, .. }: &Gemv) -> usize {
    let (quads, held, [in_chunk, at_end]) = (shape.width() / 4, shape.held(), nibbles(types));
    let chunk = 4 + quads * (32 + in_chunk);
    repeat(depth.div_ceil(VECTOR) - held, shape.unroll(), chunk)
        + held * chunk
        + when(!depth.is_multiple_of(VECTOR), 10)
        + quads * (24 + at_end)
        + requantize(form, quads)
        + if stored < 4 { 6 * stored } else { 20 }
}

fn dw(shape @ &Dw { rows, columns, lanes, overlap, paired, form }: &Dw) -> usize {
    let (taps, wide) = (shape.taps(), lanes.channels() == VECTOR);
    let paired = paired || lanes == Lanes::Halfwords;
    let input = if lanes.sharing() == 0 { 4 } else { 8 };
    let first = input + if wide { 16 } else { 4 };
    let odd = 12 + input + when(wide, 8) + if paired { 8 } else { 16 };
    let even = 8 + if wide && paired { input + 20 } else { when(wide, 12) + first };
    let pairs = match shape.is_tabled() {
        true => 56 + repeat((taps - 1) / 2, 4, 8 + odd + even) + repeat(columns, 4, 6),
        false => (taps - 1) / 2 * (odd + even) + 4 * taps,
    };
    first
        + pairs
        + when(taps.is_multiple_of(2), odd + 4)
        + when(wide, 52)
        + requantize(form, lanes.channels() / 4)
        + when(overlap > 0, 20 + 4 * if shape.is_tabled() { 1 } else { taps })
        + repeat(rows, 4, 22)
        + when(matches!(lanes, Lanes::TwoPixels), 112)
}

fn im2col(&Im2col { rows, columns, run }: &Im2col) -> usize {
    let slices = run.div_ceil(VECTOR);
    let (copy, fill) = (repeat(slices - 1, 6, 8) + 10, repeat(slices - 1, 6, 4) + 4);
    let (inside, beside) = if slices > 4 { (2, 1) } else { (5, 2) };
    copy + repeat(rows - 1, inside, copy)
        + when(slices > 1, 52 + repeat(rows, beside, 14 + copy + fill))
        + repeat(rows, 2, 30 + when(run > REACH, 4))
        + when(columns > 1, 36)
}

fn pool(&Pool { channels, reduction, unrolled }: &Pool) -> usize {
    let short = !channels.is_multiple_of(reduction.lanes());
    let (include, finish) = match reduction {
        Reduction::Max => (4, 0),
        Reduction::WideMean => (4, 16),
        Reduction::Mean => (16, 64),
    };
    let tap = 4 + when(short, 4) + when(channels > REACH, 4) + when(channels > 0xFFF, 4) + include;
    unrolled.map_or(18 + tap, |[rows, columns]| rows * (2 + columns * tap))
        + finish
        + when(short, 10)
        + when(channels > reduction.lanes(), 10)
}

fn zip(shape: &Zip) -> usize {
    when(matches!(shape.operation, Operation::Sum | Operation::SquaredDifference), 20)
        + when(shape.size == 1, 12)
}
