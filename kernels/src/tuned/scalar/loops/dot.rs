//! The dense layer's inner loop: one input vector times up to three pairs of channels.
//!
//! A *step* is two inputs `a` and `b`. A word of weights holds, each plus 128, the first channel's
//! two and then the second's, so it is `u + 256 * v` with a channel in each lane of `u` and `v`.
//! Since `a * u + b * v = a * word + (b - 256 * a) * v`, only `v` has to be masked out. One more
//! term takes off the 128s and leaves both lanes positive.

use dunnock_core::Fault;

use super::require;

/// What each step adds to each sum, beyond its products.
pub const STEP_BIAS: i32 = 255 * 128;

/// The arguments of the assembly.
#[cfg(thumb1)]
#[repr(C)]
pub struct Job {
    pub input: *const i8,
    pub weights: *const u32,
    pub steps: usize,
    pub sums: *mut i32,
}

/// Writes two sums for each of one to three pairs. `weights` has a word for each step and pair.
#[inline(always)]
pub fn sum(input: &[[i8; 2]], weights: &[u32], sums: &mut [[i32; 2]]) -> Result<(), Fault> {
    require(!input.is_empty() && matches!(sums.len(), 1..=3))?;
    require(input.len().wrapping_mul(sums.len()) <= weights.len())?;
    run(input, weights, sums);
    Ok(())
}

/// What one step adds to the sums of one pair.
#[inline(always)]
pub fn step([a, b]: [i8; 2], word: u32) -> [i32; 2] {
    let (a, b) = (i32::from(a), i32::from(b));
    let odd_bytes = (word >> 8 & 0x00FF_00FF) as i32;
    let offset = a.wrapping_add(b).wrapping_sub(255).wrapping_mul(0x0080_0080);
    let products = a.wrapping_mul(word as i32);
    let products = products.wrapping_add(b.wrapping_sub(a << 8).wrapping_mul(odd_bytes));
    let both = products.wrapping_sub(offset) as u32;
    [(both & 0xFFFF) as i32, (both >> 16) as i32]
}

#[cfg(thumb1)]
#[inline(always)]
fn run(input: &[[i8; 2]], weights: &[u32], sums: &mut [[i32; 2]]) {
    use super::assembly::dot;

    let dot = match sums.len() {
        3 => dot::<3, 8>,
        2 => dot::<2, 4>,
        _ => dot::<1, 2>,
    };
    let (steps, sums) = (input.len(), sums.as_mut_ptr().cast());
    // SAFETY: `sum` has checked that there is a word for each step and pair.
    unsafe { dot(Job { input: input.as_ptr().cast(), weights: weights.as_ptr(), steps, sums }) }
}

#[cfg(not(thumb1))]
fn run(input: &[[i8; 2]], weights: &[u32], sums: &mut [[i32; 2]]) {
    sums.fill([0; 2]);
    for (&inputs, words) in input.iter().zip(weights.chunks(sums.len())) {
        for (sums, &word) in sums.iter_mut().zip(words) {
            let [low, high] = step(inputs, word);
            *sums = [sums[0].wrapping_add(low), sums[1].wrapping_add(high)];
        }
    }
}
