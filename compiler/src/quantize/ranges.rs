//! Gives each float tensor the range at which rounding and clipping together cost least.

use dunnock_core::{Affine, DType};

use super::rules::passed;
use super::sets::Sets;
use super::values::Values;
use crate::base::Problem;
use crate::ir::elementwise::{Binary, Unary};
use crate::ir::recurrent::Lstm;
use crate::ir::{Contents, Graph, Links, Op, TensorId};

/// The ends that are tried on each side.
const CANDIDATES: usize = 64;
/// int16 has steps to spare, so it leaves this much room for inputs unlike the samples.
const INT16_ROOM: f32 = 1.5;

/// The map for each tensor. Those between which values pass unchanged share one.
pub fn choose(graph: &Graph, inputs: &Values, dtype: DType) -> Result<Vec<Affine>, Problem> {
    let (links, mut sets) = (graph.links(), Sets::new(graph.tensors.len()));
    for site in graph.sites() {
        // A bound is no value until it is reached, and the result shows that.
        let is_bound = |id: &TensorId| graph[*id].is_constant();
        let state = matches!(site.node.op, Op::Lstm(_)).then(|| site.node.inputs[Lstm::HIDDEN]);
        let results = site
            .node
            .outputs
            .iter()
            .copied()
            .filter(|_| state.is_some() || !passed(site).is_empty());
        sets.join(
            passed(site).iter().copied().filter(|id| !is_bound(id)).chain(state).chain(results),
        );
    }
    let (mut ranges, mut infinite) = (vec![[0f32; 2]; graph.tensors.len()], None);
    let mut widen = |id, [min, max]: [f32; 2]| {
        let range = &mut ranges[sets.of(id)];
        *range = [range[0].min(min), range[1].max(max)];
    };
    inputs.clone().survey(graph, |tensor, mut values| {
        let (min, max) = bounds(graph, &links, tensor.id);
        values.iter_mut().for_each(|value| *value = value.clamp(min, max));
        // A part of a tensor has the range of the whole, and padding for a maximum is never chosen.
        let is_part = links.producers[tensor.id].is_some_and(|node| {
            matches!(graph.nodes[node].op, Op::Rearrange(_) | Op::Reshape(_) | Op::Pad(_))
        });
        if values.iter().all(|value| value.is_finite()) && !is_part {
            let [low, high] = range(values, dtype);
            widen(tensor.id, [low.max(min), high.min(max)]);
        } else if !is_part {
            infinite.get_or_insert(tensor.id);
        }
    })?;
    if let Some(id) = infinite {
        return Err(Problem::new(
            "on the samples it is infinite or NaN",
            "Calibrate with inputs as the model was trained on.",
        )
        .on(&graph[id]));
    }
    // What is only read from a constant or a state.
    for site in graph.sites().filter(|site| {
        matches!(
            site.node.op,
            Op::Rearrange(_) | Op::Reshape(_) | Op::Pad(_) | Op::Gather(_) | Op::Assign(_)
        )
    }) {
        for tensor in site.inputs().filter(|it| it.dtype == DType::Float32) {
            let (Contents::Constant(bytes) | Contents::State(bytes)) = &tensor.contents else {
                continue;
            };
            let values = bytemuck::pod_collect_to_vec::<u8, f32>(bytes)
                .into_iter()
                .filter(|it| it.abs() < 1e30);
            widen(site.node.outputs.first().copied().unwrap_or(site.node.inputs[0]), span(values));
        }
    }
    Ok((0..graph.tensors.len()).map(|id| affine(ranges[sets.of(id)], dtype)).collect())
}

/// The least and the greatest of zero and `values`.
pub fn span(values: impl IntoIterator<Item = f32>) -> [f32; 2] {
    values.into_iter().fold([0.0; 2], |[min, max], value| [min.min(value), max.max(value)])
}

pub fn affine([min, max]: [f32; 2], dtype: DType) -> Affine {
    // Any scale serves zeros, but others are multiplied by its ratio to theirs.
    let max = if max - min < 1e-20 { 1e-3 } else { max };
    match dtype {
        DType::Int16 => Affine::new(max.max(-min) / 32767.0, 0),
        _ => Affine::from_range(min, max, dtype).unwrap_or(Affine::new(1.0, 0)),
    }
}

