//! Multiplies samples by a window in Q12, and puts each pair in its place for an FFT.

use dunnock_core::Fault;

/// The operands. The samples' length sets the work, and that of the points is a power of two.
pub struct Job<'a> {
    /// In pairs.
    pub samples: &'a [[i16; 2]],
    /// As many.
    pub weights: &'a [[i16; 2]],
    /// The point of each pair, of which only the bits within the points count.
    pub places: &'a [u16],
    /// The products.
    pub points: &'a mut [[i16; 2]],
}

/// One product.
#[inline(always)]
pub fn windowed(sample: i16, weight: i16) -> i16 {
    ((i32::from(sample) * i32::from(weight)) >> 12) as i16
}

/// Returns every bit that is set in the magnitude of a product.
#[inline(always)]
pub fn run(job: Job<'_>) -> Result<u16, Fault> {
    cfg_select! {
        dsp => { call(job) }
        _ => { twin(job) }
    }
}

#[inline(always)]
fn check(job: &Job<'_>) -> Result<(), Fault> {
    super::holds(job.weights, job.samples.len())?;
    super::holds(job.places, job.samples.len())?;
    if job.points.len().is_power_of_two() { Ok(()) } else { Err(Fault::Buffer) }
}

/// What [`run`] computes.
pub fn twin(job: Job<'_>) -> Result<u16, Fault> {
    check(&job)?;
    let (mask, mut bits) = (job.points.len().wrapping_sub(1), 0);
    for ((samples, weights), &place) in job.samples.iter().zip(job.weights).zip(job.places) {
        let pair = [windowed(samples[0], weights[0]), windowed(samples[1], weights[1])];
        bits |= pair[0].unsigned_abs() | pair[1].unsigned_abs();
        *job.points.get_mut(usize::from(place) & mask).ok_or(Fault::Buffer)? = pair;
    }
    Ok(bits)
}

#[cfg(dsp)]
#[inline(always)]
fn call(job: Job<'_>) -> Result<u16, Fault> {
    check(&job)?;
    let Job { samples, weights, places, points } = job;
    let (count, mask) = (samples.len(), points.len().wrapping_sub(1));
    // SAFETY: `check` has held the tables to the samples, and the mask keeps each place in the points.
    Ok(unsafe {
        assembly(
            samples.as_ptr(),
            weights.as_ptr(),
            places.as_ptr(),
            points.as_mut_ptr(),
            count,
            mask,
        )
    })
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(
    samples: *const [i16; 2],
    weights: *const [i16; 2],
    places: *const u16,
    points: *mut [i16; 2],
    count: usize,
    mask: usize,
) -> u16 {
    crate::tuned::routine::assembly!(["window_s16.s"],)
}
