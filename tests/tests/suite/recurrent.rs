//! LSTM and SVDF follow float references, and the tuned LSTM cells give the general ones' bytes.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Isa;
use dunnock_core::DType;
use dunnock_tests::model::{ABSENT, Field, Graph, Tensor, TensorId, op};
use dunnock_tests::run::{self, Sample};
use fastrand::Rng;

const RUNS: usize = 3;

/// How a tensor stores real values.
#[derive(Clone, Copy, Debug)]
struct Format {
    dtype: DType,
    scale: f64,
    zero_point: i32,
}

impl Format {
    /// A format for values within `limit` of zero. Only int8 takes the zero point.
    fn new(dtype: DType, limit: f64, zero_point: i32) -> Self {
        let zero_point = if dtype == DType::Int8 { zero_point } else { 0 };
        let steps = dtype.integer_range().map(|(_, max)| max - i64::from(zero_point.abs()));
        let scale = steps.map_or(1.0, |steps| f64::from((limit / steps as f64) as f32));
        Self { dtype, scale, zero_point }
    }

    fn tensor(self, shape: &[usize]) -> Tensor {
        match self.dtype {
            DType::Float32 => Tensor::float(shape),
            _ => Tensor::new(self.dtype, shape).quantized(self.scale as f32, self.zero_point),
        }
    }

    /// Random values within `limit` of zero, as bytes and as the real values that those stand for.
    fn random(self, count: usize, limit: f64, rng: &mut Rng) -> (Vec<u8>, Vec<f64>) {
        let mut bytes = Vec::new();
        for real in (0..count).map(|_| limit * (2.0 * rng.f64() - 1.0)) {
            let bits = match self.dtype {
                DType::Float32 => (real as f32).to_bits().into(),
                _ => (real / self.scale).round() as i64 + i64::from(self.zero_point),
            };
            bytes.extend(&bits.to_le_bytes()[..self.dtype.bytes(1)]);
        }
        let reals = self.reals(&bytes);
        (bytes, reals)
    }

    fn reals(self, bytes: &[u8]) -> Vec<f64> {
        let real = |element: &[u8]| match self.dtype {
            DType::Float32 => run::values::<f32>(element)[0].into(),
            _ => {
                let top = i64::from(element[element.len() - 1] as i8);
                let lower = element.iter().rev().skip(1);
                let integer = lower.fold(top, |high, &byte| high << 8 | i64::from(byte));
                (integer - i64::from(self.zero_point)) as f64 * self.scale
            }
        };
        bytes.chunks(self.dtype.bytes(1)).map(real).collect()
    }
}

