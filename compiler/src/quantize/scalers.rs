//! Folds the scaling and shifting of features into the dense layer that reads them, which saves roundings and time.

use dunnock_core::DType;

use crate::ir::elementwise::{Arithmetic, Binary};
use crate::ir::{Activation, Check, Graph, Op, Tensor};
use crate::passes::dead;

pub fn fold(graph: &mut Graph) -> Check {
    let links = graph.links();
    for index in 0..graph.nodes.len() {
        loop {
            let site = graph.site(&graph.nodes[index]);
            let (Op::Dense(_), Some(before)) =
                (&site.node.op, site.node.inputs.first().and_then(|&id| links.producers[id]))
            else {
                break;
            };
            let (before, weights) = (graph.site(&graph.nodes[before]), site.input(1));
            let Op::Binary(Binary::Arithmetic(arithmetic, Activation::None)) = before.node.op
            else {
                break;
            };
            let (depth, terms) = (weights.shape[1], before.input(1));
            let is_by_feature = terms.elements() == 1
                || terms.elements() == depth && terms.shape.last() == Some(&depth);
            let is_plain = site
                .inputs()
                .skip(1)
                .chain([terms])
                .all(|it| it.is_constant() && it.dtype == DType::Float32);
            let is_own = links.sole_consumer(site.input(0).id).is_some()
                && links.consumers.get(weights.id).is_none_or(|it| it.len() == 1);
            if !is_by_feature
                || !is_plain
                || !is_own
                || arithmetic == Arithmetic::Divide
                || before.input(0).elements() != site.input(0).elements()
            {
                break;
            }
            let (terms, mut values) = (terms.values::<f32>()?, weights.values::<f32>()?);
            let mut biases =
                site.optional(2).map_or(Ok(vec![0f32; weights.shape[0]]), Tensor::values)?;
            for (row, bias) in values.chunks_mut(depth).zip(&mut biases) {
                for (weight, term) in row.iter_mut().zip(terms.iter().cycle()) {
                    match arithmetic {
                        Arithmetic::Add => *bias += *weight * term,
                        Arithmetic::Subtract => *bias -= *weight * term,
                        _ => *weight *= term,
                    }
                }
            }
            let (input, bias) = (
                before.input(0).id,
                Tensor::new(&weights.name, DType::Float32, vec![biases.len()]).holding(&biases),
            );
            let weights = weights.clone().holding(&values);
            graph.nodes[index].inputs = vec![input, graph.add(weights), graph.add(bias)];
        }
    }
    dead::remove(graph);
    Ok(())
}
