//! Draws whole networks: chains, forks, IFs, state, several outputs and tensors that are read twice.

use std::mem;

use dunnock_core::DType;

use super::{Image, Network};
use crate::model::{Field, Graph, Tensor, TensorId, op};

impl Network {
    /// A whole network of about `layers` layers.
    pub fn random(mut self, layers: usize) -> Self {
        let rows = self.rng.usize(6..28);
        let shape = [rows, self.rng.usize(1..9), self.rng.usize(1..7)];
        let mut images = vec![self.input(shape)];
        if self.rng.u8(..5) == 0 {
            images.push(self.input(shape));
        }
        for _ in 0..layers {
            let back = if self.rng.u8(..5) == 0 { self.rng.usize(..images.len()) } else { 0 };
            let image = self.any_layer(images[images.len() - 1 - back], &images);
            images.push(image);
        }
        let last = images[images.len() - 1];
        let head = if self.rng.bool() { self.classify(last) } else { last.id };
        self.graph.outputs.push(head);
        while self.rng.u8(..4) == 0 {
            self.graph.outputs.push(images[self.rng.usize(..images.len())].id);
        }
        self
    }

    fn any_layer(&mut self, x: Image, earlier: &[Image]) -> Image {
        let [rows, columns, channels] = x.shape;
        let stride = if rows > 5 && self.rng.u8(..4) == 0 { 2 } else { 1 };
        let (filter, outputs) = ([1, 2, 3, 3, 5][self.rng.usize(..5)], self.rng.usize(1..14));
        let alike = earlier.iter().filter(|other| other.shape[..2] == x.shape[..2]);
        match self.rng.u8(..18) {
            0 | 1 => self.conv(x, filter, stride, Some(outputs)),
            2 | 3 => self.conv(x, 1, 1, Some(outputs)),
            4 | 5 => self.conv(x, filter, stride, None),
            6 => {
                let kind = if self.rng.bool() { op::MAX_POOL_2D } else { op::AVERAGE_POOL_2D };
                self.pool(kind, x, [filter; 2], [stride; 2])
            }
            7 | 8 => {
                let other = alike.filter(|other| other.shape == x.shape).rev().take(3).last();
                self.add(x, *other.unwrap_or(&x))
            }
            9 => {
                let other = *self.rng.choice(alike.collect::<Vec<_>>()).unwrap_or(&x);
                let axis = if other.shape == x.shape && rows < 20 { 0 } else { 2 };
                self.concatenate(other, x, axis)
            }
            10 if rows > 3 => {
                let (skipped, dropped) = (self.rng.usize(..3), self.rng.usize(..2));
                self.rows(x, skipped, rows - skipped - dropped)
            }
            11 => self.excite(x),
            12 => self.either(x, outputs),
            13 => self.after_earlier_rows(x, filter),
            14 => self.running_sum(x),
            15 => self.lstm(x, outputs),
            _ if self.rng.bool() => self.reshape(x, [rows * columns, 1, channels]),
            _ => {
                let to = self.quantization_near(x.quantization.scale);
                self.op(op::LEAKY_RELU, &[x.id], x.shape, to, &[(0, Field::Float(0.5))])
            }
        }
    }

    /// Multiplies each channel by a function of the means, so that `x` is needed whole and twice.
    fn excite(&mut self, x: Image) -> Image {
        let means = self.mean(x);
        let gains = self.conv(means, 1, 1, Some(x.shape[2]));
        let to = self.quantization_near(64.0 * x.quantization.scale * gains.quantization.scale);
        self.op(op::MUL, &[x.id, gains.id], x.shape, to, &[])
    }

    /// An IF on an input of its own, between one convolution and two.
    fn either(&mut self, x: Image, outputs: usize) -> Image {
        let to = self.any_quantization();
        let options = [0, 1].map(|field| {
            let main = mem::take(&mut self.graph);
            let mut y = Image { id: self.graph.input(x.quantization.tensor(x.shape)), ..x };
            if field == 1 {
                y = self.conv(y, 3, 1, None);
            }
            let y = self.conv_to(y, 1, 1, Some(outputs), to);
            let branch: Graph = mem::replace(&mut self.graph, main);
            self.branches.push(branch.returning(&[y.id]));
            (field, Field::Int(self.branches.len() as i32))
        });
        let condition = self.graph.input(Tensor::new(DType::Bool, &[1]));
        self.op(op::IF, &[condition, x.id], [x.shape[0], x.shape[1], outputs], to, &options)
    }

    /// A global pool or mean, or neither, and a dense layer.
    fn classify(&mut self, x: Image) -> TensorId {
        let whole = [x.shape[0], x.shape[1]];
        let features = match self.rng.u8(..3) {
            0 => self.pool(op::AVERAGE_POOL_2D, x, whole, whole),
            1 => self.mean(x),
            _ => x,
        };
        self.dense(features, 6)
    }
}
