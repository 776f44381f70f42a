//! The layers that have variable tensors among their inputs.

use std::ops::Range;

use dunnock_kernels::general::recurrent::GATES;

use super::{Read, Reader, Source};
use crate::base::Problem;
use crate::import::tflite::schema::{activation, builtin, options};
use crate::ir::recurrent::{Lstm, Svdf};

/// The positions of an LSTM's inputs. Each of the first three starts a run with one for each gate.
const INPUT_WEIGHTS: usize = 1;
const RECURRENT_WEIGHTS: usize = 5;
const BIASES: usize = 12;
const HIDDEN: usize = 18;
const CELL: usize = 19;
/// The inputs of variants that TFLM does not run either.
const VARIANTS: [(Range<usize>, &str); 3] =
    [(9..12, "peephole connections"), (16..18, "a projection"), (20..24, "layer normalization")];

/// The position of an SVDF's state, which follows its values, its two kinds of weights and its bias.
const HISTORY: usize = 4;

pub const READERS: &[Reader] = &[
    Reader::new(builtin::UNIDIRECTIONAL_SEQUENCE_LSTM, Lstm::TYPES, lstm)
        .inputs(1, 24)
        .state(&[HIDDEN, CELL])
        .note("No peephole, projection, layer normalization or coupled gates"),
    Reader::new(builtin::SVDF, Svdf::TYPES, svdf)
        .inputs(3, 5)
        .state(&[HISTORY])
        .note("With int8, the state and the time weights are int8 or int16"),
];

/// The position of each of the graph's inputs.
pub fn lstm_inputs() -> impl Iterator<Item = usize> {
    let gates = (0..GATES)
        .flat_map(|gate| [INPUT_WEIGHTS, RECURRENT_WEIGHTS, BIASES].map(|first| first + gate));
    [0, HIDDEN, CELL].into_iter().chain(gates)
}

fn lstm(source: &Source<'_>) -> Read {
    use options::unidirectional_sequence_lstm as field;
    let unsupported = |what: &str| {
        let remedy = "Use a plain LSTM, or convert the layer with `unroll=True`.";
        Err(Problem::new(format!("an LSTM with {what} is not supported"), remedy))
    };
    let present = |position: usize| source.optional(position).is_some();
    if source.options()?.get::<i8>(field::FUSED_ACTIVATION_FUNCTION)? != activation::TANH {
        return unsupported("an activation other than TANH");
    }
    if source.flag(field::DIAGONAL_RECURRENT_TENSORS)? {
        return unsupported("diagonal recurrent weights");
    }
    if let Some((_, variant)) = VARIANTS.iter().find(|(inputs, _)| inputs.clone().any(present)) {
        return unsupported(variant);
    }
    if !lstm_inputs().all(present) {
        return unsupported("coupled gates (CIFG), or without all its weights and biases,");
    }
    let clip = Some(source.options()?.get::<f32>(field::CELL_CLIP)?).filter(|&clip| clip > 0.0);
    source.node(Lstm { clip, time_major: source.flag(field::TIME_MAJOR)? }, lstm_inputs())
}

fn svdf(source: &Source<'_>) -> Read {
    let stated = source.int(options::svdf::RANK)?;
    let rank =
        usize::try_from(stated).map_err(|_| Problem::malformed(format!("its rank is {stated}")))?;
    let activation = source.activation(options::svdf::FUSED_ACTIVATION_FUNCTION)?;
    source.node(Svdf { rank, activation }, [0, HISTORY, 1, 2, 3])
}
