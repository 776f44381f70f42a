//! The layers in real numbers.

use dunnock_core::View;
use dunnock_kernels::convolution::{Activation, Padding};
use dunnock_loop_tests::by_hand::{Kind, Layer, Sliding};

/// The real value at `index`, which belongs to an output `channel`.
fn real(view: View<'_, i8>, index: usize, channel: usize) -> f64 {
    let affine = view.info().quantization.channel(channel).unwrap();
    f64::from(affine.scale) * f64::from(i32::from(view.values()[index]) - affine.zero_point)
}

/// The taps inside the image of an output pixel's window, each with its input pixel.
fn window(layer: &Layer<'_>, pixel: usize) -> Vec<(usize, usize)> {
    let (input, output) = (layer.input.info().shape, layer.output.info().shape);
    let Sliding { filter, stride, dilation, padding } = layer.sliding;
    let at = [pixel / output[2] % output[1], pixel % output[2]];
    let position = |axis: usize, tap: usize| {
        let covered =
            (output[axis + 1] - 1) * stride[axis] + (filter[axis] - 1) * dilation[axis] + 1;
        let before =
            if padding == Padding::Same { covered.saturating_sub(input[axis + 1]) / 2 } else { 0 };
        (at[axis] * stride[axis] + tap * dilation[axis])
            .checked_sub(before)
            .filter(|&it| it < input[axis + 1])
    };
    let image = pixel / (output[1] * output[2]);
    let inside = |tap| {
        Some((
            tap,
            (image * input[1] + position(0, tap / filter[1])?) * input[2]
                + position(1, tap % filter[1])?,
        ))
    };
    (0..filter[0] * filter[1]).filter_map(inside).collect()
}

fn output(layer: &Layer<'_>, index: usize) -> f64 {
    let (inputs, outputs) = (layer.input.info().shape[3], layer.output.info().shape[3]);
    let (pixel, channel, window) =
        (index / outputs, index % outputs, window(layer, index / outputs));
    let value = |pixel: usize, channel: usize| real(layer.input, pixel * inputs + channel, 0);
    let weight = |index: usize| real(layer.second, index, channel);
    let scale =
        |view: View<'_, i8>| f64::from(view.info().quantization.channel(channel).unwrap().scale);
    let bias = f64::from(layer.bias[channel]) * scale(layer.input) * scale(layer.second);
    let pooled = window.iter().map(|&(_, pixel)| value(pixel, channel));
    match layer.kind {
        Kind::Conv | Kind::Dense => {
            let each = *layer.second.info().shape.last().unwrap();
            let (first, row) = (
                channel / (outputs * each / inputs) * each,
                channel * layer.second.values().len() / outputs,
            );
            let products = |&(tap, pixel)| {
                (0..each).map(move |at| value(pixel, first + at) * weight(row + tap * each + at))
            };
            bias + window.iter().flat_map(products).sum::<f64>()
        }
        Kind::Depthwise => {
            let product = |&(tap, pixel)| {
                value(pixel, channel * inputs / outputs) * weight(tap * outputs + channel)
            };
            bias + window.iter().map(product).sum::<f64>()
        }
        Kind::MaxPool => pooled.fold(f64::MIN, f64::max),
        Kind::AveragePool => pooled.sum::<f64>() / window.len() as f64,
        Kind::Add => value(pixel, channel) + weight(index),
        Kind::Softmax => {
            value(pixel, channel).exp()
                / (0..inputs).map(|other| value(pixel, other).exp()).sum::<f64>()
        }
        Kind::Requantize => value(pixel, channel),
    }
}

/// Each output as a value of its tensor that has been clamped, but not rounded.
pub fn steps<'a>(layer: &'a Layer<'_>) -> impl Iterator<Item = f64> + 'a {
    let (min, max) = match layer.activation {
        Activation::None => (f64::MIN, f64::MAX),
        Activation::Relu => (0.0, f64::MAX),
        _ => (0.0, 6.0),
    };
    let affine = layer.output.info().quantization.per_tensor().unwrap();
    (0..layer.output.values().len()).map(move |index| {
        let steps = output(layer, index).clamp(min, max) / f64::from(affine.scale);
        (steps + f64::from(affine.zero_point)).clamp(-128.0, 127.0)
    })
}
