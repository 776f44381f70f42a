//! Where TFLM's bytes are wrong, results are the real ones, and the operator is named.

use dunnock_compiler::tooling::Isa;
use dunnock_compiler::tooling::schema::options;
use dunnock_core::DType;
use dunnock_tests::model::{self, Field, Graph, Op, Tensor, TensorId, op};
use dunnock_tests::run::{self, bytes};
use fastrand::Rng;

/// A type with a scale and a zero point.
#[derive(Clone, Copy, Debug)]
struct Scheme(DType, f32, i32);

impl Scheme {
    fn draw(dtype: DType, rng: &mut Rng) -> Self {
        let (scale, zero_point) = (0.004 + 0.05 * rng.f32(), rng.i32(-100..100));
        match dtype {
            DType::Int8 => Self(dtype, scale, zero_point),
            DType::Uint8 => Self(dtype, scale, zero_point + 128),
            _ => Self(dtype, scale / 256.0, 0),
        }
    }

    fn tensor(self, shape: &[usize]) -> Tensor {
        Tensor::new(self.0, shape).quantized(self.1, self.2)
    }

    fn real(self, raw: i64) -> f64 {
        f64::from(self.1) * (raw - i64::from(self.2)) as f64
    }

    fn reals(self, bytes: &[u8]) -> Vec<f64> {
        let raw = |element: &[u8]| match self.0 {
            DType::Int8 => i64::from(element[0] as i8),
            DType::Uint8 => element[0].into(),
            _ => i16::from_le_bytes([element[0], element[1]]).into(),
        };
        bytes.chunks(self.0.bytes(1)).map(|element| self.real(raw(element))).collect()
    }

    fn noise(self, elements: usize, rng: &mut Rng) -> Vec<u8> {
        (0..self.0.bytes(elements)).map(|_| rng.u8(..)).collect()
    }

    /// Each value is `expected`, clamped to the type, to within so many `steps`.
    #[track_caller]
    fn assert_near(self, bytes: &[u8], expected: &[f64], steps: f64, what: &str) {
        let ((min, max), found) = (self.0.integer_range().unwrap(), self.reals(bytes));
        assert_eq!(found.len(), expected.len(), "{what}");
        for (found, expected) in found.into_iter().zip(expected) {
            let error = found - expected.clamp(self.real(min), self.real(max));
            assert!(
                error.abs() <= steps * f64::from(self.1),
                "{what} in {self:?}: {found} for {expected}"
            );
        }
    }
}

/// The outputs of one run, and the operators that are named as differing from TFLM.
fn outcome(model: &[u8], inputs: Vec<Vec<u8>>) -> (Vec<Vec<u8>>, Vec<String>) {
    let program = run::compile(model, Isa::Portable);
    let named = program.differences.iter().map(|difference| difference.origin.operator.clone());
    (run::on_host(&program, &[inputs]).unwrap().remove(0), named.collect())
}

/// An operator on `a` and `b`, which are [1, 2, 2, 2], with everything else that it needs.
type Wiring = fn(&mut Graph, TensorId, TensorId) -> (Vec<TensorId>, Vec<(u16, Field)>);

fn flags(graph: &mut Graph) -> TensorId {
    graph.constant(Tensor::new(DType::Bool, &[2]), &[1u8, 0])
}

