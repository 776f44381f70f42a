//! LSTM, GRU and RNN, which start from their initial state at every run.

use dunnock_core::DType;

use super::{Operator, several};
use crate::base::Problem;
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::control::{Assign, Read};
use crate::ir::elementwise::Arithmetic::{Add, Multiply, Subtract};
use crate::ir::elementwise::Unary;
use crate::ir::recurrent::Lstm;
use crate::ir::{Contents, Tensor};

pub const OPERATORS: &[Operator] = &[
    several("LSTM", "activations direction hidden_size input_forget layout", |it| {
        read(it, Kind::Lstm)
    }),
    several("GRU", "activations direction hidden_size layout linear_before_reset", |it| {
        read(it, Kind::Gru { resets_product: it.flag("linear_before_reset", false)? })
    }),
    several("RNN", "activations direction hidden_size layout", |it| {
        let rectifies = it
            .texts("activations")?
            .is_some_and(|names| names.first().is_some_and(|it| it == "Relu"));
        read(it, Kind::Plain { rectifies })
    }),
];

#[derive(Clone, Copy)]
enum Kind {
    Lstm,
    Gru { resets_product: bool },
    Plain { rectifies: bool },
}

impl Kind {
    /// The gates, the states, and the names of the activations.
    fn parts(self) -> (usize, usize, &'static [&'static str]) {
        match self {
            Self::Lstm => (4, 2, &["Sigmoid", "Tanh", "Tanh"]),
            Self::Gru { .. } => (3, 1, &["Sigmoid", "Tanh"]),
            Self::Plain { rectifies } => (1, 1, if rectifies { &["Relu"] } else { &["Tanh"] }),
        }
    }
}

/// One direction. Each pair is for the input, and for the hidden state.
struct Cells {
    /// `[gate and cell][input]`
    weights: [Value; 2],
    biases: [Value; 2],
    /// `[batch][cell]`
    states: Vec<Value>,
    count: usize,
}

fn read(call: &mut Call<'_>, kind: Kind) -> Outcome<Vec<Value>> {
    let (direction, is_batch_major) = (
        call.choice("direction", &["forward", "reverse", "bidirectional"])?,
        call.flag("layout", false)?,
    );
    let ((gates, states, activations), directions) =
        (kind.parts(), 1 + usize::from(direction == "bidirectional"));
    let turned = |value: Value| {
        if is_batch_major && value.rank() == 3 { value.transposed(&[1, 0, 2]) } else { value }
    };
    let (input, weights) = (turned(call.input(0)?), [call.input(1)?, call.input(2)?]);
    let (&[steps @ 1..=usize::MAX, batch, inputs], &[.., count @ 1..=usize::MAX]) =
        (&input.shape[..], &weights[1].shape[..])
    else {
        return Err(Problem::malformed(format!(
            "its input {:?} is no batch of sequences",
            input.shape
        )));
    };
    call.expect_int("hidden_size", count as i64).and(call.expect_int("input_forget", 0))?;
    if let Some(names) =
        call.texts("activations")?.filter(|names| *names != activations.repeat(directions))
    {
        return Err(unsupported("activations", names));
    }
    if let Some(lengths) =
        call.integers(4)?.filter(|lengths| lengths.iter().any(|&it| it != steps as i64))
    {
        return Err(unsupported("sequence_lens", lengths));
    }
    if call.optional(7)?.is_some_and(|it| {
        !call.net.floats(&it).is_ok_and(|weights| weights.iter().all(|&it| it == 0.0))
    }) {
        return Err(Problem::new(
            "peepholes, its input P, are not supported",
            "Train the LSTM without them.",
        ));
    }
    let zero = call.net.scalar(0.0)?;
    let bias = call
        .optional(3)?
        .map_or_else(|| call.net.expand(&zero, &[directions, 2 * gates * count]), Ok)?;
    let initial = (5..5 + states).map(|index| {
        call.optional(index)?
            .map(turned)
            .map_or_else(|| call.net.expand(&zero, &[directions, batch, count]), Ok)
    });
    let (initial, net): (Vec<_>, _) = (initial.collect::<Outcome<_>>()?, &mut *call.net);

    let mut results = vec![Vec::new(); 1 + states];
    for side in 0..directions {
        let mut part = |value: &Value, shape: &[usize]| {
            let each = net.reshape(value, [&[directions], shape].concat())?;
            net.slice(&each, 0, side, 1, 1).and_then(|it| net.reshape(&it, shape.to_vec()))
        };
        let weights = [
            part(&weights[0], &[gates * count, inputs])?,
            part(&weights[1], &[gates * count, count])?,
        ];
        let (states, bias) = (
            initial.iter().map(|it| part(it, &[batch, count])).collect::<Outcome<_>>()?,
            part(&bias, &[2 * gates * count])?,
        );
        let biases = [
            net.slice(&bias, 0, 0, gates * count, 1)?,
            net.slice(&bias, 0, gates * count, gates * count, 1)?,
        ];
        let (cells, is_backwards) =
            (Cells { weights, biases, states, count }, side == 1 || direction == "reverse");
        let outputs = if let Kind::Lstm = kind {
            lstm(net, &input, cells, is_backwards)
        } else {
            unrolled(net, &input, cells, kind, is_backwards)
        }?;
        for (index, (output, all)) in outputs.iter().zip(&mut results).enumerate() {
            all.push(net.reshape(
                output,
                if index == 0 { vec![steps, 1, batch, count] } else { vec![1, batch, count] },
            )?);
        }
    }
    let joined = results.iter().enumerate().map(|(index, sides)| {
        let all = if directions == 1 {
            sides[0].clone()
        } else {
            net.concatenate(sides, usize::from(index == 0))?
        };
        Ok(if is_batch_major && index == 0 { all.transposed(&[2, 0, 1, 3]) } else { turned(all) })
    });
    joined.collect()
}

