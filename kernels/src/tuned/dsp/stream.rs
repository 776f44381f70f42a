//! The packed weights of convolutions.
//!
//! Channels come in groups of four. A group is four starting sums, then two words for each *step*
//! of two inputs, then four [`Scale`]s, or four [`Line`]s if the layer has one shift. A step's first
//! word serves channels 0 and 1, its second 2 and 3, and each halfword meets one input.
//!
//! A halfword holds `256 * high + low`, the weights of two channels. SMLAD on the word as it is
//! sums `256 * H + L`; after SXTB16 it sums `L`, and one subtraction at the end leaves `256 * H`. So
//! four weights cost one load and one extension. A [plain](Format::is_plain) stream
//! keeps the two bytes apart instead, and extends twice.
//!
//! That leaves 24 bits for `H`. In a *deep* stream it may need more, so the loops move it to a
//! word of its own at least every [`CHUNK`] inputs. Its starting sums are plain.

use super::{Form, Line, Scale, Values};
use crate::tuned::routine::{checked, times};

/// The channels of a group.
pub const GROUP: usize = 4;

/// The most inputs whose products fit in 24 bits.
pub const CHUNK: usize = 511;

/// The longest shift that a layer's channels can share.
pub const MAX_SHIFT: u8 = 15;

/// How a stream is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// How sums become outputs.
    pub form: Form,
    /// Whether the stream is a deep one. A plain one never is.
    pub deep: bool,
    /// The shift of all channels, if they share one, which takes [`Form::Rectified`]. It is 8 more
    /// for a sum that is 256 times the accumulator.
    pub shift: Option<u8>,
    /// The type of the inputs and the outputs.
    pub values: Values,
}

impl Format {
    /// Whether each weight is a byte of its own. Sums of int16 values have no bits to share.
    pub const fn is_plain(self) -> bool {
        self.form.is_general() || self.values.size() == 2
    }

    /// The shared shift as the assembly sees it: zero for none.
    #[cfg(dsp)]
    pub(super) const fn shift_or_zero(self) -> u8 {
        if let Some(shift) = self.shift { shift } else { 0 }
    }

    /// The words of a group's scales.
    pub const fn scale_words(self) -> usize {
        GROUP * if self.shift.is_some() { size_of::<Line>() } else { size_of::<Scale>() } / 4
    }

    /// The words that a group of `steps` takes, or `None` if there can be no such group.
    pub(super) const fn group_words(self, steps: usize) -> Option<usize> {
        let can_shift = match self.shift {
            Some(1..=MAX_SHIFT) => self.form.is_rectified() && !self.is_plain(),
            shift => shift.is_none(),
        };
        if !can_shift || self.deep && self.is_plain() {
            return None;
        }
        Some(GROUP + checked!(times(steps, 2)) + self.scale_words())
    }
}

/// The twin of every loop that reads a stream: one pixel's outputs from its `steps`.
pub(super) fn multiply(
    format: Format,
    steps: impl ExactSizeIterator<Item = [i16; 2]> + Clone,
    mut stream: &[i32],
    outputs: &mut [i8],
) -> Option<()> {
    outputs.chunks_mut(GROUP * format.values.size()).try_for_each(|outputs| {
        let sums = *stream.split_off(..GROUP)?.first_chunk()?;
        continue_group(format, sums, steps.clone(), &mut stream, outputs)
    })
}

/// The same for one group after its starting `sums`. It moves `stream` past the group.
pub(super) fn continue_group(
    format @ Format { form, deep, shift, values }: Format,
    mut sums: [i32; GROUP],
    steps: impl ExactSizeIterator<Item = [i16; 2]>,
    stream: &mut &[i32],
    outputs: &mut [i8],
) -> Option<()> {
    let shared = !format.is_plain() && !deep;
    let weights = stream.split_off(..2 * steps.len())?.as_chunks::<2>().0;
    let scales = stream.split_off(..format.scale_words())?;
    for (inputs, words) in steps.zip(weights) {
        for ([high, low], word) in sums.as_chunks_mut().0.iter_mut().zip(words) {
            for (input, both) in [(inputs[0], *word as i16), (inputs[1], (word >> 16) as i16)] {
                let borrowed = i16::from(deep && (both as i8) < 0);
                let first = if shared { both } else { (both >> 8) + borrowed };
                *high = high.wrapping_add(i32::from(input) * i32::from(first));
                *low = low.wrapping_add(i32::from(input) * i32::from(both as i8));
            }
        }
    }
    if shared {
        sums[0] = sums[0].wrapping_sub(sums[1]);
        sums[2] = sums[2].wrapping_sub(sums[3]);
    }
    for (index, sum) in sums.into_iter().enumerate().take(values.count(outputs.len())) {
        let high = shared && index % 2 == 0;
        let output = if let Some(shift) = shift {
            let line: &Line = bytemuck::try_cast_slice(scales).ok()?.get(index)?;
            line.apply(shift + 8 * u8::from(high), sum).into()
        } else {
            let scale: &Scale = bytemuck::try_cast_slice(scales).ok()?.get(index)?;
            scale.apply(form, high, sum)
        };
        values.store(outputs, index * values.size(), output)?;
    }
    Some(())
}