const MOVES: [(Op, Wiring); 19] = [
    (op::RESHAPE, |graph, a, _| (vec![a, graph.ints(&[8])], vec![])),
    (op::SQUEEZE, |_, a, _| (vec![a], vec![])),
    (op::EXPAND_DIMS, |graph, a, _| (vec![a, graph.ints(&[0])], vec![])),
    (op::TRANSPOSE, |graph, a, _| (vec![a, graph.ints(&[3, 2, 1, 0])], vec![])),
    (op::TILE, |graph, a, _| (vec![a, graph.ints(&[1, 2, 1, 1])], vec![])),
    (op::SLICE, |graph, a, _| {
        (vec![a, graph.ints(&[0, 1, 0, 0]), graph.ints(&[1, 1, 2, 2])], vec![])
    }),
    (op::STRIDED_SLICE, |graph, a, _| {
        (vec![a, graph.ints(&[0, 1]), graph.ints(&[1, 2]), graph.ints(&[1, 1])], vec![])
    }),
    (op::GATHER, |graph, a, _| {
        (vec![a, graph.ints(&[1, 1, 0])], vec![(options::gather::AXIS.0, Field::Int(1))])
    }),
    (op::PAD, |graph, a, _| (vec![a, graph.ints(&[0, 0, 1, 0, 0, 1, 0, 0])], vec![])),
    (op::MIRROR_PAD, |graph, a, _| (vec![a, graph.ints(&[0, 0, 1, 0, 0, 1, 0, 0])], vec![])),
    (op::SPACE_TO_DEPTH, |_, a, _| {
        (vec![a], vec![(options::space_to_depth::BLOCK_SIZE.0, Field::Int(2))])
    }),
    (op::RESIZE_NEAREST_NEIGHBOR, |graph, a, _| (vec![a, graph.ints(&[4, 4])], vec![])),
    (op::RESIZE_BILINEAR, |graph, a, _| (vec![a, graph.ints(&[4, 4])], vec![])),
    (op::CONCATENATION, |_, a, b| {
        (vec![a, b], vec![(options::concatenation::AXIS.0, Field::Int(3))])
    }),
    (op::PACK, |_, a, b| (vec![a, b], vec![(options::pack::VALUES_COUNT.0, Field::Int(2))])),
    (op::MAXIMUM, |_, a, b| (vec![a, b], vec![])),
    (op::MINIMUM, |_, a, b| (vec![a, b], vec![])),
    (op::SELECT_V2, |graph, a, b| (vec![flags(graph), a, b], vec![])),
    (op::DYNAMIC_UPDATE_SLICE, |graph, a, b| (vec![a, b, graph.ints(&[0; 4])], vec![])),
];

fn wired((op, wiring): (Op, Wiring), tensors: [Tensor; 3]) -> Vec<u8> {
    let (mut graph, [a, b, output]) = (Graph::default(), tensors);
    let (a, b) = (graph.input(a), graph.input(b));
    let (inputs, options) = wiring(&mut graph, a, b);
    let output = graph.op(op, &inputs, output, &options);
    graph.returning(&[output]).to_model()
}

#[test]
fn values_that_pass_through_keep_their_meaning_under_another_scale() {
    const SHAPE: &[usize] = &[1, 2, 2, 2];
    let rng = &mut Rng::with_seed(1);
    for (moving, dtype) in MOVES
        .into_iter()
        .flat_map(|row| [DType::Int8, DType::Uint8, DType::Int16].map(|dtype| (row, dtype)))
    {
        if (moving.0, dtype) == (op::RESIZE_BILINEAR, DType::Uint8) {
            continue;
        }
        let [a, b, output] = [(); 3].map(|()| Scheme::draw(dtype, rng));
        let inputs = [a, b].map(|scheme| scheme.noise(8, rng));
        let floats = [a.reals(&inputs[0]), b.reals(&inputs[1])]
            .map(|reals| bytes(&Vec::from_iter(reals.iter().map(|&real| real as f32))));
        let expected =
            run::once::<f32>(&wired(moving, [SHAPE, SHAPE, &[]].map(Tensor::float)), &floats);
        let expected = Vec::from_iter(expected.into_iter().map(f64::from));

        let (outputs, named) = outcome(
            &wired(moving, [a.tensor(SHAPE), b.tensor(SHAPE), output.tensor(&[])]),
            inputs.to_vec(),
        );
        // int16 rounds twice, as QUANTIZE does.
        output.assert_near(
            &outputs[0],
            &expected,
            if dtype == DType::Int16 { 0.76 } else { 0.501 },
            moving.0.name,
        );
        assert_eq!(named, [moving.0.name]);
        let (_, named) = outcome(
            &wired(moving, [SHAPE, SHAPE, &[]].map(|shape| a.tensor(shape))),
            inputs.into(),
        );
        assert_eq!(named, [""; 0], "{} with one scale", moving.0.name);
    }
}

