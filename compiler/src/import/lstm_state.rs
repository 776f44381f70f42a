//! What an LSTM starts each run from, which its file does not say.

use std::collections::HashSet;

use crate::base::Origin;
use crate::ir::recurrent::Lstm;
use crate::ir::{Contents, Graph, Op};

/// What a fused LSTM starts each run from. The file is the same either way, so only you can know.
///
/// It has no effect on other state, such as a streaming convolution's or an SVDF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LstmState {
    /// Its initial state. Each input is a whole sequence, as for a Keras layer by default.
    Reset,
    /// The state that the last run left. Each input continues the one before, as for a Keras layer
    /// with `stateful=True`. TensorFlow Lite Micro always does this.
    Keep,
}

/// Applies the choice. Without one, returns an LSTM that takes several steps in a run: one that takes
/// a single step is only of use if it keeps its state.
pub fn settle(graph: &mut Graph, choice: Option<LstmState>) -> Option<Origin> {
    let (mut states, mut undecided) = (HashSet::new(), None);
    for site in graph.sites() {
        let Op::Lstm(lstm) = &site.node.op else { continue };
        // A loop can step one LSTM several times.
        let again = !states.insert(site.input(Lstm::CELL).id);
        states.insert(site.input(Lstm::HIDDEN).id);
        if again || lstm.sizes(site).is_ok_and(|sizes| sizes.steps > 1) {
            undecided.get_or_insert_with(|| site.node.origin.clone());
        }
    }
    for id in states.into_iter().filter(|_| choice == Some(LstmState::Reset)) {
        if let Contents::State(initial) = &graph[id].contents {
            graph[id].contents = Contents::Fresh(initial.clone());
        }
    }
    undecided.filter(|_| choice.is_none())
}