/// Every hidden state, and the last of each state.
fn lstm(
    net: &mut Net,
    input: &Value,
    Cells { weights, biases, states, count }: Cells,
    is_backwards: bool,
) -> Outcome<Vec<Value>> {
    /// Where ONNX has the gates, in the graph's order.
    const GATES: [usize; 4] = [0, 2, 3, 1];
    let steps = input.shape[0];
    let in_turn = |net: &mut Net, it: &Value| {
        if is_backwards { net.slice(it, 0, steps - 1, steps, -1) } else { Ok(it.clone()) }
    };
    let input = in_turn(net, input)?;
    let order = if input.is_stored_in(&[0, 1, 2]) { vec![0, 1, 2] } else { vec![1, 0, 2] };
    let mut inputs = vec![net.stored(&input, &order)?];
    for initial in &states {
        let (initial, state) =
            (net.plain(initial)?, Tensor::new(&net.name, DType::Float32, initial.shape.clone()));
        let known = net.builder.graph[initial].data().cloned();
        inputs.push(net.builder.graph.add(Tensor {
            contents: Contents::Fresh(known.clone().unwrap_or(state.zeros())),
            ..state
        }));
        if known.is_none() {
            net.node(Assign, &[inputs[inputs.len() - 1], initial], Vec::new())?;
        }
    }
    let bias = net.compute(&biases[0], Add, &biases[1])?;
    for (gate, all) in
        GATES.iter().flat_map(|gate| [&weights[0], &weights[1], &bias].map(|it| (gate, it)))
    {
        inputs.push(net.slice(all, 0, gate * count, count, 1).and_then(|it| net.plain(&it))?);
    }
    let hidden = net
        .apply(Lstm { clip: None, time_major: order[0] == 0 }, &inputs)
        .map(|tensor| net.value(tensor, order))?;
    let cell = net
        .apply(Read { shape: states[1].shape.clone() }, &[inputs[Lstm::CELL]])
        .map(|tensor| net.plain_value(tensor))?;
    Ok(vec![in_turn(net, &hidden)?, net.slice(&hidden, 0, steps - 1, 1, 1)?, cell])
}

/// The same for a kind without a kernel of its own.
fn unrolled(
    net: &mut Net,
    input: &Value,
    cells: Cells,
    kind: Kind,
    is_backwards: bool,
) -> Outcome<Vec<Value>> {
    let (steps, mut hidden) = (input.shape[0], cells.states[0].clone());
    let mut all = Vec::new();
    for step in (0..steps).map(|step| if is_backwards { steps - 1 - step } else { step }) {
        let now = net
            .slice(input, 0, step, 1, 1)
            .and_then(|it| net.reshape(&it, input.shape[1..].to_vec()))?;
        let from_input = net.dense(&now, &cells.weights[0], Some(&cells.biases[0]))?;
        hidden = match kind {
            Kind::Gru { resets_product } => gru(net, &from_input, &hidden, &cells, resets_product)?,
            _ => {
                let sum = net
                    .dense(&hidden, &cells.weights[1], Some(&cells.biases[1]))
                    .and_then(|it| net.compute(&it, Add, &from_input))?;
                net.unary(
                    if let Kind::Plain { rectifies: true } = kind {
                        Unary::Clamp(0.0, f32::INFINITY)
                    } else {
                        Unary::Tanh
                    },
                    &sum,
                )?
            }
        };
        all.push(hidden.raised(3));
    }
    if is_backwards {
        all.reverse();
    }
    Ok(vec![net.concatenate(&all, 0)?, hidden])
}

/// The next hidden state. Its gates are the update, the reset and the candidate.
fn gru(
    net: &mut Net,
    from_input: &Value,
    hidden: &Value,
    cells: &Cells,
    resets_product: bool,
) -> Outcome {
    let gates = |net: &mut Net, all: &Value, axis, first: usize, count: usize| {
        net.slice(all, axis, first * cells.count, count * cells.count, 1)
    };
    let product = |net: &mut Net, value: &Value, first, count| {
        let (weights, bias) = (
            gates(net, &cells.weights[1], 0, first, count)?,
            gates(net, &cells.biases[1], 0, first, count)?,
        );
        net.dense(value, &weights, Some(&bias))
    };
    let from_hidden = product(net, hidden, 0, if resets_product { 3 } else { 2 })?;
    let (left, right) = (gates(net, from_input, 1, 0, 2)?, gates(net, &from_hidden, 1, 0, 2)?);
    let both = net.compute(&left, Add, &right).and_then(|it| net.unary(Unary::Logistic, &it))?;
    let (update, reset) = (gates(net, &both, 1, 0, 1)?, gates(net, &both, 1, 1, 1)?);
    let remembered = match resets_product {
        true => {
            gates(net, &from_hidden, 1, 2, 1).and_then(|it| net.compute(&it, Multiply, &reset))?
        }
        false => net.compute(hidden, Multiply, &reset).and_then(|it| product(net, &it, 2, 1))?,
    };
    let candidate =
        gates(net, from_input, 1, 2, 1).and_then(|it| net.compute(&it, Add, &remembered))?;
    let candidate = net.unary(Unary::Tanh, &candidate)?;
    net.compute(hidden, Subtract, &candidate)
        .and_then(|change| net.affine(&change, &update, Some(&candidate)))
}
