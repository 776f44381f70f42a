//! Dense layers: the form of their scales, the order of their weights, and their cycles.

use std::rc::Rc;

use bytemuck::{Zeroable, bytes_of, cast_slice};
use dunnock_kernels::tuned::dsp::loops::dense_s8::{CompactScales, Scaling};
use dunnock_kernels::tuned::dsp::loops::{self, widen};
use dunnock_kernels::tuned::dsp::{Dense, Scale, Values};

use super::compact::Compact;
use super::requantize::{Fitted, Requantizer};
use super::{clamp, clamp_cycles};
use crate::select::{Candidate, Filters, Units};
use crate::target::{Target, Timing};
use crate::task::Cost;

/// Each scaling with whether it is deep, fastest first.
const FORMATS: [(Scaling, bool); 5] = [
    (Scaling::Uniform, false),
    (Scaling::Compact, false),
    (Scaling::Uniform, true),
    (Scaling::Compact, true),
    (Scaling::General, false),
];

pub fn candidate(filters: &Filters, target: &Target) -> Option<Candidate> {
    let (requantizers, outputs) = (Requantizer::all(filters), filters.channels.len());
    let (shape, channels) = FORMATS.into_iter().find_map(|(scaling, deep)| {
        let shape = loops::Dense {
            depth: filters.depth(),
            whole: outputs >= scaling.group(),
            remainder: (outputs % scaling.group()) as u8,
            scaling,
            signed: !requantizers[0].rectifies(),
            deep,
            dual_issue: target.timing == Timing::M7,
        };
        Some((shape, fit(filters, &requantizers, &shape)?))
    })?;

    let clamp = clamp(filters.output, Values::Int8, target);
    let group = shape.scaling.group();
    let cycles = (outputs / group) as f64 * group_cycles(&shape, group, shape.body())
        + group_cycles(&shape, outputs % group, shape.remainder_body())
        + clamp_cycles(clamp) * outputs as f64;
    Some(Candidate {
        kernel: Rc::new(Dense { dense: shape.on_host()?, clamp }),
        units: Units::Runs(group),
        cost: Cost { per_band: 100.0, ..Cost::per_unit(cycles / outputs.div_ceil(group) as f64) },
        constants: vec![weights(&channels, &shape), records(filters, &channels, &shape)],
        scratch_bytes: 0,
    })
}

/// The channels in whole pairs, if `shape` is exact for them. A compact scale has no offset.
fn fit(
    filters: &Filters,
    requantizers: &[Requantizer],
    shape: &loops::Dense,
) -> Option<Vec<Fitted>> {
    let fit = |(index, &requantizer): (usize, &Requantizer)| {
        let (row, high) = (filters.row(index), !shape.deep && index.is_multiple_of(2));
        if shape.scaling != Scaling::Compact {
            return requantizer.fit(row, shape.form(), high);
        }
        let Compact { requantizer, multiplier, shift } =
            Compact::fit(requantizer, if high { 23 } else { 31 })?;
        let scale = Scale { multiplier, offset: 0, shifts: shift.into() };
        Some(Fitted { weights: requantizer.weights(row), start: requantizer.bias, scale })
    };
    let mut channels: Vec<_> = requantizers.iter().enumerate().map(fit).collect::<Option<_>>()?;
    if !channels.len().is_multiple_of(2) {
        let scale = channels.get(1).map_or(Scale::zeroed(), |low| low.scale);
        channels.push(Fitted { weights: vec![0; shape.depth], start: 0, scale });
    }
    let fits = |[high, low]: &[Fitted; 2]| {
        let mut weights = high.weights.iter().zip(&low.weights);
        let is_uniform = [high.scale, low.scale] == [channels[0].scale, channels[1].scale];
        (shape.scaling != Scaling::Uniform || is_uniform)
            && weights.all(|(&high, &low)| high > i8::MIN || low >= 0)
    };
    (shape.scaling == Scaling::General || channels.as_chunks().0.iter().all(fits))
        .then_some(channels)
}

fn weights(channels: &[Fitted], shape: &loops::Dense) -> Vec<u8> {
    let mut bytes = Vec::new();
    for group in channels.chunks(shape.scaling.group()) {
        for step in (0..shape.depth).step_by(2) {
            for [high, low] in group.as_chunks().0 {
                for index in [step, step + 1].map(|at| widen::source(at, shape.depth, false)) {
                    let [high, low] = [high, low].map(|it| *it.weights.get(index).unwrap_or(&0));
                    // A negative low weight borrows from the high one.
                    let borrow = shape.scaling != Scaling::General && low < 0;
                    bytes.extend([low as u8, (high - i8::from(borrow)) as u8]);
                }
            }
        }
    }
    bytes
}

/// The common words, and then each pair's record.
fn records(filters: &Filters, channels: &[Fitted], shape: &loops::Dense) -> Vec<u8> {
    let mut bytes = match shape.scaling {
        Scaling::Uniform => bytes_of(&[channels[0].scale, channels[1].scale]).to_vec(),
        Scaling::Compact => bytes_of(&filters.output.zero_point).to_vec(),
        Scaling::General => Vec::new(),
    };
    for pair in channels.as_chunks::<2>().0 {
        let [high, low] = pair.each_ref().map(|it| it.folded_start(filters.input_zero_point));
        let plain = shape.deep || shape.scaling == Scaling::General;
        bytes.extend(cast_slice(&[if plain { high } else { (high << 8).wrapping_add(low) }, low]));
        let scales = pair.each_ref().map(|channel| channel.scale);
        match shape.scaling {
            Scaling::Uniform => {}
            Scaling::Compact => bytes.extend(bytes_of(&CompactScales {
                multipliers: scales.map(|scale| scale.multiplier),
                shifts: scales.map(|scale| scale.shifts as u16),
            })),
            Scaling::General => bytes.extend(bytes_of(&scales)),
        }
    }
    bytes
}

/// The cycles of a group of `channels` whose loop takes `body` octets at a time.
fn group_cycles(shape: &loops::Dense, channels: usize, body: usize) -> f64 {
    let pairs = channels.div_ceil(2) as f64;
    let general = f64::from(u8::from(shape.scaling == Scaling::General));
    let octet = match (channels, shape.dual_issue) {
        (0, _) => return 0.0,
        (5.., true) => 33.0,
        (5.., false) => 57.0,
        (_, true) => 8.0 + (12.0 + 4.0 * general) * pairs,
        (_, false) => 8.0 + (16.0 + 4.0 * general) * pairs,
    };
    let (fixed, pair) = match shape.scaling {
        Scaling::Uniform => (22.0, 11.0 + 4.0 * f64::from(u8::from(shape.signed))),
        Scaling::Compact => (17.0, 19.0 + 2.0 * f64::from(u8::from(shape.signed))),
        Scaling::General => (17.0, 29.0),
    };
    let chunks = if shape.deep { shape.depth.div_ceil(480) as f64 } else { 0.0 };
    let passes = if shape.depth / 8 > body { (shape.depth / 8).div_ceil(body) } else { 0 };
    octet * shape.depth as f64 / 8.0
        + 4.0 * passes as f64
        + fixed
        + pair * pairs
        + chunks * (8.0 + 6.0 * pairs)
}
