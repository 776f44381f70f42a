//! Evens out the channels of each tensor, so that all use its one scale well.
//!
//! A layer's output channel can be multiplied by any positive factor, if the layers that read it divide by that, and
//! only ReLUs, pools and sums lie between. The tensors that must then share their factors are a *space*.

use std::collections::BTreeMap;

use dunnock_core::DType;

use super::sets::Sets;
use super::values::Values;
use super::{Precision, is_float, weights};
use crate::base::Problem;
use crate::ir::elementwise::{Arithmetic, Binary, Unary};
use crate::ir::reduce::{Combine, Pool, Reduction};
use crate::ir::{Activation, Check, Contents, Graph, Links, Op, Site, Tensor, TensorId};

/// A channel counts as at least this share of the widest, as one that is quiet on the samples may not stay so.
const QUIETEST: f32 = 1.0 / 16.0;
/// The share of the weights' rounding noise that is left once their errors cancel.
const CANCELLED: f32 = 0.5;

#[derive(Default)]
struct Space {
    /// The nodes that multiply, and those that divide.
    writers: Vec<usize>,
    readers: Vec<usize>,
    /// For each channel, its greatest magnitude and its greatest mean square in any of the tensors.
    peaks: Vec<f32>,
    powers: Vec<f32>,
    is_signed: bool,
}

pub fn run(graph: &mut Graph, inputs: &Values, precision: Precision) -> Check {
    let (mut spaces, mut sets) = spaces(graph);
    inputs.clone().survey(graph, |tensor, values| {
        let Some(space) = spaces.get_mut(&sets.of(tensor.id)) else { return };
        let count = space.peaks.len();
        for channel in 0..count {
            let own = values.iter().skip(channel).step_by(count);
            let power = own.clone().map(|&it| f64::from(it * it)).sum::<f64>() / own.len() as f64;
            space.peaks[channel] = own.fold(space.peaks[channel], |peak, it| peak.max(it.abs()));
            space.powers[channel] = space.powers[channel].max(power as f32);
        }
        space.is_signed |= values.iter().any(|&it| it < 0.0);
    })?;
    for space in spaces.values().filter(|space| space.peaks.iter().any(|peak| peak.is_normal())) {
        let factors = space.factors(graph, precision)?;
        let count = factors.len();
        for &writer in &space.writers {
            let inputs = graph.nodes[writer].inputs.clone();
            let is_depthwise = matches!(graph.nodes[writer].op, Op::Conv(conv) if conv.depthwise);
            for &id in &inputs[1..] {
                let run = if is_depthwise { 1 } else { graph[id].elements() / count };
                scale(&mut graph[id], |at| factors[at / run % count])?;
            }
        }
        for &reader in &space.readers {
            let id = graph.nodes[reader].inputs[1];
            scale(&mut graph[id], |at| factors[at % count].recip())?;
        }
    }
    Ok(())
}

fn scale(tensor: &mut Tensor, factor: impl Fn(usize) -> f32) -> Check {
    let values = Vec::from_iter(
        tensor.values::<f32>()?.into_iter().enumerate().map(|(at, value)| value * factor(at)),
    );
    *tensor = tensor.clone().holding(&values);
    Ok(())
}

/// Whether a node's result is multiplied channel by channel when its inputs are.
fn is_transparent(site: Site<'_>) -> bool {
    let is_linear = |activation| matches!(activation, Activation::None | Activation::Relu);
    let keeps_channels = match &site.node.op {
        Op::Reshape(_) | Op::Resize(_) | Op::Unary(Unary::LeakyRelu { .. }) => true,
        &Op::Unary(Unary::Clamp(min, max)) => min == 0.0 && max >= f32::MAX,
        &Op::Pool(Pool { activation, .. }) => is_linear(activation),
        Op::Pad(pad) => pad.margins.last() == Some(&[0, 0]),
        Op::Reduction(Reduction { combine, axes, .. }) => {
            *combine != Combine::Product && !axes.contains(&site.input(0).rank().wrapping_sub(1))
        }
        &Op::Binary(Binary::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, activation)) => {
            is_linear(activation) && site.input(0).shape == site.input(1).shape
        }
        _ => false,
    };
    keeps_channels
        && site.inputs().all(|input| is_float(input) && input.contents == Contents::Computed)
}

/// Whether a node is a convolution or a dense layer whose constants are its own.
fn can_scale(site: Site<'_>, links: &Links) -> bool {
    let is_own = |tensor: &Tensor| {
        is_float(tensor) && tensor.is_constant() && links.consumers[tensor.id].len() == 1
    };
    matches!(site.node.op, Op::Conv(_) | Op::Dense(_)) && site.inputs().skip(1).all(is_own)
}

