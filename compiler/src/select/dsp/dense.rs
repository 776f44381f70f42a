//! Dense layers.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::loops::Gemv;
use dunnock_kernels::tuned::dsp::stream::GROUP;
use dunnock_kernels::tuned::dsp::{Dense, Form};

use super::stream::{Stream, vector_order};
use super::{clamp, clamp_cycles, wide_loads};
use crate::select::{Candidate, Filters, Units};
use crate::target::Target;
use crate::task::Cost;

pub fn candidate(filters: &Filters, target: &Target) -> Option<Candidate> {
    let (depth, outputs) = (filters.depth(), filters.channels.len());
    let stream = Stream::new(filters, outputs)?;
    let order = vector_order(depth);
    let scales = stream.uniform_scales();
    let mut constants = vec![stream.pack(0..outputs, &order, scales.is_none())];
    constants.extend(scales.map(|scales| bytemuck::bytes_of(&scales).to_vec()));

    // The loop stays within 1 KB.
    let unroll = if stream.format.form == Form::General { 10 } else { Gemv::MAX_UNROLL };
    let (uniform, format, wide_loads) = (scales.is_some(), stream.format, wide_loads(target));
    let gemv = Gemv { depth, widened: false, uniform, unroll, format, wide_loads }.on_host()?;
    let clamp = clamp(filters.output.min, filters.output.max, target);
    let per_unit = stream.single_cycles(order.len() / 2) + clamp_cycles(clamp) * GROUP as f64;
    Some(Candidate {
        kernel: Rc::new(Dense { gemv, clamp }),
        units: Units::Runs(GROUP),
        cost: Cost { per_band: 40.0, per_unit, granule: 1 },
        constants,
        scratch_bytes: 0,
    })
}
