//! The gates of int16 LSTMs.

use dunnock_kernels::tuned::dsp::Gates;
use dunnock_kernels::tuned::dsp::loops::Gemv;

use super::gemm::pace;
use super::stream::{Stream, vector_order};
use crate::select::{Int16Filters, Numbers, PackedProjection};
use crate::target::Target;
use crate::task::Cost;

pub fn projection(filters: &Int16Filters, target: &Target) -> Option<PackedProjection<Gates>> {
    let (inputs, outputs) = (filters.depth(), filters.channels.len());
    let stream = Stream::new(&Numbers::Int16(filters.clone()), outputs)?;
    let format = stream.format;
    let gemv =
        Gemv { depth: inputs, widened: true, unroll: 10, format, wide_loads: false }.on_host()?;
    let per_unit = pace(target) * (45.0 + 6.7 * inputs as f64);
    // A row of an odd length leaves the next one off a word.
    (!target.strict_align || inputs.is_multiple_of(2)).then(|| PackedProjection {
        projection: Gates { gemv },
        constants: stream.pack(0..outputs, &vector_order(inputs, format.values)),
        cost: Cost { per_band: 100.0, ..Cost::per_unit(per_unit) },
    })
}
