//! The clean-up passes remove operators and change no result. Each chain is compared with its own
//! operators, compiled one at a time so that no pass can join them.

use dunnock_compiler::tooling::Isa;
use dunnock_core::DType;
use dunnock_tests::case::Case;
use dunnock_tests::model::{Field, Graph, Op, Tensor, TensorId, op};
use dunnock_tests::run;
use fastrand::Rng;

const ZERO_POINT: i32 = -9;

/// An operator that reads the one before it.
struct Link {
    op: Op,
    constants: Vec<Tensor>,
    options: Vec<(u16, Field)>,
    zero_point: i32,
}

fn link(op: Op, arguments: &[&[usize]]) -> Link {
    let constant = |values: &&[usize]| Tensor {
        data: run::bytes(&values.iter().map(|&value| value as i32).collect::<Vec<_>>()),
        ..Tensor::new(DType::Int32, &[values.len()])
    };
    Link {
        op,
        constants: arguments.iter().map(constant).collect(),
        options: Vec::new(),
        zero_point: ZERO_POINT,
    }
}

/// A convolution or a depthwise one that keeps the number of channels.
fn conv(
    rng: &mut Rng,
    channels: usize,
    [rows, columns]: [usize; 2],
    stride: i32,
    same: bool,
) -> Link {
    let (op, outputs) =
        if rng.bool() { (op::CONV_2D, channels) } else { (op::DEPTHWISE_CONV_2D, 1) };
    let shape = [outputs, rows, columns, channels];
    let data = (0..shape.iter().product()).map(|_: usize| rng.i8(-127..) as u8).collect();
    let options =
        vec![(0, Field::Byte((!same).into())), (1, Field::Int(stride)), (2, Field::Int(stride))];
    Link {
        constants: vec![Tensor { data, ..Tensor::int8(&shape, 0.002, 0) }],
        options,
        ..link(op, &[])
    }
}

fn model(shape: &[usize], zero_point: i32, links: &[Link]) -> Vec<u8> {
    let mut graph = Graph::default();
    let first = graph.input(Tensor::int8(shape, 0.1, zero_point));
    let last = links.iter().fold(first, |x, link| {
        let constants = link.constants.iter().map(|constant| graph.tensor(constant.clone()));
        let inputs: Vec<TensorId> = [x].into_iter().chain(constants).collect();
        graph.op(link.op, &inputs, Tensor::int8(&[], 0.1, link.zero_point), &link.options)
    });
    graph.returning(&[last]).to_model()
}

/// Checks the chain's results under every instruction set, and names the operators that remain.
fn remaining(rng: &mut Rng, shape: &[usize], links: &[Link]) -> Vec<String> {
    let input = vec![(0..shape.iter().product()).map(|_: usize| rng.u8(..)).collect::<Vec<_>>()];
    let (mut expected, mut last_shape, mut zero_point) =
        (vec![input.clone()], shape.to_vec(), ZERO_POINT);
    for link in links {
        let program = run::compile(
            &model(&last_shape, zero_point, std::slice::from_ref(link)),
            Isa::Portable,
        );
        expected = run::on_host(&program, &expected).unwrap();
        (last_shape, zero_point) = (program.outputs[0].shape.clone(), link.zero_point);
    }
    let model = model(shape, ZERO_POINT, links);
    for isa in Isa::ALL {
        let program = run::compile(&model, isa);
        let found = run::on_host(&program, std::slice::from_ref(&input)).unwrap();
        assert_eq!(
            (&program.outputs[0].shape, &found),
            (&last_shape, &expected),
            "{isa:?}, seed {}",
            rng.get_seed()
        );
    }
    operators(&model)
}

fn operators(model: &[u8]) -> Vec<String> {
    run::compile(model, Isa::Portable)
        .layers
        .into_iter()
        .map(|layer| layer.origin.operator)
        .collect()
}

#[test]
fn a_pad_narrower_than_the_filter_merges_into_it() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let filter = [[3, 3], [3, 3], [5, 5], [2, 4], [1, 3], [7, 1]][rng.usize(..6)];
        let (same, stride, channels) = (rng.u8(..4) == 0, rng.i32(1..=2), rng.usize(1..=9));
        let [top, bottom, left, right] =
            [0, 0, 1, 1].map(|axis| rng.usize(..=(filter[axis] - 1) / if same { 2 } else { 1 }));
        let shape =
            [rng.usize(1..=2), filter[0] + rng.usize(..4), filter[1] + rng.usize(..4), channels];
        let links = [
            link(op::PAD, &[&[0, 0, top, bottom, left, right, 0, 0]]),
            conv(rng, channels, filter, stride, same),
        ];
        assert_eq!(remaining(rng, &shape, &links).len(), 1, "seed {seed}");
    }
}

