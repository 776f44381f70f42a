//! Finds the constants with which a [`Form`] gives a channel's exact outputs.
//!
//! With `x` the accumulator, `M` the fraction and `s` the right shift, TFLM rounds twice:
//! `y = (x * M + 2^30) >> 31`, then `(y + 2^(s - 1) - (y < 0)) >> s`. Where negative results are
//! clamped away the sign term can go, and the two shifts merge into one.

use dunnock_core::Multiplier;
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::dsp::{Form, Scale};

use crate::select::{Filters, fold_zero_point};

/// The forms, fastest first.
pub const FORMS: [Form; 3] = [Form::Rectified, Form::Signed, Form::General];

/// The longest right shift that every form has room for.
const SHORT_SHIFT: i32 = 16;

/// The cycles that a form takes to requantize and store one output.
pub fn cycles(form: Form) -> f64 {
    match form {
        Form::Rectified => 4.0,
        Form::Signed => 6.0,
        Form::General => 9.0,
    }
}

/// How one channel's sums become outputs.
#[derive(Clone, Copy, Debug)]
pub struct Requantizer {
    /// The bias, for inputs from which the zero point has been subtracted.
    pub bias: i32,
    pub multiplier: Multiplier,
    pub output: OutputRange,
    /// The least and greatest accumulator.
    pub range: (i64, i64),
    /// Whether the weights are to be taken as zeros.
    constant: bool,
}

/// A channel in one form.
#[derive(Clone)]
pub struct Fitted {
    pub weights: Vec<i8>,
    /// The sum to start from, for inputs from which the zero point has been subtracted.
    pub start: i32,
    pub scale: Scale,
}

impl Fitted {
    /// The sum to start from, for inputs that keep their zero point.
    pub fn folded_start(&self, zero_point: i32) -> i32 {
        fold_zero_point(self.start, &self.weights, zero_point)
    }
}

impl Requantizer {
    pub fn new(bias: i32, multiplier: Multiplier, output: OutputRange, range: (i64, i64)) -> Self {
        Self { bias, multiplier, output, range, constant: false }
    }

    /// One for each channel.
    pub fn all(filters: &Filters) -> Vec<Self> {
        let channels = filters.channels.iter().enumerate();
        channels
            .map(|(index, it)| {
                Self::new(it.bias, it.multiplier, filters.output, filters.sum_range(index))
            })
            .collect()
    }

    /// The channel with its `weights` in `form`, if that is exact. A `high` channel shares halfwords
    /// with the next one, so its sums are 256 times as large.
    pub fn fit(&self, weights: &[i8], form: Form, high: bool) -> Option<Fitted> {
        let fit = |requantizer: Self| {
            let (start, scale) = requantizer.constants(form, high && form != Form::General)?;
            Some(Fitted { weights: requantizer.weights(weights), start, scale })
        };
        fit(*self).or_else(|| fit(self.as_constant().or_else(|| self.with_short_shift())?))
    }

    /// The weights that go with this description of a channel.
    pub fn weights(&self, weights: &[i8]) -> Vec<i8> {
        if self.constant { vec![0; weights.len()] } else { weights.to_vec() }
    }

    /// Whether negative results are all clamped away.
    pub fn rectifies(&self) -> bool {
        self.output.min >= self.output.zero_point
    }

    /// Whether every accumulator's magnitude is below `2^bits`.
    pub fn within(&self, bits: i32) -> bool {
        bits > 0 && self.range.1.max(-self.range.0) < 1 << bits
    }

    /// Ordinary numbers for a channel that has only one output, as pruning leaves them.
    pub fn as_constant(&self) -> Option<Self> {
        let (low, high) = self.output_range()?;
        let bias = 8 * (low - self.output.zero_point);
        let (multiplier, range) = (Multiplier::from_bits(1 << 30, -2), (bias.into(), bias.into()));
        (low == high).then_some(Self { bias, multiplier, range, constant: true, ..*self })
    }

