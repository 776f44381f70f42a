//! Spells an LSTM out in plain operators.

use super::prepare::Rewriter;
use crate::ir::elementwise::Arithmetic::{Add, Multiply};
use crate::ir::elementwise::{Binary, Unary};
use crate::ir::movement::{Join, Layout, Piece, Rearrange};
use crate::ir::recurrent::{Lstm, LstmSizes};
use crate::ir::weighted::Dense;
use crate::ir::{Activation, Check, Contents, Site};

/// For one that starts each run afresh.
pub fn lstm(op: &Lstm, site: Site<'_>, new: &mut Rewriter<'_>) -> Check {
    let (LstmSizes { inputs, cells, batch, steps }, time) =
        (op.sizes(site)?, usize::from(!op.time_major));
    let [mut hidden, mut cell] =
        [Lstm::HIDDEN, Lstm::CELL].map(|index| match &site.input(index).contents {
            Contents::Fresh(bytes) => {
                new.constant(&[batch, cells], &bytemuck::pod_collect_to_vec(bytes))
            }
            _ => unreachable!("both states are fresh, or neither"),
        });
    let (dense, mut results) =
        (Dense { rows: vec![batch], activation: Activation::None, narrow: false }, Vec::new());
    let [add, multiply] = [Add, Multiply].map(|it| Binary::Arithmetic(it, Activation::None));
    for step in 0..steps {
        let layout = Layout::dense(&site.input(0).shape).sliced(time, step, 1, 1);
        let input = new.add(
            Rearrange::from(Piece { shape: vec![batch, inputs], layout }),
            &site.node.inputs[..1],
        )?;
        let mut gates = [0; 4];
        for (index, gate) in Lstm::gates(site).into_iter().enumerate() {
            let forward = new.add(dense.clone(), &[input, gate.weights[0].id, gate.bias.id])?;
            let back = new.add(dense.clone(), &[hidden, gate.weights[1].id])?;
            let sum = new.add(add, &[forward, back])?;
            gates[index] =
                new.add(if index == 2 { Unary::Tanh } else { Unary::Logistic }, &[sum])?;
        }
        let [write, keep, candidate, read] = gates;
        let terms = [new.add(multiply, &[keep, cell])?, new.add(multiply, &[write, candidate])?];
        cell = new.add(add, &terms)?;
        if let Some(clip) = op.clip {
            cell = new.clamp(cell, -clip, clip)?;
        }
        let squashed = new.add(Unary::Tanh, &[cell])?;
        hidden = new.add(multiply, &[read, squashed])?;
        results.push(hidden);
    }
    new.finish(Join { axis: time, stacks: true }, &results);
    Ok(())
}
