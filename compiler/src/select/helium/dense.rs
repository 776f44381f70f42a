//! Dense layers over one input vector.

use std::rc::Rc;

use dunnock_kernels::tuned::helium::loops::Gemv;
use dunnock_kernels::tuned::helium::{Dense, VECTOR};

use super::stream::Packer;
use crate::select::{Candidate, Filters, Units};
use crate::task::Cost;

/// The multiply-accumulates that a unit aims at, so that steps stay bounded.
const UNIT_MACS: usize = 16_384;

/// A dense layer in groups of `width` channels.
pub fn candidate(filters: &Filters, width: usize) -> Option<Candidate> {
    let (depth, channels) = (filters.depth(), filters.channels.len());
    if width > channels.max(4) {
        return None;
    }
    let mut packer = Packer::new(filters)?;
    let shared = packer.share_scale();
    let (stored, uniform) = (width.min(channels), shared.is_some());
    let shape = Gemv { depth, stored, uniform, form: packer.form };
    let gemv = shape.on_host()?;
    packer.push_rows(&Vec::from_iter(0..channels), width, &Vec::from_iter(0..depth));

    // The last group steps back, so the last unit must hold a whole one.
    let shortest = (UNIT_MACS / depth / width).max(1) * width;
    let fits = |run: &usize| *run >= channels || !(1..width).contains(&(channels % run));
    let run = (shortest..).step_by(width).find(fits)?;
    let unit_words = run / width * shape.reach()?.group;

    let per_group =
        depth.div_ceil(VECTOR) * (2 * width + 1) + 6 + width / 4 * (7 + packer.surcharge());
    let per_unit = (channels.div_ceil(width) * per_group) as f64 / channels.div_ceil(run) as f64;
    Some(Candidate {
        kernel: Rc::new(Dense { gemv, unit_words, limits: packer.limits }),
        units: Units::Runs(run),
        // What the schedule is charged for a band covers the call.
        cost: Cost { per_band: 0.0, per_unit, granule: 1 },
        constants: [packer.bytes].into_iter().chain(shared).collect(),
        scratch_bytes: 0,
    })
}
