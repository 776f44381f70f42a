//! The layers with weights or windows. Padding that is neither SAME nor VALID becomes an operator of its own.

use dunnock_kernels::base::Axis;

use super::{Exporter, Value, unwritable};
use crate::import::tflite::schema::{builtin, options, padding};
use crate::ir::movement::{Layout, Margins, Piece};
use crate::ir::reduce::{Pool, Pooling};
use crate::ir::weighted::{Conv, Conv3d, Dense, MatMul, TransposedConv};
use crate::ir::{Check, Padding, Site, Sliding, Tensor, TensorId};

/// The cells that the windows reach outside their input.
fn margins(axis: &Axis) -> Margins {
    let reach = (axis.output - 1) * axis.stride + (axis.filter - 1) * axis.dilation + 1;
    [axis.padding, reach.saturating_sub(axis.padding + axis.input)]
}

/// The file's padding that gives these windows, if there is one.
fn padding(axes: &[(Sliding, Axis)]) -> Option<i8> {
    let gives = |padding| {
        axes.iter().all(|(sliding, axis)| {
            Sliding { padding, ..*sliding }
                .axis(axis.input, axis.filter)
                .is_ok_and(|it| it == *axis)
        })
    };
    [(Padding::VALID, padding::VALID), (Padding::Same, padding::SAME)]
        .into_iter()
        .find(|it| gives(it.0))
        .map(|it| it.1)
}

impl Exporter {
    /// The node's input and its padding. New cells hold `value`, or else zero.
    fn padded(
        &mut self,
        site: Site<'_>,
        axes: &[(Sliding, Axis)],
        value: Option<TensorId>,
    ) -> (TensorId, Value) {
        let input = site.input(0);
        if let Some(code) = padding(axes) {
            return (input.id, Value::Byte(code));
        }
        let all = Vec::from_iter(
            [[0; 2]].into_iter().chain(axes.iter().map(|(_, axis)| margins(axis))).chain([[0; 2]]),
        );
        let shape = input
            .shape
            .iter()
            .zip(&all)
            .map(|(length, [before, after])| before + length + after)
            .collect();
        let (builtin, inputs, options) = self.pad(input.id, &all, value);
        (self.step(builtin, &inputs, shape, options), Value::Byte(padding::VALID))
    }

    pub(super) fn conv(&mut self, op: &Conv, site: Site<'_>) -> Check {
        use options::{conv_2d as plain, depthwise_conv_2d as depthwise};
        let (window, mut inputs) = (op.window(site)?, site.node.inputs.clone());
        let padding;
        (inputs[0], padding) =
            self.padded(site, &[(op.rows, window.rows), (op.columns, window.columns)], None);
        let values = [
            padding,
            op.rows.stride.into(),
            op.columns.stride.into(),
            op.rows.dilation.into(),
            op.columns.dilation.into(),
            op.activation.into(),
        ];
        let (builtin, fields) = match op.depthwise {
            true => (
                builtin::DEPTHWISE_CONV_2D,
                [
                    depthwise::PADDING,
                    depthwise::STRIDE_H,
                    depthwise::STRIDE_W,
                    depthwise::DILATION_H_FACTOR,
                    depthwise::DILATION_W_FACTOR,
                    depthwise::FUSED_ACTIVATION_FUNCTION,
                ],
            ),
            false => (
                builtin::CONV_2D,
                [
                    plain::PADDING,
                    plain::STRIDE_H,
                    plain::STRIDE_W,
                    plain::DILATION_H_FACTOR,
                    plain::DILATION_W_FACTOR,
                    plain::FUSED_ACTIVATION_FUNCTION,
                ],
            ),
        };
        let multiplier = op.depthwise.then(|| {
            (depthwise::DEPTH_MULTIPLIER, (site.output(0).shape[3] / site.input(0).shape[3]).into())
        });
        self.push(
            builtin,
            &inputs,
            &site.node.outputs,
            fields.into_iter().zip(values).chain(multiplier).collect(),
        );
        Ok(())
    }

    pub(super) fn conv3d(&mut self, op: &Conv3d, site: Site<'_>) -> Check {
        use options::conv_3d as field;
        let (axes, mut inputs) =
            (Vec::from_iter(op.sliding.into_iter().zip(op.axes(site)?)), site.node.inputs.clone());
        let padding;
        (inputs[0], padding) = self.padded(site, &axes, None);
        let mut options = vec![
            (field::PADDING, padding),
            (field::FUSED_ACTIVATION_FUNCTION, op.activation.into()),
        ];
        options.extend(
            [field::STRIDE_D, field::STRIDE_H, field::STRIDE_W]
                .into_iter()
                .zip(op.sliding.map(|it| it.stride.into())),
        );
        options.extend(
            [field::DILATION_D_FACTOR, field::DILATION_H_FACTOR, field::DILATION_W_FACTOR]
                .into_iter()
                .zip(op.sliding.map(|it| it.dilation.into())),
        );
        self.push(builtin::CONV_3D, &inputs, &site.node.outputs, options);
        Ok(())
    }

