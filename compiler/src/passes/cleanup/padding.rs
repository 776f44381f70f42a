//! Merges a PAD into the convolution after it, which then skips the cells in place of reading them.

use super::{Replacement, aligned, source_of, stays_near};
use crate::ir::movement::Pad;
use crate::ir::{Links, Op, Padding, Site};

pub fn merge(site: Site<'_>, links: &Links) -> Option<Replacement> {
    let Op::Conv(mut conv) = site.node.op else { return None };
    let (pad, _) = source_of(site, links)?;
    let Op::Pad(Pad { margins }) = &pad.node.op else { return None };
    if Pad::value(pad)? != site.input(0).zero() {
        return None;
    }
    let (mut input, window) = (site.input(0).dimensions().ok()?, conv.window(site).ok()?);
    for (axis, &[before, after]) in aligned(&pad.output(0).shape, &input)?.into_iter().zip(margins)
    {
        let (index, sliding, own) = match axis {
            _ if before + after == 0 => continue,
            Some(1) => (1, &mut conv.rows, window.rows),
            Some(2) => (2, &mut conv.columns, window.columns),
            _ => return None,
        };
        let reach = (own.output - 1) * own.stride + own.extent();
        let own_after = reach.saturating_sub(own.padding + own.input);
        sliding.padding = Padding::Explicit(own.padding + before, own_after + after);
        input[index] -= before + after;
    }
    let (source, output) = (pad.input(0).id, site.output(0).dimensions().ok()?);
    stays_near(&conv, input, site.input(1)).then(|| Replacement {
        original: site.node.clone(),
        conv,
        source,
        input,
        output,
    })
}
