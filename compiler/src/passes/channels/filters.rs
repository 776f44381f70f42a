//! What constant inputs do to a weighted layer, and its weights without some channels.

use dunnock_core::{Affine, DType};

use super::Link;
use crate::ir::{Graph, Tensor};
use crate::select::Filters;

pub struct Weighted {
    pub filters: Filters,
    /// Whether some windows reach into the padding, where a tap adds nothing.
    pub padded: bool,
}

impl Weighted {
    /// What a constant input adds for each unit of weight, if that is the same at every position.
    fn term(&self, constant: Option<i8>) -> Option<i32> {
        Some(i32::from(constant?) - self.filters.input_zero_point)
            .filter(|&term| term == 0 || !self.padded)
    }

    /// For each output channel, its value if that never changes, and its least sum. `input` gives
    /// the constant under a channel's weight.
    pub fn outputs(
        &self,
        input: impl Fn(usize, usize) -> Option<i8>,
    ) -> (Vec<Option<i8>>, Vec<i32>) {
        let zero_point = i64::from(self.filters.input_zero_point);
        let outputs = self.filters.channels.iter().enumerate().map(|(index, channel)| {
            let (mut low, mut high) = (i64::from(channel.bias), i64::from(channel.bias));
            for (tap, &weight) in self.filters.row(index).iter().enumerate() {
                let weight = i64::from(weight);
                let (a, b) = match self.term(input(index, tap)) {
                    Some(term) => (i64::from(term) * weight, i64::from(term) * weight),
                    None => ((-128 - zero_point) * weight, (127 - zero_point) * weight),
                };
                (low, high) = (low + a.min(b), high + a.max(b));
            }
            // Requantization is monotonic for as long as nothing wraps.
            let room = (i64::from(i32::MAX) - 256) >> channel.multiplier.shift().clamp(0, 31);
            let [least, greatest] =
                [low, high].map(|sum| self.filters.requantize(index, sum as i32));
            ((-room <= low && high <= room && least == greatest).then_some(least), low as i32)
        });
        outputs.unzip()
    }

    /// Marks the input channels that output `channel` cannot do without.
    pub fn mark_needed(&self, channel: usize, constants: &[Option<i8>], needed: &mut [bool]) {
        for pixel in self.filters.row(channel).chunks(needed.len()) {
            for (input, &weight) in pixel.iter().enumerate() {
                needed[input] |= weight != 0 && self.term(constants[input]).is_none();
            }
        }
    }

    /// Keeps the channels `outputs`, and of an input with these constants, the channels listed.
    pub fn shrink_mixing(
        &self,
        graph: &mut Graph,
        link: &Link,
        outputs: &[usize],
        input: Option<(&[Option<i8>], &[usize])>,
    ) {
        let (constants, inputs) = input.unwrap_or((&[None], &[0]));
        let mut stays = vec![false; constants.len()];
        inputs.iter().for_each(|&channel| stays[channel] = true);
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for &channel in outputs {
            // A constant channel may have lost inputs that it seemed to depend on.
            let constant = link.output.constants[channel].is_some();
            let mut bias = self.filters.channels[channel].bias;
            for (tap, &weight) in self.filters.row(channel).iter().enumerate() {
                if stays[tap % stays.len()] {
                    weights.push(if constant { 0 } else { weight });
                } else {
                    bias = bias.wrapping_add(
                        self.term(constants[tap % stays.len()]).unwrap_or(0) * i32::from(weight),
                    );
                }
            }
            biases.push(if constant { link.sums[channel] } else { bias });
        }
        let mut shape = graph.site(&graph.nodes[link.node]).input(1).shape.clone();
        let last = shape.len() - 1;
        (shape[0], shape[last]) = (outputs.len(), shape[last] / stays.len() * inputs.len());
        replace(graph, link.node, (shape, &weights), &biases, outputs);
    }

    pub fn shrink_depthwise(&self, graph: &mut Graph, node: usize, channels: &[usize]) {
        let taps = 0..self.filters.depth();
        let weights = taps
            .flat_map(|tap| channels.iter().map(move |&channel| self.filters.row(channel)[tap]));
        let biases: Vec<_> =
            channels.iter().map(|&channel| self.filters.channels[channel].bias).collect();
        let mut shape = graph.site(&graph.nodes[node]).input(1).shape.clone();
        shape[3] = channels.len();
        replace(graph, node, (shape, &weights.collect::<Vec<_>>()), &biases, channels);
    }
}

/// Gives a node new constants, since other nodes may share its old ones.
fn replace(
    graph: &mut Graph,
    node: usize,
    (shape, weights): (Vec<usize>, &[i8]),
    biases: &[i32],
    channels: &[usize],
) {
    let old = graph.site(&graph.nodes[node]).input(1).clone();
    let quantization = match *old.quantization {
        // The filters have lost any zero point.
        [affine] => [Affine::new(affine.scale, 0)].into(),
        _ => channels.iter().map(|&channel| old.quantization[channel]).collect(),
    };
    let bias = graph.add(Tensor::new(&old.name, DType::Int32, vec![biases.len()]).holding(biases));
    let weights = graph.add(Tensor { shape, quantization, ..old }.holding(weights));
    graph.nodes[node].inputs.splice(1.., [weights, bias]);
}
