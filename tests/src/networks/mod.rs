//! Int8 networks with seeded weights, built layer by layer or [at random](Network::random).

mod flattened;
mod random;
mod state;

use dunnock_core::DType;
use fastrand::Rng;
pub use flattened::flattened;

use crate::model::{self, Field, Graph, Op, Tensor, TensorId, op};
use crate::run::Sample;

/// An image in a network.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// Its tensor.
    pub id: TensorId,
    /// Rows, columns and channels.
    pub shape: [usize; 3],
    quantization: Quantization,
}

#[derive(Clone, Copy, Debug)]
struct Quantization {
    scale: f32,
    zero_point: i32,
}

impl Quantization {
    const USUAL: Self = Self { scale: 0.05, zero_point: -20 };

    fn tensor(self, [rows, columns, channels]: [usize; 3]) -> Tensor {
        Tensor::int8(&[1, rows, columns, channels], self.scale, self.zero_point)
    }
}

/// A network under construction.
pub struct Network {
    /// The operators so far.
    pub graph: Graph,
    /// The source of every choice and weight.
    pub rng: Rng,
    /// The share of filters that are all zero, and of input channels that a layer ignores.
    pub pruned: f32,
    /// How many octaves scales may stray from the usual one. At 0, all images are quantized alike.
    pub octaves: f32,
    /// The subgraphs that follow the main one.
    branches: Vec<Graph>,
}

impl Network {
    /// An empty network.
    pub fn new(seed: u64) -> Self {
        let (graph, branches) = Default::default();
        Self { graph, rng: Rng::with_seed(seed), pruned: 0.0, octaves: 0.0, branches }
    }

    /// The bytes of its `.tflite` file.
    pub fn to_model(&self) -> Vec<u8> {
        model::model(&[std::slice::from_ref(&self.graph), &self.branches].concat())
    }

    /// Random values for each input.
    pub fn sample(&mut self) -> Sample {
        let bool_code = Tensor::new(DType::Bool, &[]).type_code;
        let values = |&id: &TensorId| {
            let tensor = &self.graph.tensors[id as usize];
            let greatest = if tensor.type_code == bool_code { 1 } else { u8::MAX };
            (0..tensor.shape.iter().product()).map(|_| self.rng.u8(..=greatest)).collect()
        };
        self.graph.inputs.iter().map(values).collect()
    }

    /// Adds an input.
    pub fn input(&mut self, shape: [usize; 3]) -> Image {
        let quantization = self.any_quantization();
        Image { id: self.graph.input(quantization.tensor(shape)), shape, quantization }
    }

    /// Adds a padded convolution to `outputs` channels, or else a depthwise one.
    pub fn conv(
        &mut self,
        x: Image,
        filter: usize,
        stride: usize,
        outputs: Option<usize>,
    ) -> Image {
        let quantization = self.any_quantization();
        self.conv_to(x, filter, stride, outputs, quantization)
    }

    /// Adds the sum of two images.
    pub fn add(&mut self, a: Image, b: Image) -> Image {
        let quantization = self.quantization_near(a.quantization.scale.max(b.quantization.scale));
        self.op(op::ADD, &[a.id, b.id], a.shape, quantization, &[])
    }

    fn conv_to(
        &mut self,
        x: Image,
        filter: usize,
        stride: usize,
        outputs: Option<usize>,
        quantization: Quantization,
    ) -> Image {
        let [rows, columns, inputs] = x.shape;
        let count = outputs.unwrap_or(inputs);
        let (kind, shape, after) = match outputs {
            Some(_) => (op::CONV_2D, [count, filter, filter, inputs], 0),
            None => (op::DEPTHWISE_CONV_2D, [1, filter, filter, inputs], 1),
        };
        let [weights, bias] = self.constants(&shape, count, [x.quantization, quantization]);
        let (step, relu) = (Field::Int(stride as i32), Field::Byte(self.rng.u8(..2)));
        let options = [(1, step.clone()), (2, step), (3 + after, relu)];
        let shape = [rows.div_ceil(stride), columns.div_ceil(stride), count];
        self.op(kind, &[x.id, weights, bias], shape, quantization, &options)
    }

    fn dense(&mut self, x: Image, outputs: usize) -> TensorId {
        let (shape, to) = ([outputs, x.shape.iter().product()], self.any_quantization());
        let [weights, bias] = self.constants(&shape, outputs, [x.quantization, to]);
        let output = Tensor::int8(&[1, outputs], to.scale, to.zero_point);
        self.graph.op(op::FULLY_CONNECTED, &[x.id, weights, bias], output, &[])
    }

