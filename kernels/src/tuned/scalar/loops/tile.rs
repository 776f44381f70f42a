//! The convolution's inner loop: up to three pairs of pixels times one channel after another.
//!
//! A *step* is two weights. For each step and pair, the patches hold two words, each with the
//! inputs of both pixels in its lanes. The sum of two products fits a lane unless both weights are
//! -128. Whole words add up to `low + (high << 16)` modulo 2^32, and `high` is also summed on its
//! own, which gives both.

use dunnock_core::Fault;

use super::{require, require_small};

/// The arguments of the assembly.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub patches: *const i32,
    pub weights: *const u32,
    pub sums: *mut i32,
    pub steps: usize,
    pub sums_end: *mut i32,
}

/// Writes the sums of `2 * pairs` pixels for each of `channels`.
///
/// A word of `weights` has one step in its outer bytes and the next in its inner bytes. Each
/// channel ends with a full word, so with an odd number of steps it begins with inner bytes.
#[inline(never)]
pub fn sum(
    patches: &[i32],
    weights: &[u32],
    sums: &mut [i32],
    &[steps, pairs, channels]: &[usize; 3],
) -> Result<(), Fault> {
    require_small(steps | channels)?;
    require(steps > 0 && channels > 0 && matches!(pairs, 1..=3))?;
    require(steps.wrapping_mul(pairs << 1) <= patches.len())?;
    require(steps.div_ceil(2).wrapping_mul(channels) <= weights.len())?;
    let sums = sums.get_mut(..channels.wrapping_mul(pairs << 1)).ok_or(Fault::Buffer)?;
    run(patches, weights, sums, steps, pairs);
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn run(patches: &[i32], weights: &[u32], sums: &mut [i32], steps: usize, pairs: usize) {
    use super::assembly::tile;

    let core::ops::Range { start: sums, end: sums_end } = sums.as_mut_ptr_range();
    let job = Job { patches: patches.as_ptr(), weights: weights.as_ptr(), sums, steps, sums_end };
    let tile = match pairs {
        3 => tile::<3, 16>,
        2 => tile::<2, 8>,
        _ => tile::<1, 4>,
    };
    // SAFETY: `sum` has checked that the slices hold every step of every channel.
    unsafe { tile(job) }
}

#[cfg(not(thumb1))]
fn run(patches: &[i32], weights: &[u32], sums: &mut [i32], steps: usize, pairs: usize) {
    for (sums, words) in sums.chunks_mut(2 * pairs).zip(weights.chunks(steps.div_ceil(2))) {
        for (pair, sums) in sums.chunks_mut(2).enumerate() {
            let (mut mixed, mut high) = (0i32, 0i32);
            for step in 0..steps {
                let slot = step + steps % 2;
                let bytes = words[slot / 2].to_le_bytes().map(|byte| i32::from(byte as i8));
                let inputs = &patches[2 * (step * pairs + pair)..];
                let first = inputs[0].wrapping_mul(bytes[slot % 2]);
                let both = first.wrapping_add(inputs[1].wrapping_mul(bytes[3 - slot % 2]));
                mixed = mixed.wrapping_add(both);
                high = high.wrapping_add(super::upper_lane(both));
            }
            sums.copy_from_slice(&[mixed.wrapping_sub(high << 16), high]);
        }
    }
}
