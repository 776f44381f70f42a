//! Turns a block of 32-bit sums into output bytes.

use core::hint::black_box;
#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at, at_mut, require};
use crate::base::{OutputRange, from, from_mut};
use crate::tuned::scalar::Scale;
#[cfg(thumb1)]
use crate::tuned::scalar::requantize::{is_signed, middle_of_zero};

/// Where a block of sums lies, and where its outputs go. A block has a channel for each scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requantize {
    /// The sums of each channel, which are consecutive: from 1 to [`Self::PIXELS`].
    pub pixels: usize,
    /// From one channel's first sum to the next's.
    pub pitch: usize,
    /// From one pixel's output to the next's.
    pub pixel_stride: usize,
    /// From one channel's output to the next's.
    pub channel_stride: usize,
}

/// The elements of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub sums: usize,
    pub output: usize,
}

impl Requantize {
    /// The most pixels of a channel, which is how far the assembly is unrolled.
    pub const PIXELS: usize = 12;

    /// The operands' lengths for a block of `channels`, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self, channels: usize) -> Option<Reach> {
        let Self { pixels, pitch, pixel_stride, channel_stride } = *self;
        let (last_channel, last_pixel) = (channels.wrapping_sub(1), pixels.wrapping_sub(1));
        if last_channel | pitch | pixel_stride | channel_stride >= LIMIT
            || last_pixel >= Self::PIXELS
        {
            return None;
        }
        let last_output = last_channel.wrapping_mul(channel_stride);
        Some(Reach {
            sums: last_channel.wrapping_mul(pitch).wrapping_add(pixels),
            output: last_pixel.wrapping_mul(pixel_stride).wrapping_add(last_output).wrapping_add(1),
        })
    }

    /// Writes each sum's output. A line must reach the clamps at its ends, if sums lie beyond them.
    #[inline(never)]
    pub fn run(
        &self,
        mut scales: &[Scale],
        range: &OutputRange,
        mut sums: &[i32],
        mut output: &mut [i8],
    ) -> Result<(), Fault> {
        while let [first, ..] = scales {
            // Hoisted out of this loop, which seldom repeats, the shape would only fill the frame.
            let shape = black_box(self);
            let reach = shape.reach(scales.len()).ok_or(Fault::Shape)?;
            require(reach.sums <= sums.len() && reach.output <= output.len())?;
            let mut done = 1;
            if first.has_line() {
                done = cfg_select! {
                    thumb1 => { shape.call(scales, range, sums, output) }
                    _ => { shape.twin(core::slice::from_ref(first), range, sums, output).map(|()| 1)? }
                };
            } else {
                for (pixel, &sum) in sums.iter().take(shape.pixels).enumerate() {
                    *at_mut(output, pixel.wrapping_mul(shape.pixel_stride))? =
                        first.apply_general(sum, range);
                }
            }
            let Some(rest @ [_, ..]) = scales.get(done..) else { break };
            (scales, sums) = (rest, from(sums, done.wrapping_mul(shape.pitch))?);
            output = from_mut(output, done.wrapping_mul(shape.channel_stride))?;
        }
        Ok(())
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        scales: &[Scale],
        range: &OutputRange,
        sums: &[i32],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        self.reach(scales.len().max(1)).ok_or(Fault::Shape)?;
        for (channel, scale) in scales.iter().enumerate() {
            for pixel in 0..self.pixels {
                *at_mut(output, channel * self.channel_stride + pixel * self.pixel_stride)? =
                    scale.apply(at(sums, channel * self.pitch + pixel)?, range);
            }
        }
        Ok(())
    }

    /// Does the channels up to the first that has no line, and returns how many they are.
    #[cfg(thumb1)]
    #[inline(always)]
    fn call(
        &self,
        scales: &[Scale],
        range: &OutputRange,
        sums: &[i32],
        output: &mut [i8],
    ) -> usize {
        let Self { pixels, pitch, pixel_stride, channel_stride } = *self;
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
        let assembly = if is_signed(range) { assembly::<true> } else { assembly::<false> };
        // SAFETY: `run` has held the operands to the reach of these scales, of which there is one
        // at least.
        let stop = unsafe { assembly(job) };
        stop.addr().wrapping_sub(scales.as_ptr().addr()) / size_of::<Scale>()
    }
}

/// Distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
struct Job {
    sums: *const i32,
    output: *mut i8,
    scales: *const Scale,
    pixels: usize,
    pixel_stride: usize,
    scales_end: *const Scale,
    /// From the end of one channel's sums to the next's.
    gap: usize,
    /// From the end of one channel's outputs to the next's.
    rewind: usize,
    min: i32,
    max: i32,
    middle_of_zero: i32,
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const SIGNED: bool>(job: Job) -> *const Scale {
    crate::tuned::routine::assembly!(
        ["requantize_s8.s"],
        thumb2 = cfg!(thumb2),
        signed = SIGNED,
        unroll = Requantize::PIXELS,
        fine_bits = Scale::FINE_BITS,
        scale_bytes = size_of::<Scale>(),
        pixel_stride = offset_of!(Job, pixel_stride),
        scales_end = offset_of!(Job, scales_end),
        gap = offset_of!(Job, gap),
        rewind = offset_of!(Job, rewind),
        min = offset_of!(Job, min),
        max = offset_of!(Job, max),
        middle_of_zero = offset_of!(Job, middle_of_zero),
    )
}
