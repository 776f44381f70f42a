//! Draws a layer's numbers and inputs, and adds it to a graph.

use dunnock_core::{DType, Multiplier};
use fastrand::Rng;

use super::aim::Filters;
use super::{Activation, Kind, Layer, Types, Weights};
use crate::model::{Field, Graph, Tensor, TensorId, op};
use crate::run::Sample;

/// Sample 0 has aimed biases, 1 and 2 the largest and smallest sums, and the rest aimed inputs.
pub const SAMPLES: usize = 6;

/// Powers of two, so that a weight scale alone decides a multiplier.
const INPUT_SCALE: f32 = 1.0 / 16.0;
const OUTPUT_SCALE: f32 = 1.0 / 32.0;

/// A layer while its numbers are drawn.
pub struct Draw<'a> {
    layer: &'a Layer,
    rng: Rng,
    input_zero_point: i32,
    output_zero_point: i32,
}

impl<'a> Draw<'a> {
    pub fn new(layer: &'a Layer) -> Self {
        let hash = |hash: u64, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
        let text = format!("{layer:?}").replace(", types: Int8", "");
        let mut rng = Rng::with_seed(text.bytes().fold(0, hash));
        let input = [-128, -128, 0, 127, rng.i32(-128..128), rng.i32(-128..128)][rng.usize(..6)];
        let output = match layer.activation {
            Activation::Relu | Activation::Relu6 if rng.usize(..4) > 0 => -128,
            _ => rng.i32(-100..60),
        };
        let [input_zero_point, output_zero_point] = match layer.types.size() {
            1 => [layer.zero_points[0].unwrap_or(input), layer.zero_points[1].unwrap_or(output)],
            _ => [0; 2],
        };
        Self { layer, rng, input_zero_point, output_zero_point }
    }

    /// How many steps of the layer's values make one step of int8.
    fn fineness(&self) -> i32 {
        (self.layer.types.greatest() + 1) / 128
    }

    /// A tensor of values, with the real range that int8 has at `scale`.
    fn tensor(&self, shape: &[usize], scale: f32, zero_point: i32) -> Tensor {
        match self.fineness() {
            1 => Tensor::int8(shape, scale, zero_point),
            fineness => Tensor::int16(shape, scale / fineness as f32),
        }
    }

    /// A value from the part of the type's range that `least..=greatest` is of int8's.
    fn value(&mut self, least: i8, greatest: i8) -> i32 {
        let coarse = i32::from(self.rng.i8(least..=greatest));
        if self.fineness() == 1 { coarse } else { coarse << 8 | i32::from(self.rng.u8(..)) }
    }

    /// Adds the layer with inputs and an output of its own, and appends its inputs to `samples`.
    pub fn add_to(mut self, graph: &mut Graph, samples: &mut [Sample; SAMPLES]) {
        let (output, inputs) = match self.layer.kind {
            Kind::Add => self.add(graph),
            Kind::MaxPool | Kind::AveragePool => self.pool(graph),
            Kind::Concatenation { appended } => self.concatenation(graph, appended),
            _ => self.weighted(graph),
        };
        graph.outputs.push(output);
        for (index, values) in inputs.into_iter().enumerate() {
            let bytes = |value: i32| value.to_le_bytes().into_iter().take(self.layer.types.size());
            samples[index % SAMPLES].push(values.into_iter().flat_map(bytes).collect());
        }
    }

    fn add(&mut self, graph: &mut Graph) -> (TensorId, Vec<Vec<i32>>) {
        let (shape, rng) = ([1, self.layer.input[2]], &mut self.rng);
        let mut scale = |octaves: f32| match self.layer.weights {
            Weights::Ties => OUTPUT_SCALE * 2f32.powi(rng.i32(-2..2)),
            Weights::Extreme => OUTPUT_SCALE * (12.0 * rng.f32() - 8.0).exp2(),
            _ => OUTPUT_SCALE * (-octaves * rng.f32()).exp2(),
        };
        let scales = [scale(1.0), scale(3.0)];
        let a = graph.input(self.tensor(&shape, scales[0], self.input_zero_point));
        let zero_point = self.rng.i32(-128..128);
        let b = graph.input(self.tensor(&shape, scales[1], zero_point));
        let output = self.tensor(&shape, OUTPUT_SCALE, self.output_zero_point);
        let options = [(0, Field::Byte(self.layer.activation as u8))];
        // An odd stride visits every pair of bytes once.
        let pairs = |sample: usize| (0..shape[1]).map(move |at| (sample * shape[1] + at) * 40_503);
        let operand = |index: usize| {
            let byte = |pair: usize| (pair >> (index / SAMPLES * 8)) as i8;
            pairs(index % SAMPLES).map(byte).collect::<Vec<_>>()
        };
        let mut refine =
            |byte: i8| if self.fineness() == 1 { byte.into() } else { self.value(byte, byte) };
        let inputs =
            (0..2 * SAMPLES).map(operand).map(|bytes| bytes.into_iter().map(&mut refine).collect());
        (graph.op(op::ADD, &[a, b], output, &options), inputs.collect())
    }

