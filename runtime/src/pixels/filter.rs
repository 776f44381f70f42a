//! The ways to scale. All put a pixel's centre at its half, as TensorFlow, OpenCV and Pillow do.

use dunnock_core::Fault;

use super::Plan;
use super::format::{Format, read};
use super::levels::{Byte, Levels, quantize};
use super::pixel::{Pixel, store};

/// The fractional bits of a bilinear weight.
const WEIGHT_BITS: u32 = 14;

/// How pixels of the input come from those of the camera.
pub trait Filter: Copy {
    /// The longest row that it can hold.
    #[doc(hidden)]
    const CAPACITY: usize;

    /// The line that completes `row`.
    #[doc(hidden)]
    fn last_line(rows: Axis, row: usize) -> usize;

    /// Writes the `row` that the line with this `index` completes.
    #[doc(hidden)]
    fn finish<F: Format, T: Byte, const CHANNELS: usize>(
        &self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
        values: &mut [T],
    ) -> Result<(), Fault>;

    /// Keeps what `row`, the next to be completed, needs of the line.
    #[doc(hidden)]
    fn keep<F: Format, const CHANNELS: usize>(
        &mut self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
    ) -> Result<(), Fault>;
}

/// So many pixels of the camera become so many of the input.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub from: usize,
    pub to: usize,
    /// Half of `from / to`, with 32 fractional bits. It is rounded up, by too little to reach the
    /// next pixel, so that a centre on a border falls on the same side as in exact arithmetic.
    half_step: u64,
    /// `1 / from`, with 31 fractional bits.
    reciprocal: u32,
}

impl Axis {
    pub const fn new(from: usize, to: usize) -> Self {
        let (Some(half_step), Some(reciprocal)) =
            (((from as u64) << 31).checked_div(to as u64), (1u32 << 31).checked_div(from as u32))
        else {
            return Self { from, to, half_step: 0, reciprocal: 0 };
        };
        Self { from, to, half_step: half_step + 1, reciprocal }
    }

    /// Where the centre of the input's pixel lies among the camera's.
    #[inline(always)]
    fn centre(self, index: usize) -> u64 {
        self.half_step.wrapping_mul((2 * index + 1) as u64)
    }

    /// The two pixels around a centre, and the weight of the second.
    #[inline(always)]
    fn neighbours(self, centre: u64) -> (usize, usize, u32) {
        let position = centre.saturating_sub(1 << 31);
        let (first, weight) = ((position >> 32) as usize, position as u32 >> (32 - WEIGHT_BITS));
        (first, (first + 1).min(self.from.wrapping_sub(1)), weight)
    }

    /// How much of the camera's pixel `index` lies in the input's pixel `target`, in parts of which
    /// the one has `to` and the other `from`.
    #[inline(always)]
    fn share(self, index: usize, target: usize) -> u32 {
        let end = ((index + 1) * self.to).min((target + 1) * self.from);
        end.saturating_sub((index * self.to).max(target * self.from)) as u32
    }

    /// The level of a sum that is weighted by such shares.
    #[inline(always)]
    fn mean(self, sum: Pixel) -> Pixel {
        sum.scaled(self.reciprocal, 31)
    }
}

/// Takes the pixel under each centre. It is the fastest and keeps nothing, but fine detail flickers.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Nearest;

#[inline(always)]
fn pick<F: Format, T: Byte, const CHANNELS: usize>(
    &Plan { origin, columns, .. }: &Plan,
    levels: [Levels; 3],
    line: &[u8],
    values: &mut [T],
) -> Result<(), Fault> {
    let mut centre = ((origin[0] as u64) << 32) + columns.half_step;
    for values in values.as_chunks_mut::<CHANNELS>().0 {
        let pixel = read::<F, CHANNELS>(line, (centre >> 32) as usize).ok_or(Fault::Buffer)?;
        quantize(&levels, pixel, values);
        centre = centre.wrapping_add(columns.half_step << 1);
    }
    Ok(())
}

impl Filter for Nearest {
    const CAPACITY: usize = usize::MAX;

    fn last_line(rows: Axis, row: usize) -> usize {
        (rows.centre(row) >> 32) as usize
    }

    #[inline(never)]
    fn finish<F: Format, T: Byte, const CHANNELS: usize>(
        &self,
        plan: &Plan,
        line: &[u8],
        _: usize,
        _: usize,
        values: &mut [T],
    ) -> Result<(), Fault> {
        // With one map for all colours, the loop keeps everything in registers.
        match plan.levels {
            [red, green, blue] if CHANNELS == 1 || red == green && red == blue => {
                pick::<F, T, CHANNELS>(plan, [red, red, red], line, values)
            }
            levels => pick::<F, T, CHANNELS>(plan, levels, line, values),
        }
    }

    fn keep<F: Format, const CHANNELS: usize>(
        &mut self,
        _: &Plan,
        _: &[u8],
        _: usize,
        _: usize,
    ) -> Result<(), Fault> {
        Ok(())
    }
}

/// Weighs the four pixels around each centre, as `tf.image.resize` and OpenCV do by default. It keeps
/// two bytes for each of the `N` values in a row of the input.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bilinear<const N: usize>([u16; N]);

impl<const N: usize> Bilinear<N> {
    /// A filter for rows of up to `N` values.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self([0; N])
    }

    #[inline(always)]
    fn across<F: Format, const CHANNELS: usize>(
        plan: &Plan,
        line: &[u8],
        centre: &mut u64,
    ) -> Result<Pixel, Fault> {
        let (first, second, weight) = plan.columns.neighbours(*centre);
        *centre = centre.wrapping_add(plan.columns.half_step << 1);
        let first = read::<F, CHANNELS>(line, plan.origin[0] + first).ok_or(Fault::Buffer)?;
        let second = read::<F, CHANNELS>(line, plan.origin[0] + second).ok_or(Fault::Buffer)?;
        Ok(blend(first, second, weight))
    }
}

