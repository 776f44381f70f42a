//! Packs the feature weights of an int8 SVDF for an LSTM's loops.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_kernels::general::recurrent::{FeatureSums, GATES, GateSums, Rescale};
use dunnock_kernels::tuned::{dsp, helium, scalar};

use super::lstm::pack_stream;
use super::{Candidate, Units};
use crate::target::{Isa, Target};
use crate::task::{Cost, TypePath, literal};

literal!(general::recurrent::FeatureSums<S> { ..sums });

/// The sums of `weights`, which are rows of `depth`, as words. Zeros fill out the last group of four.
pub fn feature_sums(
    weights: &[u8],
    depth: usize,
    zero_point: i32,
    target: &Target,
) -> Option<Candidate> {
    let own = match target.isa {
        Isa::Portable => return None,
        Isa::Helium => packed::<helium::Lstm>(weights, depth, zero_point, 0.38),
        Isa::Dsp => packed::<dsp::Lstm>(weights, depth, zero_point, 1.25),
        Isa::Thumb1 | Isa::Thumb2 => None,
    };
    let fits = weights.len() <= scalar::loops::dot_s16::MOST_GROUPS * GATES * depth;
    own.or_else(|| packed::<scalar::Lstm>(weights, depth, zero_point, 4.1).filter(|_| fits))
}

fn packed<S: GateSums<Rescale> + TypePath + 'static>(
    weights: &[u8],
    depth: usize,
    zero_point: i32,
    per_mac: f64,
) -> Option<Candidate> {
    let (mut streams, zeros) = (Vec::new(), vec![0; depth]);
    for group in weights.chunks(GATES * depth) {
        let rows = std::array::from_fn(|row| group.chunks(depth).nth(row).unwrap_or(&zeros));
        pack_stream::<S, Rescale>(rows, [0; GATES], zero_point, &mut streams)?;
    }
    Some(Candidate {
        kernel: Rc::new(FeatureSums { sums: PhantomData::<S> }),
        units: Units::Runs(size_of::<[i32; GATES]>()),
        cost: Cost {
            per_band: 100.0 + 4.0 * depth as f64,
            ..Cost::per_unit(45.0 + per_mac * (GATES * depth) as f64)
        },
        constants: vec![bytemuck::cast_slice(&streams).to_vec()],
        scratch_bytes: 4 * S::prepared_words(depth),
    })
}