    fn concatenation(&mut self, graph: &mut Graph, appended: usize) -> (TensorId, Vec<Vec<i32>>) {
        let [first, output] = self.shapes();
        let second = [&first[..3], &[appended]].concat();
        let tensor = |shape: &[usize]| self.tensor(shape, OUTPUT_SCALE, self.output_zero_point);
        let inputs = [&first, &second].map(|shape| graph.input(tensor(shape)));
        let y = graph.op(op::CONCATENATION, &inputs, tensor(&output), &[(0, Field::Int(3))]);
        let lengths = [first, second].map(|shape| [shape.iter().product(); SAMPLES]).concat();
        let sample = |length: usize| (0..length).map(|_| self.value(-128, 127)).collect();
        (y, lengths.into_iter().map(sample).collect())
    }

    fn pool(&mut self, graph: &mut Graph) -> (TensorId, Vec<Vec<i32>>) {
        let (layer, [input, output]) = (self.layer, self.shapes());
        let tensor = |shape: &[usize]| self.tensor(shape, OUTPUT_SCALE, self.output_zero_point);
        let x = graph.input(tensor(&input));
        let op = if layer.kind == Kind::MaxPool { op::MAX_POOL_2D } else { op::AVERAGE_POOL_2D };
        let [height, width] = layer.filter.map(|length| Field::Int(length as i32));
        let activation = Field::Byte(layer.activation as u8);
        let y =
            graph.op(op, &[x], tensor(&output), &self.window_options([width, height, activation]));
        // Narrow ranges give extreme sums, and averages near zero of either sign.
        let ranges = [(-128, 127), (126, 127), (-128, -127), (-2, 2), (-128, 0), (-128, 127)];
        let length: usize = input.iter().product();
        let sample = |(least, greatest)| (0..length).map(|_| self.value(least, greatest)).collect();
        (y, ranges.map(sample).into())
    }

    fn weighted(&mut self, graph: &mut Graph) -> (TensorId, Vec<Vec<i32>>) {
        let layer = self.layer;
        let (mut filters, scales) = self.filters();
        let mut samples = vec![Vec::new(); SAMPLES];
        for (index, sample) in samples.iter_mut().enumerate() {
            for _ in 0..layer.batch {
                let mut image = self.image();
                match index {
                    0 => filters.aim_biases(layer, &image, &mut self.rng),
                    1 | 2 => filters.saturate(layer, &mut image, index == 1),
                    _ => filters.aim_inputs(layer, &mut image, &mut self.rng),
                }
                sample.extend(image);
            }
        }

        let ([height, width], outputs, depth) =
            (layer.filter, layer.outputs(), layer.group_inputs());
        let activation = Field::Byte(layer.activation as u8);
        let [down, across] = layer.dilation.map(|length| Field::Int(length as i32));
        let mut weights = filters.rows.concat();
        let (op, shape, axis, options) = match layer.kind {
            Kind::Dense { .. } => {
                (op::FULLY_CONNECTED, vec![outputs, depth], 0, vec![(0, activation)])
            }
            Kind::Depthwise { multiplier } => {
                let tap = |tap: usize| filters.rows.iter().map(move |row| row[tap]);
                weights = (0..height * width).flat_map(tap).collect();
                let options = [Field::Int(multiplier as i32), activation, across, down];
                let shape = vec![1, height, width, outputs];
                (op::DEPTHWISE_CONV_2D, shape, 3, self.window_options(options))
            }
            _ => {
                let options = self.window_options([activation, across, down]);
                (op::CONV_2D, vec![outputs, height, width, depth], 0, options)
            }
        };
        let [input, output] = self.shapes();
        let input_scale = INPUT_SCALE / self.fineness() as f32;
        let bias_scales: Vec<_> = scales.iter().map(|scale| scale * input_scale).collect();
        let bias_type = if layer.types == Types::Int16 { DType::Int64 } else { DType::Int32 };
        let bias = Tensor::new(bias_type, &[outputs]).per_axis(0, &bias_scales);
        let bytes = |bias: &i64| bias.to_le_bytes().into_iter().take(bias_type.bytes(1));
        let biases: Vec<_> = filters.biases.iter().flat_map(bytes).collect();
        let weight_type = if layer.types == Types::Int4 { DType::Int4 } else { DType::Int8 };
        if layer.types == Types::Int4 {
            let byte = |pair: &[i8]| pair[0] & 15 | pair.get(1).unwrap_or(&0) << 4;
            weights = weights.chunks(2).map(byte).collect();
        }
        let inputs = [
            graph.input(self.tensor(&input, INPUT_SCALE, self.input_zero_point)),
            graph.constant(Tensor::new(weight_type, &shape).per_axis(axis, &scales), &weights),
            graph.constant(bias, &biases),
        ];
        let output = self.tensor(&output, OUTPUT_SCALE, self.output_zero_point);
        (graph.op(op, &inputs, output, &options), samples)
    }

