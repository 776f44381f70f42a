//! Packs the weights of convolutions and dense layers, as `dsp::stream` of the kernels describes.

use std::ops::Range;

use bytemuck::Zeroable;
use dunnock_kernels::tuned::dsp::loops::widen;
use dunnock_kernels::tuned::dsp::stream::{Format, GROUP};
use dunnock_kernels::tuned::dsp::{Form, Scale};

use super::requantize::{self, FORMS, Fitted, Requantizer};
use crate::select::Filters;

/// For each halfword that a kernel multiplies, the index of its weight; `None` gets a zero.
pub type Order = [Option<usize>];

/// A layer's channels in the fastest form that is exact for all of them.
pub struct Stream {
    /// It is deep if some high channel needs more than 24 bits.
    pub format: Format,
    channels: Vec<Fitted>,
    zero_point: i32,
}

impl Stream {
    /// Channels pair up within each run of `group_outputs`.
    pub fn new(filters: &Filters, group_outputs: usize) -> Option<Self> {
        let requantizers = Requantizer::all(filters);
        let [rectified, signed, general] = FORMS;
        let forms = [
            (rectified, false),
            (signed, false),
            (rectified, true),
            (signed, true),
            (general, false),
        ];
        forms.into_iter().find_map(|(form, deep)| {
            let fit = |(index, requantizer): (usize, &Requantizer)| {
                let high = !deep && (index % group_outputs).is_multiple_of(2);
                requantizer.fit(filters.row(index), form, high)
            };
            let channels = requantizers.iter().enumerate().map(fit).collect::<Option<Vec<_>>>()?;
            let mut pairs = channels.chunks(group_outputs).flat_map(|group| group.as_chunks().0);
            let fits = form == Form::General || pairs.all(can_share_halfwords);
            fits.then_some(Self {
                format: Format { form, deep },
                channels,
                zero_point: filters.input_zero_point,
            })
        })
    }

    /// The scales of the even and the odd channels, if those are all that there are.
    pub fn uniform_scales(&self) -> Option<[Scale; 2]> {
        let scales = self.channels.first_chunk::<2>()?.each_ref().map(|channel| channel.scale);
        let mut channels = self.channels.iter().zip(scales.iter().cycle());
        channels.all(|(channel, scale)| channel.scale == *scale).then_some(scales)
    }

    /// The bytes of `channels`, with or without their scales. `order` has an even length.
    pub fn pack(&self, channels: Range<usize>, order: &Order, with_scales: bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        for group in self.channels[channels].chunks(GROUP) {
            let start =
                |at| group.get(at).map_or(0, |it: &Fitted| it.folded_start(self.zero_point));
            for (high, low) in [(start(0), start(1)), (start(2), start(3))] {
                let plain = self.format.deep || self.format.form == Form::General;
                let first = if plain { high } else { (high << 8).wrapping_add(low) };
                bytes.extend([first, low].into_iter().flat_map(i32::to_le_bytes));
            }
            let row = |at| group.get(at).map_or(&[][..], |it: &Fitted| &it.weights);
            for step in order.chunks(2) {
                for (high, low) in [(row(0), row(1)), (row(2), row(3))] {
                    for index in step {
                        let (high, low) = (weight(high, *index), weight(low, *index));
                        // A negative low weight borrows from the high one.
                        let borrow = self.format.form != Form::General && low < 0;
                        bytes.extend_from_slice(&[low as u8, (high - i8::from(borrow)) as u8]);
                    }
                }
            }
            for at in (0..GROUP).filter(|_| with_scales) {
                let scale = group.get(at).map_or(Scale::zeroed(), |channel| channel.scale);
                bytes.extend_from_slice(bytemuck::bytes_of(&scale));
            }
        }
        bytes
    }

    /// The cycles that two pixels take for `outputs` channels.
    pub fn pair_cycles(&self, steps: usize, outputs: usize) -> f64 {
        let step = if self.format.form == Form::General { 18.4 } else { 15.4 };
        let step = step + if self.format.deep { 0.2 } else { 0.0 };
        let narrow = if matches!(outputs % GROUP, 1 | 2) { 0.65 } else { 0.0 };
        let groups = ((outputs + 1) / GROUP) as f64 + narrow;
        groups * (step * steps as f64 + 36.0 + 8.0 * requantize::cycles(self.format.form))
    }

    /// The cycles that one vector takes for one group of channels.
    pub fn single_cycles(&self, steps: usize) -> f64 {
        let step = if self.format.form == Form::General { 12.8 } else { 10.3 };
        let step = step + if self.format.deep { 0.2 } else { 0.0 };
        step * steps as f64 + 26.0 + 4.0 * requantize::cycles(self.format.form)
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
pub fn vector_order(depth: usize) -> Vec<Option<usize>> {
    let source = |index: usize| (index < depth).then(|| widen::source(index, depth, false));
    (0..depth.next_multiple_of(2)).map(source).collect()
}

/// The cycles to widen one pixel.
pub fn widening_cycles(channels: usize, bytewise: bool) -> f64 {
    let [words, bytes] = widen::loads(channels, bytewise);
    5.3 * words as f64 + 2.3 * bytes as f64 + 1.5
}