    pub(super) fn dense(&mut self, op: &Dense, site: Site<'_>) -> Check {
        use options::fully_connected as field;
        let (mut inputs, keeps_axes) = (site.node.inputs.clone(), op.rows.len() != 1);
        if keeps_axes {
            inputs[0] =
                self.reshaped(inputs[0], [&op.rows[..], &site.input(1).shape[1..]].concat());
        }
        let options = vec![
            (field::FUSED_ACTIVATION_FUNCTION, op.activation.into()),
            (field::KEEP_NUM_DIMS, keeps_axes.into()),
        ];
        self.push(builtin::FULLY_CONNECTED, &inputs, &site.node.outputs, options);
        Ok(())
    }

    pub(super) fn matmul(&mut self, op: &MatMul, site: Site<'_>) -> Check {
        use options::batch_mat_mul as field;
        let options =
            vec![(field::ADJ_X, op.left_adjoint.into()), (field::ADJ_Y, op.right_adjoint.into())];
        self.push(builtin::BATCH_MATMUL, &site.node.inputs, &site.node.outputs, options);
        Ok(())
    }

    /// With other padding than SAME, it computes what is cut off too.
    pub(super) fn transposed(&mut self, op: &TransposedConv, site: Site<'_>) -> Check {
        use options::transpose_conv as field;
        let (window, output) = (op.window(site)?, site.output(0));
        let is_same = |sliding: Sliding, axis: &Axis| {
            Sliding { padding: Padding::Same, ..sliding }
                .axis(axis.output, axis.filter)
                .is_ok_and(|it| (it.output, it.padding) == (axis.input, axis.padding))
        };
        let (is_same, mut shape) = (
            is_same(op.rows, &window.rows) && is_same(op.columns, &window.columns),
            output.shape.clone(),
        );
        for (length, axis) in
            shape[1..].iter_mut().zip([window.rows, window.columns]).filter(|_| !is_same)
        {
            *length = (*length + axis.padding).max((axis.input - 1) * axis.stride + axis.filter);
        }
        let whole = if shape == output.shape {
            output.id
        } else {
            self.graph.add(Tensor { shape: shape.clone(), ..output.twin() })
        };
        let inputs = [
            &[self.ints(&shape), site.node.inputs[1], site.node.inputs[0]],
            &site.node.inputs[2..],
        ]
        .concat();
        let options = vec![
            (field::PADDING, Value::Byte(if is_same { padding::SAME } else { padding::VALID })),
            (field::STRIDE_H, op.rows.stride.into()),
            (field::STRIDE_W, op.columns.stride.into()),
            (field::FUSED_ACTIVATION_FUNCTION, op.activation.into()),
        ];
        self.push(builtin::TRANSPOSE_CONV, &inputs, &[whole], options);
        if whole != output.id {
            let layout = Layout::dense(&shape)
                .block(&[0, window.rows.padding, window.columns.padding, 0], &output.shape);
            self.piece(whole, &Piece::from(layout), output.id);
        }
        Ok(())
    }

    pub(super) fn pool(&mut self, op: &Pool, site: Site<'_>) -> Check {
        use options::pool_2d as field;
        let (window, input) = (op.window(site)?, site.input(0));
        let axes = [(op.rows, window.rows), (op.columns, window.columns)];
        let least = match input.dtype.integer_range() {
            Some((least, _)) => least.to_le_bytes()[..input.dtype.bytes(1)].to_vec(),
            None => f32::MIN.to_le_bytes().to_vec(),
        };
        let (builtin, least) = match op.pooling {
            Pooling::Max => (
                builtin::MAX_POOL_2D,
                Some(self.graph.add(Tensor { shape: Vec::new(), ..input.twin() }.holding(&least))),
            ),
            // A mean leaves its padding out, which no value does.
            _ if padding(&axes).is_none() => return Err(unwritable()),
            Pooling::Average => (builtin::AVERAGE_POOL_2D, None),
            Pooling::L2 => (builtin::L2_POOL_2D, None),
        };
        let (input, padding) = self.padded(site, &axes, least);
        let fields = [field::STRIDE_H, field::STRIDE_W, field::FILTER_HEIGHT, field::FILTER_WIDTH];
        let lengths = fields
            .into_iter()
            .zip([op.rows.stride, op.columns.stride, op.filter[0], op.filter[1]].map(Value::from));
        let options = lengths.chain([
            (field::PADDING, padding),
            (field::FUSED_ACTIVATION_FUNCTION, op.activation.into()),
        ]);
        self.push(builtin, &[input], &site.node.outputs, options.collect());
        Ok(())
    }
}
