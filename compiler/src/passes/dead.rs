//! Drops what nothing reads.

use super::counted;
use crate::ir::Graph;

pub fn report(graph: &mut Graph) -> Option<String> {
    Some(format!("Dropped {} whose results nothing reads.", counted(remove(graph), "operators")?))
}

/// Drops the nodes that neither an output nor the state depends on, and returns their number.
pub fn remove(graph: &mut Graph) -> usize {
    let mut needed = vec![false; graph.tensors.len()];
    graph.outputs.iter().for_each(|output| needed[output.tensor] = true);
    let mut nodes = std::mem::take(&mut graph.nodes);
    let count = nodes.len();
    nodes.reverse();
    nodes.retain(|node| {
        let live = graph.site(node).has_effects() || node.outputs.iter().any(|&id| needed[id]);
        if live {
            node.reads().for_each(|id| needed[id] = true);
        }
        live
    });
    nodes.reverse();
    graph.nodes = nodes;
    count - graph.nodes.len()
}
