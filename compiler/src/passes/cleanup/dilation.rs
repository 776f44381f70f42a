//! Turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into one dilated convolution.

use super::{Replacement, aligned, source_of, stays_near};
use crate::ir::movement::{BatchToSpace, SpaceToBatch};
use crate::ir::{Links, Op, Padding, Site};

pub fn restore(back: Site<'_>, links: &Links) -> Option<Replacement> {
    let Op::BatchToSpace(BatchToSpace(crops)) = &back.node.op else { return None };
    let (site, true) = source_of(back, links)? else { return None };
    let Op::Conv(mut conv) = site.node.op else { return None };
    let (forth, _) = source_of(site, links)?;
    let Op::SpaceToBatch(SpaceToBatch(blocks)) = &forth.node.op else { return None };

    let (mut input, mut output) =
        (site.input(0).dimensions().ok()?, site.output(0).dimensions().ok()?);
    let mut axes = aligned(&forth.output(0).shape, &input)?;
    // A single input channel can become several.
    axes.last_mut()?.get_or_insert(3);
    let convolved: Vec<_> = axes.iter().map(|axis| axis.map_or(1, |axis| output[axis])).collect();
    let undoes =
        blocks.sides == crops.sides && convolved == back.input(0).shape && axes[0] == Some(0);
    if !undoes || forth.output(0).zero() != site.input(0).zero() {
        return None;
    }

    let window = conv.window(site).ok()?;
    (input[0], output[0]) = (forth.input(0).shape[0], back.output(0).shape[0]);
    for (spatial, &side) in (1..).zip(&blocks.sides) {
        let (margins, cropped) = (blocks.margins[spatial], crops.margins[spatial]);
        let (index, sliding, own) = match axes[spatial] {
            _ if (side, margins, cropped) == (1, [0, 0], [0, 0]) => continue,
            Some(1) => (1, &mut conv.rows, window.rows),
            Some(2) => (2, &mut conv.columns, window.columns),
            _ => return None,
        };
        if sliding.stride != 1 || own.padding != 0 || own.output + own.extent() != own.input + 1 {
            return None;
        }
        let [before, after] = [0, 1].map(|end| margins[end].checked_sub(cropped[end]));
        (sliding.padding, sliding.dilation) =
            (Padding::Explicit(before?, after?), own.dilation * side);
        (input[index], output[index]) =
            (forth.input(0).shape[spatial], back.output(0).shape[spatial]);
    }
    let source = forth.input(0).id;
    stays_near(&conv, input, site.input(1)).then(|| Replacement {
        original: site.node.clone(),
        conv,
        source,
        input,
        output,
    })
}
