//! The bytes of each DSP loop that depend on its shape. The functions follow the assembly's macros.

use std::any::Any;

use dunnock_kernels::tuned::dsp::loops::dense_s8::Scaling;
use dunnock_kernels::tuned::dsp::loops::dw3x3_s8::{self, Place};
use dunnock_kernels::tuned::dsp::loops::widen::{BLOCK, Blocks, loads};
use dunnock_kernels::tuned::dsp::loops::{
    Clamp, Column, Dense, Dw, Dw3x3, Gemm, Gemv, Im2col, Kronecker, Pairs, Pool, Transform,
    Winograd, Zip, gemm_s8, gemv_s8,
};
use dunnock_kernels::tuned::dsp::stream::Format;
use dunnock_kernels::tuned::dsp::{Form, Values};
use dunnock_kernels::tuned::zip::Operation;

use super::when;

/// The greatest offset of a load or a store, and of one that takes two bytes.
const REACH: usize = 4095;
const NARROW_REACH: usize = 124;

pub fn bytes(shape: &dyn Any) -> Option<usize> {
    None.or(shape.downcast_ref().map(gemm))
        .or(shape.downcast_ref().map(gemv))
        .or(shape.downcast_ref().map(column))
        .or(shape.downcast_ref().map(dense))
        .or(shape.downcast_ref().map(dw3x3))
        .or(shape.downcast_ref().map(dw))
        .or(shape.downcast_ref().map(im2col))
        .or(shape.downcast_ref().map(kronecker))
        .or(shape.downcast_ref().map(pairs))
        .or(shape.downcast_ref().map(pool))
        .or(shape.downcast_ref().map(winograd))
        .or(shape.downcast_ref().map(zip))
        .or(shape.downcast_ref().map(|clamp: &Clamp| 8 * clamp.values.size()))
        .or(shape.is::<Transform>().then_some(0))
}

fn advance(bytes: usize) -> usize {
    [0xFF0_0000, 0xF_F000, 0xFFF].iter().map(|mask| when(bytes & mask != 0, 4)).sum()
}

/// A load or a store of a word, between low registers.
fn access(offset: usize) -> usize {
    if offset <= NARROW_REACH && offset.is_multiple_of(4) { 2 } else { 4 }
}

fn requantize(form: Form, sums: usize) -> usize {
    match form {
        Form::Rectified => 12 * sums,
        Form::Signed => 20 * sums,
        Form::General => 12 + 24 * sums,
    }
}

fn widen(
    pixels: usize,
    channels: usize,
    [from, to]: [usize; 2],
    bytewise: bool,
    values: Values,
) -> usize {
    let unrolled = |pixels: usize, channels| {
        let [words, bytes] = loads(channels, bytewise, values);
        let offsets = (0..pixels).flat_map(|pixel| (0..words).map(move |at| pixel * to + 4 * at));
        let words = offsets.map(|offset| match values {
            Values::Int8 => 12 + access(2 * offset) + access(2 * offset + 4),
            _ => 8,
        });
        words.sum::<usize>() + 8 * pixels * bytes
    };
    let Blocks { blocks, after_blocks } = Blocks::of(channels);
    when(blocks > 0, 16 + unrolled(1, BLOCK))
        + unrolled(pixels, after_blocks)
        + advance(pixels * from)
        + advance(2 * pixels * to)
}

/// The same for `sums` that share one `format`'s scale.
fn finish(format: Format, sums: usize) -> usize {
    if format.shift.is_some() { 8 * sums } else { requantize(format.form, sums) }
}

