//! 3x3 depthwise convolutions.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::loops::Dw3x3;
use dunnock_kernels::tuned::dsp::loops::dw3x3_s8::{Place, Record};
use dunnock_kernels::tuned::dsp::{Depthwise3x3, Line, Values};

use super::compact::Compact;
use super::one_shift::{OneShift, Shifted};
use super::requantize::Requantizer;
use super::{channels, clamp, clamp_cycles, wide_loads};
use crate::select::{
    Candidate, DepthwiseSpec, Filters, Int16Filters, Numbers, Units, fold_zero_point,
};
use crate::target::Target;
use crate::task::Cost;

/// The input that the channels take turns over should stay in a Cortex-M7's data cache.
const CACHED_BYTES: usize = 8192;

pub fn candidate(spec: &DepthwiseSpec<Numbers>, target: &Target) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels: channels, multiplier, ref filters } = *spec;
    let Window { rows, columns } = window;
    let Axis { input: inputs, output: outputs, stride, padding, .. } = columns;
    let values = channels::values(filters);
    let row_bytes = inputs * channels * values.size();
    if (rows.filter, columns.filter, columns.dilation) != (3, 3, 1) {
        return None;
    }

    let place = |row| match [0, 1, 2].map(|tap| rows.position(row, tap).is_some()) {
        [false, true, true] => Some(Place::Top),
        [true, true, true] => Some(Place::Middle),
        [true, true, false] => Some(Place::Bottom),
        _ => None,
    };
    let places: Vec<_> = (0..rows.output).map(place).collect::<Option<_>>()?;
    let middle_rows = places.iter().filter(|&&place| place == Place::Middle).count();
    let middle_end =
        places.iter().rposition(|&place| place == Place::Middle).map_or(0, |row| row + 1);
    let Records { records, shift, signed } = match filters {
        Numbers::Int16(filters) => int16(filters)?,
        _ => int8(filters.int8()?)?,
    };
    let records = Vec::from_iter(spec.in_passes().map(|channel| records[channel]));

    let (output, row_step) = (filters.output()?, rows.stride * row_bytes);
    let depth = (CACHED_BYTES / row_step).min(middle_rows).max(1);
    let (stride, padding) = (u8::try_from(stride).ok()?, u8::try_from(padding).ok()?);
    let routine = |place| {
        let shape = Dw3x3 {
            inputs,
            outputs,
            channels,
            multiplier,
            pitch: rows.dilation * row_bytes,
            row_step: if place == Place::Middle && depth > 1 { row_step } else { 0 },
            stride,
            padding,
            place,
            input_zero_point: filters.input_zero_point() as i8,
            // Layers with one shift can share code whatever their zero points.
            output_zero_point: if shift.is_some() { 0 } else { output.zero_point as i8 },
            signed,
            shift,
            values,
            wide_loads: wide_loads(target),
        };
        shape.on_host().map(|routine| places.contains(&place).then_some(routine))
    };
    let (top, middle, bottom) =
        (routine(Place::Top)?, routine(Place::Middle)?, routine(Place::Bottom)?);
    let clamp = clamp(output, values, target);
    let requantize = if shift.is_some() || values != Values::Int8 {
        2.0
    } else {
        4.0 + f64::from(u8::from(signed))
    };
    let per_output = 7.5 + 5.0 * f64::from(stride) + requantize + clamp_cycles(clamp);
    let per_call = (200.0 + 22.0 * channels as f64) * multiplier as f64;
    let next_row = if depth > 1 { 7.0 } else { 0.0 };
    let per_row = (next_row + per_output * outputs as f64) * (channels * multiplier) as f64;
    let (per_band, per_unit) = match depth {
        1 => (100.0, per_row + per_call),
        _ => (100.0 + per_call, per_row),
    };
    Some(Candidate {
        kernel: Rc::new(Depthwise3x3 { rows, middle_end, depth, top, middle, bottom, clamp }),
        units: Units::Rows,
        cost: Cost { per_band, per_unit, granule: 1 },
        constants: vec![bytemuck::cast_slice(&records).to_vec()],
        scratch_bytes: 0,
    })
}

/// A record for each channel, and the fields of the shape that go with them.
struct Records {
    records: Vec<Record>,
    shift: Option<u8>,
    signed: bool,
}

fn int8(filters: &Filters) -> Option<Records> {
    let requantizers = Requantizer::all(filters);
    let folded = |bias, weights: &[i8]| fold_zero_point(bias, weights, filters.input_zero_point);
    let last_weight = |channel: usize| filters.row(channel)[5].into();
    if let Some(OneShift { shift, channels }) =
        OneShift::with_upper_halves(&requantizers, last_weight)
    {
        let records = channels.into_iter().enumerate().map(|(index, Shifted { start, line })| {
            let (Line { multiplier, offset }, weights) = (line, filters.row(index));
            let record = record(weights, folded(start, weights), multiplier);
            Record { rounding: offset as u16, last_weight: (offset >> 16) as i16, ..record }
        });
        return Some(Records { records: records.collect(), shift: Some(shift), signed: false });
    }
    let records = requantizers.iter().enumerate().map(|(index, &requantizer)| {
        let Compact { requantizer, multiplier, shift } = Compact::fit(requantizer, 31)?;
        let weights = requantizer.weights(filters.row(index));
        let record = record(&weights, folded(requantizer.bias, &weights), multiplier);
        Some(Record { rounding: shift.into(), ..record })
    });
    let signed = !requantizers[0].rectifies();
    Some(Records { records: records.collect::<Option<_>>()?, shift: None, signed })
}

fn int16(filters: &Int16Filters) -> Option<Records> {
    let factors = filters.high_word_factors()?.into_iter().zip(&filters.channels).enumerate();
    let records =
        factors.map(|(index, (factor, it))| record(filters.row(index), it.bias as i32, factor));
    Some(Records { records: records.collect(), shift: None, signed: false })
}

fn record(weights: &[i8], start: i32, multiplier: i32) -> Record {
    let (last_weight, weights) = (weights[5].into(), Record::TAPS.map(|tap| weights[tap]));
    Record { weights, rounding: 0, last_weight, multiplier, start }
}