#[test]
fn each_output_of_a_split_has_its_own_scale() {
    let rng = &mut Rng::with_seed(2);
    let (mut graph, [x, other]) =
        (Graph::default(), [(); 2].map(|()| Scheme::draw(DType::Int8, rng)));
    let (inputs, outputs) = (
        [graph.ints(&[0]), graph.input(x.tensor(&[8]))],
        [x, other].map(|it| graph.tensor(it.tensor(&[4]))),
    );
    graph.operator(op::SPLIT, &inputs, &outputs, &[(options::split::NUM_SPLITS.0, Field::Int(2))]);
    let input = x.noise(8, rng);
    let (outputs, _) = outcome(&graph.returning(&outputs).to_model(), vec![input.clone()]);
    assert_eq!(outputs[0], input[..4]);
    other.assert_near(&outputs[1], &x.reals(&input[4..]), 0.501, "the second half");
}

#[test]
fn a_pad_value_and_zeros_stand_for_what_they_say() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[1], 0.5, -3));
    let inputs = [x, graph.ints(&[1, 0]), graph.constant(Tensor::int8(&[], 2.0, 1), &[4i8])];
    let padded = graph.op(op::PADV2, &inputs, Tensor::int8(&[2], 0.5, -3), &[]);
    let zeros = graph.op(op::ZEROS_LIKE, &[x], Tensor::int8(&[1], 0.5, -3), &[]);
    let (outputs, named) = outcome(&graph.returning(&[padded, zeros]).to_model(), vec![vec![7]]);
    assert_eq!(outputs, [vec![9, 7], bytes(&[-3i8])]);
    assert_eq!(named, ["PADV2", "ZEROS_LIKE"]);
}

#[test]
fn rows_with_scales_of_their_own_are_not_gathered_under_one() {
    let mut graph = Graph::default();
    let table =
        graph.constant(Tensor::new(DType::Int8, &[2, 1]).per_axis(0, &[0.5, 2.0]), &[1i8, 1]);
    let index = graph.input(Tensor::new(DType::Int32, &[1]));
    let row = graph.op(op::GATHER, &[table, index], Tensor::int8(&[1, 1], 0.5, 0), &[]);
    assert!(run::refusal(&graph.returning(&[row]).to_model()).contains("it has 2 scales"));
}

#[test]
fn a_variable_keeps_real_values_whatever_scale_each_use_has() {
    let variable = |graph: &mut Graph| {
        graph.op(
            op::VAR_HANDLE,
            &[],
            Tensor::resource(),
            &[(options::var_handle::SHARED_NAME.0, Field::Text("last".into()))],
        )
    };
    let (mut main, mut set_up) = (Graph::default(), Graph::default());
    let operands =
        [variable(&mut set_up), set_up.constant(Tensor::int8(&[1], 0.03125, 0), &[96i8])];
    set_up.operator(op::ASSIGN_VARIABLE, &operands, &[], &[]);
    main.operator(
        op::CALL_ONCE,
        &[],
        &[],
        &[(options::call_once::INIT_SUBGRAPH_INDEX.0, Field::Int(1))],
    );
    let (last, input) = (variable(&mut main), main.input(Tensor::int8(&[1], 2.0, 0)));
    let output = main.op(op::READ_VARIABLE, &[last], Tensor::int8(&[1], 1.0, 10), &[]);
    main.operator(op::ASSIGN_VARIABLE, &[last, input], &[], &[]);
    let program = run::compile(&model::model(&[main.returning(&[output]), set_up]), Isa::Portable);
    assert_eq!(
        run::on_host(&program, &[vec![vec![20]], vec![vec![0]]]).unwrap().concat(),
        [[13], [50]]
    );
}

