//! What convolutions and dense layers have in common.

use dunnock_core::{Double, Fault, Mismatch, Multiplier, Quantization, TensorInfo, View, ViewMut};

use crate::base::{Window, cut};
use crate::descriptors::{attempt, expect, int8_affine, multiplier, require, usable};
use crate::general::weighted::Channel;
use crate::options::Activation;
use crate::tuned::plain::{Conv, shifts_right};

type Kernel = fn(&Conv<'_>, &[Channel], &[i8], &mut [i8]) -> Result<(), Fault>;

/// A layer that is checked and ready to run.
#[derive(Clone, Copy, Debug)]
pub struct Weighted<'a, const CHANNELS: usize> {
    tensors: [&'a TensorInfo<'a>; 2],
    conv: Conv<'a>,
    channels: [Channel; CHANNELS],
    /// A pointer, so that firmware links only the kernels that it uses.
    kernel: Kernel,
}

/// The geometry of a layer, and how it is computed.
#[derive(Clone, Copy)]
pub struct Layout {
    pub window: Window,
    pub input_channels: usize,
    pub group_inputs: usize,
    /// The weights' axis of output channels. Where that is the first, the kernel fills the padding with the
    /// input's zero point, and takes it off the biases.
    pub axis: usize,
    pub kernel: Kernel,
}

impl<'a, const CHANNELS: usize> Weighted<'a, CHANNELS> {
    pub const fn new(
        tensors @ [input, output]: [&'a TensorInfo<'a>; 2],
        (weights, bias): (View<'a, i8>, &[i32; CHANNELS]),
        activation: Activation,
        Layout { window, input_channels, group_inputs, axis, kernel }: Layout,
    ) -> Result<Self, Mismatch> {
        let (from, to) = (attempt!(int8_affine(input)), attempt!(int8_affine(output)));
        let (info, weights) = (weights.info(), weights.values());
        if let Quantization::PerAxis { axis: quantized, .. } = info.quantization {
            require!(
                quantized == axis,
                Quantization,
                "the weights' scales are not along their output channels"
            );
        }
        let mut conv = Conv {
            window,
            input_channels,
            group_inputs,
            zero_point: from.zero_point as i8,
            weights,
            has_least_weight: false,
            shifts_right: true,
            output: activation.range(to),
        };
        let mut channels = [Channel { bias: 0, multiplier: Multiplier::from_bits(0, 0) }; CHANNELS];
        let (mut index, mut rest) = (0, if axis == 0 { weights } else { &[] });
        while index < CHANNELS {
            let weight = attempt!(usable(info.quantization.channel(index), info.dtype));
            require!(weight.zero_point == 0, Quantization, "the weights' zero point is not 0");
            let product = Double::from_f32(from.scale).times(Double::from_f32(weight.scale));
            let multiplier = attempt!(multiplier(product, to.scale));
            let (mut sum, end) = (0i32, rest.len().saturating_sub(weights.len() / CHANNELS));
            while let [weight, later @ ..] = rest
                && later.len() >= end
            {
                (sum, rest) = (sum.wrapping_add(*weight as i32), later);
                conv.has_least_weight |= *weight == i8::MIN;
            }
            channels[index] = Channel {
                bias: bias[index].wrapping_sub(sum.wrapping_mul(from.zero_point)),
                multiplier,
            };
            conv.shifts_right &= shifts_right(multiplier);
            index += 1;
        }
        Ok(Self { tensors, conv, channels, kernel })
    }

    #[inline(always)]
    pub fn run(&self, input: View<'_, i8>, output: ViewMut<'_, i8>) -> Result<(), Fault> {
        run((self.kernel, &self.conv, &self.channels), self.tensors, input, output)
    }
}

#[inline(never)]
fn run(
    (kernel, conv, channels): (Kernel, &Conv<'_>, &[Channel]),
    [from, to]: [&TensorInfo<'_>; 2],
    input: View<'_, i8>,
    mut output: ViewMut<'_, i8>,
) -> Result<(), Fault> {
    expect(input.info(), from)?;
    expect(output.info(), to)?;
    let (Window { rows, columns }, mut input, mut output) =
        (conv.window, input.values(), output.values_mut());
    let inputs = rows.input.wrapping_mul(columns.input).wrapping_mul(conv.input_channels);
    while !output.is_empty() {
        let image = input.split_off(..inputs).ok_or(Fault::Buffer)?;
        kernel(
            conv,
            channels,
            image,
            cut(&mut output, conv.window.pixels().wrapping_mul(channels.len()))?,
        )?;
    }
    Ok(())
}
