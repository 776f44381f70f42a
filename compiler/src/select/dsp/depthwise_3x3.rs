//! 3x3 depthwise convolutions.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::{Depthwise3x3, Record3x3, Routine, Walk};

use super::rescale::{Rescale, fold};
use super::{clamp, clamp_cycles, record_order};
use crate::select::{Candidate, DepthwiseSpec, Filters, Units};
use crate::task::Cost;

/// One instruction has to reach the filter's last row.
const MAX_PITCH: usize = 1 << 18;
/// The input that the channels take turns over should stay in a Cortex-M7's data cache.
const CACHED_BYTES: usize = 8192;

pub fn candidate(spec: &DepthwiseSpec) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels: channels, multiplier, ref filters } = *spec;
    let Window { rows, columns } = window;
    let Axis { input: inputs, output: outputs, stride, padding, .. } = columns;
    let pitch = rows.dilation * inputs * channels;
    let fits = (rows.filter, columns.filter, columns.dilation) == (3, 3, 1)
        && stride <= 2
        && padding <= 2
        && (outputs - 1) * stride < inputs + padding
        && pitch.max(rows.stride * inputs * channels) * multiplier <= MAX_PITCH;
    if !fits {
        return None;
    }

    let (mut counts, mut middle_end) = ([0; Walk::WHOLE + 1], 0);
    for row in 0..rows.output {
        let missing = match [0, 1, 2].map(|tap| rows.position(row, tap).is_some()) {
            [true, true, true] => Walk::WHOLE,
            [false, true, true] => 0,
            [true, true, false] => 2,
            _ => return None,
        };
        counts[missing] += 1;
        if missing == Walk::WHOLE {
            middle_end = row + 1;
        }
    }
    let rescales = Rescale::all(filters);
    let record = |channel: usize| record(filters, channel, rescales[channel]);
    let records: Vec<_> = record_order(spec).map(record).collect::<Option<_>>()?;

    let signed = !rescales[0].rectifies();
    let row_step = rows.stride * inputs * channels;
    let depth = (CACHED_BYTES / row_step).min(counts[Walk::WHOLE]).max(1);
    let walk = |missing: usize| {
        (counts[missing] > 0).then_some(Routine::twin(Walk {
            inputs,
            outputs,
            stride,
            padding,
            channels,
            multiplier,
            pitch,
            row_step: if missing == Walk::WHOLE && depth > 1 { row_step } else { 0 },
            missing,
            input_zero_point: filters.input_zero_point as i8,
            output_zero_point: filters.output.zero_point as i8,
            signed,
        }))
    };
    let clamp = clamp(filters.output.min, filters.output.max);
    let per_output = 11.5 + 5.0 * stride as f64 + f64::from(u8::from(signed)) + clamp_cycles(clamp);
    let per_call = (200.0 + 22.0 * channels as f64) * multiplier as f64;
    let per_row = (7.0 + per_output * outputs as f64) * (channels * multiplier) as f64;
    let (per_band, per_unit) = match depth {
        1 => (100.0, per_row + per_call),
        _ => (100.0 + per_call, per_row),
    };
    let (top, middle, bottom) = (walk(0), walk(Walk::WHOLE), walk(2));
    Some(Candidate {
        kernel: Rc::new(Depthwise3x3 { rows, middle_end, depth, top, middle, bottom, clamp }),
        units: Units::Rows,
        cost: Cost { per_band, per_unit, granule: 1 },
        constants: vec![bytemuck::cast_slice(&records).to_vec()],
        scratch_bytes: 0,
    })
}

/// The kernel adds `x` to the high word of `x * 2M`, which is exact for a normalised fraction `M`
/// and any right shift.
fn record(filters: &Filters, channel: usize, rescale: Rescale) -> Option<Record3x3> {
    let exact = |rescale: &Rescale| {
        let multiplier = rescale.multiplier;
        multiplier.bits() >= 1 << 30
            && (-31..0).contains(&multiplier.shift())
            && rescale.within((29 - multiplier.shift()).min(31))
    };
    let rescale = Some(rescale).filter(exact).or_else(|| rescale.as_constant())?;
    let weights = rescale.weights(filters.row(channel));
    Some(Record3x3 {
        weights: Record3x3::TAPS.map(|tap| weights[tap]),
        shift: (-rescale.multiplier.shift() - 1) as i16,
        last_weight: weights[5].into(),
        multiplier: rescale.multiplier.bits() << 1,
        start: fold(rescale.bias, &weights, filters.input_zero_point),
    })
}