fn gemm(shape @ &Gemm { distance, channels, remainder, format, .. }: &Gemm) -> usize {
    use gemm_s8::Passes;
    let Passes { passes, body, skip, chunk, narrow_passes, narrow_rest, .. } = Passes::of(shape);
    let (general, deep) = (format.is_plain(), format.deep);
    let step = |index: usize| {
        let weights = 2 * access(8 * index + 4 + when(passes == 1, 16));
        42 + access(4 * index + 2 * distance) + weights + when(general, 8)
    };
    let products = (0..body).map(step).sum::<usize>() + when(passes > 1, 20) + when(passes > 2, 12);
    let finish = 2 * finish(format, 2) + if format.shift.is_some() { 2 } else { 4 };
    let narrow_steps = narrow_rest + when(narrow_passes > 0, Passes::NARROW_BODY);
    let narrow = 54
        + narrow_steps * (30 + when(general, 4))
        + when(narrow_passes > 0, 16 + when(deep, 16))
        + when(deep, 16)
        + finish
        + usize::from(remainder) * 8;
    let widen = |pixels| widen(pixels, channels, [channels, distance], false, format.values);
    when(channels > 0, 12 + if channels <= 32 { widen(2) } else { 6 + widen(1) })
        + products
        + 2 * finish
        + when(deep, 36 + when(passes > chunk, 48))
        + when(skip > 0, 14 + when(shape.interleaved, 8))
        + when(remainder == 3, 10)
        + when(matches!(remainder, 1 | 2), narrow)
}

fn kronecker(shape @ &Kronecker { columns, steps, pitch, .. }: &Kronecker) -> usize {
    let inputs = if pitch <= 60 { 3 + 2 * columns } else { 4 + 4 * columns };
    let step = |index: usize| inputs + 2 * access(8 * index + 4) + 8 * columns;
    (0..shape.body() * steps).map(step).sum::<usize>() + 54 * columns
}

fn pairs(&Pairs { phases, pitch, .. }: &Pairs) -> usize {
    (0..phases * pitch).map(|word| 12 + access(4 * word)).sum()
}

fn winograd(shape: &Winograd) -> usize {
    let step = |index: usize| 88 + 2 * access(4 * index + 2 * shape.distance);
    (1..=shape.body()).map(step).sum::<usize>() + 4 * finish(shape.format, 2)
}

fn gemv(shape @ &Gemv { depth, widened, format, wide_loads, .. }: &Gemv) -> usize {
    let gemv_s8::Passes { passes, body, rest, .. } = gemv_s8::Passes::of(shape);
    let general = format.is_plain();
    let step = 24 + when(general, 8);
    let quad = |index: usize| {
        let weights = if wide_loads { 4 + when(general, 4) } else { 4 * access(16 * index + 12) };
        2 * step + if widened { 4 } else { 10 } + weights + when(!wide_loads && !general, 4)
    };
    let quads = |count| (0..count).map(quad).sum::<usize>();
    when(passes > 0, quads(body) + 24 + when(format.deep, 36))
        + quads(rest)
        + (depth % 4).div_ceil(2) * (step + 16 + when(!wide_loads, 4))
        + 4 * finish(format, 1)
        + when(format.deep, 32)
}

fn dense(shape @ &Dense { depth, whole, remainder, scaling, signed, deep, .. }: &Dense) -> usize {
    let (octets, general) = (depth / 8, scaling == Scaling::General);
    let group = |channels: usize, body: usize| {
        let pairs = channels.div_ceil(2);
        let step = pairs * (14 + when(general, 4));
        let finish = match scaling {
            _ if shape.partial => 0,
            Scaling::Compact => 20 + 2 * (14 + when(signed, 4)),
            _ => 4 + 2 * requantize(shape.form(), 1) + when(general, 8),
        };
        octets.min(body) * (4 * step + 24)
            + when(octets > body, 20)
            + (depth % 8).div_ceil(2) * (step + 12)
            + pairs * (8 + finish + when(deep, 16))
            + when(deep && octets > 60, 36 + 16 * pairs)
            + 4 * channels
            + 24
    };
    when(whole, group(scaling.group(), shape.body()))
        + when(remainder > 0, group(remainder.into(), shape.remainder_body()))
}

