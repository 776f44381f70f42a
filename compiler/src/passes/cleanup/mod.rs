//! Undoes the detours that converters take.

mod bias;
mod dilation;
mod identities;
mod padding;
mod products;

use super::counted;
use crate::ir::movement::Reshape;
use crate::ir::weighted::Conv;
use crate::ir::{Graph, Links, Node, Op, Site, Tensor, TensorId};

/// The longest chain of reshapes that a pattern is followed through. Converters write one or two.
const MOST_RESHAPES: usize = 4;

pub fn remove_identities(graph: &mut Graph) -> Option<String> {
    Some(format!(
        "Removed {} that moved nothing, or that another undid.",
        counted(identities::remove(graph), "operators")?
    ))
}

pub fn fold_transposes(graph: &mut Graph) -> Option<String> {
    Some(format!("Folded {} into matrix products.", counted(products::fold(graph), "transposes")?))
}

pub fn restore_dilation(graph: &mut Graph) -> Option<String> {
    let count = counted(rewrite(graph, dilation::restore), "dilated convolutions")?;
    Some(format!("Put {count} back together, which the converter had split into batches."))
}

pub fn merge_biases(graph: &mut Graph) -> Option<String> {
    Some(format!(
        "Merged the ADD of a bias into {}.",
        counted(rewrite(graph, bias::merge), "convolutions")?
    ))
}

pub fn merge_padding(graph: &mut Graph) -> Option<String> {
    Some(format!(
        "Merged a PAD into {}, which saves its copy.",
        counted(rewrite(graph, padding::merge), "convolutions")?
    ))
}

/// A convolution that can stand in for a node.
struct Replacement {
    /// The node that it takes its weights, bias and output quantization from.
    original: Node,
    conv: Conv,
    /// The tensor that it reads, as if that had the shape `input` and the original's quantization.
    source: TensorId,
    input: [usize; 4],
    output: [usize; 4],
}

/// Replaces each node for which `rule` has a convolution, and returns their number.
fn rewrite(graph: &mut Graph, rule: fn(Site<'_>, &Links) -> Option<Replacement>) -> usize {
    let links = graph.links();
    let replacements: Vec<_> = graph.sites().map(|site| rule(site, &links)).collect();
    let count = replacements.iter().flatten().count();
    for (node, replacement) in std::mem::take(&mut graph.nodes).into_iter().zip(replacements) {
        match replacement {
            Some(replacement) => replacement.append(graph, &node),
            None => graph.nodes.push(node),
        }
    }
    count
}

impl Replacement {
    /// Adds the convolution and the reshapes that it needs to give the output of `replaced`.
    fn append(self, graph: &mut Graph, replaced: &Node) {
        let Self { original, conv, source, input, output } = self;
        let (site, result) = (graph.site(&original), replaced.outputs[0]);
        let [input, output] = [(site.input(0), input), (site.output(0), output)]
            .map(|(like, shape)| Tensor { shape: shape.into(), ..like.twin() });
        let [input, output] = [(input, source), (output, result)].map(|(wanted, existing)| {
            if interchangeable(&wanted, &graph[existing]) { existing } else { graph.add(wanted) }
        });
        let node = Node { guard: replaced.guard, ..original };
        let before = (input != source).then(|| reshape(graph, &node, source, input));
        let conv = node.beside(conv, &[&[input], &node.inputs[1..]].concat(), &[output]);
        let after = (output != result).then(|| reshape(graph, &node, output, result));
        graph.nodes.extend(before.into_iter().chain([conv]).chain(after));
    }
}

/// A node beside `like` that gives `input` the shape of `output`.
fn reshape(graph: &Graph, like: &Node, input: TensorId, output: TensorId) -> Node {
    like.beside(Reshape { shape: graph[output].shape.clone() }, &[input], &[output])
}

/// Whether an operator would take the bytes of both tensors to mean the same.
fn interchangeable(a: &Tensor, b: &Tensor) -> bool {
    (a.dtype, &a.shape, &a.quantization, a.quantized_axis)
        == (b.dtype, &b.shape, &b.quantization, b.quantized_axis)
}

/// The node that computes a node's first input, with any reshapes between them, and whether each of
/// the tensors on the way has only one reader.
fn source_of<'a>(mut site: Site<'a>, links: &Links) -> Option<(Site<'a>, bool)> {
    let mut exclusive = true;
    for _ in 0..=MOST_RESHAPES {
        let tensor = site.node.inputs[0];
        exclusive &= links.sole_consumer(tensor).is_some();
        site.node = &site.graph.nodes[links.producers[tensor]?];
        if !matches!(site.node.op, Op::Reshape(_)) {
            return Some((site, exclusive));
        }
    }
    None
}

/// The axis of `to` that each axis of `from` becomes, if a reshape between them only adds and drops
/// axes of length one. Those have none.
fn aligned(from: &[usize], to: &[usize]) -> Option<Vec<Option<usize>>> {
    let mut long = (0..to.len()).filter(|&axis| to[axis] != 1);
    let partner = |&length: &usize| match length {
        1 => Some(None),
        _ => long.next().filter(|&axis| to[axis] == length).map(Some),
    };
    from.iter().map(partner).collect()
}

/// Whether every window of `conv` has part of an `input` under it, as the tuned kernels expect.
fn stays_near(conv: &Conv, input: [usize; 4], weights: &Tensor) -> bool {
    [(1, conv.rows), (2, conv.columns)].into_iter().all(|(index, sliding)| {
        sliding.axis(input[index], weights.shape[index]).is_ok_and(|axis| {
            !axis.covered(0).is_empty() && !axis.covered(axis.output - 1).is_empty()
        })
    })
}
