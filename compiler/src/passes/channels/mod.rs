//! Removes int8 channels that never change or that nothing reads, as pruning and dead ReLUs leave.
//!
//! A convolution or dense layer starts a *family* of tensors that share its channels, which pass
//! through depthwise layers, pools and reshapes to the next such layers. A channel goes if each of
//! those either ignores it or can take its constant value into the bias.

mod filters;
mod role;

use std::collections::HashMap;

use role::Role;

use crate::ir::{Graph, Op, TensorId};

/// Kernels work on this many channels at once, so fewer would be no faster.
const CHANNEL_MULTIPLE: usize = 4;

/// What is known of a tensor in a family.
#[derive(Clone)]
struct Member {
    family: usize,
    /// For each channel, its value if that never changes.
    constants: Vec<Option<i8>>,
}

/// A node that reads or starts a family.
struct Link {
    node: usize,
    role: Role,
    input: Option<Member>,
    output: Member,
    /// For each output channel of a weighted layer, one value that its sum can take.
    sums: Vec<i32>,
}

pub fn remove(graph: &mut Graph) -> Option<String> {
    let (links, mut needed) = find_constants(graph);
    // A layer's channels are settled before those of the layers that feed it.
    let mut kept = vec![Vec::new(); needed.len()];
    for link in links.iter().rev() {
        let Role::Mixes(weighted) = &link.role else { continue };
        let live = needed[link.output.family].clone();
        if let Some(input) = &link.input {
            let varying =
                (0..live.len()).filter(|&at| live[at] && link.output.constants[at].is_none());
            varying.for_each(|channel| {
                weighted.mark_needed(channel, &input.constants, &mut needed[input.family])
            });
        }
        kept[link.output.family] = round_up(&live);
    }
    let (mut removed, mut total) = (0, 0);
    for link in &links {
        let outputs = &kept[link.output.family];
        let shrinks = |member: &Member| kept[member.family].len() < member.constants.len();
        let input = link.input.as_ref().filter(|input| shrinks(input));
        if shrinks(&link.output) {
            let output = graph.nodes[link.node].outputs[0];
            if let Some(last) = graph[output].shape.last_mut() {
                *last = *last / link.output.constants.len() * outputs.len();
            }
            if let Op::Reshape(reshape) = &mut graph.nodes[link.node].op {
                reshape.shape.clone_from(&graph.tensors[output].shape);
            }
        } else if input.is_none() {
            continue;
        }
        match &link.role {
            Role::Mixes(weighted) => {
                let input = input.map(|input| (&input.constants[..], &kept[input.family][..]));
                weighted.shrink_mixing(graph, link, outputs, input);
            }
            Role::Depthwise(weighted) => weighted.shrink_depthwise(graph, link.node, outputs),
            Role::Passes | Role::Averages { .. } => continue,
        }
        (removed, total) = (
            removed + link.output.constants.len() - outputs.len(),
            total + link.output.constants.len(),
        );
    }
    (removed > 0).then(|| {
        format!("Removed {removed} of {total} channels from the layers that they pass through, as they never change or nothing reads them.")
    })
}

/// Follows constants forward. Also returns, for each family, the channels that other operators or
/// the model's caller read, which is all or none.
fn find_constants(graph: &Graph) -> (Vec<Link>, Vec<Vec<bool>>) {
    let (mut links, mut needed) = (Vec::new(), Vec::new());
    let mut members: HashMap<TensorId, Member> = HashMap::new();
    let mut opaque: Vec<_> = graph.outputs.iter().map(|output| output.tensor).collect();
    for (index, node) in graph.nodes.iter().enumerate() {
        let (site, role) = (graph.site(node), Role::of(graph.site(node)));
        let input = role.as_ref().and_then(|role| {
            members
                .get(&site.input(0).id)
                .filter(|input| role.takes(site, input.constants.len()))
                .cloned()
        });
        opaque.extend(node.reads().skip(usize::from(input.is_some())));
        let (constants, sums, family) = match (&role, &input) {
            (Some(Role::Mixes(weighted)), _) => {
                let known = input.as_ref().map_or(&[None][..], |input| &input.constants);
                let (constants, sums) = weighted.outputs(|_, tap| known[tap % known.len()]);
                needed.push(vec![false; constants.len()]);
                (constants, sums, needed.len() - 1)
            }
            (Some(Role::Depthwise(weighted)), Some(input)) => {
                let (constants, sums) = weighted.outputs(|channel, _| input.constants[channel]);
                (constants, sums, input.family)
            }
            (Some(Role::Passes), Some(input)) => {
                (input.constants.clone(), Vec::new(), input.family)
            }
            (Some(Role::Averages { zero_points: [from, to] }), Some(input)) => {
                let zeros =
                    input.constants.iter().map(|value| (*value == Some(*from)).then_some(*to));
                (zeros.collect(), Vec::new(), input.family)
            }
            _ => continue,
        };
        let output = Member { family, constants };
        members.insert(node.outputs[0], output.clone());
        links.extend(role.map(|role| Link { node: index, role, input, output, sums }));
    }
    opaque
        .iter()
        .filter_map(|id| members.get(id))
        .for_each(|member| needed[member.family].fill(true));
    (links, needed)
}

/// The needed channels, and enough others to fill the kernels' tiles.
fn round_up(needed: &[bool]) -> Vec<usize> {
    let (mut kept, spare): (Vec<_>, Vec<_>) =
        (0..needed.len()).partition(|&channel| needed[channel]);
    let missing = kept.len().max(1).next_multiple_of(CHANNEL_MULTIPLE) - kept.len();
    kept.extend(spare.into_iter().take(missing));
    kept.sort_unstable();
    kept
}
