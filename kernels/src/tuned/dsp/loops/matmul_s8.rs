//! Rows of bytes by a matrix of bytes, in tiles of two rows and two outputs. It has no shape.
//!
//! Two rows are widened once, less their zero point. The matrix is read where it lies, as words from the
//! start of each of its rows: first a *quad* of which only the leading inputs count, then whole ones.

#[cfg(dsp)]
use core::mem::offset_of;

use dunnock_core::Fault;

use super::holds;
use crate::base::part;
use crate::tuned::routine::{in_order, times};

/// The sizes and the quantization.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Terms {
    /// The values in a row, from 4 to [`Terms::MAX_DEPTH`].
    pub depth: usize,
    /// The outputs of a row: two at least.
    pub outputs: usize,
    /// Those of the values and of the matrix.
    pub zero_points: [i8; 2],
    /// The multiplier's fraction.
    pub fraction: i32,
    /// The second rounding's term and the output's zero point, before the shift.
    pub offset: i32,
    /// The right shift, from 1 to 31.
    pub right: u32,
}

const _: () = assert!(in_order!(Terms: fraction, offset, right));

impl Terms {
    /// The most products of which twice the sum fits a word.
    pub const MAX_DEPTH: usize = 1 << 14;

    /// The words of two widened rows.
    pub const fn widened_words(&self) -> usize {
        self.depth.wrapping_add(3) & !3
    }
}

/// The operands.
pub struct Job<'a> {
    /// The number of rows: one at least.
    pub rows: usize,
    /// As `[row][input]`.
    pub values: &'a [i8],
    /// As `[output][input]`.
    pub matrix: &'a [i8],
    /// Scratch.
    pub widened: &'a mut [u32],
    /// As `[row][output]`.
    pub output: &'a mut [i8],
}

/// Fills the job's output.
#[inline(always)]
pub fn run(terms: &Terms, job: Job<'_>) -> Result<(), Fault> {
    cfg_select! { dsp => { call(terms, job) } _ => { twin(terms, job) } }
}

#[inline(always)]
fn check(terms @ &Terms { depth, outputs, .. }: &Terms, job: &Job<'_>) -> Result<(), Fault> {
    if !matches!(depth, 4..=Terms::MAX_DEPTH) || outputs < 2 || job.rows == 0 {
        return Err(Fault::Shape);
    }
    holds(job.values, times(job.rows, depth).ok_or(Fault::Shape)?)?;
    holds(job.matrix, times(outputs, depth).ok_or(Fault::Shape)?)?;
    holds(job.output, times(job.rows, outputs).ok_or(Fault::Shape)?)?;
    holds(job.widened, terms.widened_words())
}

/// What [`run`] computes.
pub fn twin(terms: &Terms, job: Job<'_>) -> Result<(), Fault> {
    check(terms, &job)?;
    let Terms { depth, outputs, zero_points, fraction, offset, right } = *terms;
    let [value_zero, matrix_zero] = zero_points.map(i32::from);
    for (index, output) in job.output.iter_mut().take(job.rows * outputs).enumerate() {
        let values = part(job.values, index / outputs * depth, depth)?;
        let weights = part(job.matrix, index % outputs * depth, depth)?;
        let product = |(&a, &b)| (i32::from(a) - value_zero) * (i32::from(b) - matrix_zero);
        let doubled = 2 * values.iter().zip(weights).map(product).sum::<i32>();
        let high = ((i64::from(doubled) * i64::from(fraction) + (1 << 31)) >> 32) as i32;
        let rounded = high.wrapping_add(offset).wrapping_add(doubled >> 31);
        *output = rounded.wrapping_shr(right).clamp(-128, 127) as i8;
    }
    Ok(())
}

/// The quads in one pass of the loop.
#[cfg(dsp)]
const UNROLL: usize = 4;

/// What the assembly reads, and where it keeps its place.
#[cfg(dsp)]
#[repr(C)]
struct Frame {
    rows: usize,
    values: *const i8,
    output: *mut i8,
    matrix: *const i8,
    widened: *mut u32,
    last_quad: *mut u32,
    /// The inputs of the first quad, and the halfwords that those take when it is widened.
    leading: usize,
    masks: [u32; 2],
    /// The quads that the first pass leaves out, which may be all of them.
    skipped: usize,
    terms: Terms,
}

#[cfg(dsp)]
#[inline(always)]
fn call(terms: &Terms, job: Job<'_>) -> Result<(), Fault> {
    check(terms, &job)?;
    let (words, widened) = (terms.widened_words(), job.widened.as_mut_ptr());
    let (leading, whole) = ((terms.depth.wrapping_sub(1) & 3) + 1, (words / 4).wrapping_sub(1));
    let mask = |first: usize| match leading.saturating_sub(first) {
        0 => 0,
        1 | 2 => 0xFFFF,
        _ => u32::MAX,
    };
    let frame = Frame {
        rows: job.rows,
        values: job.values.as_ptr(),
        output: job.output.as_mut_ptr(),
        matrix: job.matrix.as_ptr(),
        widened,
        last_quad: widened.wrapping_add(whole << 2),
        leading,
        masks: [mask(0), mask(1)],
        skipped: if whole == 0 { UNROLL } else { whole.wrapping_neg() % UNROLL },
        terms: *terms,
    };
    // SAFETY: `check` has held each slice to the counts, of which none is too small for a tile or a quad.
    unsafe { assembly(frame) };
    Ok(())
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn assembly(frame: Frame) {
    crate::tuned::routine::assembly!(
        ["matmul_s8.s"],
        unroll = UNROLL,
        rows = offset_of!(Frame, rows),
        values = offset_of!(Frame, values),
        output = offset_of!(Frame, output),
        matrix = offset_of!(Frame, matrix),
        widened = offset_of!(Frame, widened),
        last_quad = offset_of!(Frame, last_quad),
        leading = offset_of!(Frame, leading),
        masks = offset_of!(Frame, masks),
        skipped = offset_of!(Frame, skipped),
        depth = offset_of!(Frame, terms) + offset_of!(Terms, depth),
        outputs = offset_of!(Frame, terms) + offset_of!(Terms, outputs),
        zero_points = offset_of!(Frame, terms) + offset_of!(Terms, zero_points),
        fraction = offset_of!(Frame, terms) + offset_of!(Terms, fraction),
    )
}
