//! Packs layers for the kernels of the DSP extension. Costs are cycles of a Cortex-M4.

mod blocks;
mod channels;
mod column;
mod compact;
mod conv;
mod dense;
mod depthwise;
mod depthwise_3x3;
mod gemm;
mod kronecker;
mod matmul;
mod one_shift;
mod pointwise;
mod pool;
mod requantize;
mod stream;
mod winograd;
pub mod zip;

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::Routine;
use dunnock_kernels::tuned::dsp::loops::Clamp;
use dunnock_kernels::tuned::dsp::{
    Depthwise, HalfwordDots, Lstm, NibbleDots, Nibbles, TileRun, Values,
};

use super::{Candidate, Numbers, Spec, dots};
use crate::target::{Target, Timing};
use crate::task::{Kernel, Literal, Markers, literal, struct_literal, variants};

literal!(tuned::dsp::HalfwordDots {});
literal!(tuned::dsp::Lstm {});
literal!(tuned::dsp::NibbleDots {});

/// The cycles of a group of channels in a dense layer, and of each of its inputs.
const HALFWORD_CYCLES: [f64; 2] = [160.0, 5.35];
const NIBBLE_CYCLES: [f64; 2] = [200.0, 5.9];

pub fn offer(spec: &Spec, target: &Target) -> Vec<Candidate> {
    match spec {
        Spec::Conv(spec) => pointwise::candidates(spec, target).unwrap_or_else(|| {
            let mut candidates = conv::candidates(spec, target);
            if let Some(spec) = spec.int8() {
                candidates.extend(winograd::candidates(&spec, target));
                candidates.extend(kronecker::candidate(&spec, target));
            }
            candidates
        }),
        Spec::Depthwise(spec) => {
            let three = depthwise_3x3::candidate(spec, target);
            let others = [depthwise::candidate(spec, target), column::candidate(spec, target)];
            three.into_iter().chain(others.into_iter().flatten()).collect()
        }
        Spec::Dense(Numbers::Int8(filters)) => dense::candidate(filters, target)
            .into_iter()
            .chain(dense::piecewise(filters, target))
            .collect(),
        Spec::Dense(Numbers::Int4(filters)) => {
            dots::int4::<NibbleDots>(filters, NIBBLE_CYCLES).into_iter().collect()
        }
        Spec::Dense(Numbers::Int16(filters)) => {
            dots::int16::<HalfwordDots>(filters, HALFWORD_CYCLES).into_iter().collect()
        }
        Spec::MatMul(spec) if !target.strict_align || spec.numbers.size().1.is_multiple_of(4) => {
            Vec::from_iter(matmul::candidate(spec, target))
        }
        Spec::Pool(spec) => pool::candidate(spec, target).into_iter().collect(),
        Spec::Lstm(spec) => {
            Vec::from_iter(spec.tuned::<Lstm>([[650.0, 190.0, 1.49], [650.0, 200.0, 1.3]]))
        }
        _ => Vec::new(),
    }
}

/// Whether LDRD is quicker than two LDRs. On the M4 those overlap the loads around them, and on the M33
/// they take as long.
fn wide_loads(target: &Target) -> bool {
    target.timing == Timing::M7
}

/// Whether loading the whole words of pixels with so many `channels` would fault.
fn words_would_fault(channels: usize, values: Values, target: &Target) -> bool {
    let bytes = channels * values.size();
    target.strict_align && bytes > 4 && !bytes.is_multiple_of(4)
}

/// The pass that a clamp needs, if saturating does not do it.
fn clamp(
    OutputRange { min, max, .. }: OutputRange,
    values: Values,
    target: &Target,
) -> Option<Routine<Clamp>> {
    // Where the limits cross, the upper one wins.
    let min = min.min(max);
    let shape =
        Clamp { min: min as i16, max: max as i16, values, strict_align: target.strict_align };
    ((min, max) != values.range()).then(|| shape.on_host().expect("the limits are in order"))
}

