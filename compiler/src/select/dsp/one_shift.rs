//! Finds constants with which all channels of a layer share one right shift, which SSAT then does.
//!
//! A channel's output becomes `(sum * multiplier + offset * 2^32) >> 32 + shift`, saturated. Sharing
//! the shift drops bits of most multipliers, but a channel has at most 255 steps, and any line that
//! puts each of them in its place is exact. The search tries the multipliers nearest to the real
//! slope, intersects the intercepts that the steps allow, and reaches one of those through the
//! offset and a *nudge* of the starting sum.

use dunnock_kernels::tuned::dsp::Line;
use dunnock_kernels::tuned::dsp::stream::MAX_SHIFT;

use super::requantize::Requantizer;

/// A layer's channels under one shift.
pub struct OneShift {
    /// From 1 to [`MAX_SHIFT`]. A high channel's is 8 more.
    pub shift: u8,
    pub channels: Vec<Shifted>,
}

/// One of those channels.
#[derive(Clone, Copy, Debug)]
pub struct Shifted {
    /// The sum to start from, for inputs from which the zero point has been subtracted.
    pub start: i32,
    /// Its multiplier is zero if the channel has only one output, and the sum may then be anything.
    pub line: Line,
}

impl OneShift {
    /// The constants, if they are exact for every channel, which takes a clamp at the zero point or
    /// above. The sums of a channel whose index `is_high` are 256 times as large.
    pub fn fit(channels: &[Requantizer], is_high: impl Fn(usize) -> bool) -> Option<Self> {
        Self::search(channels, |index, stairs, shift| stairs.fit(shift, is_high(index), None))
    }

    /// The same for plain sums, with offsets whose `upper` halves are given. A channel with a single
    /// output has an upper half of its own choosing.
    pub fn with_upper_halves(
        channels: &[Requantizer],
        upper: impl Fn(usize) -> i16,
    ) -> Option<Self> {
        Self::search(channels, |index, stairs, shift| stairs.fit(shift, false, Some(upper(index))))
    }

    fn search(
        channels: &[Requantizer],
        fit: impl Fn(usize, &Stairs, i32) -> Option<Shifted>,
    ) -> Option<Self> {
        let stairs: Vec<_> = channels.iter().map(Stairs::of).collect::<Option<_>>()?;
        let sloped = stairs.iter().filter(|stairs| !stairs.steps.is_empty());
        let longest = sloped.map(|stairs| stairs.right - 1).fold(MAX_SHIFT.into(), i32::min);
        // Layers with the same shift can share their code, so round ones come first.
        let mut shifts = vec![longest & !3, longest & !1, longest];
        shifts.dedup();
        shifts.into_iter().filter(|&shift| shift > 0).find_map(|shift| {
            let fit = |(index, stairs)| fit(index, stairs, shift);
            let channels = stairs.iter().enumerate().map(fit).collect::<Option<_>>()?;
            Some(Self { shift: shift as u8, channels })
        })
    }
}

/// A channel's outputs as a function of its accumulator.
struct Stairs<'a> {
    channel: &'a Requantizer,
    /// TFLM's right shift.
    right: i32,
    /// The least output.
    low: i32,
    /// The least accumulator that gives each further output.
    steps: Vec<i64>,
}

impl<'a> Stairs<'a> {
    /// `None` for a channel that no line can follow.
    fn of(channel: &'a Requantizer) -> Option<Self> {
        let (low, high) = channel.output_range()?;
        let (fraction, right) = (channel.multiplier.bits(), -channel.multiplier.shift());
        if low < high && !(channel.rectifies() && (2..=31).contains(&right)) {
            return None;
        }
        // Both of TFLM's roundings, undone for an output above the zero point.
        let step = |level: i32| {
            let halves = (2 * (level - channel.output.zero_point) - 1) as u128;
            ((halves << (right + 30)) - (1 << 30)).div_ceil(fraction as u128) as i64
        };
        Some(Self { channel, right, low, steps: (low + 1..=high).map(step).collect() })
    }

    /// The multipliers that are worth trying with a `shift` below [`right`](Self::right), best first.
    fn multipliers(&self, shift: i32) -> impl Iterator<Item = i32> {
        let doubled = (2 * i64::from(self.channel.multiplier.bits())) >> (self.right - 1 - shift);
        let near = [0, -1, 1, -2, 2].map(|change| i32::try_from((doubled + 1) / 2 + change));
        near.into_iter().flatten().filter(|&multiplier| multiplier > 0)
    }

