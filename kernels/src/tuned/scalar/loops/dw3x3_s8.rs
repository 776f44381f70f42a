//! The 3x3 depthwise loop: one row of outputs for one channel after another.
//!
//! The top and middle inputs of a column share a word. Times a word with their weights in the
//! opposite order, its upper lane is their dot product. The bottom input is multiplied on its own.
//! Each input is loaded once and feeds all the outputs that cover it.

#[cfg(thumb1)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::{LIMIT, at, lanes, require, upper_lane};
use crate::base::{part, part_mut};

/// How a row of outputs lies over its three rows of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// In this order `padded` starts at a word, so that rustc's one store of both is aligned.
#[repr(C)]
pub struct Dw3x3 {
    /// The outputs in the row.
    pub outputs: usize,
    /// The columns from one window to the next: 1 or 2.
    pub stride: usize,
    /// From one input of a channel to the next.
    pub pixel_stride: usize,
    /// The channels.
    pub channels: usize,
    /// Whether the first window's left column, and the last window's right one, are padding.
    pub padded: [bool; 2],
    /// The value of the padding.
    pub zero_point: i8,
}

/// The elements of each operand.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Reach {
    pub row: usize,
    pub weights: usize,
    pub sums: usize,
}

/// One channel's weights, each plus 128. The first word has the left column's in its even bytes
/// and the centre's in its odd ones, middle row first. The second has the right column's in its
/// even bytes, and the bottom row's left and right in its odd ones. The third is the bottom row's
/// centre, as it is. No column has -128 in both its top and its middle row.
pub type Weights = [u32; 3];

impl Dw3x3 {
    /// The operands' lengths, or `None` if the loop cannot take this shape.
    #[inline(always)]
    pub const fn reach(&self) -> Option<Reach> {
        let Self { outputs, stride, pixel_stride, channels, padded: [left, right], .. } = *self;
        let is_empty = outputs == 0 || channels == 0;
        if outputs | pixel_stride | channels >= LIMIT || is_empty || !matches!(stride, 1 | 2) {
            return None;
        }
        let last_column = (outputs - 1).wrapping_mul(stride) + 2 - left as usize - right as usize;
        Some(Reach {
            row: last_column.wrapping_mul(pixel_stride).wrapping_add(channels),
            weights: channels,
            sums: outputs.wrapping_mul(channels),
        })
    }

    /// Writes each channel's sums in turn. Each of `rows` starts at the first channel.
    #[inline(never)]
    pub fn run(
        &self,
        rows: &[&[i8]; 3],
        weights: &[Weights],
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let (reach, [top, middle, bottom]) = (self.reach().ok_or(Fault::Shape)?, *rows);
        require(reach.row <= top.len() && reach.row <= middle.len() && reach.row <= bottom.len())?;
        require(reach.sums <= sums.len())?;
        let weights = part(weights, 0, reach.weights)?;
        cfg_select! {
            thumb1 => { self.call(rows, weights, sums) }
            _ => { self.twin(rows, weights, sums) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(
        &self,
        rows: &[&[i8]; 3],
        weights: &[Weights],
        sums: &mut [i32],
    ) -> Result<(), Fault> {
        let weights = part(weights, 0, self.reach().ok_or(Fault::Shape)?.weights)?;
        let ([top, middle, bottom], [left, right]) = (*rows, self.padded);
        let last = (self.outputs - 1) * self.stride + 2;
        for (channel, &[first, second, centre]) in weights.iter().enumerate() {
            let unpack = |word: u32| (word & 0x00FF_00FF).wrapping_sub(0x0080_0080) as i32;
            let corners = unpack(second >> 8);
            let taps = [
                (unpack(first), i32::from(corners as i16)),
                (unpack(first >> 8), centre as i32),
                (unpack(second), upper_lane(corners)),
            ];
            let input = |row: &[i8], column: usize| {
                if (left && column == 0) || (right && column == last) {
                    return Ok(self.zero_point);
                }
                at(row, (column - usize::from(left)) * self.pixel_stride + channel)
            };
            let sums = part_mut(sums, channel * self.outputs, self.outputs)?;
            for (output, sum) in sums.iter_mut().enumerate() {
                *sum = 0;
                for (column, (upper, lower)) in (output * self.stride..).zip(taps) {
                    let both =
                        lanes(input(top, column)?, input(middle, column)?).wrapping_mul(upper);
                    let single = i32::from(input(bottom, column)?).wrapping_mul(lower);
                    *sum = sum.wrapping_add(single).wrapping_add(upper_lane(both));
                }
            }
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call(&self, rows: &[&[i8]; 3], weights: &[Weights], sums: &mut [i32]) -> Result<(), Fault> {
        let [top, middle, bottom] = *rows;
        let to = |row: &[i8]| row.as_ptr().expose_provenance().wrapping_sub(middle.as_ptr().addr());
        let job = Job {
            sums: sums.as_mut_ptr(),
            to_top: to(top),
            to_bottom: to(bottom),
            pixel_stride: self.pixel_stride,
            middle: middle.as_ptr(),
            weights: weights.as_ptr(),
            weights_end: weights.as_ptr_range().end,
            to_last: self.outputs.wrapping_sub(1) << 2,
            left_padded: self.padded[0].into(),
            right_padded: self.padded[1].into(),
            zero_point: self.zero_point.into(),
        };
        let assembly = if self.stride == 1 { assembly::<true> } else { assembly::<false> };
        // SAFETY: `run` has held the operands to the reach, and cut the weights to it.
        unsafe { assembly(job) };
        Ok(())
    }
}

/// Distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
struct Job {
    sums: *mut i32,
    to_top: usize,
    to_bottom: usize,
    pixel_stride: usize,
    /// The assembly moves this and `weights` on from channel to channel.
    middle: *const i8,
    weights: *const Weights,
    weights_end: *const Weights,
    /// From a channel's first sum to its last.
    to_last: usize,
    left_padded: u32,
    right_padded: u32,
    zero_point: i32,
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const UNIT_STRIDE: bool>(job: Job) {
    crate::tuned::routine::assembly!(
        ["dw3x3_s8.s"],
        thumb2 = cfg!(thumb2),
        unit_stride = UNIT_STRIDE,
        middle = offset_of!(Job, middle),
        weights = offset_of!(Job, weights),
        weights_end = offset_of!(Job, weights_end),
        to_last = offset_of!(Job, to_last),
        left_padded = offset_of!(Job, left_padded),
        right_padded = offset_of!(Job, right_padded),
        zero_point = offset_of!(Job, zero_point),
    )
}
