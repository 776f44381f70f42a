//! Sums a plan up by the model's layers, for people to read.

use std::ops::Range;

use super::slow;
use crate::base::Origin;
use crate::ir::{Graph, Op, Site};
use crate::plan::Plan;
use crate::program::LayerInfo;
use crate::target::Target;
use crate::task::Lowered;

/// Describes the nodes that have steps, and numbers the plan's layers after them.
pub fn describe(
    graph: &Graph,
    lowered: &Lowered,
    plan: &mut Plan,
    target: Target,
    notes: &mut Vec<String>,
) -> Vec<LayerInfo> {
    let mut nodes: Vec<_> = plan.steps().map(|step| step.layer).collect();
    nodes.sort_unstable();
    nodes.dedup();
    let layer_of = |node: usize| nodes.partition_point(|&other| other < node);
    let mut layers: Vec<_> = nodes.iter().map(|&node| layer(graph, node)).collect();
    // A node without steps hands on the sources of its inputs.
    let mut sources = vec![Vec::new(); graph.tensors.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        let mut read = Vec::from_iter(node.reads().flat_map(|id| &sources[id]).copied());
        read.sort_unstable();
        read.dedup();
        if let Ok(layer) = nodes.binary_search(&index) {
            layers[layer].sources = std::mem::replace(&mut read, vec![layer]);
        }
        node.outputs.iter().for_each(|&id| sources[id].clone_from(&read));
    }
    for group in &mut plan.groups {
        let fused = group.ticks > 1 && group.steps.len() > 1;
        for step in &mut group.steps {
            step.layer = layer_of(step.layer);
            let layer = &mut layers[step.layer];
            layer.estimated_cycles += step.cycles;
            layer.fused |= fused;
            if let Some(task) = step.task.filter(|_| !step.receives_rows()) {
                let task = &lowered.tasks[task];
                layer.macs += task.macs;
                layer.general |= task.general;
                let kernel = task.kernel.name().to_owned();
                if !layer.kernels.contains(&kernel) {
                    layer.kernels.push(kernel);
                }
            }
        }
    }
    for constant in &mut plan.constants {
        constant.layer = layer_of(constant.layer);
        layers[constant.layer].constant_bytes += constant.bytes.len();
    }
    let mut live = vec![Vec::new(); layers.len()];
    for region in &mut plan.regions {
        region.layers = layer_of(region.layers.start)..layer_of(region.layers.end);
        live[region.layers.clone()].iter_mut().for_each(|spans| spans.push(region.span.clone()));
    }
    layers.iter_mut().zip(live).for_each(|(layer, spans)| layer.live_bytes = covered(spans));
    slow::mark(&mut layers, |layer| elements(graph, nodes[layer]), target);
    if graph.sites().any(is_hybrid) {
        notes.push(slow::int8_saving(&layers, |layer| elements(graph, nodes[layer]), target));
    }
    layers
}

fn is_hybrid(site: Site<'_>) -> bool {
    match &site.node.op {
        Op::Conv(op) => op.layer(site).is_hybrid(),
        Op::Dense(op) => op.layer(site).is_hybrid(),
        _ => false,
    }
}

/// The elements of a node's largest tensor that is no constant.
fn elements(graph: &Graph, node: usize) -> usize {
    let node = graph.nodes.get(node).into_iter();
    let tensors = node.flat_map(|node| node.outputs.iter().copied().chain(node.reads()));
    let varying = tensors.map(|id| &graph[id]).filter(|tensor| !tensor.is_constant());
    varying.map(|tensor| tensor.elements()).max().unwrap_or(0)
}

/// The bytes that lie in any of `spans`.
fn covered(mut spans: Vec<Range<usize>>) -> usize {
    spans.sort_by_key(|span| span.start);
    let (bytes, _) = spans.iter().fold((0, 0), |(bytes, end), span| {
        (bytes + span.end.saturating_sub(span.start.max(end)), span.end.max(end))
    });
    bytes
}

/// The index after the last node stands for the copies of constant outputs.
fn layer(graph: &Graph, node: usize) -> LayerInfo {
    let (origin, tensor) = match graph.nodes.get(node) {
        Some(node) => {
            (node.origin.clone(), node.outputs.iter().copied().chain(node.reads()).next())
        }
        None => (Origin { operator: "OUTPUT".into(), subgraph: 0, index: node }, None),
    };
    let tensor = &graph[tensor.unwrap_or(graph.outputs[0].tensor)];
    LayerInfo {
        origin,
        name: tensor.name.to_string(),
        dtype: tensor.dtype,
        shape: tensor.shape.clone(),
        sources: Vec::new(),
        kernels: Vec::new(),
        general: false,
        slow: false,
        macs: 0,
        estimated_cycles: 0.0,
        constant_bytes: 0,
        live_bytes: 0,
        fused: false,
    }
}
