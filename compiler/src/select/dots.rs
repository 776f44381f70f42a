//! Packs dense layers for any instruction set's dot products.

use std::marker::PhantomData;
use std::rc::Rc;

use bytemuck::cast_slice;
use dunnock_kernels::general::weighted::Channel;
use dunnock_kernels::tuned::dots::{Dense, Dots, GROUP};

use super::int16::with_rescalers;
use super::{Candidate, Filters, Int16Filters, Units};
use crate::task::{Cost, Kernel, TypePath, literal};

literal!(tuned::dots::Dense<D, R> { output, ..types });

/// The cycles of a group of channels, and of each of its inputs.
pub type Cycles = [f64; 2];

pub fn int4<D: Dots + TypePath + 'static>(filters: &Filters, cycles: Cycles) -> Option<Candidate> {
    let channel = |(index, channel): (usize, &Channel)| Channel {
        bias: filters.folded_bias(index),
        ..*channel
    };
    let channels = Vec::from_iter(filters.channels.iter().enumerate().map(channel));
    let kernel = Rc::new(Dense::<D, Channel> { output: filters.output, types: PhantomData });
    dense::<D>((kernel, cast_slice(&channels).to_vec()), &filters.weights, filters.depth(), cycles)
}

pub fn int16<D: Dots + TypePath + 'static>(
    filters: &Int16Filters,
    cycles: Cycles,
) -> Option<Candidate> {
    fn types<D, R>(_: PhantomData<R>) -> PhantomData<(D, R)> {
        PhantomData
    }
    let kernel = with_rescalers!(filters, filters.sums_fit_words(), |rescaler| {
        Dense { output: filters.output, types: types::<D, _>(rescaler) }
    });
    dense::<D>(kernel?, &filters.weights, filters.depth(), cycles)
}

fn dense<D: Dots>(
    (kernel, rescalers): (Rc<dyn Kernel>, Vec<u8>),
    weights: &[i8],
    depth: usize,
    cycles: Cycles,
) -> Option<Candidate> {
    Some(Candidate {
        kernel,
        units: Units::Runs(GROUP * size_of::<D::Value>()),
        cost: cost(depth, cycles),
        constants: vec![pack::<D>(weights, depth)?, rescalers],
        scratch_bytes: 0,
    })
}

fn cost(depth: usize, [per_group, per_input]: Cycles) -> Cost {
    Cost { per_band: 60.0, ..Cost::per_unit(per_group + per_input * depth as f64) }
}

pub fn pack<D: Dots>(weights: &[i8], depth: usize) -> Option<Vec<u8>> {
    let mut all = Vec::new();
    for group in weights.chunks(GROUP * depth) {
        let weight = |input, channel| group.get(channel * depth + input).copied().unwrap_or(0);
        let inputs =
            Vec::from_iter((0..depth).map(|input| std::array::from_fn(|at| weight(input, at))));
        let mut words = vec![0; D::group_words(depth)];
        for (block, words) in inputs.chunks(D::BLOCK).zip(words.chunks_mut(D::WORDS)) {
            D::pack(block, words)?;
        }
        all.extend(cast_slice(&words));
    }
    Some(all)
}
