//! The convolution family against a float reference, in every combination of types.

mod reference;

use dunnock_compiler::tooling::Isa;
use dunnock_core::DType::{self, Float32, Int4, Int8, Int16, Int32, Int64};
use dunnock_tests::model::{Graph, Tensor, op};
use dunnock_tests::run;
use fastrand::Rng;
use reference::Definition;
pub use reference::positions;

/// The types of the values, the weights and the bias.
type Types = [DType; 3];

const INT8: Types = [Int8, Int8, Int32];
const FLOAT: Types = [Float32; 3];
const WIDE: Types = [Int16, Int8, Int64];
const EVERY: &[Types] = &[INT8, [Int8, Int4, Int32], [Int16, Int8, Int32], WIDE, FLOAT];

/// Random contents for a tensor, whose integers stand for -2 to 2 at most.
struct Drawn {
    tensor: Tensor,
    bytes: Vec<u8>,
    reals: Vec<f64>,
}

impl Drawn {
    /// `scales` run along `axis`, and are ignored for floats.
    fn new(
        rng: &mut Rng,
        dtype: DType,
        shape: &[usize],
        (scales, axis): (&[f32], usize),
        zero_point: i64,
    ) -> Self {
        let (count, inner) = (shape.iter().product(), shape[axis + 1..].iter().product::<usize>());
        let Some((min, max)) = dtype.integer_range() else {
            let values: Vec<_> = (0..count).map(|_| 2.0 * rng.f32() - 1.0).collect();
            let reals = values.iter().map(|&value| value.into()).collect();
            return Self { tensor: Tensor::float(shape), bytes: run::bytes(&values), reals };
        };
        let values: Vec<_> =
            (0..count).map(|_| rng.i64(min.max(-32768)..=max.min(32767))).collect();
        let real = |(index, value): (usize, &i64)| {
            (value - zero_point) as f64 * f64::from(scales[index / inner % scales.len()])
        };
        let nibbles =
            |pair: &[i64]| pair.iter().rfold(0, |byte, &value| byte << 4 | value as u8 & 15);
        let bytes = match dtype {
            Int4 => values.chunks(2).map(nibbles).collect(),
            _ => values
                .iter()
                .flat_map(|value| value.to_le_bytes().into_iter().take(dtype.bytes(1)))
                .collect(),
        };
        let tensor = Tensor::new(dtype, shape).per_axis(axis as i32, scales);
        let tensor = Tensor { zero_points: vec![zero_point; scales.len()], ..tensor };
        Self { tensor, bytes, reals: values.iter().enumerate().map(real).collect() }
    }
}

/// A model of one layer, an input for it, and the outputs that its definition gives.
struct Trial {
    graph: Graph,
    inputs: run::Sample,
    expected: Vec<f64>,
    output: Tensor,
}

impl Trial {
    fn new(layer: &Definition, [values, weights, bias]: Types, rng: &mut Rng) -> Self {
        let [input_shape, weight_shape, output_shape] = &layer.shapes;
        let (channels, matmul) = (weight_shape[layer.channel_axis], layer.op == op::BATCH_MATMUL);
        let step = |dtype: DType| 2f32.powi(1 - dtype.bits().min(16) as i32);
        let zero_point = |rng: &mut Rng| if values == Int8 { rng.i64(-40..40) } else { 0 };
        let (per_tensor, run_time) = (matmul || rng.bool(), weights != Int4 && rng.u8(..4) == 0);
        let count = if per_tensor || run_time { 1 } else { channels };
        let scales: Vec<_> = (0..count).map(|_| step(weights) * (0.5 + rng.f32())).collect();
        let bias_scales: Vec<_> = scales.iter().map(|scale| scale * step(values)).collect();
        let zero_points = [zero_point(rng), if matmul { zero_point(rng) } else { 0 }];
        let input = Drawn::new(rng, values, input_shape, (&[step(values)], 0), zero_points[0]);
        let weights =
            Drawn::new(rng, weights, weight_shape, (&scales, layer.channel_axis), zero_points[1]);
        let bias = (!matmul).then(|| Drawn::new(rng, bias, &[channels], (&bias_scales, 0), 0));

        let start = |index: usize| bias.as_ref().map_or(0.0, |bias| bias.reals[index % channels]);
        let mut expected: Vec<_> = (0..output_shape.iter().product()).map(start).collect();
        for &[from, weight, to] in &layer.products {
            expected[to] += input.reals[from] * weights.reals[weight];
        }
        let peak = expected.iter().fold(0.5, |peak, real| real.abs().max(peak)) as f32;
        let mut output = Tensor::new(values, output_shape);
        if values != Float32 {
            output = output.quantized(1.5 * peak * step(values), zero_point(rng) as i32);
        }

        let (mut graph, mut inputs) = (Graph::default(), vec![input.bytes]);
        let mut operands = vec![graph.input(input.tensor)];
        for Drawn { tensor, bytes, .. } in [weights].into_iter().chain(bias) {
            operands.push(if run_time {
                graph.input(tensor)
            } else {
                graph.constant(tensor, &bytes)
            });
            inputs.extend(run_time.then_some(bytes));
        }
        if layer.op == op::TRANSPOSE_CONV {
            operands.swap(0, 1);
            operands.insert(0, graph.ints(&output.shape));
        }
        let result = graph.op(layer.op, &operands, output.clone(), &layer.options);
        Self { graph: graph.returning(&[result]), inputs, expected, output }
    }

