//! Packs dense layers and LSTM gates for any instruction set's dot products.

use std::marker::PhantomData;
use std::rc::Rc;

use bytemuck::cast_slice;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::weighted::Channel;
use dunnock_kernels::tuned::dots::{Dense, Dots, GROUP, Gates, Rescaler, WideLine};

use super::{Candidate, Filters, Int16Filters, PackedProjection, Rounding, Units};
use crate::task::{Cost, TypePath, literal};

literal!(tuned::dots::Dense<D, R> { output, ..types });
literal!(tuned::dots::Gates<D> { lines, ..dots });
literal!(tuned::dots::WideLine { offset, factor, shift });
literal!(general::weighted::Channel { bias, multiplier });

/// The cycles of a group of channels, and of each of its inputs.
pub type Cycles = [f64; 2];

pub fn int4<D: Dots + TypePath + 'static>(filters: &Filters, cycles: Cycles) -> Option<Candidate> {
    let channel = |(index, channel): (usize, &Channel)| Channel { bias: filters.folded_bias(index), ..*channel };
    let channels = Vec::from_iter(filters.channels.iter().enumerate().map(channel));
    dense::<D, _>(&filters.weights, &channels, filters.output, cycles)
}

pub fn int16<D: Dots + TypePath + 'static>(filters: &Int16Filters, cycles: Cycles) -> Option<Candidate> {
    match filters.rounding {
        Rounding::Once => dense::<D, _>(&filters.weights, &filters.lines()?, filters.output, cycles),
        Rounding::Twice => dense::<D, _>(&filters.weights, &filters.narrow_channels(), filters.output, cycles),
    }
}

pub fn gates<D: Dots>(filters: &Int16Filters, cycles: Cycles) -> Option<PackedProjection<Gates<D>>> {
    let lines: Vec<WideLine> = filters.lines()?;
    let projection = Gates { lines: size_of_val(&lines[..]) / 4, dots: PhantomData };
    let constants = [cast_slice(&lines), &pack::<D>(&filters.weights, filters.depth())?[..]].concat();
    Some(PackedProjection { projection, constants, cost: cost(filters.depth(), cycles) })
}

fn dense<D: Dots + TypePath + 'static, R: Rescaler + TypePath>(
    weights: &[i8],
    rescalers: &[R],
    output: OutputRange,
    cycles: Cycles,
) -> Option<Candidate> {
    let depth = weights.len() / rescalers.len();
    Some(Candidate {
        kernel: Rc::new(Dense::<D, R> { output, types: PhantomData }),
        units: Units::Runs(GROUP * size_of::<D::Value>()),
        cost: cost(depth, cycles),
        constants: vec![pack::<D>(weights, depth)?, cast_slice(rescalers).to_vec()],
        scratch_bytes: 0,
    })
}

fn cost(depth: usize, [per_group, per_input]: Cycles) -> Cost {
    Cost { per_band: 60.0, ..Cost::per_unit(per_group + per_input * depth as f64) }
}

fn pack<D: Dots>(weights: &[i8], depth: usize) -> Option<Vec<u8>> {
    let mut all = Vec::new();
    for group in weights.chunks(GROUP * depth) {
        let weight = |input, channel| group.get(channel * depth + input).copied().unwrap_or(0);
        let inputs = Vec::from_iter((0..depth).map(|input| std::array::from_fn(|at| weight(input, at))));
        let mut words = vec![0; D::group_words(depth)];
        for (block, words) in inputs.chunks(D::BLOCK).zip(words.chunks_mut(D::WORDS)) {
            D::pack(block, words)?;
        }
        all.extend(cast_slice(&words));
    }
    Some(all)
}
