//! Packs the weights of convolutions, as `dsp::stream` of the kernels describes.

use std::ops::Range;

use bytemuck::Zeroable;
use dunnock_kernels::tuned::dsp::loops::widen;
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};
use dunnock_kernels::tuned::dsp::{Form, Line, Scale, Values};
use dunnock_kernels::tuned::nibbles;

use super::channels;
use super::one_shift::{OneShift, Shifted};
use super::requantize::{FORMS, Fitted, Requantizer};
use crate::select::{Filters, Numbers};

/// For each halfword that a kernel multiplies, the index of its weight; `None` gets a zero.
pub type Order = [Option<usize>];

/// A layer's channels in the fastest form that is exact for all of them.
pub struct Stream {
    /// It is deep if some high channel needs more than 24 bits.
    pub format: Format,
    pub channels: Vec<Fitted>,
    zero_point: i32,
    /// Whether the weights are stored in four bits.
    pub nibbles: bool,
}

impl Stream {
    /// Channels pair up within each run of `group_outputs`.
    pub fn new(numbers: &Numbers, group_outputs: usize) -> Option<Self> {
        let [rectified, signed, general] = FORMS;
        let forms = [
            (rectified, false),
            (signed, false),
            (rectified, true),
            (signed, true),
            (general, false),
        ];
        match numbers {
            Numbers::Int8(filters) => forms
                .into_iter()
                .find_map(|(form, deep)| Self::in_form(filters, group_outputs, form, deep)),
            // A borrow would take a weight of -8 out of its nibble.
            Numbers::Int4(filters) => {
                let forms = if filters.weights.contains(&-8) { &forms[4..] } else { &forms };
                let stream = forms
                    .iter()
                    .find_map(|&(form, deep)| Self::in_form(filters, group_outputs, form, deep));
                Some(Self { nibbles: true, ..stream? })
            }
            _ => {
                let (form, channels) = channels::fit_plain(numbers)?;
                let format =
                    Format { form, deep: false, shift: None, values: channels::values(numbers) };
                Some(Self { format, channels, zero_point: 0, nibbles: false })
            }
        }
    }

    /// The layer in one form, if that is exact, and with one shift for all channels where that is too.
    pub fn in_form(
        filters: &Filters,
        group_outputs: usize,
        form: Form,
        deep: bool,
    ) -> Option<Self> {
        let requantizers = Requantizer::all(filters);
        let is_high = |index: usize| !deep && (index % group_outputs).is_multiple_of(2);
        let fit = |(index, requantizer): (usize, &Requantizer)| {
            requantizer.fit(filters.row(index), form, is_high(index))
        };
        let mut channels = requantizers.iter().enumerate().map(fit).collect::<Option<Vec<_>>>()?;
        let mut pairs = channels.chunks(group_outputs).flat_map(|group| group.as_chunks().0);
        if form != Form::General && !pairs.all(can_share_halfwords) {
            return None;
        }
        let mut format = Format { form, deep, shift: None, values: Values::Int8 };
        if form == Form::Rectified
            && let Some(OneShift { shift, channels: lines }) = OneShift::fit(&requantizers, is_high)
        {
            format.shift = Some(shift);
            for (channel, Shifted { start, line }) in channels.iter_mut().zip(lines) {
                let Line { multiplier, offset } = line;
                (channel.start, channel.scale) = (start, Scale { multiplier, offset, shifts: 0 });
            }
        }
        Some(Self { format, channels, zero_point: filters.input_zero_point, nibbles: false })
    }

    /// The bytes of `channels`. `order` has an even length.
    pub fn pack(&self, channels: Range<usize>, order: &Order) -> Vec<u8> {
        let mut bytes = Vec::new();
        for group in self.channels[channels].chunks(GROUP) {
            let start =
                |at| group.get(at).map_or(0, |it: &Fitted| it.folded_start(self.zero_point));
            for (high, low) in [(start(0), start(1)), (start(2), start(3))] {
                let plain = self.format.deep || self.format.is_plain();
                let first = if plain { high } else { (high << 8).wrapping_add(low) };
                bytes.extend([first, low].into_iter().flat_map(i32::to_le_bytes));
            }
            let row = |at| group.get(at).map_or(&[][..], |it: &Fitted| &it.weights);
            for step in order.chunks(2) {
                let words = [(row(0), row(1)), (row(2), row(3))].map(|(high, low)| {
                    let [first, second] = [step[0], step[1]].map(|index| {
                        let (high, low) = (weight(high, index), weight(low, index));
                        // A negative low weight borrows from the high one.
                        [low, high - i8::from(!self.format.is_plain() && low < 0)]
                    });
                    [first[0], first[1], second[0], second[1]]
                });
                match self.nibbles {
                    true => {
                        bytes.extend(nibbles::pack(words).expect("the form suits int4 weights"))
                    }
                    false => bytes.extend(bytemuck::bytes_of(&words)),
                }
            }
            for at in 0..GROUP {
                let scale = group.get(at).map_or(Scale::zeroed(), |channel| channel.scale);
                let line = Line { multiplier: scale.multiplier, offset: scale.offset };
                bytes.extend_from_slice(match self.format.shift {
                    Some(_) => bytemuck::bytes_of(&line),
                    None => bytemuck::bytes_of(&scale),
                });
            }
        }
        bytes
    }
}

fn weight(row: &[i8], index: Option<usize>) -> i8 {
    match index {
        Some(index) if index < row.len() => row[index],
        _ => 0,
    }
}

fn can_share_halfwords([high, low]: &[Fitted; 2]) -> bool {
    high.weights.iter().zip(&low.weights).all(|(&high, &low)| high > i8::MIN || low >= 0)
}

/// The order of a vector of `depth` inputs that is widened as one pixel.
pub fn vector_order(depth: usize, values: Values) -> Vec<Option<usize>> {
    let source =
        |index: usize| (index < depth).then(|| widen::source(index, depth, values != Values::Int8));
    (0..depth.next_multiple_of(2)).map(source).collect()
}
