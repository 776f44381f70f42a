//! Packs layers for the kernels of the DSP extension. Costs are cycles of a Cortex-M4.

mod blocks;
mod compact;
mod conv;
mod dense;
mod depthwise;
mod depthwise_3x3;
mod gemm;
mod one_shift;
mod pointwise;
mod pool;
mod requantize;
mod stream;
mod winograd;

use dunnock_kernels::tuned::Routine;
use dunnock_kernels::tuned::dsp::loops::Clamp;
use dunnock_kernels::tuned::dsp::{Depthwise, Lstm, TileRun};

use super::{Candidate, Numbers, Spec};
use crate::target::{Target, Timing};
use crate::task::{Kernel, Literal, Markers, literal, struct_literal, variants};

literal!(tuned::dsp::Lstm {});

pub fn offer(spec: &Spec, target: &Target) -> Vec<Candidate> {
    match spec {
        Spec::Conv(spec) if let Some(spec) = &spec.int8() => {
            pointwise::candidates(spec, target).unwrap_or_else(|| {
                conv::candidates(spec, target).into_iter().chain(winograd::candidates(spec, target)).collect()
            })
        }
        Spec::Depthwise(spec) if let Some(spec) = &spec.int8() => {
            let three = depthwise_3x3::candidate(spec, target);
            three.into_iter().chain(depthwise::candidate(spec, target)).collect()
        }
        Spec::Dense(Numbers::Int8(filters)) => {
            dense::candidate(filters, target).into_iter().collect()
        }
        Spec::Pool(spec) => pool::candidate(spec, target).into_iter().collect(),
        Spec::Lstm(spec) => spec.tuned::<Lstm>([650.0, 190.0, 1.49]).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Whether LDRD is quicker than two LDRs. On the M4 those overlap the loads around them.
fn wide_loads(target: &Target) -> bool {
    target.timing != Timing::M4
}

/// Whether loading the whole words of pixels with so many `channels` would fault.
fn words_would_fault(channels: usize, target: &Target) -> bool {
    target.strict_align && channels > 4 && !channels.is_multiple_of(4)
}

/// The pass that a clamp needs, if saturating to a byte does not do it.
fn clamp(min: i32, max: i32, target: &Target) -> Option<Routine<Clamp>> {
    // Where the limits cross, the upper one wins.
    let (min, max) = (min.min(max) as i8, max as i8);
    let shape = Clamp { min, max, strict_align: target.strict_align };
    ((min, max) != (i8::MIN, i8::MAX)).then(|| shape.on_host().expect("the limits are in order"))
}

/// The cycles of that pass for each output.
fn clamp_cycles(clamp: Option<Routine<Clamp>>) -> f64 {
    if clamp.is_some() { 2.5 } else { 0.0 }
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
    input_channels,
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
literal!(tuned::dsp::Blocks { count, outputs, words, staged });
literal!(tuned::dsp::Dense { dense, clamp });
literal!(tuned::dsp::Depthwise3x3 { rows, middle_end, depth, top, middle, bottom, clamp });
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

literal!(tuned::dsp::loops::Clamp { min, max, strict_align });
literal!(tuned::dsp::loops::Dense { depth, whole, remainder, scaling, signed, deep, dual_issue });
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
    wide_loads,
});
literal!(tuned::dsp::loops::Gemm { steps, distance, channels, remainder, format, interleaved });
literal!(tuned::dsp::loops::Gemv { depth, widened, unroll, format, wide_loads });
literal!(tuned::dsp::loops::Im2col { channels, input_step, output_step, bytewise });
literal!(tuned::dsp::loops::Pool { channels, pitch, stride, average });
literal!(tuned::dsp::loops::Transform { plane });
literal!(tuned::dsp::loops::Winograd { steps, distance, plane, format });
literal!(tuned::dsp::stream::Format { form, deep, shift });
variants!(tuned::dsp::Form);
variants!(tuned::dsp::loops::dense_s8::Scaling);
variants!(tuned::dsp::loops::dw3x3_s8::Place);
