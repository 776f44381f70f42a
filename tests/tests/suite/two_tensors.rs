//! The tuned kernels that take two activations, or move one, give the portable kernels' bytes.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Program, compile};
use dunnock_core::DType;
use dunnock_tests::model::{Field, Graph, Op, Tensor, TensorId, op};
use dunnock_tests::run::{self, Sample};
use fastrand::Rng;

/// Layers side by side, and inputs for them: noise, and noise at the ends of the range.
struct Layers {
    graph: Graph,
    samples: [Sample; 2],
    rng: Rng,
}

impl Layers {
    /// A tensor whose values reach from one to four times `limit`.
    fn tensor(&mut self, dtype: DType, shape: &[usize], limit: f32) -> Tensor {
        let limit = limit * (1.0 + 3.0 * self.rng.f32());
        match dtype {
            DType::Int8 => Tensor::int8(shape, limit / 128.0, self.rng.i32(-128..128)),
            DType::Int16 => Tensor::int16(shape, limit / 32768.0),
            _ => Tensor::float(shape),
        }
    }

    fn input(&mut self, dtype: DType, shape: &[usize]) -> TensorId {
        for (sample, is_extreme) in self.samples.iter_mut().zip([false, true]) {
            let value = |_| {
                let noise = self.rng.i16(..);
                let value = if is_extreme { (noise >> 15) ^ i16::MAX } else { noise };
                match dtype {
                    DType::Int8 => vec![(value >> 8) as u8],
                    DType::Int16 => run::bytes(&[value]),
                    _ => run::bytes(&[f32::from(value) / 7000.0]),
                }
            };
            sample.push((0..shape.iter().product()).flat_map(value).collect());
        }
        let tensor = self.tensor(dtype, shape, 1.0);
        self.graph.input(tensor)
    }

    fn output(&mut self, op: Op, inputs: &[TensorId], tensor: Tensor, options: &[(u16, Field)]) {
        let output = self.graph.op(op, inputs, tensor, options);
        self.graph.outputs.push(output);
    }

    /// Each operator with a whole tensor, a row, a column and a scalar on either side.
    fn arithmetic(&mut self, dtype: DType) {
        for op in [op::ADD, op::SUB, op::MUL, op::SQUARED_DIFFERENCE] {
            let whole = [self.rng.usize(2..5), self.rng.usize(2..40)];
            for other in [whole, [1, whole[1]], [whole[0], 1], [1, 1]] {
                let mut inputs = [whole, other].map(|shape| self.input(dtype, &shape));
                self.rng.shuffle(&mut inputs);
                let activation = [(0, Field::Byte([0, 0, 1, 3][self.rng.usize(..4)]))];
                let options = if op == op::SQUARED_DIFFERENCE { &[][..] } else { &activation };
                let tensor = self.tensor(dtype, &whole, 2.0);
                self.output(op, &inputs, tensor, options);
            }
        }
    }

    fn product(&mut self, [rows, depth, columns]: [usize; 3], is_transposed: bool) {
        let right = if is_transposed { [2, columns, depth] } else { [2, depth, columns] };
        let inputs = [[2, rows, depth], right].map(|shape| self.input(DType::Int8, &shape));
        let tensor = self.tensor(DType::Int8, &[2, rows, columns], 2.0 * depth as f32);
        self.output(op::BATCH_MATMUL, &inputs, tensor, &[(1, Field::Bool(is_transposed))]);
    }

    /// A transposition, a mean over pixels, a table and a softmax.
    fn movements(&mut self, [rows, columns]: [usize; 2]) {
        let x = self.input(DType::Int8, &[1, 1, rows, columns]);
        let like = self.graph.tensors[x as usize].clone();
        let reshaped =
            |shape: [usize; 4]| Tensor { shape: shape.map(|it| it as i32).into(), ..like.clone() };
        let (order, axes) = (self.graph.ints(&[0, 1, 3, 2]), self.graph.ints(&[1, 2]));
        self.output(op::TRANSPOSE, &[x, order], reshaped([1, 1, columns, rows]), &[]);
        self.output(op::MEAN, &[x, axes], reshaped([1, 1, 1, columns]), &[(0, Field::Bool(true))]);
        let probabilities = Tensor::int8(&[1, 1, rows, columns], 1.0 / 256.0, -128);
        self.output(op::LOGISTIC, &[x], probabilities.clone(), &[]);
        self.output(op::SOFTMAX, &[x], probabilities, &[(0, Field::Float(1.0))]);
    }
}

