//! The layers that multiply by weights.

use super::source::shape_in;
use super::{Read, Reader, Reading, Source};
use crate::base::Problem;
use crate::import::tflite::schema::{Field, builtin, options, tensor_type};
use crate::ir::control::Expect;
use crate::ir::weighted::{Conv, Conv3d, Dense, MatMul, TYPES, TransposedConv};

const NOTE: &str = "int8 takes int8 or int4 weights, int16 takes int8, and float32 may too";

pub const READERS: &[Reader] = &[
    Reader::new(builtin::CONV_2D, TYPES, conv).inputs(2, 3).note(NOTE),
    Reader::new(builtin::DEPTHWISE_CONV_2D, TYPES, depthwise)
        .inputs(2, 3)
        .note(NOTE)
        .fault(wrong_multiplier),
    Reader::new(builtin::FULLY_CONNECTED, TYPES, dense).inputs(2, 3).note(NOTE),
    Reader::new(builtin::CONV_3D, Conv3d::TYPES, conv3d).inputs(2, 3),
    Reader::new(builtin::TRANSPOSE_CONV, TYPES, transposed)
        .inputs(3, 4)
        .subject(2)
        .note("A shape that is computed must be the stored one, or the run faults"),
    Reader::new(builtin::BATCH_MATMUL, TYPES, matmul)
        .inputs(2, 2)
        .note("One constant int8 matrix on the right runs as FULLY_CONNECTED does"),
];

fn is_narrow(source: &Source<'_>, bias_type: Field) -> Result<bool, Problem> {
    Ok(source.options()?.get::<i8>(bias_type)? == tensor_type::INT32)
}

fn conv(source: &Source<'_>) -> Read {
    use options::conv_2d as field;
    source.as_is(Conv {
        rows: source.sliding(field::PADDING, field::STRIDE_H, Some(field::DILATION_H_FACTOR))?,
        columns: source.sliding(field::PADDING, field::STRIDE_W, Some(field::DILATION_W_FACTOR))?,
        activation: source.activation(field::FUSED_ACTIVATION_FUNCTION)?,
        depthwise: false,
        narrow: is_narrow(source, field::QUANTIZED_BIAS_TYPE)?,
    })
}

/// The multiplier comes from the shapes, which its option only repeats.
fn depthwise(source: &Source<'_>) -> Read {
    use options::depthwise_conv_2d as field;
    source.as_is(Conv {
        rows: source.sliding(field::PADDING, field::STRIDE_H, Some(field::DILATION_H_FACTOR))?,
        columns: source.sliding(field::PADDING, field::STRIDE_W, Some(field::DILATION_W_FACTOR))?,
        activation: source.activation(field::FUSED_ACTIVATION_FUNCTION)?,
        depthwise: true,
        narrow: false,
    })
}

fn wrong_multiplier(source: &Source<'_>) -> Option<&'static str> {
    let stated = source.int(options::depthwise_conv_2d::DEPTH_MULTIPLIER).ok()?;
    let [inputs, outputs] =
        [0, 1].map(|index| source.input(index).shape.last().map(|&length| length as i64));
    (inputs? * stated != outputs?).then_some("trusts a depth_multiplier that the shapes contradict")
}

fn dense(source: &Source<'_>) -> Read {
    use options::fully_connected as field;
    if source.options()?.get::<i8>(field::WEIGHTS_FORMAT)? != 0 {
        return Err(Problem::quantization("a shuffled weights_format is not supported"));
    }
    if !source.options()?.bytes(field::QUANT_SPEC)?.is_empty() {
        let what = "the option quant_spec, which describes another scheme of quantization, is not supported";
        return Err(Problem::quantization(what));
    }
    let (input, [outputs, depth], declared) =
        (source.input(0), source.input(1).dimensions()?, &source.outputs[0]);
    let count = input.elements().checked_div(depth).unwrap_or(0);
    // Old files keep leading axes without the option, and TFLM goes by the file.
    let rows = match (input.shape.split_last(), declared.shape.split_last()) {
        (Some((_, leading)), _) if source.flag(field::KEEP_NUM_DIMS)? => leading.to_vec(),
        (_, Some((&last, leading)))
            if last == outputs && declared.elements() == count * outputs =>
        {
            leading.to_vec()
        }
        _ => vec![count],
    };
    let activation = source.activation(field::FUSED_ACTIVATION_FUNCTION)?;
    source.as_is(Dense { rows, activation, narrow: is_narrow(source, field::QUANTIZED_BIAS_TYPE)? })
}

fn conv3d(source: &Source<'_>) -> Read {
    use options::conv_3d as field;
    let sliding = [
        source.sliding(field::PADDING, field::STRIDE_D, Some(field::DILATION_D_FACTOR))?,
        source.sliding(field::PADDING, field::STRIDE_H, Some(field::DILATION_H_FACTOR))?,
        source.sliding(field::PADDING, field::STRIDE_W, Some(field::DILATION_W_FACTOR))?,
    ];
    source
        .as_is(Conv3d { sliding, activation: source.activation(field::FUSED_ACTIVATION_FUNCTION)? })
}

/// Its inputs are the output's shape, the weights, the values and the bias. `quantized_bias_type` is
/// not read: without a bias, TFLM sums int16 in 64 bits regardless.
fn transposed(source: &Source<'_>) -> Read {
    use options::transpose_conv as field;
    let (stated, weights, input) = (source.input(0), source.input(1), source.input(2));
    let shape =
        if stated.is_constant() { shape_in(stated)? } else { source.outputs[0].shape.clone() };
    let ([batch, ..], [outputs, ..]) = (input.dimensions::<4>()?, weights.dimensions::<4>()?);
    let size = match shape[..] {
        [images, height, width, channels] if (images, channels) == (batch, outputs) => {
            [height, width]
        }
        _ => {
            let (weights, input) = (&weights.shape, &input.shape);
            let what = format!(
                "weights {weights:?} cannot turn an input {input:?} into an output {shape:?}"
            );
            return Err(Problem::malformed(what));
        }
    };
    let op = TransposedConv {
        size,
        rows: source.sliding(field::PADDING, field::STRIDE_H, None)?,
        columns: source.sliding(field::PADDING, field::STRIDE_W, None)?,
        activation: source.activation(field::FUSED_ACTIVATION_FUNCTION)?,
    };
    match source.node(op, [2, 1, 3])? {
        Reading::Node(op, inputs) if !stated.is_constant() => {
            let values = shape.into_iter().map(|length| length as i32).collect();
            Ok(Reading::Expecting(Expect { values }, stated.id, op, inputs))
        }
        reading => Ok(reading),
    }
}

fn matmul(source: &Source<'_>) -> Read {
    use options::batch_mat_mul as field;
    source.as_is(MatMul {
        left_adjoint: source.flag(field::ADJ_X)?,
        right_adjoint: source.flag(field::ADJ_Y)?,
    })
}
