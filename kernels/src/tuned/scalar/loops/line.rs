//! The 3x3 depthwise loop: one row of outputs for one channel after another.
//!
//! The top and middle inputs of a column share a word. Times a word with their weights in the
//! opposite order, its upper lane is their dot product. The bottom input is multiplied on its own.
//! Each input is loaded once and feeds all the outputs that cover it.

use dunnock_core::Fault;

use super::{require, require_small};

/// One channel's weights, each plus 128. The first word has the left column's in its even bytes
/// and the centre's in its odd ones, middle row first. The second has the right column's in its
/// even bytes, and the bottom row's left and right in its odd ones. The third is the bottom row's
/// centre, as it is. No column has -128 in both its top and its middle row.
pub type Weights = [u32; 3];

/// How a row of outputs lies over its three rows of input.
#[derive(Clone, Copy)]
pub struct Line {
    /// The outputs in the row.
    pub outputs: usize,
    /// 1 or 2.
    pub stride: usize,
    /// From one input of a channel to the next.
    pub channels: usize,
    /// Whether the first window's left column, and the last window's right one, are padding.
    pub padded: [bool; 2],
    /// The value of the padding.
    pub zero_point: i8,
}

/// The arguments of the assembly; distances are in bytes.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub sums: *mut i32,
    pub to_top: usize,
    pub to_bottom: usize,
    pub channels: usize,
    /// The assembly moves this and `weights` on from channel to channel.
    pub middle: *const i8,
    pub weights: *const Weights,
    pub weights_end: *const Weights,
    /// From a channel's first sum to its last.
    pub to_last: usize,
    pub left_padded: u32,
    pub right_padded: u32,
    pub zero_point: i32,
}

/// Writes `line.outputs` sums for each of `weights`. Each of `rows` starts at the first channel.
#[inline(never)]
pub fn sum(
    line: &Line,
    &rows: &[&[i8]; 3],
    weights: &[Weights],
    sums: &mut [i32],
) -> Result<(), Fault> {
    require_small(line.outputs | line.channels | weights.len())?;
    require(line.outputs > 0 && !weights.is_empty() && matches!(line.stride, 1 | 2))?;
    require(line.outputs.wrapping_mul(weights.len()) <= sums.len())?;
    let padding = usize::from(line.padded[0]).wrapping_add(line.padded[1].into());
    let last_column = (line.outputs - 1).wrapping_mul(line.stride).wrapping_add(2 - padding);
    let reach = last_column.wrapping_mul(line.channels).wrapping_add(weights.len());
    let [top, middle, bottom] = rows;
    require(reach <= top.len() && reach <= middle.len() && reach <= bottom.len())?;
    run(line, rows, weights, sums);
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn run(line: &Line, [top, middle, bottom]: [&[i8]; 3], weights: &[Weights], sums: &mut [i32]) {
    use super::assembly::line as assembly;

    let to = |row: &[i8]| row.as_ptr().expose_provenance().wrapping_sub(middle.as_ptr().addr());
    let job = Job {
        sums: sums.as_mut_ptr(),
        to_top: to(top),
        to_bottom: to(bottom),
        channels: line.channels,
        middle: middle.as_ptr(),
        weights: weights.as_ptr(),
        weights_end: weights.as_ptr_range().end,
        to_last: line.outputs.wrapping_sub(1) << 2,
        left_padded: line.padded[0].into(),
        right_padded: line.padded[1].into(),
        zero_point: line.zero_point.into(),
    };
    let assembly = if line.stride == 1 { assembly::<1> } else { assembly::<2> };
    // SAFETY: `sum` has checked the last input of each row, and the last sum.
    unsafe { assembly(job) }
}

#[cfg(not(thumb1))]
fn run(line: &Line, rows: [&[i8]; 3], weights: &[Weights], sums: &mut [i32]) {
    use super::{lanes, upper_lane};

    let last = (line.outputs - 1) * line.stride + 2;
    let channels = weights.iter().zip(sums.chunks_mut(line.outputs));
    for (channel, (&[first, second, centre], sums)) in channels.enumerate() {
        let unpack = |word: u32| (word & 0x00FF_00FF).wrapping_sub(0x0080_0080) as i32;
        let upper = [unpack(first), unpack(first >> 8), unpack(second)];
        let corners = unpack(second >> 8);
        let bottom = [i32::from(corners as i16), centre as i32, upper_lane(corners)];
        let input = |row: usize, column: usize| {
            let [left, right] = line.padded;
            if (left && column == 0) || (right && column == last) {
                return line.zero_point;
            }
            rows[row][(column - usize::from(left)) * line.channels + channel]
        };
        for (output, sum) in sums.iter_mut().enumerate() {
            *sum = (0..3).fold(0, |sum, tap| {
                let column = output * line.stride + tap;
                let both = lanes(input(0, column), input(1, column)).wrapping_mul(upper[tap]);
                let single = i32::from(input(2, column)).wrapping_mul(bottom[tap]);
                single.wrapping_add(upper_lane(both)).wrapping_add(sum)
            });
        }
    }
}