    /// The greatest error, in steps of the output, or for floats in real units.
    fn error(&self, dtype: DType, output: &[u8]) -> f64 {
        let found: Vec<f64> = match dtype {
            Int8 => run::values::<i8>(output).into_iter().map(f64::from).collect(),
            Int16 => run::values::<i16>(output).into_iter().map(f64::from).collect(),
            _ => run::values::<f32>(output).into_iter().map(f64::from).collect(),
        };
        assert_eq!(found.len(), self.expected.len());
        let scale = self.output.scales.first().map_or(1.0, |&scale| f64::from(scale));
        let zero_point =
            self.output.zero_points.first().map_or(0.0, |&zero_point| zero_point as f64);
        let errors = found
            .iter()
            .zip(&self.expected)
            .map(|(found, real)| (found - zero_point - real / scale).abs());
        errors.max_by(f64::total_cmp).unwrap()
    }
}

/// Two roundings cost up to half a step each. A 64-bit sum is rounded once, but scaled by only 16
/// bits of its multiplier, which costs up to a whole step at the ends of int16.
fn bound([values, _, bias]: Types) -> f64 {
    match (values, bias) {
        (Float32, _) => 1e-5,
        (_, Int64) => 1.5,
        _ => 1.0,
    }
}

fn assert_near_reference(draw: fn(&mut Rng) -> Definition, types: &[Types]) {
    for (&types, seed) in types.iter().flat_map(|types| (0..40).map(move |seed| (types, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let layer = draw(rng);
        let trial = Trial::new(&layer, types, rng);
        let width = [1, 2, 5, usize::MAX][rng.usize(..4)];
        for &isa in if types == INT8 { &Isa::ALL[..] } else { &[Isa::Portable] } {
            let program = run::compile_in_bands(&trial.graph.to_model(), isa, |_| width);
            let outputs = run::on_host(&program, std::slice::from_ref(&trial.inputs)).unwrap();
            let error = trial.error(types[0], &outputs[0][0]);
            assert!(
                error <= bound(types),
                "{error}: {types:?} {isa:?} seed {seed} {:?}",
                layer.shapes
            );
        }
    }
}

#[test]
fn conv_is_near_the_reference() {
    assert_near_reference(reference::conv, EVERY);
}

#[test]
fn depthwise_is_near_the_reference() {
    assert_near_reference(reference::depthwise, EVERY);
}

#[test]
fn dense_is_near_the_reference() {
    assert_near_reference(reference::dense, EVERY);
}

#[test]
fn transposed_conv_is_near_the_reference() {
    assert_near_reference(reference::transposed, EVERY);
}

#[test]
fn a_large_transposed_conv_runs_by_phases_of_rows() {
    let mut split = 0;
    for (seed, types) in (0..12).zip([INT8, INT8, WIDE].into_iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let trial = Trial::new(&reference::large_transposed(rng), types, rng);
        let program = run::compile(&trial.graph.to_model(), Isa::Dsp);
        let outputs = run::on_host(&program, std::slice::from_ref(&trial.inputs)).unwrap();
        assert!(trial.error(types[0], &outputs[0][0]) <= bound(types), "seed {seed}");
        let joins = program.plan.steps().any(|step| step.kernel.name() == "movement::Concatenate");
        split += usize::from(joins);
    }
    assert!(split >= 6, "only {split} layers were split");
}

#[test]
fn conv_3d_is_near_the_reference() {
    assert_near_reference(reference::conv_3d, &[INT8, FLOAT]);
}

#[test]
fn batch_matmul_is_near_the_reference() {
    assert_near_reference(reference::matmul, &[INT8, WIDE, [Int16, Int16, Int64], FLOAT]);
}

#[test]
fn int4_weights_stay_packed() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int8(&[1, 1000], 0.1, 0));
    let weights = graph.constant(Tensor::new(Int4, &[4, 1000]).quantized(0.1, 0), &[0x2Fu8; 2000]);
    let y = graph.op(op::FULLY_CONNECTED, &[x, weights], Tensor::int8(&[1, 4], 1.0, 0), &[]);
    let model = graph.returning(&[y]).to_model();
    assert!((2000..2200).contains(&run::compile(&model, Isa::Portable).layers[0].constant_bytes));
}

#[test]
fn an_int16_sum_can_pass_32_bits() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::int16(&[1, 1200], 1.0));
    let weights = graph.constant(Tensor::int8(&[5, 1200], 1.0, 0), &[-128i8; 6000]);
    let y =
        graph.op(op::FULLY_CONNECTED, &[x, weights], Tensor::int16(&[1, 5], 2f32.powi(22)), &[]);
    let found =
        run::once::<i16>(&graph.returning(&[y]).to_model(), &[run::bytes(&[i16::MIN; 1200])]);
    assert_eq!(found, [1200; 5]);
}

#[test]
fn a_dense_bias_in_another_scale_is_refused() {
    let mut graph = Graph::default();
    let inputs = [
        graph.input(Tensor::int8(&[1, 1], 0.5, 0)),
        graph.constant(Tensor::int8(&[1, 1], 0.5, 0), &[1i8]),
        graph.constant(Tensor::new(Int32, &[1]).quantized(0.5, 0).named("bias"), &[1]),
    ];
    let y = graph.op(op::FULLY_CONNECTED, &inputs, Tensor::int8(&[1, 1], 1.0, 0), &[]);
    let message = run::refusal(&graph.returning(&[y]).to_model());
    assert!(
        message.contains("\"bias\": its scale is 0.5") && message.contains("0.25"),
        "{message}"
    );
}