/// Every pair of bytes, by broadcasting a column against a row.
fn every_pair(
    op: Op,
    [a, b]: [Scheme; 2],
    output: Tensor,
    right: &[u8],
) -> (Vec<u8>, Vec<[f64; 2]>, Vec<String>) {
    let (mut graph, left) = (Graph::default(), Vec::from_iter(0..=u8::MAX));
    let inputs = [graph.input(a.tensor(&[256, 1])), graph.input(b.tensor(&[right.len()]))];
    let output = graph.op(op, &inputs, output, &[]);
    let (mut outputs, named) =
        outcome(&graph.returning(&[output]).to_model(), vec![left.clone(), right.to_vec()]);
    let pairs =
        a.reals(&left).into_iter().flat_map(|a| b.reals(right).into_iter().map(move |b| [a, b]));
    (outputs.remove(0), pairs.collect(), named)
}

#[test]
fn every_int8_quotient_is_within_a_step() {
    let rng = &mut Rng::with_seed(3);
    for spread in [0.1, 1.0, 10.0, 300.0] {
        let [a, b, mut output] = [(); 3].map(|()| Scheme::draw(DType::Int8, rng));
        output.1 *= spread;
        let divisors = Vec::from_iter((0..=u8::MAX).filter(|&byte| byte != b.2 as u8));
        let (quotients, pairs, named) = every_pair(op::DIV, [a, b], output.tensor(&[]), &divisors);
        output.assert_near(
            &quotients,
            &Vec::from_iter(pairs.iter().map(|[a, b]| a / b)),
            0.51,
            "DIV",
        );
        assert_eq!(named, ["DIV"]);
    }
}

#[test]
fn quantized_comparisons_are_of_the_exact_real_values() {
    type Holds = fn(&f64, &f64) -> bool;
    let comparisons: [(Op, Holds); 6] = [
        (op::EQUAL, f64::eq),
        (op::NOT_EQUAL, f64::ne),
        (op::LESS, f64::lt),
        (op::LESS_EQUAL, f64::le),
        (op::GREATER, f64::gt),
        (op::GREATER_EQUAL, f64::ge),
    ];
    let scales =
        [[3e-5, 1.1e-5], [1e-4, 2e-4], [0.5, 0.5], [7.0, 1e-9], [1e-30, 1e30], [0.0123, 0.0123001]];
    for ((op, holds), [left, right]) in comparisons.into_iter().zip(scales) {
        for (dtype, middle) in [(DType::Int8, 0), (DType::Uint8, 128)] {
            let schemes = [Scheme(dtype, left, middle - 7), Scheme(dtype, right, middle + 20)];
            let (flags, pairs, _) = every_pair(
                op,
                schemes,
                Tensor::new(DType::Bool, &[]),
                &Vec::from_iter(0..=u8::MAX),
            );
            assert!(
                flags.iter().zip(&pairs).all(|(&flag, [a, b])| (flag == 1) == holds(a, b)),
                "{} {schemes:?}",
                op.name
            );
        }
    }
}

#[test]
fn a_comparison_is_named_only_if_tflm_is_too_coarse_for_it() {
    for (scale, names) in [(1e-4, 1), (0.1, 0)] {
        let (.., named) = every_pair(
            op::LESS,
            [Scheme(DType::Int8, scale, 0); 2],
            Tensor::new(DType::Bool, &[]),
            &[1],
        );
        assert_eq!(named.len(), names, "{scale}");
    }
}

#[test]
fn weights_with_a_zero_point_keep_their_meaning_when_channels_are_removed() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[1, 2], 1.0, 0));
    // Only the first of eight channels has weights that are not zero.
    let first = graph.constant(
        Tensor::int8(&[8, 2], 1.0, 5),
        &[[6i8, 7], [5; 2], [5; 2], [5; 2], [5; 2], [5; 2], [5; 2], [5; 2]],
    );
    let hidden = graph.op(op::FULLY_CONNECTED, &[x, first], Tensor::int8(&[1, 8], 1.0, 0), &[]);
    let second = graph.constant(Tensor::int8(&[1, 8], 1.0, -2), &[1i8; 8]);
    let y = graph.op(op::FULLY_CONNECTED, &[hidden, second], Tensor::int8(&[1, 1], 1.0, 0), &[]);
    let program = run::compile(&graph.returning(&[y]).to_model(), Isa::Dsp);
    assert_eq!(program.layers[0].shape, [1, 4]);
    assert_eq!(run::on_host(&program, &[vec![vec![3, 4]]]).unwrap(), [[[33]]]);
}