/// The spaces whose channels are free, by their sets. A tensor's channel is its elements' index modulo their count.
fn spaces(graph: &Graph) -> (BTreeMap<TensorId, Space>, Sets) {
    let (links, mut sets) = (graph.links(), Sets::new(graph.tensors.len()));
    for site in graph.sites().filter(|&site| is_transparent(site)) {
        sets.join(site.node.inputs.iter().chain(&site.node.outputs).copied());
    }
    let mut spaces = BTreeMap::<_, Space>::new();
    let mut fixed = Vec::from_iter(graph.inputs.iter().chain(&graph.outputs).map(|it| it.tensor));
    // Each tensor with a length that the channels must divide.
    let mut lengths = Vec::new();
    for (index, site) in graph.sites().enumerate() {
        let last = |tensor: &Tensor| tensor.shape.last().copied().unwrap_or(1);
        match weights::layer(site).filter(|_| can_scale(site, &links)) {
            Some(layer) => {
                let (input, output) = (layer.input.id, layer.output.id);
                let is_grouped =
                    matches!(site.node.op, Op::Conv(_)) && last(layer.weights) != last(layer.input);
                spaces.entry(sets.of(input)).or_default().readers.push(index);
                lengths.push((input, last(layer.weights)));
                let space = spaces.entry(sets.of(output)).or_default();
                let differs =
                    !space.writers.is_empty() && space.peaks.len() != layer.channel_count();
                space.writers.push(index);
                (space.peaks, space.powers) =
                    (vec![0.0; layer.channel_count()], vec![0.0; layer.channel_count()]);
                let is_bounded = layer.activation.bounds().1.is_some();
                fixed.extend(
                    is_grouped
                        .then_some(input)
                        .into_iter()
                        .chain((differs || is_bounded).then_some(output)),
                );
            }
            None if matches!(site.node.op, Op::Reshape(_)) && is_transparent(site) => {}
            None if is_transparent(site) => lengths.push((site.input(0).id, last(site.input(0)))),
            None => fixed.extend(site.node.inputs.iter().chain(&site.node.outputs)),
        }
    }
    let misfits = |(id, length): &(TensorId, usize)| {
        spaces.get(&sets.of(*id)).is_some_and(|it| !length.is_multiple_of(it.peaks.len()))
    };
    fixed.extend(lengths.into_iter().filter(misfits).map(|(id, _)| id));
    fixed.into_iter().for_each(|id| _ = spaces.remove(&sets.of(id)));
    spaces.retain(|_, space| !space.writers.is_empty());
    (spaces, sets)
}

impl Space {
    /// Even channels cost the readers' weights their precision, so this weighs one noise against the other.
    fn factors(&self, graph: &Graph, precision: Precision) -> Result<Vec<f32>, Problem> {
        let (count, widest) = (self.peaks.len(), self.peaks.iter().copied().fold(0.0, f32::max));
        let peaks = Vec::from_iter(self.peaks.iter().map(|peak| (peak / widest).max(QUIETEST)));
        let mut readers = Vec::new();
        for site in self.readers.iter().map(|&index| graph.site(&graph.nodes[index])) {
            let is_depthwise = matches!(site.node.op, Op::Conv(conv) if conv.depthwise);
            let rows = (!is_depthwise).then(|| site.input(1).elements() / site.input(1).shape[0]);
            readers.push((site.input(1).values::<f32>()?, rows));
        }
        let steps = |dtype: DType| ((1u32 << dtype.bits()) - 1) as f32;
        let noise = |factors: &Vec<f32>| {
            let span = widest
                * factors
                    .iter()
                    .zip(&peaks)
                    .map(|(factor, peak)| factor * peak)
                    .fold(0.0, f32::max);
            let step = span * if self.is_signed { 2.0 } else { 1.0 } / steps(precision.activations);
            let mut noise = 0.0;
            for (weights, rows) in &readers {
                for row in weights.chunks(rows.unwrap_or(count)) {
                    let scaled = || {
                        row.iter()
                            .zip(factors.iter().cycle())
                            .map(|(weight, factor)| weight / factor)
                    };
                    noise += step * step * scaled().map(|it| it * it).sum::<f32>();
                    // A depthwise layer has a scale for each channel that it reads.
                    let rounding = rows.map_or(0.0, |_| {
                        2.0 * scaled().map(f32::abs).fold(0.0, f32::max) / steps(precision.weights)
                    });
                    let power: f32 = self
                        .powers
                        .iter()
                        .zip(factors)
                        .map(|(power, factor)| power * factor * factor)
                        .sum();
                    noise += CANCELLED * rounding * rounding * power * (row.len() / count) as f32;
                }
            }
            noise
        };
        let candidates = (0..=8).map(|eighths| {
            Vec::from_iter(peaks.iter().map(|&peak| libm::powf(peak, eighths as f32 / -8.0)))
        });
        let best =
            candidates.map(|factors| (noise(&factors), factors)).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map(|(_, factors)| factors).unwrap_or_default())
    }
}
