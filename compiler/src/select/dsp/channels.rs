//! Fits all channels of a layer, of any type, to the fastest form that is exact for them.

use dunnock_kernels::tuned::dsp::{Form, Scale, Values};

use super::requantize::{FORMS, Fitted, Requantizer};
use crate::select::{Int16Channel, Int16Filters, Numbers, Rounding};

/// The type of a layer's values, with as much of its clamp as saturation can do.
pub fn values(numbers: &Numbers) -> Values {
    match numbers {
        Numbers::Int16(filters) if filters.output.min >= 0 => Values::Int16Rectified,
        Numbers::Int16(_) => Values::Int16,
        _ => Values::Int8,
    }
}

/// The channels, for sums that each have a word to themselves.
pub fn fit_plain(numbers: &Numbers) -> Option<(Form, Vec<Fitted>)> {
    match numbers {
        Numbers::Int8(filters) | Numbers::Int4(filters) => {
            let requantizers = Requantizer::all(filters);
            in_first_form(requantizers.len(), |index, form| {
                requantizers[index].fit(filters.row(index), form, false)
            })
        }
        Numbers::Int16(filters) if filters.sums_fit_words() => {
            in_first_form(filters.channels.len(), |index, form| int16(filters, index, form))
        }
        _ => None,
    }
}

fn in_first_form(
    count: usize,
    fit: impl Fn(usize, Form) -> Option<Fitted>,
) -> Option<(Form, Vec<Fitted>)> {
    let all = |form| Some((form, (0..count).map(|index| fit(index, form)).collect::<Option<_>>()?));
    FORMS.into_iter().find_map(all)
}

fn int16(filters: &Int16Filters, index: usize, form: Form) -> Option<Fitted> {
    let channel @ Int16Channel { bias, multiplier } = filters.channels[index];
    let (start, scale) = match (filters.rounding, form, channel.factor_and_shift()) {
        (Rounding::Twice, ..) => {
            Requantizer::new(bias as i32, multiplier, filters.output, filters.sum_range(index))
                .constants(form, false)?
        }
        // The high word drops 16 bits, which the one rounding after it would drop too.
        (Rounding::Once, Form::Rectified, (factor, right @ 17..)) => {
            let shifts = right as i32 - 16;
            (bias as i32, Scale { multiplier: factor << 16, offset: 1 << (shifts - 1), shifts })
        }
        (Rounding::Once, ..) => return None,
    };
    Some(Fitted { weights: filters.row(index).to_vec(), start, scale })
}
