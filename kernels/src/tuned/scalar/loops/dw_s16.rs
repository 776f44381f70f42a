//! The sums of a depthwise layer of int16 values, for one pixel and groups of four channels.

use dunnock_core::Fault;

use super::{LIMIT, at, require};

/// A tap that lies inside the image, by offsets in bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tap {
    /// Its first value, within the input.
    pub value: u32,
    /// Its word, within the weights of a group.
    pub weights: u32,
}
dunnock_core::pod!(Tap { value, weights });

const _: () = assert!(crate::tuned::routine::in_order!(Tap: value, weights));

/// The operands. A word of `weights` has a byte for each channel of a group.
pub struct Job<'a> {
    /// The taps to sum: one at least.
    pub taps: &'a [Tap],
    /// The values.
    pub input: &'a [i16],
    /// The weights of one group after another.
    pub weights: &'a [u32],
    /// The words of a group's weights.
    pub pitch: usize,
    /// Where the sums go.
    pub sums: &'a mut [[i32; 4]],
}

/// Writes the sums, which wrap at 32 bits.
#[inline(never)]
pub fn run(job: Job<'_>) -> Result<(), Fault> {
    cfg_select! { thumb1 => { call(job) } _ => { twin(job) } }
}

#[inline(always)]
fn check(&Job { taps, input, weights, pitch, ref sums }: &Job<'_>) -> Result<(), Fault> {
    let groups = sums.len();
    require(groups | pitch < LIMIT && groups > 0 && !taps.is_empty())?;
    require(groups.wrapping_mul(pitch) <= weights.len())?;
    let last = input.len().checked_sub(groups << 2).ok_or(Fault::Buffer)?;
    // Rotated, an offset that is not aligned is too great.
    require(taps.iter().all(|tap| {
        tap.value.rotate_right(1) as usize <= last && (tap.weights.rotate_right(2) as usize) < pitch
    }))
}

/// What [`run`] computes.
pub fn twin(job: Job<'_>) -> Result<(), Fault> {
    check(&job)?;
    for (channel, sum) in job.sums.as_flattened_mut().iter_mut().enumerate() {
        *sum = 0;
        for tap in job.taps {
            let value = at(job.input, tap.value as usize / 2 + channel)?;
            let word = at(job.weights, channel / 4 * job.pitch + tap.weights as usize / 4)?;
            let weight = (word >> (channel % 4 * 8)) as i8;
            *sum = sum.wrapping_add(i32::from(value) * i32::from(weight));
        }
    }
    Ok(())
}

#[cfg(thumb1)]
#[inline(always)]
fn call(job: Job<'_>) -> Result<(), Fault> {
    check(&job)?;
    let (taps, sums) = (job.taps.as_ptr_range(), job.sums.as_mut_ptr_range());
    let (input, weights, pitch) = (job.input.as_ptr(), job.weights.as_ptr(), job.pitch << 2);
    // SAFETY: `check` has found every tap's values and weights for every group, and one of each.
    unsafe { assembly(taps.start, input, weights, taps.end, sums.start, sums.end, pitch) };
    Ok(())
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    taps: *const Tap,
    input: *const i16,
    weights: *const u32,
    taps_end: *const Tap,
    sums: *mut [i32; 4],
    sums_end: *mut [i32; 4],
    pitch_bytes: usize,
) {
    crate::tuned::routine::assembly!(["dw_s16.s"], thumb2 = cfg!(thumb2))
}
