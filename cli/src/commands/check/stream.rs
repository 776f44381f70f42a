//! What streaming gains, and what keeps it from gaining more.

use dunnock_compiler::Error;
use dunnock_compiler::tooling::{self, Options, Program, Repeat, Stream};

use crate::json;
use crate::text::count;

/// A layer with a smaller share of a hop's time limits nothing.
const NOTABLE_SHARE: f64 = 0.05;

pub fn gain(
    file: &[u8],
    options: &Options,
    program: &Program,
) -> Result<Option<json::Stream>, Error> {
    let Some(&Stream { frame_length, window, hop, better_hop, ref repeats, .. }) =
        program.stream.as_ref()
    else {
        return Ok(None);
    };
    let whole = tooling::compile(
        file,
        &Options { stream: None, ram_budget: None, flash_budget: None, ..options.clone() },
    )?;
    let total: f64 = program.layers.iter().map(|layer| layer.estimated_cycles).sum();
    let shares = program.layers_by_operator().into_iter().filter_map(|layers| {
        let cycles: f64 = layers.iter().map(|&layer| program.layers[layer].estimated_cycles).sum();
        Some((
            cycles / total,
            repeats.iter().find(|(origin, _)| *origin == program.layers[layers[0]].origin)?,
        ))
    });
    let limit =
        shares.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(share, _)| *share >= NOTABLE_SHARE);
    let limit = limit.map(|(share, (origin, repeat))| {
        let reason = match repeat {
            Repeat::Padding => {
                "its rows that see padding belong to one window, so each hop computes them"
            }
            Repeat::Window => "it needs the whole window, or follows a layer that does",
            Repeat::Budget => "its rings would not fit the budget",
            Repeat::Effects => "a model with state or a custom operator runs every window whole",
            Repeat::Hop => "windows do not overlap at this hop",
        };
        format!("{origin}, with {:.0}% of a hop: {reason}", 100.0 * share)
    });
    let estimated_gain = whole.estimated_cycles.max(1.0) / program.estimated_cycles.max(1.0);
    Ok(Some(json::Stream { frame_length, window, hop, estimated_gain, limit, better_hop }))
}

pub fn describe(
    &json::Stream { frame_length, window, hop, estimated_gain, ref limit, better_hop }: &json::Stream,
) -> String {
    let mut text = format!(
        "Streams frames of {}, with a window of {window} and a hop of {hop}. The figures above are those of one hop, \
         for an estimated gain of {estimated_gain:.1} over a whole window.\n",
        count(frame_length, "value")
    );
    text.extend(limit.as_ref().map(|limit| format!("The gain is limited by {limit}.\n")));
    text.extend(better_hop.map(|better| format!("A hop of {better} would be better: the strides divide it, so it runs less often with smaller rings.\n")));
    text + "\n"
}
