//! Dense layers.

use std::rc::Rc;

use dunnock_kernels::tuned::dsp::{Dense, Form, GROUP, Routine, Single};

use super::stream::{Stream, vector_order};
use super::{MAX_STEP, clamp, clamp_cycles};
use crate::select::{Candidate, Filters, Units};
use crate::task::Cost;

pub fn candidate(filters: &Filters) -> Option<Candidate> {
    let (depth, outputs) = (filters.depth(), filters.channels.len());
    if depth > MAX_STEP {
        return None;
    }
    let stream = Stream::new(filters, outputs)?;
    let order = vector_order(depth);
    let scales = stream.uniform_scales();
    let mut constants = vec![stream.pack(0..outputs, &order, scales.is_none())];
    constants.extend(scales.map(|scales| bytemuck::bytes_of(&scales).to_vec()));

    // The loop stays within 1 KB.
    let unroll = if stream.form == Form::Any { 10 } else { 16 };
    let (uniform, deep, form) = (scales.is_some(), stream.deep, stream.form as u8);
    let single = Routine::twin(Single { depth, widened: false, uniform, unroll, deep, form });
    let clamp = clamp(filters.output.min, filters.output.max);
    let per_unit = stream.single_cycles(order.len() / 2) + clamp_cycles(clamp) * GROUP as f64;
    Some(Candidate {
        kernel: Rc::new(Dense { single, clamp }),
        units: Units::Runs(GROUP),
        cost: Cost { per_band: 100.0, per_unit, granule: 1 },
        constants,
        scratch_bytes: 0,
    })
}