    fn pool(&mut self, kind: Op, x: Image, filter: [usize; 2], stride: [usize; 2]) -> Image {
        let lengths =
            [stride[1], stride[0], filter[1], filter[0]].map(|length| Field::Int(length as i32));
        let options: Vec<_> = (1..).zip(lengths).collect();
        let [rows, columns, channels] = x.shape;
        let shape = [rows.div_ceil(stride[0]), columns.div_ceil(stride[1]), channels];
        self.op(kind, &[x.id], shape, x.quantization, &options)
    }

    fn mean(&mut self, x: Image) -> Image {
        let (axes, to) = (self.graph.ints(&[1, 2]), self.quantization_near(x.quantization.scale));
        self.op(op::MEAN, &[x.id, axes], [1, 1, x.shape[2]], to, &[(0, Field::Bool(true))])
    }

    /// Joins two images along an axis, in the quantization of the second.
    fn concatenate(&mut self, a: Image, b: Image, axis: usize) -> Image {
        let mut shape = b.shape;
        shape[axis] += a.shape[axis];
        let options = [(0, Field::Int(axis as i32 + 1))];
        self.op(op::CONCATENATION, &[a.id, b.id], shape, b.quantization, &options)
    }

    fn rows(&mut self, x: Image, first: usize, count: usize) -> Image {
        let [_, columns, channels] = x.shape;
        let [begin, size] = [[0, first, 0, 0], [1, count, columns, channels]]
            .map(|lengths| self.graph.ints(&lengths.map(|length| length as i32)));
        self.op(op::SLICE, &[x.id, begin, size], [count, columns, channels], x.quantization, &[])
    }

    fn reshape(&mut self, x: Image, shape: [usize; 3]) -> Image {
        self.op(op::RESHAPE, &[x.id], shape, x.quantization, &[])
    }

    fn op(
        &mut self,
        kind: Op,
        inputs: &[TensorId],
        shape: [usize; 3],
        quantization: Quantization,
        options: &[(u16, Field)],
    ) -> Image {
        let id = self.graph.op(kind, inputs, quantization.tensor(shape), options);
        Image { id, shape, quantization }
    }

    /// A factor within `octaves` of one.
    fn factor(&mut self, octaves: f32) -> f32 {
        (octaves * (2.0 * self.rng.f32() - 1.0)).exp2()
    }

    /// For an image whose values can be of any size.
    fn any_quantization(&mut self) -> Quantization {
        let scale = Quantization::USUAL.scale * self.factor(self.octaves);
        self.quantization_near(scale)
    }

    /// For an image whose values `scale` would suit.
    fn quantization_near(&mut self, scale: f32) -> Quantization {
        if self.octaves == 0.0 {
            return Quantization { scale, ..Quantization::USUAL };
        }
        let zero_point = [-128, 0, self.rng.i32(-128..128), self.rng.i32(-60..60)];
        Quantization {
            scale: scale * self.factor(1.0),
            zero_point: zero_point[self.rng.usize(..4)],
        }
    }

    /// Weights and biases that keep the integers' spread from one quantization to the next. Where
    /// scales stray, a quarter of the channels also have a multiplier that strays as far.
    fn constants(
        &mut self,
        shape: &[usize],
        outputs: usize,
        [from, to]: [Quantization; 2],
    ) -> [TensorId; 2] {
        let (count, last) = (shape.iter().product::<usize>(), shape[shape.len() - 1]);
        let [rows, columns] = [shape[0], last]
            .map(|length| (0..length).map(|_| self.rng.f32() >= self.pruned).collect::<Vec<_>>());
        let is_kept = |index: usize| {
            (shape[0] == 1 || rows[index / (count / shape[0])]) && columns[index % last]
        };
        let weights: Vec<_> =
            (0..count).map(|index| if is_kept(index) { self.rng.i8(-127..) } else { 0 }).collect();

        let usual = 1.0 / (64.0 * ((count / outputs) as f32).sqrt());
        let multiplier = |_| match self.rng.u8(..4) {
            0 => usual * self.factor(self.octaves),
            _ => usual,
        };
        let multipliers: Vec<_> = (0..outputs).map(multiplier).collect();
        let bias = |multiplier: &f32| (self.rng.i32(-20..20) as f32 / multiplier).clamp(-1e9, 1e9);
        let biases: Vec<_> = multipliers.iter().map(bias).map(|bias| bias as i32).collect();
        let scaled = |by: f32| Vec::from_iter(multipliers.iter().map(|multiplier| multiplier * by));
        let axis = if shape[0] == outputs { 0 } else { 3 };
        let filters =
            Tensor::new(DType::Int8, shape).per_axis(axis, &scaled(to.scale / from.scale));
        let bias = Tensor::new(DType::Int32, &[outputs]).per_axis(0, &scaled(to.scale));
        [self.graph.constant(filters, &weights), self.graph.constant(bias, &biases)]
    }
}