/// The cycles of that pass for each output.
fn clamp_cycles(clamp: Option<Routine<Clamp>>) -> f64 {
    if clamp.is_some() { 2.5 } else { 0.0 }
}

impl Literal for Nibbles {
    fn literal(&self, markers: &mut Markers) -> String {
        format!("kernels::tuned::dsp::Nibbles::new({})", self.words.literal(markers))
    }
}

impl Kernel for Depthwise<Vec<TileRun>> {
    fn name(&self) -> &'static str {
        "dsp::Depthwise"
    }
}

impl Literal for Depthwise<Vec<TileRun>> {
    fn literal(&self, markers: &mut Markers) -> String {
        let Self { window, line, runs, clamp } = self;
        let fields = [
            ("window", window.literal(markers)),
            ("line", line.literal(markers)),
            ("runs", runs.literal(markers)),
            ("clamp", clamp.literal(markers)),
        ];
        let path = format!(
            "kernels::tuned::dsp::Depthwise::<[kernels::tuned::dsp::TileRun; {}]>",
            runs.len()
        );
        struct_literal(path, &fields)
    }
}

literal!(tuned::dsp::Conv {
    window,
    line,
    pixel_bytes,
    zero_point,
    groups,
    group_outputs,
    group_words,
    blocks,
    strip,
    phases,
    column_step,
    window_step,
    im2col,
    gemm,
    gemv,
    clamp,
});
literal!(tuned::dsp::Blocks { count, outputs, words, staged, nibbles });
literal!(tuned::dsp::Dense { dense, clamp });
literal!(tuned::dsp::PiecewiseDense { pieces, partial, last, clamp });
literal!(tuned::dsp::Depthwise3x3 { rows, middle_end, depth, top, middle, bottom, clamp });
literal!(tuned::dsp::Kronecker { window, pairs, tiles, body, last, clamp });
literal!(tuned::dsp::Pointwise { outputs, blocks, strip, im2col, gemm, gemv, clamp });
literal!(tuned::dsp::Pool { window, pool, clamp });
literal!(tuned::dsp::TileRun { end, dw });
literal!(tuned::dsp::Winograd {
    window,
    channels,
    zero_point,
    blocks,
    strip,
    transform,
    winograd,
    clamp,
});

literal!(tuned::dsp::loops::Clamp { min, max, values, strict_align });
literal!(tuned::dsp::loops::Dense {
    depth,
    whole,
    remainder,
    scaling,
    signed,
    deep,
    shift,
    partial,
    dual_issue
});
literal!(tuned::dsp::loops::Dw {
    pixels,
    first,
    end,
    height,
    width,
    stride,
    dilation,
    channels,
    multiplier,
    pitch,
    zero_point,
    form,
    values,
    wide_loads,
});
literal!(tuned::dsp::loops::Dw3x3 {
    inputs,
    outputs,
    channels,
    multiplier,
    pitch,
    row_step,
    stride,
    padding,
    place,
    input_zero_point,
    output_zero_point,
    signed,
    shift,
    values,
    wide_loads,
});
literal!(tuned::dsp::loops::Gemm { steps, distance, channels, remainder, format, interleaved });
literal!(tuned::dsp::loops::Gemv { depth, widened, unroll, format, wide_loads });
literal!(tuned::dsp::loops::Im2col { channels, input_step, output_step, bytewise, values });
literal!(tuned::dsp::loops::Kronecker { columns, lines, steps, pitch, filter, channels, shift });
literal!(tuned::dsp::loops::Pairs { length, padding, phases, pitch, zero_point });
literal!(tuned::dsp::loops::Pool { channels, pitch, stride, average });
literal!(tuned::dsp::loops::Transform { plane });
literal!(tuned::dsp::loops::Winograd { steps, distance, plane, format });
literal!(tuned::dsp::stream::Format { form, deep, shift, values });
variants!(tuned::dsp::Form);
variants!(tuned::dsp::Values);
variants!(tuned::dsp::loops::dense_s8::Scaling);
variants!(tuned::dsp::loops::dw3x3_s8::Place);
