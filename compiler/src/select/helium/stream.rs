//! Packs weights and constants in the order in which the loops read them.

use dunnock_kernels::tuned::helium::loops::{Gemv, Lanes};
use dunnock_kernels::tuned::helium::{Scale, Types, VECTOR, in_vectors, lane_channel};

use super::scales::Scales;
use crate::select::Numbers;

/// A layer that the loops can take.
pub struct Packer<'a> {
    weights: &'a [i8],
    depth: usize,
    pub types: Types,
    pub scales: Scales,
}

impl<'a> Packer<'a> {
    /// `None` if no form is exact.
    pub fn new(numbers: &'a Numbers) -> Option<Self> {
        let (weights, (_, depth)) = (numbers.weights()?, numbers.size());
        let types = match numbers {
            Numbers::Int4(_) if weights.contains(&-8) => Types::Int4Apart,
            Numbers::Int4(_) => Types::Int4,
            Numbers::Int16(_) => Types::Int16,
            _ => Types::Int8,
        };
        Some(Self { weights, depth, types, scales: Scales::of(numbers)? })
    }

    fn row(&self, channel: usize) -> &[i8] {
        &self.weights[channel * self.depth..][..self.depth]
    }

    /// The weights and the constants of `gemv`, for runs of so many `channels`. `order` lists a filter's
    /// weights as its input vector has them.
    pub fn rows(&self, gemv: &Gemv, channels: usize, order: &[usize]) -> Option<[Vec<u8>; 2]> {
        let (mut weights, mut constants) = (Vec::new(), Vec::new());
        let (first, rest) = order.split_at(in_vectors(gemv.depth).1 / self.types.size());
        let all = Vec::from_iter(0..self.scales.channels.len());
        for group in all.chunks(channels).flat_map(|run| groups(run, gemv.width())) {
            let lanes = in_lanes(&group);
            for chunk in [first].into_iter().chain(rest.chunks(VECTOR / self.types.size())) {
                for sharing in lanes.chunks(self.types.sharing()) {
                    weights.extend(chunk.iter().map(|&index| self.byte(sharing, index) as u8));
                }
            }
            constants.extend(self.biases(&lanes));
            if !gemv.uniform {
                constants.extend(self.scale_vectors(&lanes));
            }
        }
        weights.resize(weights.len() + gemv.reach()?.overread, 0);
        Some([weights, constants])
    }

    /// The byte that holds weight `index` of one channel, or of two.
    fn byte(&self, channels: &[usize], index: usize) -> i8 {
        let [high, low] = [0, channels.len() - 1].map(|at| self.row(channels[at])[index]);
        match self.types {
            Types::Int8 | Types::Int16 => high,
            Types::Int4 => 16 * high + low,
            Types::Int4Apart => high << 4 | low & 15,
        }
    }

    /// The stream of a `Dw` for `channels`.
    pub fn taps(&self, channels: &[usize], lanes: Lanes) -> Vec<u8> {
        let mut bytes = Vec::new();
        for group in groups(channels, lanes.channels()) {
            bytes.extend(self.biases(&in_lanes(&group)));
            for tap in 0..self.depth {
                let weights = group.iter().map(|&channel| i16::from(self.row(channel)[tap]));
                bytes.extend(
                    weights.flat_map(|it| it.to_le_bytes().into_iter().take(self.types.size())),
                );
            }
            bytes.extend(self.scale_vectors(&in_lanes(&group)));
        }
        bytes
    }

    fn biases(&self, lanes: &[usize]) -> Vec<u8> {
        lanes.iter().flat_map(|&channel| self.scales.channels[channel].bias.to_le_bytes()).collect()
    }

    fn scale_vectors(&self, lanes: &[usize]) -> Vec<u8> {
        let fields: [fn(Scale) -> i32; 3] = [|it| it.fraction, |it| it.right, |it| it.left];
        let mut bytes = Vec::new();
        for quad in lanes.chunks(4) {
            for field in &fields[..self.scales.form.vectors()] {
                let words = quad.iter().map(|&channel| field(self.scales.channels[channel].scale));
                bytes.extend(words.flat_map(i32::to_le_bytes));
            }
        }
        bytes
    }
}

/// Groups of `width`. The last overlaps the one before; if there is none, it repeats its last channel.
fn groups(channels: &[usize], width: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..channels.len()).step_by(width).map(move |start| {
        let start = start.min(channels.len().saturating_sub(width));
        (start..start + width).map(|index| channels[index.min(channels.len() - 1)]).collect()
    })
}

/// A group's channels in lane order.
fn in_lanes(group: &[usize]) -> Vec<usize> {
    (0..group.len()).map(|lane| group[lane_channel(group.len(), lane)]).collect()
}