#[test]
fn a_pad_stays_if_it_is_wide_or_adds_channels_or_other_values() {
    let rng = &mut Rng::with_seed(0);
    let border = || link(op::PAD, &[&[0, 0, 1, 1, 1, 1, 0, 0]]);
    let mut ones = Link { op: op::PADV2, ..border() };
    ones.constants.push(Tensor { data: vec![1], ..Tensor::int8(&[1], 0.1, ZERO_POINT) });
    for (mut links, channels) in [
        (vec![link(op::PAD, &[&[0, 0, 3, 0, 0, 0, 0, 0]])], 2),
        (vec![link(op::PAD, &[&[0, 0, 1, 1, 1, 1, 0, 2]])], 4),
        (vec![ones], 2),
        (vec![border(), link(op::RESHAPE, &[&[1, 4, 9, 2]])], 2),
    ] {
        links.push(conv(rng, channels, [3, 3], 1, false));
        assert_eq!(remaining(rng, &[1, 4, 4, 2], &links).len(), 2);
    }
    // A new zero point puts a table between the two.
    let new_zero_point = Link { zero_point: 5, ..link(op::RESHAPE, &[&[1, 6, 6, 2]]) };
    let links = [border(), new_zero_point, conv(rng, 2, [3, 3], 1, false)];
    assert_eq!(remaining(rng, &[1, 4, 4, 2], &links).len(), 3);
}

#[test]
fn a_detour_through_batches_becomes_dilation() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let [height, width, down, across, channels] =
            [4..9, 4..9, 2..4, 1..4, 1..6].map(|range| rng.usize(range));
        let [bottom, right] = [(height, down), (width, across)]
            .map(|(length, side)| length.next_multiple_of(side) - length);
        let links = [
            link(
                op::SPACE_TO_BATCH_ND,
                &[&[down, across], &[down, down + bottom, across, across + right]],
            ),
            conv(rng, channels, [3, 3], 1, false),
            link(op::BATCH_TO_SPACE_ND, &[&[down, across], &[0, bottom, 0, right]]),
        ];
        let shape = [rng.usize(1..=2), height, width, channels];
        assert_eq!(remaining(rng, &shape, &links).len(), 1, "seed {seed}");
    }
}

#[test]
fn batches_stay_around_a_convolution_that_strides_or_pads_or_if_the_blocks_differ() {
    let rng = &mut Rng::with_seed(0);
    for (stride, same, back) in [(2, false, [2, 3]), (1, true, [2, 3]), (1, false, [3, 2])] {
        let links = [
            link(op::SPACE_TO_BATCH_ND, &[&[2, 3], &[0; 4]]),
            conv(rng, 2, [3, 3], stride, same),
            link(op::BATCH_TO_SPACE_ND, &[&back, &[0; 4]]),
        ];
        assert_eq!(remaining(rng, &[1, 10, 15, 2], &links).len(), 3);
    }
}

#[test]
fn causal_conv1d_keeps_neither_its_pad_nor_its_batches() {
    for name in ["nets/dilated-tcn", "nets/keras3-dilated-tcn"] {
        let mut left = operators(&Case::named(name).model);
        left.retain(|operator| operator == "PAD" || operator.contains("BATCH"));
        assert!(left.is_empty(), "{name}: {left:?}");
    }
}

#[test]
fn transposes_cancel_or_fold_into_one() {
    let rng = &mut Rng::with_seed(0);
    let turn = |order: [usize; 3]| link(op::TRANSPOSE, &[&order]);
    let same_shape = link(op::RESHAPE, &[&[4, 2, 3]]);
    assert!(remaining(rng, &[2, 3, 4], &[turn([2, 0, 1]), same_shape, turn([1, 2, 0])]).is_empty());
    assert_eq!(
        remaining(rng, &[3, 3, 3], &[turn([2, 0, 1]), turn([1, 0, 2]), turn([2, 0, 1])]).len(),
        1
    );
    assert_eq!(
        remaining(rng, &[2, 3, 4], &[link(op::REVERSE_V2, &[&[1]]), turn([2, 1, 0])]).len(),
        1
    );
    assert_eq!(
        remaining(rng, &[2, 3, 4], &[link(op::TILE, &[&[1, 2, 1]]), turn([2, 1, 0])]).len(),
        2
    );
}

#[test]
fn a_float_bias_merges_only_into_a_convolution_that_has_no_bias_or_clamp() {
    let relu = |field| [(field, Field::Byte(1))];
    let layer = |own_bias: f32, clamps: bool, bias_shape: &[usize]| {
        let mut graph = Graph::default();
        let inputs = [
            graph.input(Tensor::float(&[1, 1, 2, 1])),
            graph.constant(Tensor::float(&[2, 1, 1, 1]), &[1f32, -2.0]),
            graph.constant(Tensor::float(&[2]), &[own_bias; 2]),
        ];
        let strides = [(1, Field::Int(1)), (2, Field::Int(1))];
        let options = [&strides[..], &relu(3)[..usize::from(clamps)]].concat();
        let sums = graph.op(op::CONV_2D, &inputs, Tensor::float(&[]), &options);
        let bias = graph.constant(Tensor::float(bias_shape), &[0.5f32, 3.0]);
        let y = graph.op(op::ADD, &[sums, bias], Tensor::float(&[]), &relu(0));
        let model = graph.returning(&[y]).to_model();
        (operators(&model).len(), run::once::<f32>(&model, &[run::bytes(&[1f32, 2.0])]))
    };
    assert_eq!(layer(0.0, false, &[2]), (1, vec![1.5, 1.0, 2.5, 0.0]));
    assert_eq!(layer(1.0, false, &[2]), (2, vec![2.5, 2.0, 3.5, 0.0]));
    assert_eq!(layer(0.0, true, &[2]), (2, vec![1.5, 3.0, 2.5, 3.0]));
    assert_eq!(layer(0.0, false, &[2, 1]), (2, vec![1.5, 0.0, 5.0, 0.0]));
}
