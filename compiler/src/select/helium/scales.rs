//! Finds the cheapest requantization that is exact for every channel of a layer.

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::helium::{Form, Limits, Scale};

use crate::select::{Filters, Int16Filters, Numbers, Rounding};

/// The constants of one channel, for a kernel that multiplies raw inputs.
#[derive(Clone, Copy)]
pub struct Constants {
    pub bias: i32,
    pub scale: Scale,
}

impl Constants {
    /// `shift` is positive to the left.
    fn new(bias: i32, fraction: i32, shift: i32) -> Option<Self> {
        let scale = Scale { fraction, right: shift.min(0), left: shift.max(0) };
        (shift.abs() < 32).then_some(Self { bias, scale })
    }
}

/// A layer's channels in one form.
pub struct Scales {
    pub form: Form,
    pub limits: Limits,
    pub channels: Vec<Constants>,
}

impl Scales {
    /// `None` if no form is exact.
    pub fn of(numbers: &Numbers) -> Option<Self> {
        match numbers {
            Numbers::Int8(filters) | Numbers::Int4(filters) => {
                let channels = (0..filters.channels.len()).map(|channel| int8(filters, channel));
                Self::rounding_twice(
                    channels.collect::<Option<_>>()?,
                    filters.output,
                    i8::MAX.into(),
                )
            }
            Numbers::Int16(filters) if filters.sums_fit_words() => int16(filters),
            _ => None,
        }
    }

    fn rounding_twice(
        channels: Vec<Constants>,
        output: OutputRange,
        greatest: i32,
    ) -> Option<Self> {
        let saturates = (output.min, output.max) == (!greatest, greatest);
        let form = if !saturates || channels.iter().any(|channel| channel.scale.left > 0) {
            Form::General
        } else if output.zero_point == output.min {
            Form::Rectified
        } else if channels.iter().all(|channel| channel.scale.right < 0) {
            Form::Signed
        } else {
            Form::General
        };
        Some(Self { form, limits: limits(output)?, channels })
    }

    /// The cycles that the form adds for every four lanes, beyond the rectified one.
    pub fn surcharge(&self) -> f64 {
        match self.form {
            Form::HighWord => -1.5,
            Form::Rectified => 0.0,
            Form::Signed => 1.5,
            Form::General | Form::Wide => 8.0,
        }
    }

    /// The scale of all channels, if they have just one.
    pub fn uniform(&self) -> Option<Scale> {
        let first = self.channels.first()?.scale;
        self.channels.iter().all(|channel| channel.scale == first).then_some(first)
    }
}

fn limits(OutputRange { zero_point, min, max }: OutputRange) -> Option<Limits> {
    let [zero_point, min, max] = [zero_point, min, max].map(|value| value.try_into().ok());
    Some(Limits { zero_point: zero_point?, min: min?, max: max? })
}

fn int8(filters: &Filters, channel: usize) -> Option<Constants> {
    let own = filters.channels[channel];
    if filters.row(channel).iter().all(|&weight| weight == 0) {
        // The output is constant, so a plain quarter can replace whatever scale it has.
        let value = i32::from(filters.requantize(channel, own.bias)) - filters.output.zero_point;
        return Constants::new(4 * value, 1 << 30, -1);
    }
    Constants::new(filters.folded_bias(channel), own.multiplier.bits(), own.multiplier.shift())
}

fn int16(filters: &Int16Filters) -> Option<Scales> {
    let (output, channels) = (filters.output, filters.channels.iter());
    if filters.rounding == Rounding::Twice {
        let channels = channels
            .map(|it| Constants::new(it.bias as i32, it.multiplier.bits(), it.multiplier.shift()));
        return Scales::rounding_twice(channels.collect::<Option<_>>()?, output, i16::MAX.into());
    }
    let (form, channels) = match filters.high_word_factors() {
        Some(factors) if output.max == i32::from(i16::MAX) => {
            let channels =
                channels.zip(factors).map(|(it, factor)| Constants::new(it.bias as i32, factor, 0));
            (Form::HighWord, channels.collect::<Option<_>>()?)
        }
        _ => {
            // The product drops 15 bits without rounding, so the shift after it must not be zero.
            let channels = channels.map(|channel| {
                let (factor, bits) = channel.factor_and_shift();
                let (right, left) = ((15 - bits as i32).min(-1), (16 - bits as i32).max(0));
                let scale = Scale { fraction: factor << 16, right, left };
                Constants { bias: channel.bias as i32, scale }
            });
            (Form::Wide, Vec::from_iter(channels))
        }
    };
    let fits = |(index, channel): (usize, &Constants)| {
        let (least, greatest) = filters.sum_range(index);
        [least, greatest].iter().all(|sum| i32::try_from(sum << channel.scale.left).is_ok())
    };
    let limits = limits(output)?;
    channels.iter().enumerate().all(fits).then_some(Scales { form, limits, channels })
}