/// The values beyond which a tensor makes no difference to what reads it.
fn bounds(graph: &Graph, links: &Links, id: TensorId) -> (f32, f32) {
    const ALL: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);
    let Some(reader) = links.sole_consumer(id).map(|node| graph.site(&graph.nodes[node])) else {
        return ALL;
    };
    let bound = || {
        reader
            .input(1)
            .values::<f32>()
            .ok()
            .filter(|it| it.len() == 1 && !it[0].is_nan())
            .map(|it| it[0])
    };
    match reader.node.op {
        Op::Unary(Unary::Clamp(min, max)) => (min, max),
        Op::Unary(Unary::HardSwish) => (-3.0, ALL.1),
        Op::Unary(Unary::Logistic) => (-11.0, 11.0),
        Op::Unary(Unary::Tanh) => (-5.5, 5.5),
        Op::Binary(Binary::Maximum) => (bound().unwrap_or(ALL.0), ALL.1),
        Op::Binary(Binary::Minimum) => (ALL.0, bound().unwrap_or(ALL.1)),
        _ => ALL,
    }
}

fn range(mut values: Vec<f32>, dtype: DType) -> [f32; 2] {
    // Zero is exact.
    values.retain(|&value| value != 0.0);
    let tails = [-1.0, 1.0].map(|sign| {
        Tail::new(values.iter().map(|value| sign * value).filter(|&it| it > 0.0).collect())
    });
    let rounding = values.len() as f64 / 12.0 / f64::from((1u32 << dtype.bits()) - 1).powi(2);
    let mut ends = tails.each_ref().map(|tail| tail.greatest.first().copied().unwrap_or(0.0));
    for side in [1, 0, 1] {
        let cost =
            |end: f32| rounding * f64::from(end + ends[1 - side]).powi(2) + tails[side].loss(end);
        let best =
            tails[side].ends().map(|end| (cost(end), end)).min_by(|a, b| a.0.total_cmp(&b.0));
        ends[side] = best.map_or(0.0, |(_, end)| end);
    }
    let room = if dtype == DType::Int16 { INT16_ROOM } else { 1.0 };
    [-ends[0] * room, ends[1] * room]
}

/// The greatest magnitudes on one side of zero. Other inputs will go beyond the samples', so the very greatest are
/// taken to fall off exponentially.
struct Tail {
    /// From the greatest down.
    greatest: Vec<f32>,
    /// How many were fitted, the magnitude below those, and their mean excess over it.
    fitted: usize,
    start: f32,
    excess: f32,
}

impl Tail {
    fn new(mut greatest: Vec<f32>) -> Self {
        let (count, descending) = (greatest.len(), |a: &f32, b: &f32| b.total_cmp(a));
        let (kept, fitted) = ((count / 100).max(64), (count / 2000).max(16).min(count / 2));
        if kept < count {
            greatest.select_nth_unstable_by(kept, descending);
            greatest.truncate(kept);
        }
        greatest.sort_unstable_by(descending);
        let start = greatest.get(fitted).copied().unwrap_or(0.0);
        let excess = greatest[..fitted].iter().map(|value| value - start).sum::<f32>()
            / fitted.max(1) as f32;
        Self { greatest, fitted, start, excess }
    }

    fn ends(&self) -> impl Iterator<Item = f32> {
        let span = self
            .greatest
            .last()
            .zip(self.greatest.first())
            .map(|(&low, &peak)| (low, peak + 8.0 * self.excess));
        let steps = |(low, high): (f32, f32)| {
            (0..=CANDIDATES).map(move |step| low + (high - low) * step as f32 / CANDIDATES as f32)
        };
        span.into_iter().flat_map(steps)
    }

    /// The sum of the squared errors from clipping at `end`.
    fn loss(&self, end: f32) -> f64 {
        let seen = self
            .greatest
            .iter()
            .take_while(|&&value| value > end)
            .map(|value| f64::from(value - end).powi(2))
            .sum::<f64>();
        let (excess, beyond) = (f64::from(self.excess), f64::from(end - self.start).max(0.0));
        seen.max(2.0 * self.fitted as f64 * excess * excess * libm::exp(-beyond / excess))
    }
}
