//! Pointwise convolutions.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::Pointwise;
use dunnock_kernels::tuned::dsp::loops::{Gemm, Gemv};
use dunnock_kernels::tuned::dsp::stream::GROUP;

use super::stream::{Stream, vector_order, widening_cycles};
use super::{clamp, clamp_cycles, wide_loads, words_would_fault};
use crate::select::{Candidate, ConvSpec, Units};
use crate::target::Target;
use crate::task::Cost;

pub fn candidate(spec: &ConvSpec, target: &Target) -> Option<Candidate> {
    let (channels, outputs) = (spec.input_channels, spec.filters.channels.len());
    if !spec.is_pointwise() || spec.groups > 1 || words_would_fault(channels, target) {
        return None;
    }
    let stream = Stream::new(&spec.filters, outputs)?;
    let (steps, format, wide_loads) = (channels.div_ceil(2), stream.format, wide_loads(target));
    // An odd pixel gets a longer loop where there is sure to be one.
    let unroll = if spec.window.pixels().is_multiple_of(2) { 2 } else { 8 };
    let clamp = clamp(spec.filters.output.min, spec.filters.output.max, target);
    let remainder = (outputs % GROUP) as u8;
    let gemm = Gemm { steps, distance: 2 * steps, channels, remainder, format, wide_loads };
    let gemv = Gemv { depth: channels, widened: false, uniform: false, unroll, format, wide_loads };
    let kernel = Pointwise { outputs, gemm: gemm.on_host()?, gemv: gemv.on_host()?, clamp };
    let pair = 15.0 + stream.pair_cycles(steps, outputs);
    let per_unit =
        pair / 2.0 + widening_cycles(channels, false) + clamp_cycles(clamp) * outputs as f64;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pointwise,
        cost: Cost { per_band: 140.0, per_unit, granule: 2 },
        constants: vec![stream.pack(0..outputs, &vector_order(channels), true)],
        scratch_bytes: 8 * steps,
    })
}