    /// The starting sum and the scale in `form`, if the channel fits that as it is.
    pub fn constants(&self, form: Form, high: bool) -> Option<(i32, Scale)> {
        let (fraction, right) = (self.multiplier.bits(), -self.multiplier.shift());
        let left = (-right).max(0);
        if fraction <= 0 || !self.within(if high { 23 } else { 30 - left }) {
            return None;
        }
        let scale = |offset: i32, shifts: i32| Scale { multiplier: fraction, offset, shifts };
        let rounding = |shift: i32| (self.output.zero_point << shift) + (1 << shift >> 1);
        Some(match (form, right) {
            // An accumulator with eight more bits leaves room below the first rounding.
            (Form::Rectified, 1..=SHORT_SHIFT) if high && self.rectifies() => {
                (self.bias, scale(rounding(right + 7) + (1 << 6), right + 7))
            }
            // Otherwise the first rounding's 2^30 comes from a `nudge` of the accumulator, which
            // adds that to the product's low word, and a known excess to its high word.
            (Form::Rectified, 2..=23) if !high && self.rectifies() => {
                let zeros = fraction.trailing_zeros();
                let nudge: i32 = if (fraction >> zeros) & 3 == 1 { 1 } else { -1 } << (30 - zeros);
                let excess = ((i64::from(nudge) * i64::from(fraction)) >> 32) as i32;
                (self.bias.wrapping_add(nudge), scale(rounding(right - 1) - excess, right - 1))
            }
            (Form::Signed, 1..=23) => (self.bias, scale(rounding(right), right)),
            (Form::General, 1..=23) => {
                (self.bias, scale(rounding(right), 1 | 31 << 8 | right << 16))
            }
            (Form::General, ..=0) => (self.bias, scale(rounding(0), (left + 1) | 32 << 8)),
            _ => return None,
        })
    }

    fn apply(&self, sum: i64) -> i32 {
        self.output.apply(self.multiplier.apply(sum as i32))
    }

    /// The least and greatest output, unless some sum overflows and breaks their order.
    pub fn output_range(&self) -> Option<(i32, i32)> {
        let (low, high) = self.range;
        let ordered =
            self.multiplier.bits() >= 0 && self.within((30 - self.multiplier.shift()).min(31));
        (ordered || low == high).then(|| (self.apply(low), self.apply(high)))
    }

    /// The least sum in `low..=high` whose output reaches `level`.
    fn step(&self, level: i32, (mut low, mut high): (i64, i64)) -> i64 {
        while low < high {
            let middle = (low + high) >> 1;
            (low, high) =
                if self.apply(middle) < level { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The same outputs from a shorter shift. A channel with a tiny multiplier has few steps, so a
    /// fraction with fewer bits and another bias usually put every one of them in the same place.
    fn with_short_shift(&self) -> Option<Self> {
        let excess = -self.multiplier.shift() - SHORT_SHIFT;
        let (low, high) = self.output_range().filter(|_| excess > 0)?;
        let steps: Vec<_> = (low + 1..=high).map(|level| self.step(level, self.range)).collect();
        let fraction = match steps[..] {
            // Any factor serves that leaves the next steps out of range.
            [_] => ((1 << (30 + SHORT_SHIFT)) / (self.range.1 - self.range.0)).min(1 << 30) as i32,
            _ => self.multiplier.bits() >> excess,
        };
        let zero_point = self.output.zero_point.clamp(low, high);
        [0, 1, -1, 2].into_iter().find_map(|change| {
            let multiplier = Multiplier::from_bits(fraction.checked_add(change)?, -SHORT_SHIFT);
            let short =
                Self { multiplier, output: OutputRange { zero_point, ..self.output }, ..*self };
            let moved = short.step(low + 1, (-1 << 30, 1 << 30)) - steps.first()?;
            let range = (self.range.0 + moved, self.range.1 + moved);
            let short = Self { bias: self.bias.wrapping_add(moved as i32), range, ..short };
            let same = |(level, &step)| short.step(level, range) == step + moved;
            (short.output_range()? == (low, high) && (low + 1..).zip(&steps).all(same))
                .then_some(short)
        })
    }
}
