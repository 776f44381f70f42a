//! Updates a variable in place, where a model that streams joins it with new rows and keeps the last.
//!
//! As written, each run copies the kept rows out of the variable, and back again.

use super::counted;
use crate::ir::control::{Read, Shift, Store};
use crate::ir::{Contents, Graph, Links, Op, Site, Tensor, TensorId, volume};

/// A variable that can be a ring.
struct Ring {
    /// The node that joins the kept rows and the new ones.
    join: usize,
    assign: usize,
    state: TensorId,
}

pub fn make(graph: &mut Graph) -> Option<String> {
    let links = graph.links();
    let rings = Vec::from_iter((0..graph.nodes.len()).filter_map(|at| find(graph, &links, at)));
    let mut nodes = Vec::from_iter(std::mem::take(&mut graph.nodes).into_iter().map(|it| vec![it]));
    // They come first, so that the new rows can be computed where they are kept.
    let mut shifts = Vec::new();
    for &Ring { join, assign, state } in &rings {
        let node = nodes[join].remove(0);
        let (new, whole) = (graph[node.inputs[1]].clone(), graph[node.outputs[0]].clone());
        let Contents::State(initial) = &graph[state].contents else {
            unreachable!("`find` has checked")
        };
        // The first shift drops the front.
        let initial = [&vec![0; whole.bytes() - initial.len()][..], initial].concat();
        let ring = graph.add(Tensor { contents: Contents::State(initial.into()), ..whole.clone() });
        let shift = Shift { span: 0..whole.elements(), distance: new.elements() };
        shifts.push(node.beside(shift, &[ring], &[]));
        nodes[join] = vec![
            node.beside(Store { offset: whole.elements() - new.elements() }, &[ring, new.id], &[]),
            node.beside(Read { shape: whole.shape }, &[ring], &[whole.id]),
        ];
        nodes[assign].clear();
    }
    graph.nodes = shifts.into_iter().chain(nodes.into_iter().flatten()).collect();
    Some(format!("Updates {} in place.", counted(rings.len(), "variables")?))
}

/// The ring that the node `assign` ends. Either the variable's last rows are joined, or the last of the
/// joined rows are stored.
fn find(graph: &Graph, links: &Links, assign: usize) -> Option<Ring> {
    let site = graph.site(&graph.nodes[assign]);
    let (Op::Assign(_), Contents::State(_)) = (&site.node.op, &site.optional(0)?.contents) else {
        return None;
    };
    let producer = |tensor: &Tensor| Some(graph.site(&graph.nodes[links.producers[tensor.id]?]));
    let past_suffix = |tensor| {
        let slice = producer(tensor).filter(|&it| is_suffix(it));
        slice.map_or(tensor, |slice| slice.input(0))
    };
    let (state, whole) = (site.input(0), past_suffix(site.input(1)));
    let join = producer(whole)?;
    let (Op::Join(op), &[kept, new]) = (&join.node.op, &join.node.inputs[..]) else { return None };
    let (kept, new) = (&graph[kept], &graph[new]);
    let old = past_suffix(kept);
    let read = producer(old)
        .filter(|it| matches!(it.node.op, Op::Read(_)) && it.input(0).id == state.id)?;
    let is_private = |tensor: &Tensor| links.sole_consumer(tensor.id).is_some();
    let fits = volume(&whole.shape[..op.axis]) == 1
        && new.elements() > 0
        && links.consumers[state.id].len() == 2
        && is_private(old)
        && is_private(kept)
        && [site, join, read].iter().all(|it| it.node.guard.is_none());
    fits.then_some(Ring { join: links.producers[whole.id]?, assign, state: state.id })
}

/// Whether a node gives the last elements of its input, as they lie.
fn is_suffix(site: Site<'_>) -> bool {
    let Op::Rearrange(rearrange) = &site.node.op else { return false };
    let [piece] = &rearrange.pieces[..] else { return false };
    let count = piece.layout.elements();
    count > 0
        && piece.layout.is_all_of(count)
        && piece.layout.start() + count == site.input(0).elements()
}