#[test]
fn a_result_far_beyond_the_range_saturates() {
    let rng = &mut Rng::with_seed(4);
    let [byte, half] = [Scheme(DType::Int8, 1.0, 3), Scheme(DType::Int16, 1.0, 0)];
    let steep = |Scheme(dtype, _, zero_point), ratio: f32| Scheme(dtype, 1.0 / ratio, zero_point);
    type Real = fn(f64) -> f64;
    let cases: [(Op, usize, Scheme, Scheme, Real); 8] = [
        (op::QUANTIZE, 1, half, steep(byte, 3e5), |x| x),
        (op::QUANTIZE, 1, byte, steep(half, 3e7), |x| x),
        (op::QUANTIZE, 1, byte, steep(byte, 3e7), |x| x),
        (op::RELU, 1, half, steep(half, 3e5), |x| x.max(0.0)),
        (op::ABS, 1, half, steep(half, 3e5), f64::abs),
        (op::MUL, 2, half, steep(half, 9.0), |x| x * x),
        (op::MUL, 2, byte, steep(byte, 3e5), |x| x * x),
        (op::PRELU, 2, byte, steep(byte, 3e7), |x| if x < 0.0 { x * x } else { x }),
    ];
    for (op, operands, from, to, real) in cases {
        let (mut graph, input) = (Graph::default(), from.noise(200, rng));
        let x = graph.input(from.tensor(&[200]));
        let y = graph.op(op, &[x; 2][..operands], to.tensor(&[]), &[]);
        let (outputs, named) = outcome(&graph.returning(&[y]).to_model(), vec![input.clone()]);
        let expected = Vec::from_iter(from.reals(&input).into_iter().map(real));
        to.assert_near(&outputs[0], &expected, 0.76, op.name);
        assert_eq!(named, [op.name]);
    }
}

#[test]
fn int32_values_are_rescaled_over_their_whole_range() {
    let quantize = |from: Tensor, to: Tensor, input: Vec<u8>| {
        let mut graph = Graph::default();
        let x = graph.input(from);
        let y = graph.op(op::QUANTIZE, &[x], to, &[]);
        outcome(&graph.returning(&[y]).to_model(), vec![input]).0.remove(0)
    };
    let tensor = |dtype, scale, zero_point| Tensor::new(dtype, &[4]).quantized(scale, zero_point);
    let words = bytes(&[i32::MIN, -5, 1 << 30, i32::MAX]);
    assert_eq!(
        quantize(tensor(DType::Int32, 1.0, 0), tensor(DType::Int16, 0.25, 0), words.clone()),
        bytes(&[i16::MIN, -20, i16::MAX, i16::MAX])
    );
    assert_eq!(
        quantize(tensor(DType::Int32, 1.0, 1 << 30), tensor(DType::Int8, 33_554_432.0, 0), words),
        bytes(&[-96i8, -32, 0, 32])
    );
    let halves = bytes(&[i16::MIN, -3, 12_000, i16::MAX]);
    assert_eq!(
        quantize(tensor(DType::Int16, 131_072.0, 0), tensor(DType::Int32, 1.0, 7), halves),
        bytes(&[i32::MIN, 7 - (3 << 17), 7 + (12_000 << 17), i32::MAX])
    );
}

#[test]
fn a_weighted_layer_saturates_on_every_instruction_set() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[1, 16], 1.0, 0));
    let weights = graph.constant(Tensor::int8(&[2, 16], 1.0, 0), &[[64i8; 16], [-64; 16]]);
    let y =
        graph.op(op::FULLY_CONNECTED, &[x, weights], Tensor::int8(&[1, 2], 1.0 / 65536.0, 0), &[]);
    let model = graph.returning(&[y]).to_model();
    for isa in Isa::ALL {
        let program = run::compile(&model, isa);
        assert_eq!(
            run::on_host(&program, &[vec![vec![64; 16]]]).unwrap(),
            [[[127, 128]]],
            "{isa:?}"
        );
        assert_eq!(program.differences.len(), 1);
    }
}