#[inline(always)]
fn blend(first: Pixel, second: Pixel, weight: u32) -> Pixel {
    Pixel::BLACK
        .plus(first, (1 << WEIGHT_BITS) - weight)
        .plus(second, weight)
        .scaled(1, WEIGHT_BITS)
}

impl<const N: usize> Filter for Bilinear<N> {
    const CAPACITY: usize = N;

    fn last_line(rows: Axis, row: usize) -> usize {
        rows.neighbours(rows.centre(row)).1
    }

    #[inline(never)]
    fn finish<F: Format, T: Byte, const CHANNELS: usize>(
        &self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
        values: &mut [T],
    ) -> Result<(), Fault> {
        let (first, _, weight) = plan.rows.neighbours(plan.rows.centre(row));
        // Below the last line's centre there is only that line.
        let weight = if first == index { 1 << WEIGHT_BITS } else { weight };
        let mut centre = plan.columns.half_step;
        for (values, above) in
            values.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(self.0.as_chunks::<CHANNELS>().0)
        {
            let below = Self::across::<F, CHANNELS>(plan, line, &mut centre)?;
            quantize(&plan.levels, blend(Pixel::load(above), below, weight), values);
        }
        Ok(())
    }

    #[inline(never)]
    fn keep<F: Format, const CHANNELS: usize>(
        &mut self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
    ) -> Result<(), Fault> {
        if plan.rows.neighbours(plan.rows.centre(row)).0 == index {
            let mut centre = plan.columns.half_step;
            for kept in self.0.as_chunks_mut::<CHANNELS>().0.iter_mut().take(plan.columns.to) {
                let [red, green, blue] = Self::across::<F, CHANNELS>(plan, line, &mut centre)?.0;
                store([red as u16, green as u16, blue as u16], kept);
            }
        }
        Ok(())
    }
}

/// Averages all that each pixel covers, as OpenCV's `INTER_AREA` does when it shrinks. That takes out
/// the sensor's noise. It keeps four bytes for each of the `N` values in a row of the input.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Area<const N: usize>([u32; N]);

impl<const N: usize> Area<N> {
    /// A filter for rows of up to `N` values.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self([0; N])
    }
}

/// A walk along a line, from one pixel of the input to the next.
struct Coverage {
    x: usize,
    /// The parts of the pixel at `x` that have not been taken.
    left: usize,
}

impl Coverage {
    fn new(plan: &Plan) -> Self {
        Self { x: plan.origin[0], left: plan.columns.to }
    }

    /// Adds the next pixel's mean, times `share`, to `sums` if those `count`.
    #[inline(always)]
    fn add<F: Format, const CHANNELS: usize>(
        &mut self,
        columns: Axis,
        line: &[u8],
        (share, count): (u32, bool),
        sums: &[u32; CHANNELS],
    ) -> Result<Pixel, Fault> {
        let (mut across, mut wanted) = (Pixel::BLACK, columns.from);
        while wanted >= self.left {
            let pixel = read::<F, CHANNELS>(line, self.x).ok_or(Fault::Buffer)?;
            (across, wanted) = (across.plus(pixel, self.left as u32), wanted - self.left);
            (self.x, self.left) = (self.x + 1, columns.to);
        }
        if wanted > 0 {
            let pixel = read::<F, CHANNELS>(line, self.x).ok_or(Fault::Buffer)?;
            (across, self.left) = (across.plus(pixel, wanted as u32), self.left - wanted);
        }
        Ok(if count { Pixel::load(sums) } else { Pixel::BLACK }.plus(columns.mean(across), share))
    }
}

/// The share of a line in a row, and whether earlier lines had one.
fn line_share(rows: Axis, index: usize, row: usize) -> (u32, bool) {
    (rows.share(index, row), index * rows.to > row * rows.from)
}

impl<const N: usize> Filter for Area<N> {
    const CAPACITY: usize = N;

    fn last_line(rows: Axis, row: usize) -> usize {
        ((row + 1) * rows.from).wrapping_sub(1).checked_div(rows.to).unwrap_or(0)
    }

    #[inline(never)]
    fn finish<F: Format, T: Byte, const CHANNELS: usize>(
        &self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
        values: &mut [T],
    ) -> Result<(), Fault> {
        let (mut coverage, share) = (Coverage::new(plan), line_share(plan.rows, index, row));
        for (values, sums) in
            values.as_chunks_mut::<CHANNELS>().0.iter_mut().zip(self.0.as_chunks::<CHANNELS>().0)
        {
            let sums = coverage.add::<F, CHANNELS>(plan.columns, line, share, sums)?;
            quantize(&plan.levels, plan.rows.mean(sums), values);
        }
        Ok(())
    }

    #[inline(never)]
    fn keep<F: Format, const CHANNELS: usize>(
        &mut self,
        plan: &Plan,
        line: &[u8],
        index: usize,
        row: usize,
    ) -> Result<(), Fault> {
        let (mut coverage, share) = (Coverage::new(plan), line_share(plan.rows, index, row));
        if share.0 > 0 {
            for sums in self.0.as_chunks_mut::<CHANNELS>().0.iter_mut().take(plan.columns.to) {
                store(coverage.add::<F, CHANNELS>(plan.columns, line, share, sums)?.0, sums);
            }
        }
        Ok(())
    }
}