/// A model, its samples and their outputs.
fn drawn(seed: u64) -> (Vec<u8>, [Sample; 2], Vec<Sample>) {
    let (graph, rng) = (Graph::default(), Rng::with_seed(seed));
    let mut layers = Layers { graph, samples: Default::default(), rng };
    [DType::Int8, DType::Int16, DType::Float32].into_iter().for_each(|it| layers.arithmetic(it));
    for (index, sizes) in
        [[1, 1, 4], [3, 7, 5], [2, 16, 8], [5, 35, 11], [2, 9, 3]].iter().enumerate()
    {
        layers.product(*sizes, index % 2 == 0);
    }
    [[2, 3], [9, 17], [300, 8], [5, 40]].into_iter().for_each(|it| layers.movements(it));
    let model = layers.graph.to_model();
    let expected = run::on_host(&compile(&model, &run::plain()).unwrap(), &layers.samples).unwrap();
    (model, layers.samples, expected)
}

fn assert_same(program: &Program, found: &[Sample], expected: &[Sample]) {
    for (found, expected) in found.iter().zip(expected) {
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            assert_eq!(found, expected, "output {index} on {:?}", program.target.isa);
        }
    }
}

#[test]
fn every_instruction_set_is_exact_on_the_host() {
    for seed in 0..8 {
        let (model, samples, expected) = drawn(seed);
        for isa in Isa::ALL {
            let banded = run::compile_in_bands(&model, isa, |step| 1 + step % 7);
            for program in [run::compile(&model, isa), banded] {
                assert_same(&program, &run::on_host(&program, &samples).unwrap(), &expected);
            }
        }
    }
}

#[test]
fn the_cases_reach_every_kernel() {
    let helium = ["helium::Zip", "helium::Transpose", "helium::ChannelSums", "helium::Lookup"];
    for (isa, names) in [(Isa::Dsp, &["dsp::Zip", "dsp::MatMul"][..]), (Isa::Helium, &helium)] {
        let program = run::compile(&drawn(0).0, isa);
        let taken = Vec::from_iter(program.plan.steps().map(|step| step.kernel.name()));
        for name in names.iter().chain(&["float::Zip", "matmul::MatMul"]) {
            assert!(taken.iter().any(|it| it == name), "no layer takes {name}: {taken:?}");
        }
    }
}

/// A product of two transposed tensors that is transposed again, and whether a copy of each of those
/// three stands in the way of folding it.
fn turned_product(adjoints: [bool; 2], is_held: bool) -> (Program, Vec<Sample>) {
    let mut layers =
        Layers { graph: Graph::default(), samples: Default::default(), rng: Rng::with_seed(3) };
    let turn = |graph: &mut Graph, input: TensorId, order: [usize; 3]| {
        let like = graph.tensors[input as usize].clone();
        let shape = order.map(|axis| like.shape[axis]).into();
        let order = graph.ints(&order.map(|axis| axis as i32));
        graph.op(op::TRANSPOSE, &[input, order], Tensor { shape, ..like }, &[])
    };
    let sides = [(5, adjoints[0]), (6, !adjoints[1])].map(|(rows, is_turned)| {
        let input = layers.input(DType::Int8, &[rows, 2, 9]);
        turn(&mut layers.graph, input, if is_turned { [1, 2, 0] } else { [1, 0, 2] })
    });
    let options = [(0, Field::Bool(adjoints[0])), (1, Field::Bool(adjoints[1]))];
    let tensor = layers.tensor(DType::Int8, &[2, 5, 6], 9.0);
    let product = layers.graph.op(op::BATCH_MATMUL, &sides, tensor, &options);
    let result = turn(&mut layers.graph, product, [0, 2, 1]);
    layers.graph.outputs.push(result);
    layers.graph.outputs.extend([sides[0], sides[1], product].into_iter().filter(|_| is_held));
    let program = run::compile(&layers.graph.to_model(), Isa::Dsp);
    let outputs = run::on_host(&program, &layers.samples).unwrap();
    (program, outputs)
}

#[test]
fn transposes_fold_into_a_product_and_change_nothing() {
    for adjoints in [[false, false], [false, true], [true, false], [true, true]] {
        let [(folded, found), (held, expected)] =
            [false, true].map(|it| turned_product(adjoints, it));
        assert_same(&folded, &found, &expected);
        assert_eq!(folded.plan.steps().count(), 3, "{adjoints:?}");
        assert!(held.plan.steps().count() > 3);
    }
}

#[test]
#[ignore = "needs QEMU"]
fn the_assembly_is_exact() {
    let (model, samples, expected) = drawn(0);
    for cpu in [Cpu::CortexM4, Cpu::CortexM55] {
        let program = run::compile(&model, cpu);
        assert_same(&program, &run::in_qemu(&program, cpu, &samples), &expected);
    }
}
