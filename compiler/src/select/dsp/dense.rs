//! Dense layers: the form of their scales, the order of their weights, and their cycles.

use std::ops::RangeInclusive;
use std::rc::Rc;

use bytemuck::{bytes_of, cast_slice};
use dunnock_kernels::tuned::dsp::loops::dense_s8::{CompactScales, Scaling};
use dunnock_kernels::tuned::dsp::loops::{self, widen};
use dunnock_kernels::tuned::dsp::{Dense, Line, PiecewiseDense, Scale, Values};

use super::compact::Compact;
use super::one_shift::{OneShift, Shifted};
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

/// The lengths of a piece. A vector takes the longest that divides it.
const PIECES: RangeInclusive<usize> = 48..=192;
/// The shortest vector that is worth taking in pieces, and the most outputs, whose records take RAM.
const LONG: usize = 1024;
const FEW: usize = 64;

pub fn candidate(filters: &Filters, target: &Target) -> Option<Candidate> {
    let ((shape, channels), outputs) = (fitted(filters, &FORMATS, target)?, filters.channels.len());
    let (clamp, group) = (clamp(filters.output, Values::Int8, target), shape.scaling.group());
    let cycles = cycles(&shape, outputs) + clamp_cycles(clamp) * outputs as f64;
    Some(Candidate {
        kernel: Rc::new(Dense { dense: shape.on_host()?, clamp }),
        units: Units::Runs(group),
        cost: Cost { per_band: 100.0, ..Cost::per_unit(cycles / outputs.div_ceil(group) as f64) },
        constants: vec![weights(&channels, &shape, 0), records(filters, &channels, &shape)],
        scratch_bytes: 0,
    })
}

pub fn piecewise(filters: &Filters, target: &Target) -> Option<Candidate> {
    let (length, outputs) = (filters.depth(), filters.channels.len());
    let divides = |piece: &usize| length.is_multiple_of(*piece) && piece.is_multiple_of(4);
    let depth = PIECES.rev().find(divides).filter(|_| length >= LONG && outputs <= FEW)?;
    // Only a deep layer's sums are plain.
    let (shape, channels) = fitted(filters, &FORMATS[2..4], target)?;
    let last = loops::Dense { depth, ..shape };
    let (pieces, partial) = (length / depth, loops::Dense { partial: true, ..last });
    let weights = (0..pieces).flat_map(|piece| weights(&channels, &last, piece * depth));
    let clamp = clamp(filters.output, Values::Int8, target);
    Some(Candidate {
        kernel: Rc::new(PiecewiseDense {
            pieces,
            partial: partial.on_host()?,
            last: last.on_host()?,
            clamp,
        }),
        units: Units::Pieces(depth),
        cost: Cost { per_band: 100.0, ..Cost::per_unit(120.0 + cycles(&last, outputs)) },
        constants: vec![weights.collect(), records(filters, &channels, &last)],
        scratch_bytes: 4 * outputs.div_ceil(2) * last.reach()?.record,
    })
}

/// The first of `formats` that is exact, with the channels in it.
fn fitted(
    filters: &Filters,
    formats: &[(Scaling, bool)],
    target: &Target,
) -> Option<(loops::Dense, Vec<Fitted>)> {
    let (requantizers, outputs) = (Requantizer::all(filters), filters.channels.len());
    formats.iter().find_map(|&(scaling, deep)| {
        let shape = loops::Dense {
            depth: filters.depth(),
            whole: outputs >= scaling.group(),
            remainder: (outputs % scaling.group()) as u8,
            scaling,
            signed: !requantizers[0].rectifies(),
            deep,
            shift: None,
            partial: false,
            dual_issue: target.timing == Timing::M7,
        };
        let channels = fit(filters, &requantizers, &shape)?;
        // Each shift is another copy of the loop, which costs a core with a cache more than it saves.
        let shifted =
            (target.timing == Timing::M4).then(|| with_one_shift(&requantizers, shape, &channels));
        Some(shifted.flatten().unwrap_or((shape, channels)))
    })
}

/// A uniform layer with its shift in the code, if one line serves all high channels and one all low.
fn with_one_shift(
    requantizers: &[Requantizer],
    shape: loops::Dense,
    channels: &[Fitted],
) -> Option<(loops::Dense, Vec<Fitted>)> {
    let is_high = |index: usize| !shape.deep && index.is_multiple_of(2);
    let suits = shape.scaling == Scaling::Uniform && !shape.signed && requantizers.len() > 1;
    let OneShift { shift, channels: lines } =
        suits.then(|| OneShift::fit(requantizers, is_high))??;
    let mut channels = channels.to_vec();
    for (index, (channel, Shifted { start, line })) in channels.iter_mut().zip(&lines).enumerate() {
        (*line == Line { multiplier: lines[0].line.multiplier, ..lines[index % 2].line })
            .then_some(())?;
        (channel.start, channel.scale) =
            (*start, Scale { multiplier: line.multiplier, offset: line.offset, shifts: 0 });
    }
    Some((loops::Dense { shift: Some(shift), ..shape }, channels))
}

fn cycles(shape: &loops::Dense, outputs: usize) -> f64 {
    let group = shape.scaling.group();
    (outputs / group) as f64 * group_cycles(shape, group, shape.body())
        + group_cycles(shape, outputs % group, shape.remainder_body())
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
        let scale = channels.get(1).unwrap_or(&channels[0]).scale;
        channels.push(Fitted { weights: vec![0; shape.depth], start: 0, scale });
    }
    let fits = |[high, low]: &[Fitted; 2]| {
        let mut weights = high.weights.iter().zip(&low.weights);
        let common = [0, usize::from(!shape.signed)].map(|index| channels[index].scale);
        let is_uniform = [high.scale, low.scale] == common;
        (shape.scaling != Scaling::Uniform || is_uniform)
            && weights.all(|(&high, &low)| high > i8::MIN || low >= 0)
    };
    (shape.scaling == Scaling::General || channels.as_chunks().0.iter().all(fits))
        .then_some(channels)
}

/// The weights for the inputs from `first` on.
fn weights(channels: &[Fitted], shape: &loops::Dense, first: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for group in channels.chunks(shape.scaling.group()) {
        for step in (0..shape.depth).step_by(2) {
            for [high, low] in group.as_chunks().0 {
                for index in [step, step + 1].map(|at| widen::source(at, shape.depth, false)) {
                    let [high, low] =
                        [high, low].map(|it| *it.weights.get(first + index).unwrap_or(&0));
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
