//! Finds for each channel a line that requantizes its sums exactly; see [`Scale`].
//!
//! The output never falls as the sum rises, and neither does the line. So a line that is right at
//! both ends of every step is right everywhere, and each end bounds its intercept.

use dunnock_core::Multiplier;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::scalar::Scale;

use crate::select::Filters;

/// The scales of `channels`, for a kernel whose sums exceed those of the raw bytes by `excess`.
pub fn pack(filters: &Filters, channels: impl Iterator<Item = usize>, excess: i32) -> Vec<u8> {
    let scale = |channel| {
        let bias = filters.folded_bias(channel).wrapping_sub(excess);
        let (multiplier, reach) =
            (filters.channels[channel].multiplier, filters.sum_range(channel));
        line(multiplier, &filters.output, reach, bias).unwrap_or(Scale::general(bias, multiplier))
    };
    bytemuck::cast_slice(&channels.map(scale).collect::<Vec<_>>()).to_vec()
}

/// One line for all channels, if they have one multiplier. It takes sums that include their bias.
pub fn shared(filters: &Filters) -> Option<Scale> {
    let multiplier = filters.channels.first()?.multiplier;
    if filters.channels.iter().any(|channel| channel.multiplier != multiplier) {
        return None;
    }
    let reaches = (0..filters.channels.len()).map(|channel| filters.sum_range(channel));
    line(multiplier, &filters.output, reaches.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?, 0)
}

/// A line that is exact for every accumulator within `reach`.
fn line(
    multiplier: Multiplier,
    range: &OutputRange,
    reach: (i64, i64),
    bias: i32,
) -> Option<Scale> {
    let steps = Staircase::new(multiplier, range, reach)?;
    let (start, span) = (steps.ends[0], steps.ends.last()? - steps.ends[0]);
    if span >> (32 - Scale::FINE_BITS) != 0 {
        return None;
    }
    // TFLM rounds twice, and the second rounding of a negative value takes off one of the first's
    // units. A flat staircase has no rounding to follow.
    let right_shift = multiplier.shift().unsigned_abs();
    let drop = (range.min < range.zero_point)
        .then(|| if steps.is_flat() { 0 } else { Scale::FRACTION_BITS - right_shift });
    let exponent = (Scale::FRACTION_BITS + Scale::FINE_BITS) as i32 - 31 + multiplier.shift();
    let real = libm::scalbn(f64::from(multiplier.bits()), exponent);
    let nearest = if steps.is_flat() { 0 } else { libm::round(real) as i64 };
    [0, 1, -1, 2, -2].into_iter().find_map(|nudge| {
        let slope = u64::try_from(nearest + nudge).ok()?;
        let intercept =
            steps.intercept(slope, range.zero_point, drop.map_or(0, |drop| 1 << drop))?;
        let bias = bias.wrapping_sub(start as i32);
        Some(Scale::line(bias, span as u32, slope, intercept, drop.unwrap_or(0)))
    })
}

/// The outputs of one channel, from the last accumulator at the lower clamp to the first at the
/// upper one, as far as accumulators reach.
struct Staircase {
    /// The output of the first step; each later one is one more.
    first: i32,
    /// The first and the last accumulator of each step, in turn.
    ends: Vec<i64>,
}

impl Staircase {
    /// `None` if accumulators can wrap, or if the multiplier is not an ordinary one below a half.
    fn new(multiplier: Multiplier, range: &OutputRange, (low, high): (i64, i64)) -> Option<Self> {
        let fraction = i64::from(multiplier.bits());
        if multiplier.shift() > 0 || fraction < 0 || high - low > i64::from(i32::MAX) {
            return None;
        }
        let output = |sum: i64| Some(range.apply(multiplier.apply(i32::try_from(sum).ok()?)));
        let (first, last) = (output(low)?, output(high)?);
        let shift = multiplier.shift().unsigned_abs();
        if first > last || (first < last && !(1..=22).contains(&shift)) {
            return None;
        }
        let mut ends = Vec::with_capacity(2 * (last - first + 1) as usize);
        ends.push(low);
        for output in first + 1..=last {
            // Undoes the rounding shift, then the rounding multiply.
            let centred = i64::from(output - range.zero_point);
            let product = (centred << shift) - (1 << (shift - 1)) + i64::from(centred <= 0);
            let least = ((product << 31) - (1 << 30) + fraction - 1).div_euclid(fraction);
            ends.push(least - 1);
            ends.push(least);
        }
        ends.push(high);
        let end = ends.len() - 1;
        if first == range.min {
            ends[0] = ends[1];
        }
        if last == range.max {
            ends[end] = ends[end - 1];
        }
        Some(Self { first, ends })
    }

