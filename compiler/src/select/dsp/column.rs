//! Depthwise convolutions along one axis without padding, a pixel at a time.

use std::rc::Rc;

use bytemuck::{bytes_of, cast_slice};
use dunnock_kernels::base::Axis;
use dunnock_kernels::tuned::dsp::{Column, Values, loops};

use super::{channels, clamp, clamp_cycles, requantize};
use crate::select::{Candidate, DepthwiseSpec, Numbers, Units, is_padded};
use crate::target::Target;
use crate::task::{Cost, literal};

literal!(tuned::dsp::Column { stride, column, clamp });
literal!(tuned::dsp::loops::Column { taps, pitch, channels, form });

/// With more outputs, tiles share enough loads to be as fast, and their weights take half the flash.
const MOST_OUTPUTS: usize = 4;

pub fn candidate(spec: &DepthwiseSpec<Numbers>, target: &Target) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels: channels, multiplier, ref filters } = *spec;
    let Axis { filter: taps, stride, dilation, output, .. } = window.rows;
    let suits = window.columns == Axis::pointwise(1) && !is_padded(window.rows) && multiplier == 1;
    (target.streams
        && suits
        && output <= MOST_OUTPUTS
        && channels::values(filters) == Values::Int8)
        .then_some(())?;
    let (form, fitted) = channels::fit_plain(filters)?;
    let column = loops::Column { taps, pitch: dilation * channels, channels, form }.on_host()?;
    let mut records = Vec::new();
    for four in fitted.chunks(4) {
        four.iter()
            .for_each(|it| records.extend(bytes_of(&it.folded_start(filters.input_zero_point()))));
        for tap in (0..taps).step_by(2) {
            let pairs = four.iter().map(|it| {
                [tap, tap + 1].map(|at| it.weights.get(at).map_or(0, |&it| i16::from(it)))
            });
            records.extend(cast_slice(&Vec::from_iter(pairs)));
        }
        four.iter().for_each(|it| records.extend(bytes_of(&it.scale)));
    }
    let clamp = clamp(filters.output()?, Values::Int8, target);
    let channel =
        6.5 + 4.5 * (taps / 2) as f64 + 3.25 * (taps % 2) as f64 + requantize::cycles(form);
    Some(Candidate {
        kernel: Rc::new(Column { stride: stride * channels, column, clamp }),
        units: Units::Rows,
        cost: Cost {
            per_band: 30.0,
            ..Cost::per_unit(55.0 + (channel + clamp_cycles(clamp)) * channels as f64)
        },
        constants: vec![records],
        scratch_bytes: 0,
    })
}
