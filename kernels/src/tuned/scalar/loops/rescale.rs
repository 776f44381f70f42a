//! Turns 32-bit sums into output bytes, without a long multiply.

use core::hint::black_box;

use dunnock_core::{Fault, Multiplier};

use super::{require, require_small};
use crate::base::OutputRange;

/// The most pixels of one channel that the assembly takes at a time.
pub const UNROLL: usize = 12;

/// How one channel's sums become outputs.
///
/// Between its clamps, an output is a staircase of at most 256 steps, so a line with far fewer bits
/// than TFLM's product can pass through all of them. The compiler finds such a line and checks it
/// at both ends of each step. For `x = sum + bias` from 0 to `span`, the output is the top byte of
/// `x * slope + (x * fine >> 13) + intercept`; outside that range it is the clamp. Negative values
/// round their ties the other way, which lowers the line there by a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    bias: i32,
    /// `span << 13 | fine`, or the fraction of a channel without a line.
    span_and_fine: u32,
    /// `drop << 24 | slope`, or -1 for a channel without a line.
    drop_and_slope: i32,
    /// Or the shift of a channel without a line.
    intercept: i32,
}
dunnock_core::pod!(Scale { bias, span_and_fine, drop_and_slope, intercept });

impl Scale {
    /// The bits of a line's slope below those of `slope`.
    pub const FINE_BITS: u32 = 13;
    /// The bits of a line's value below the output.
    pub const FRACTION_BITS: u32 = 24;

    /// A line with the slope `slope / 2^37`, for a `span` below 2^19. It is `2^drop` lower for
    /// negative values; `drop` is zero in a layer that has none.
    pub const fn line(bias: i32, span: u32, slope: u64, intercept: i32, drop: u32) -> Self {
        let fine = slope as u32 & ((1 << Self::FINE_BITS) - 1);
        Self {
            bias,
            span_and_fine: span << Self::FINE_BITS | fine,
            drop_and_slope: (drop << 24 | (slope >> Self::FINE_BITS) as u32) as i32,
            intercept,
        }
    }

    /// TFLM's own arithmetic, for the rare channel that has no line.
    pub const fn general(bias: i32, multiplier: Multiplier) -> Self {
        let span_and_fine = multiplier.bits() as u32;
        Self { bias, span_and_fine, drop_and_slope: -1, intercept: multiplier.shift() }
    }

    /// The output for `sum`.
    pub fn apply(&self, sum: i32, range: &OutputRange) -> i8 {
        if !self.has_line() {
            return self.apply_general(sum, range);
        }
        let x = sum.wrapping_add(self.bias);
        if x as u32 > self.span_and_fine >> Self::FINE_BITS {
            return (if x < 0 { range.min } else { range.max }) as i8;
        }
        let fine = (x as u32).wrapping_mul(self.span_and_fine & ((1 << Self::FINE_BITS) - 1));
        let mut value = x.wrapping_mul(self.drop_and_slope & 0xFF_FFFF);
        value = value.wrapping_add_unsigned(fine >> Self::FINE_BITS).wrapping_add(self.intercept);
        if has_negatives(range) && value < middle_of_zero(range) {
            value = value.wrapping_sub(1i32.wrapping_shl(self.drop_and_slope as u32 >> 24));
        }
        (value >> Self::FRACTION_BITS) as i8
    }

    #[inline(always)]
    fn has_line(&self) -> bool {
        self.drop_and_slope >= 0
    }

    #[inline(never)]
    fn apply_general(&self, sum: i32, range: &OutputRange) -> i8 {
        let multiplier = Multiplier::from_bits(self.span_and_fine as i32, self.intercept);
        range.apply(multiplier.apply(sum.wrapping_add(self.bias))) as i8
    }
}

#[inline(always)]
fn has_negatives(range: &OutputRange) -> bool {
    range.min < range.zero_point
}

/// A line's value halfway along the step of the zero point, where it may drop without harm.
#[inline(always)]
fn middle_of_zero(range: &OutputRange) -> i32 {
    range.zero_point << Scale::FRACTION_BITS | 1 << (Scale::FRACTION_BITS - 1)
}