fn dw3x3(shape: &Dw3x3) -> usize {
    let dw3x3_s8::Passes { columns, passes, body, rest } = dw3x3_s8::Passes::of(shape);
    let (stride, padding) = (usize::from(shape.stride), usize::from(shape.padding));
    let pixel = shape.channels * shape.values.size();
    let rows = if matches!(shape.place, Place::Middle) { 3 } else { 2 };
    let (products, output_step) = (4 * (rows - 1), pixel * shape.multiplier);
    // A pointer moves on whenever an offset would be out of reach.
    let moves = |step: usize, count: usize| advance(REACH + step) * (count / (REACH / step + 1));
    let looped = when(passes > 0, body);
    let written = 2 + looped + rest;
    let farthest = ((written - 1) * pixel).min(REACH);
    let far_rows = (1..rows).filter(|row| farthest + row * shape.pitch > REACH).count();
    let column = |column: usize| {
        let is_inside = (padding..padding + shape.inputs).contains(&column);
        let starts = column.is_multiple_of(stride);
        let continues = (column + 1).is_multiple_of(stride) && (1..columns - 1).contains(&column);
        4 + when(is_inside, 4 * (rows + far_rows))
            + when(
                starts && column >= 2,
                products
                    + if shape.shift.is_some() || shape.values != Values::Int8 {
                        12
                    } else {
                        20 + when(shape.signed, 4)
                    },
            )
            + when(continues, products)
            + when(starts && column < columns - 2, products)
    };
    (0..2 + looped).chain(columns - rest..columns).map(column).sum::<usize>()
        + moves(pixel, written)
        + moves(output_step, written / stride)
        + when(rows == 2, 28)
        + when(passes > 0, 32)
        + when(shape.row_step > 0, 20)
}

fn dw(shape: &Dw) -> usize {
    let &Dw { pixels, first, end, stride, dilation, .. } = shape;
    let channels = shape.pixel_bytes();
    let (mut bytes, mut held, mut moved) = (0, [None; 5], 0);
    let mut taps = Vec::from_iter(0..shape.width);
    taps.sort_by_key(|tap| tap * dilation % stride);
    for tap in taps {
        let positions = (0..pixels).map(|pixel| pixel * stride + tap * dilation);
        let positions = Vec::from_iter(positions.filter(|at| (first..end).contains(at)));
        bytes += when(!positions.is_empty(), 4) + 4 * positions.len();
        for position in positions {
            if held[position / stride % 5].replace(position) != Some(position) {
                let offset = (position - first) * channels;
                if offset + 255 < moved || offset > moved + REACH {
                    bytes += advance(offset.abs_diff(moved));
                    moved = offset;
                }
                bytes += 4 + when(shape.zero_point != 0, 4);
            }
        }
    }
    let output_step = channels * shape.multiplier;
    let store = 4 + when((pixels - 1) * output_step > REACH, 8);
    bytes + pixels * (2 + requantize(shape.form, 1) + store) + when(shape.height > 1, 16)
}

fn column(&Column { taps, pitch, form, .. }: &Column) -> usize {
    64 * (taps / 2)
        + 32 * (taps % 2)
        + 12 * (taps * pitch / REACH).min(taps)
        + 4 * requantize(form, 1)
}

fn im2col(shape: &Im2col) -> usize {
    let steps = [shape.input_step, shape.output_step];
    let counts = [8, 4, 2, 1].into_iter().filter(|&count| count <= shape.unroll());
    counts.map(|count| 6 + widen(count, shape.channels, steps, shape.bytewise, shape.values)).sum()
}

fn pool(shape: &Pool) -> usize {
    shape.block_words() * if shape.average { 64 } else { 20 } + when(shape.average, 8)
}

fn zip(shape: &Zip) -> usize {
    5 * match shape.operation {
        Operation::Product | Operation::Difference => 2,
        Operation::Sum | Operation::SquaredDifference => 20,
    }
}