    fn is_flat(&self) -> bool {
        self.ends.len() == 2
    }

    /// An intercept with which `slope` passes through every step, if the line is `drop` lower up to
    /// the middle of the step of `zero_point`.
    fn intercept(&self, slope: u64, zero_point: i32, drop: i64) -> Option<i32> {
        const STEP: i64 = 1 << Scale::FRACTION_BITS;
        let (start, slope) = (self.ends[0], slope as i64);
        let (mut least, mut greatest) = (i64::MIN, i64::MAX);
        let (mut output, mut ends) = (self.first, self.ends.as_slice());
        while let &[left, right, ref rest @ ..] = ends {
            let floor = output as i64 * STEP;
            let lower = floor - (((left - start) * slope) >> Scale::FINE_BITS);
            let upper = floor + STEP - 1 - (((right - start) * slope) >> Scale::FINE_BITS);
            least = least.max(if output <= zero_point { lower + drop } else { lower });
            greatest = greatest.min(if output < zero_point { upper + drop } else { upper });
            (output, ends) = (output + 1, rest);
        }
        (least <= greatest).then_some(least as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANGES: [OutputRange; 5] = [
        OutputRange { zero_point: -128, min: -128, max: 127 },
        OutputRange { zero_point: 127, min: -128, max: 127 },
        OutputRange { zero_point: -3, min: -128, max: 127 },
        OutputRange { zero_point: 20, min: 20, max: 90 },
        OutputRange { zero_point: 0, min: -9, max: 9 },
    ];

    fn assert_exact(multiplier: Multiplier, range: &OutputRange, (low, high): (i32, i32)) {
        let scale = line(multiplier, range, (low.into(), high.into()), 0)
            .unwrap_or_else(|| panic!("no line for {multiplier:?} in {range:?}"));
        for sum in low..=high {
            let expected = range.apply(multiplier.apply(sum)) as i8;
            assert_eq!(scale.apply(sum, range), expected, "{sum} by {multiplier:?} in {range:?}");
        }
    }

    #[test]
    fn lines_match_tflm_on_every_sum() {
        for (shift, range) in (1..=8).flat_map(|shift| RANGES.map(|range| (shift, range))) {
            for fraction in [1 << 30, 1_518_500_249, 3 << 29, i32::MAX] {
                let reach = 520 << shift;
                assert_exact(Multiplier::from_bits(fraction, -shift), &range, (-reach, reach));
            }
        }
    }

    #[test]
    fn sums_that_cannot_reach_the_clamps_still_have_a_line() {
        for range in &RANGES {
            assert_exact(Multiplier::from_bits(1_234_567_891, -15), range, (-90_000, 140_000));
            assert_exact(Multiplier::from_bits(1_234_567_891, -31), range, (1 << 30, 1 << 30));
            assert_exact(Multiplier::from_bits(0, 0), range, (-500, 500));
        }
    }

    #[test]
    fn wide_spans_left_shifts_and_wrapping_sums_have_none() {
        let find = |shift, reach| line(Multiplier::from_bits(1 << 30, shift), &RANGES[0], reach, 0);
        assert_eq!(find(-13, (0, 1 << 24)), None);
        assert_eq!(find(1, (-99, 99)), None);
        assert_eq!(find(-4, (1 << 30, 1 << 31)), None);
    }
}
