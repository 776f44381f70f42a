//! The layers that remember something from one run to the next.

use dunnock_core::DType;

use super::{Image, Network, Quantization};
use crate::model::{ABSENT, Field, Tensor, TensorId, op};

impl Network {
    /// Puts the last `count` rows of earlier runs before `x`, as a streaming convolution does.
    pub(super) fn after_earlier_rows(&mut self, x: Image, count: usize) -> Image {
        let [rows, columns, channels] = x.shape;
        let (variable, earlier) = self.variable([count, columns, channels], x.quantization);
        let joined = self.concatenate(earlier, x, 0);
        let kept = self.rows(joined, rows, count);
        self.graph.operator(op::ASSIGN_VARIABLE, &[variable, kept.id], &[], &[]);
        joined
    }

    /// Adds `x` to a variable, and gives the new sum or the one before it.
    pub(super) fn running_sum(&mut self, x: Image) -> Image {
        let wider = self.quantization_near(2.0 * x.quantization.scale);
        let (variable, old) = self.variable(x.shape, wider);
        let new = self.op(op::ADD, &[old.id, x.id], x.shape, wider, &[]);
        self.graph.operator(op::ASSIGN_VARIABLE, &[variable, new.id], &[], &[]);
        if self.rng.bool() { new } else { old }
    }

    /// An LSTM that takes a row of `x` at each step.
    pub(super) fn lstm(&mut self, x: Image, cells: usize) -> Image {
        let (steps, inputs) = (x.shape[0], x.shape[1] * x.shape[2]);
        let hidden = Quantization { scale: 1.0 / 128.0, zero_point: self.rng.i32(-9..9) };
        let int8 = |shape: &[usize], of: Quantization| Tensor::int8(shape, of.scale, of.zero_point);

        let mut operands = [ABSENT; 24];
        let sequence = int8(&[1, steps, inputs], x.quantization);
        operands[0] = self.graph.op(op::RESHAPE, &[x.id], sequence, &[]);
        for gate in 0..4 {
            let (weights, sum_scale) = self.gate([cells, inputs], x.quantization);
            let biases: Vec<_> = (0..cells).map(|_| self.rng.i32(-3000..3000)).collect();
            let bias = Tensor::new(DType::Int32, &[cells]).quantized(sum_scale, 0);
            operands[1 + gate] = weights;
            operands[5 + gate] = self.gate([cells, cells], hidden).0;
            operands[12 + gate] = self.graph.constant(bias, &biases);
        }
        operands[18] = self.graph.tensor(int8(&[1, cells], hidden).variable());
        operands[19] = self.graph.tensor(Tensor::int16(&[1, cells], 1.0 / 2048.0).variable());
        let (output, tanh) = (int8(&[1, steps, cells], hidden), [(0, Field::Byte(4))]);
        let output = self.graph.op(op::UNIDIRECTIONAL_SEQUENCE_LSTM, &operands, output, &tanh);
        self.op(op::RESHAPE, &[output], [steps, 1, cells], hidden, &[])
    }

    /// Weights whose sums are about one in size, and the scale of those sums.
    fn gate(&mut self, shape: [usize; 2], from: Quantization) -> (TensorId, f32) {
        let weights: Vec<_> = (0..shape[0] * shape[1]).map(|_| self.rng.i8(-127..)).collect();
        let sum_scale = 1.0 / (4096.0 * (shape[1] as f32).sqrt());
        (self.graph.constant(Tensor::int8(&shape, sum_scale / from.scale, 0), &weights), sum_scale)
    }

    /// A new variable's handle, and its value when the run starts.
    fn variable(&mut self, shape: [usize; 3], quantization: Quantization) -> (TensorId, Image) {
        let name = [(1, Field::Text(format!("v{}", self.graph.tensors.len())))];
        let handle = self.graph.op(op::VAR_HANDLE, &[], Tensor::resource(), &name);
        (handle, self.op(op::READ_VARIABLE, &[handle], shape, quantization, &[]))
    }
}