/// Layers side by side, each with the real values that its output should have in each run.
#[derive(Default)]
struct Layers {
    graph: Graph,
    samples: [Sample; RUNS],
    expected: Vec<(Format, Vec<Vec<f64>>)>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Layers {
    fn input(
        &mut self,
        format: Format,
        shape: &[usize],
        rng: &mut Rng,
    ) -> (TensorId, Vec<Vec<f64>>) {
        let run = |sample: &mut Sample| {
            let (bytes, reals) = format.random(shape.iter().product(), 1.0, rng);
            sample.push(bytes);
            reals
        };
        (self.graph.input(format.tensor(shape)), self.samples.iter_mut().map(run).collect())
    }

    fn constant(
        &mut self,
        format: Format,
        shape: &[usize],
        limit: f64,
        rng: &mut Rng,
    ) -> (TensorId, Vec<f64>) {
        let (bytes, reals) = format.random(shape.iter().product(), limit, rng);
        (self.graph.constant(format.tensor(shape), &bytes), reals)
    }

    /// Adds an LSTM. Its input weights grow with `gain`; the recurrent ones keep errors from growing.
    fn lstm(&mut self, dtype: DType, [inputs, cells]: [usize; 2], gain: f64, rng: &mut Rng) {
        let (weight, bias, memory) = match dtype {
            DType::Int8 => (DType::Int8, DType::Int32, DType::Int16),
            DType::Int16 => (DType::Int8, DType::Int64, DType::Int16),
            _ => (dtype, dtype, dtype),
        };
        let (time_major, clip) = (rng.bool(), [0.0, 0.7][rng.usize(..2)]);
        let shape = [rng.usize(1..3), rng.usize(1..4), inputs];
        let batch = shape[usize::from(time_major)];
        let [given, hidden] = [0; 2].map(|_| Format::new(dtype, 1.0, rng.i32(-20..20)));
        let (input, runs) = self.input(given, &shape, rng);
        let mut operands = [ABSENT; 24];
        let gates = [0, 1, 2, 3].map(|gate| {
            let limits =
                [gain * (1.0 + rng.f64()) / (inputs as f64).sqrt(), 1.0 / (cells as f64).sqrt()];
            let formats = limits.map(|limit| Format::new(weight, limit, 0));
            let biased =
                Format { dtype: bias, scale: given.scale * formats[0].scale, zero_point: 0 };
            let mut reals: [Vec<f64>; 3] = Default::default();
            (operands[1 + gate], reals[0]) =
                self.constant(formats[0], &[cells, inputs], limits[0], rng);
            (operands[5 + gate], reals[1]) =
                self.constant(formats[1], &[cells, cells], limits[1], rng);
            (operands[12 + gate], reals[2]) = self.constant(biased, &[cells], 1.0, rng);
            reals
        });
        let memory = Format { dtype: memory, scale: 2f64.powi(-rng.i32(10..13)), zero_point: 0 };
        operands[0] = input;
        operands[18] = self.graph.tensor(hidden.tensor(&[batch, cells]).variable());
        operands[19] = self.graph.tensor(memory.tensor(&[batch, cells]).variable());
        let options = [(0, Field::Byte(4)), (1, Field::Float(clip)), (3, Field::Bool(time_major))];
        let output = hidden.tensor(&[shape[0], shape[1], cells]);
        let output = self.graph.op(op::UNIDIRECTIONAL_SEQUENCE_LSTM, &operands, output, &options);
        self.graph.outputs.push(output);

        let limit = if clip > 0.0 { clip.into() } else { f64::INFINITY };
        let mut states = vec![(vec![0.0; cells], vec![0.0; cells]); batch];
        let mut step = |(row, x): (usize, &[f64])| {
            let (hidden, memory) =
                &mut states[if time_major { row % batch } else { row / shape[1] }];
            let cell = |(cell, memory): (usize, &mut f64)| {
                let [input, forget, candidate, output] =
                    gates.each_ref().map(|[forward, back, bias]| {
                        dot(x, &forward[cell * inputs..])
                            + dot(hidden, &back[cell * cells..])
                            + bias[cell]
                    });
                let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
                *memory = (logistic(forget) * *memory + logistic(input) * candidate.tanh())
                    .clamp(-limit, limit);
                logistic(output) * memory.tanh()
            };
            *hidden = memory.iter_mut().enumerate().map(cell).collect();
            hidden.clone()
        };
        let run =
            |values: &Vec<f64>| values.chunks(inputs).enumerate().flat_map(&mut step).collect();
        self.expected.push((hidden, runs.iter().map(run).collect()));
    }

    /// Adds an SVDF, with weights that keep its features and its sums within 1 of zero.
    fn svdf(&mut self, dtype: DType, history: DType, rng: &mut Rng) {
        let [batch, inputs, units, rank, memory] = [3, 9, 6, 4, 5].map(|end| rng.usize(1..end));
        let (filters, relu, biased) = (units * rank, rng.bool(), rng.bool());
        let [given, state] = [dtype, history].map(|dtype| Format::new(dtype, 1.0, rng.i32(-9..9)));
        let (input, runs) = self.input(given, &[batch, inputs], rng);
        let limits = [inputs, rank * memory].map(|count| 1.0 / count as f64);
        let formats = [Format::new(dtype, limits[0], 0), Format::new(history, limits[1], 0)];
        let (first, features) = self.constant(formats[0], &[filters, inputs], limits[0], rng);
        let (second, times) = self.constant(formats[1], &[filters, memory], limits[1], rng);
        let sums = if dtype == DType::Int8 { DType::Int32 } else { dtype };
        let sums = Format { dtype: sums, scale: state.scale * formats[1].scale, zero_point: 0 };
        let (bias, biases) = match biased {
            true => self.constant(sums, &[units], 0.03, rng),
            false => (ABSENT, vec![0.0; units]),
        };
        let state = self.graph.tensor(state.tensor(&[batch, filters * memory]).variable());
        let options = [(0, Field::Int(rank as i32)), (1, Field::Byte(relu.into()))];
        let result = Format::new(dtype, 1.1, 5);
        let operands = [input, first, second, bias, state];
        let output = self.graph.op(op::SVDF, &operands, result.tensor(&[batch, units]), &options);
        self.graph.outputs.push(output);

        let value = |run: usize, row: usize, unit: usize| {
            let term = |filter: usize, age: usize| {
                let x = &runs[run - age][row * inputs..][..inputs];
                dot(x, &features[filter * inputs..]) * times[(filter + 1) * memory - 1 - age]
            };
            let ages = |filter| (0..memory.min(run + 1)).map(move |age| term(filter, age));
            let sum = biases[unit] + (unit * rank..(unit + 1) * rank).flat_map(ages).sum::<f64>();
            if relu { sum.max(0.0) } else { sum }
        };
        let run = |run| (0..batch * units).map(|at| value(run, at / units, at % units)).collect();
        self.expected.push((result, (0..RUNS).map(run).collect()));
    }

    fn outputs(&self, isa: Isa, band: usize) -> Vec<Sample> {
        let program = run::compile_in_bands(&self.graph.to_model(), isa, |_| band);
        run::on_host(&program, &self.samples).unwrap()
    }

    fn assert_within(&self, bound: f64) {
        let outputs = self.outputs(Isa::Portable, 2);
        for (layer, (format, runs)) in self.expected.iter().enumerate() {
            for (sample, expected) in outputs.iter().zip(runs) {
                let found = format.reals(&sample[layer]);
                let errors = found.iter().zip(expected).map(|(a, b)| (a - b).abs());
                let close = errors.filter(|&error| error <= bound).count() == expected.len();
                assert!(close, "layer {layer} in {format:?}: {found:?} for {expected:?}");
            }
        }
    }
}

/// For int8 the bound is two output steps: one rounding, and what earlier ones feed back.
#[test]
fn lstm_follows_a_float_reference() {
    for (dtype, bound) in [(DType::Float32, 1e-5), (DType::Int16, 3e-3), (DType::Int8, 0.018)] {
        let (mut layers, rng) = (Layers::default(), &mut Rng::with_seed(1));
        (0..20).for_each(|_| layers.lstm(dtype, [rng.usize(1..12), rng.usize(1..9)], 1.0, rng));
        layers.assert_within(bound);
    }
}

#[test]
fn svdf_follows_a_float_reference() {
    use DType::{Float32, Int8, Int16};
    for (dtype, history, bound) in
        [(Float32, Float32, 1e-6), (Int8, Int16, 0.005), (Int8, Int8, 0.009)]
    {
        let (mut layers, rng) = (Layers::default(), &mut Rng::with_seed(2));
        (0..20).for_each(|_| layers.svdf(dtype, history, rng));
        layers.assert_within(bound);
    }
}

#[test]
fn tuned_svdfs_equal_the_general_ones_in_any_bands() {
    for history in [DType::Int8, DType::Int16] {
        let (mut layers, rng) = (Layers::default(), &mut Rng::with_seed(4));
        (0..12).for_each(|_| layers.svdf(DType::Int8, history, rng));
        let expected = layers.outputs(Isa::Portable, usize::MAX);
        for (isa, band) in Isa::ALL.into_iter().flat_map(|isa| [1, 999].map(|band| (isa, band))) {
            assert!(layers.outputs(isa, band) == expected, "{isa:?} in bands of {band}");
        }
        let program = run::compile(&layers.graph.to_model(), Isa::Dsp);
        assert!(program.plan.steps().all(|step| step.kernel.name() != "recurrent::Svdf"));
    }
}

/// Depths on both sides of a block and of a pass of each loop, cells past one chunk, multipliers
/// above one, and sums too large for the DSP packing or for any tuned rescaling.
fn lstms(dtype: DType) -> Layers {
    let (mut layers, rng) = (Layers::default(), &mut Rng::with_seed(3));
    let shapes =
        [[1, 1], [3, 4], [4, 5], [16, 17], [17, 16], [44, 2], [45, 33], [88, 3], [1500, 1]];
    shapes.into_iter().for_each(|shape| layers.lstm(dtype, shape, 1.0, rng));
    let extreme = if dtype == DType::Int8 { 1e6 } else { 5e3 };
    [8.0, 40.0, extreme].into_iter().for_each(|gain| layers.lstm(dtype, [9, 6], gain, rng));
    // An error of one in a gate rarely reaches the int8 output, but shows in the cell state.
    let cell_states = layers.graph.operators.iter().map(|lstm| lstm.inputs[19]);
    layers.graph.outputs.extend(cell_states);
    layers
}

#[test]
fn tuned_lstm_cells_equal_the_general_ones_in_any_bands() {
    for layers in [DType::Int8, DType::Int16].map(lstms) {
        let expected = layers.outputs(Isa::Portable, usize::MAX);
        for (isa, band) in Isa::ALL.into_iter().flat_map(|isa| [1, 7, 999].map(|band| (isa, band)))
        {
            assert!(layers.outputs(isa, band) == expected, "{isa:?} in bands of {band}");
        }
    }
}

#[test]
fn only_lstms_with_extreme_sums_are_reported_as_slow() {
    let program = run::compile(&lstms(DType::Int8).graph.to_model(), Isa::Dsp);
    let slow = program.layers.iter().filter(|layer| layer.general);
    assert_eq!(slow.map(|layer| layer.origin.index).collect::<Vec<_>>(), [8, 11]);
}

#[test]
#[ignore = "needs QEMU"]
fn lstm_assembly_equals_the_general_cells() {
    let layers = lstms(DType::Int8);
    let expected = layers.outputs(Isa::Portable, usize::MAX);
    for cpu in [Cpu::CortexM0, Cpu::CortexM4, Cpu::CortexM55] {
        let program = run::compile(&layers.graph.to_model(), cpu);
        assert!(run::in_qemu(&program, cpu, &layers.samples) == expected, "{cpu}");
    }
}

#[test]
fn lstms_that_would_give_wrong_answers_are_refused() {
    let refusal = |change: fn(&mut Graph)| {
        let mut layers = Layers::default();
        layers.lstm(DType::Int8, [3, 2], 1.0, &mut Rng::with_seed(4));
        change(&mut layers.graph);
        run::refusal(&layers.graph.to_model())
    };
    fn operand(graph: &mut Graph, index: usize) -> &mut Tensor {
        &mut graph.tensors[graph.operators[0].inputs[index] as usize]
    }
    assert!(refusal(|graph| operand(graph, 19).scales = vec![3e-4]).contains("power of two"));
    assert!(refusal(|graph| operand(graph, 18).scales = vec![0.5]).contains("needs scale 0.5"));
    assert!(refusal(|graph| operand(graph, 6).zero_points = vec![3]).contains("zero point 3"));
    assert!(refusal(|graph| graph.operators[0].inputs[16] = 1).contains("projection"));
    assert!(refusal(|graph| graph.operators[0].options[0].1 = Field::Byte(1)).contains("TANH"));
}