    /// The weights, biases and multipliers, and the weights' scales.
    pub fn filters(&mut self) -> (Filters, Vec<f32>) {
        let layer = self.layer;
        let (low, high) = match layer.activation {
            Activation::None => (-255, 255),
            Activation::Relu => (0, 255),
            Activation::ReluN1To1 => (-32, 32),
            Activation::Relu6 => (0, 192),
        };
        let (fineness, greatest) = (self.fineness(), layer.types.greatest());
        let range = (
            (low * fineness).max(!greatest - self.output_zero_point),
            (high * fineness).min(greatest - self.output_zero_point),
        );
        let rows: Vec<_> = (0..layer.outputs()).map(|channel| self.row(channel)).collect();
        let mut scales: Vec<_> = rows.iter().map(|row| self.scale(row, range)).collect();
        if layer.weights == Weights::PerTensor {
            scales.truncate(1);
        }
        let reals = scales.iter().cycle().take(rows.len());
        let reals: Vec<_> =
            reals.map(|scale| f64::from(scale * INPUT_SCALE / OUTPUT_SCALE)).collect();
        // Each bias brings an input of raw zeros to some output within the range.
        let bias = |(row, real): (&Vec<i8>, &f64)| {
            let offset = self.input_zero_point * row.iter().map(|&w| i32::from(w)).sum::<i32>();
            let level = f64::from(self.rng.i32(range.0..=range.1));
            let limit = 1.07 * layer.types.greatest_bias();
            i64::from(offset) + (level / real).clamp(-limit, limit) as i64
        };
        let biases = rows.iter().zip(&reals).map(bias).collect();
        let multipliers = reals.into_iter().map(Multiplier::from_real).collect();
        let input_zero_point = self.input_zero_point;
        (Filters { rows, biases, multipliers, types: layer.types, input_zero_point, range }, scales)
    }

    fn row(&mut self, channel: usize) -> Vec<i8> {
        let (layer, rng) = (self.layer, &mut self.rng);
        let most = if layer.types == Types::Int4 { 7 } else { 127 };
        let mut weight = || match layer.weights {
            Weights::Extreme => {
                [most, -most, rng.i8(0..2) * most - rng.i8(0..2) * most][channel % 3]
            }
            Weights::Minus128 => {
                [!most, [!most, most][rng.usize(..2)], rng.i8(!most..=most)][channel % 3]
            }
            Weights::Shifted(-4..) => rng.i8(-2..=2),
            Weights::DeadChannels if channel % 3 == 1 => 0,
            _ => rng.i8(-most..=most),
        };
        let depth = layer.window().taps() * layer.group_inputs();
        let mut row: Vec<_> = (0..depth).map(|_| weight()).collect();
        // A last weight of one lets aiming hit its target exactly; some rows keep a full one.
        if depth > 1 && row[depth - 1] != 0 && channel % 5 != 4 {
            row[depth - 1] = row[depth - 1].signum();
        }
        row
    }

    fn scale(&mut self, row: &[i8], range: (i32, i32)) -> f32 {
        let norm = row.iter().map(|&weight| f32::from(weight).powi(2)).sum::<f32>().sqrt();
        let spreading = (range.1 - range.0) as f32 / (300.0 * self.fineness() as f32 * norm)
            * (0.5 + self.rng.f32());
        let multiplier = match self.layer.weights {
            Weights::Shifted(shift) => 2f32.powi(shift) * (0.5 + 0.499 * self.rng.f32()),
            _ if norm == 0.0 => 0.7 * 2f32.powi(-self.rng.i32(0..36)),
            Weights::Ties => spreading.log2().round().exp2(),
            _ => spreading,
        };
        multiplier * OUTPUT_SCALE / INPUT_SCALE
    }

    /// One random image, narrow enough that a large multiplier does not saturate every output.
    pub fn image(&mut self) -> Vec<i32> {
        let limit = match self.layer.weights {
            Weights::Shifted(shift @ -4..) => 64 >> (shift + 4).min(6),
            _ => 127,
        };
        (0..self.layer.input.iter().product()).map(|_| self.value(!limit, limit)).collect()
    }

    /// The shapes of the input and the output.
    fn shapes(&self) -> [Vec<usize>; 2] {
        let (layer, window) = (self.layer, self.layer.window());
        let output = [window.rows.output, window.columns.output, layer.outputs()];
        let first_axis = if let Kind::Dense { .. } = layer.kind { 2 } else { 0 };
        [layer.input, output].map(|image| [&[layer.batch], &image[first_axis..]].concat())
    }

    /// Padding and strides, which start the options of every windowed operator, and then `rest`.
    fn window_options(&self, rest: impl IntoIterator<Item = Field>) -> Vec<(u16, Field)> {
        let [down, across] = self.layer.stride.map(|length| Field::Int(length as i32));
        let fields = [Field::Byte((!self.layer.same).into()), across, down];
        (0..).zip(fields.into_iter().chain(rest)).collect()
    }
}