/// Where a block of sums lies, and where its outputs go.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The sums of each channel, which are consecutive: from 1 to [`UNROLL`].
    pub pixels: usize,
    /// From one channel's first sum to the next's.
    pub pitch: usize,
    /// From one pixel's output to the next's.
    pub pixel_stride: usize,
    /// From one channel's output to the next's.
    pub channel_stride: usize,
}

/// The arguments of the assembly; distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub sums: *const i32,
    pub output: *mut i8,
    pub scales: *const Scale,
    pub pixels: usize,
    pub pixel_stride: usize,
    pub scales_end: *const Scale,
    /// From the end of one channel's sums to the next's.
    pub gap: usize,
    /// From the end of one channel's outputs to the next's.
    pub rewind: usize,
    pub min: i32,
    pub max: i32,
    pub middle_of_zero: i32,
}

/// Rescales a block of sums with one channel for each of `scales`.
#[inline(never)]
pub fn block(
    mut scales: &[Scale],
    range: &OutputRange,
    mut sums: &[i32],
    mut output: &mut [i8],
    layout: &Layout,
) -> Result<(), Fault> {
    while let [first, ..] = scales {
        // Hoisted out of this loop, which seldom repeats, the layout would only fill the frame.
        let layout = black_box(layout);
        let Layout { pixels, pitch, pixel_stride, channel_stride } = *layout;
        let (last_channel, last_pixel) = (scales.len().wrapping_sub(1), pixels.wrapping_sub(1));
        require_small(last_channel | pitch | pixel_stride | channel_stride)?;
        require(last_pixel < UNROLL)?;
        require(last_channel.wrapping_mul(pitch).wrapping_add(last_pixel) < sums.len())?;
        let last_output = last_channel.wrapping_mul(channel_stride);
        require(last_pixel.wrapping_mul(pixel_stride).wrapping_add(last_output) < output.len())?;
        let mut done = 1;
        if first.has_line() {
            done = run(scales, range, sums, output, layout);
        } else {
            for (pixel, &sum) in sums.iter().take(pixels).enumerate() {
                let output = output.get_mut(pixel.wrapping_mul(pixel_stride));
                *output.ok_or(Fault::Buffer)? = first.apply_general(sum, range);
            }
        }
        let Some(rest @ [_, ..]) = scales.get(done..) else { break };
        scales = rest;
        sums = sums.get(done.wrapping_mul(layout.pitch)..).ok_or(Fault::Buffer)?;
        output = output.get_mut(done.wrapping_mul(layout.channel_stride)..).ok_or(Fault::Buffer)?;
    }
    Ok(())
}

/// Rescales the channels up to the first that has no line, and returns how many they are.
#[cfg(thumb1)]
#[inline(always)]
fn run(
    scales: &[Scale],
    range: &OutputRange,
    sums: &[i32],
    output: &mut [i8],
    layout: &Layout,
) -> usize {
    use super::assembly::rescale;

    let Layout { pixels, pitch, pixel_stride, channel_stride } = *layout;
    let job = Job {
        sums: sums.as_ptr(),
        output: output.as_mut_ptr(),
        scales: scales.as_ptr(),
        pixels,
        pixel_stride,
        scales_end: scales.as_ptr_range().end,
        gap: pitch.wrapping_sub(pixels) << 2,
        rewind: channel_stride.wrapping_sub(pixels.wrapping_mul(pixel_stride)),
        min: range.min,
        max: range.max,
        middle_of_zero: middle_of_zero(range),
    };
    let rescale = if has_negatives(range) { rescale::<1> } else { rescale::<0> };
    // SAFETY: `block` has checked that there is a channel, and the last sum and the last output.
    let stop = unsafe { rescale(job) };
    stop.addr().wrapping_sub(scales.as_ptr().addr()) / size_of::<Scale>()
}

#[cfg(not(thumb1))]
fn run(
    scales: &[Scale],
    range: &OutputRange,
    sums: &[i32],
    output: &mut [i8],
    layout: &Layout,
) -> usize {
    let lines = scales.iter().take_while(|scale| scale.has_line());
    for (channel, scale) in lines.clone().enumerate() {
        for pixel in 0..layout.pixels {
            output[channel * layout.channel_stride + pixel * layout.pixel_stride] =
                scale.apply(sums[channel * layout.pitch + pixel], range);
        }
    }
    lines.count()
}
