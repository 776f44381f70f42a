//! Pointwise convolutions.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::{GROUP, Pairs, Pointwise, Routine, Single};

use super::stream::{Stream, vector_order, widening_cycles};
use super::{clamp, clamp_cycles};
use crate::select::{Candidate, ConvSpec, Units};
use crate::task::Cost;

pub fn candidate(spec: &ConvSpec) -> Option<Candidate> {
    let (channels, outputs) = (spec.input_channels, spec.filters.channels.len());
    if !spec.is_pointwise() || spec.groups > 1 || channels > Pairs::MAX_DISTANCE {
        return None;
    }
    let stream = Stream::new(&spec.filters, outputs)?;
    let (steps, form) = (channels.div_ceil(2), stream.form as u8);
    // An odd pixel gets a longer loop where there is sure to be one.
    let unroll = if spec.window.pixels().is_multiple_of(2) { 2 } else { 8 };
    let clamp = clamp(spec.filters.output.min, spec.filters.output.max);
    let kernel = Pointwise {
        outputs,
        pairs: Routine::twin(Pairs {
            steps,
            distance: 2 * steps,
            channels,
            remainder: outputs % GROUP,
            deep: stream.deep,
            form,
        }),
        single: Routine::twin(Single {
            depth: channels,
            widened: false,
            uniform: false,
            unroll,
            deep: stream.deep,
            form,
        }),
        clamp,
    };
    let pair = 25.0 + stream.pair_cycles(steps, outputs);
    let per_unit = pair / 2.0 + widening_cycles(channels) + clamp_cycles(clamp) * outputs as f64;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::Pointwise,
        cost: Cost { per_band: 200.0, per_unit, granule: 2 },
        constants: vec![stream.pack(0..outputs, &vector_order(channels), true)],
        scratch_bytes: 8 * steps,
    })
}