    fn fit(&self, shift: i32, high: bool, upper: Option<i16>) -> Option<Shifted> {
        let extra = if high { 8 } else { 0 };
        if self.steps.is_empty() {
            let line = Line { multiplier: 0, offset: self.low << (shift + extra) };
            return Some(Shifted { start: 0, line });
        }
        self.multipliers(shift).find_map(|multiplier| {
            let slope = i64::from(multiplier);
            let (least, greatest) = self.intercepts(slope, 32 + shift)?;
            // The offset counts in this unit, and the nudge has to supply the rest.
            let unit = 1 << (32 - extra);
            // A large nudge brings the offset to the top of its range, and the search only lowers it.
            let top = upper.map(|upper| i64::from(upper) << 16 | 0xFFFF);
            let base = top.map_or(0, |top| (greatest - top * unit).div_euclid(slope));
            let from = (least - base * slope).rem_euclid(unit);
            let to = from + greatest - least;
            let nudge = base + if to >= unit { 0 } else { first_multiple(slope, unit, from, to)? };
            let offset = (greatest - nudge * slope).div_euclid(unit);
            if top.is_some_and(|top| top >> 16 != offset >> 16) {
                return None;
            }
            let fits = |sum: i64| {
                let sum = i32::try_from((sum + nudge) << extra).ok()?;
                i32::try_from(((i64::from(sum) * slope) >> 32) + offset).ok()
            };
            fits(self.channel.range.0).and(fits(self.channel.range.1))?;
            let start = self.channel.bias.wrapping_add(nudge as i32);
            Some(Shifted { start, line: Line { multiplier, offset: offset as i32 } })
        })
    }

    /// The least and greatest `c` for which `(sum * slope + c) >> bits`, clamped, is every output.
    fn intercepts(&self, slope: i64, bits: i32) -> Option<(i64, i64)> {
        let reaching = |level: i32, sum: i64| (i64::from(level) << bits) - sum * slope;
        let (mut least, mut greatest) = (i64::MIN, i64::MAX);
        let mut level = self.low;
        for &step in &self.steps {
            level += 1;
            let intercept = reaching(level, step);
            (least, greatest) = (least.max(intercept), greatest.min(intercept + slope - 1));
        }
        // Where the clamp does not end the stairs, the range of the sums must.
        let Requantizer { output, range, .. } = *self.channel;
        if self.low > output.min {
            least = least.max(reaching(self.low, range.0));
        }
        if level < output.max {
            greatest = greatest.min(reaching(level + 1, range.1) - 1);
        }
        (least <= greatest).then_some((least, greatest))
    }
}

/// The least `n` for which `n * factor % modulus` lies in `from..=to`, by Euclid's algorithm.
fn first_multiple(factor: i64, modulus: i64, from: i64, to: i64) -> Option<i64> {
    let factor = factor % modulus;
    if from == 0 || factor == 0 {
        return (from == 0).then_some(0);
    }
    let reaching = |target: i64| (target - 1) / factor + 1;
    if reaching(from) * factor <= to {
        return Some(reaching(from));
    }
    let wraps = first_multiple(modulus, factor, factor - to % factor, factor - from % factor)?;
    Some(reaching(from + wraps * modulus))
}

#[cfg(test)]
mod tests {
    use dunnock_core::Multiplier;
    use dunnock_kernels::base::OutputRange;
    use dunnock_kernels::general::weighted::Channel;

    use super::*;
    use crate::select::Filters;

    #[test]
    fn the_first_multiple_is_the_one_that_counting_finds() {
        for (factor, from) in (0..40).flat_map(|factor| (0..32).map(move |from| (factor, from))) {
            for to in from..32 {
                let counted = (0..32).find(|n| (from..=to).contains(&(n * factor % 32)));
                assert_eq!(first_multiple(factor, 32, from, to), counted);
            }
        }
    }

    #[test]
    fn every_sum_gives_the_output_of_tflm() {
        // Ordinary slopes, ties, and stairs that the range cuts short or to nothing.
        let channels = [
            (0x5A82_799A, -5, 17),
            (0x7FFF_FFFF, -5, -900),
            (0x4000_0000, -6, 0),
            (0x6ED9_EBA1, -7, 4000),
            (0x4321_0FED, -11, 90_000),
            (0x7654_3211, -20, 5_100_000),
            (0x5555_5555, -3, -1 << 29),
        ];
        let channel =
            |(bits, shift, bias)| Channel { bias, multiplier: Multiplier::from_bits(bits, shift) };
        for (zero_point, min, max, high, upper) in [
            (-128, -128, 127, false, None),
            (-128, -128, 127, true, None),
            (-9, -3, 88, true, None),
            (-128, -128, 127, false, Some(-77)),
        ] {
            let filters = Filters {
                weights: [100, -27].repeat(channels.len()),
                channels: channels.map(channel).to_vec(),
                input_zero_point: 5,
                output: OutputRange { zero_point, min, max },
            };
            let requantizers = Requantizer::all(&filters);
            let found = match upper {
                Some(upper) => OneShift::with_upper_halves(&requantizers[..5], |_| upper),
                None => OneShift::fit(&requantizers, |_| high),
            };
            let found = found.unwrap();
            let extra = if high { 8 } else { 0 };
            for (index, Shifted { start, line }) in found.channels.into_iter().enumerate() {
                assert!(upper.is_none_or(|upper| line.offset >> 16 == i32::from(upper)));
                let (least, greatest) = filters.sum_range(index);
                for sum in least as i32..=greatest as i32 {
                    let ours = (sum - filters.channels[index].bias + start) << extra;
                    let output = line.apply(found.shift + extra, ours).clamp(min as i8, max as i8);
                    assert_eq!(output, filters.requantize(index, sum), "channel {index}, {sum}");
                }
            }
        }
    }
}
