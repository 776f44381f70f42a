//! Dense layers over one input vector.

use std::rc::Rc;

use dunnock_kernels::tuned::helium::loops::Gemv;
use dunnock_kernels::tuned::helium::{Dense, Scale, Types, VECTOR};

use super::stream::Packer;
use crate::select::{Candidate, Numbers, Units};
use crate::task::Cost;

/// The multiply-accumulates that a unit aims at, so that steps stay bounded.
const UNIT_MACS: usize = 16_384;

/// A dense layer in groups of `width` channels.
pub fn candidate(numbers: &Numbers, width: usize) -> Option<Candidate> {
    let (channels, depth) = numbers.size();
    if width > channels.max(4) {
        return None;
    }
    let packer = Packer::new(numbers)?;
    let scale = packer.scales.uniform();
    let shape = shape(&packer, depth, width.min(channels), scale.is_some());

    // The last group steps back, so the last unit must hold a whole one.
    let shortest = (UNIT_MACS / depth / width).max(1) * width;
    let fits = |run: &usize| *run >= channels || !(1..width).contains(&(channels % run));
    let run = (shortest..).step_by(width).find(fits)?;
    let cycles = channels.div_ceil(width) as f64 * group_cycles(&shape, &packer);
    Some(Candidate {
        kernel: Rc::new(Dense {
            gemv: shape.on_host()?,
            unit_groups: run / width,
            scale: scale.unwrap_or(Scale::UNUSED),
            limits: packer.scales.limits,
        }),
        units: Units::Runs(run * packer.types.size()),
        cost: Cost { per_band: 95.0, ..Cost::per_unit(cycles / channels.div_ceil(run) as f64) },
        constants: packer.rows(&shape, channels, &Vec::from_iter(0..depth))?.into(),
        scratch_bytes: 0,
    })
}

fn shape(packer: &Packer<'_>, inputs: usize, stored: usize, uniform: bool) -> Gemv {
    let (types, form) = (packer.types, packer.scales.form);
    Gemv { depth: inputs * types.size(), stored, uniform, types, form }
}

fn group_cycles(shape: &Gemv, packer: &Packer<'_>) -> f64 {
    let (chunks, width) = (shape.depth.div_ceil(VECTOR), shape.width());
    let products = if shape.types == Types::Int4Apart { 3 * width } else { 2 * width };
    (chunks * products + 2 * (chunks - shape.held()) + 12) as f64
        + (width / 4) as f64 * (12.0 + packer.scales.surcharge())
}
