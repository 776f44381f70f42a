//! Rewrites of the graph that keep every result, bit for bit.

mod channels;
mod cleanup;
pub mod dead;
mod detection;
pub mod ends;
mod rings;
mod tables;

use crate::base::Problem;
use crate::ir::Graph;

/// A rewrite, which says in a sentence what it has changed. It is given a graph without dead nodes,
/// unless it is the first, and may leave some.
type Pass = fn(&mut Graph) -> Option<String>;

/// Which passes run, and how.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether the conversions at the model's ends are dropped.
    pub integer_io: bool,
    /// Whether channels that never change are removed.
    pub remove_constant_channels: bool,
    /// Whether the graph is checked after every pass.
    pub check: bool,
}

/// Runs the passes in order, and adds their sentences to `notes`.
///
/// # Errors
///
/// If a pass has broken the graph.
pub fn run(graph: &mut Graph, settings: Settings, notes: &mut Vec<String>) -> Result<(), Problem> {
    let always: [Pass; 9] = [
        dead::report,
        detection::read_integers,
        cleanup::remove_identities,
        cleanup::fold_transposes,
        cleanup::restore_dilation,
        cleanup::merge_biases,
        cleanup::merge_padding,
        tables::merge,
        rings::make,
    ];
    if settings.integer_io {
        notes.extend(dead::report(graph));
        notes.extend(ends::make_integer(graph));
        dead::remove(graph);
    }
    for pass in always
        .into_iter()
        .chain(settings.remove_constant_channels.then_some(channels::remove as Pass))
    {
        notes.extend(pass(graph));
        dead::remove(graph);
        if settings.check {
            graph.check()?;
        }
    }
    Ok(())
}

/// The passes whose results any format can hold.
#[cfg(feature = "tools")]
pub fn clean_up(graph: &mut Graph) {
    dead::remove(graph);
    for pass in [
        cleanup::remove_identities as Pass,
        cleanup::restore_dilation,
        cleanup::merge_biases,
        cleanup::merge_padding,
    ] {
        pass(graph);
        dead::remove(graph);
    }
}

/// `count` of `things`, which is a plural in -s, unless there are none.
fn counted(count: usize, things: &str) -> Option<String> {
    (count > 0).then(|| {
        format!("{count} {}", if count == 1 { things.trim_end_matches('s') } else { things })
    })
}
