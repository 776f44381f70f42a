//! The packed weights of convolutions and dense layers.
//!
//! Channels come in groups of four. A group is four starting sums, then two words for each *step*
//! of two inputs, then four [`Scale`](super::Scale)s. A step's first word serves channels 0 and 1,
//! its second 2 and 3, and each halfword meets one input.
//!
//! A halfword holds `256 * high + low`, the weights of two channels. SMLAD on the word as it is
//! sums `256 * H + L`; after SXTB16 it sums `L`, and one subtraction at the end leaves `256 * H`. So
//! four weights cost one load and one extension. [`Form::Any`](super::Form::Any) keeps the two
//! bytes apart instead, and extends twice.
//!
//! That leaves 24 bits for `H`. In a *deep* stream it may need more, so the routines move it to a
//! word of its own at least every 511 inputs, whose products fit. Its starting sums are plain.

/// The channels of a group.
pub const GROUP: usize = 4;

/// The words of a group's scales.
pub(super) const SCALE_WORDS: usize = 3 * GROUP;

/// The words that `channels` take, given the steps and the scale words of a group.
#[inline(always)]
pub(super) const fn words(channels: usize, steps: usize, scale_words: usize) -> usize {
    let group = steps.wrapping_mul(2).wrapping_add(GROUP).wrapping_add(scale_words);
    channels.div_ceil(GROUP).saturating_mul(group)
}

/// The twin of every routine that reads a stream: one pixel's outputs from its `steps`. `uniform`
/// holds the two scales of all groups, which then have none of their own.
#[cfg(not(dsp))]
pub(super) fn multiply(
    (form, deep): (u8, bool),
    steps: impl ExactSizeIterator<Item = [i16; 2]> + Clone,
    stream: &[i32],
    uniform: Option<&[super::Scale]>,
    outputs: &mut [i8],
) -> Option<()> {
    let shared = form != super::Form::Any as u8 && !deep;
    let mut rest = stream;
    for outputs in outputs.chunks_mut(GROUP) {
        let mut sums = *rest.split_off(..GROUP)?.first_chunk::<GROUP>()?;
        let weights = rest.split_off(..2 * steps.len())?.as_chunks::<2>().0;
        let scales = match uniform {
            Some(scales) => scales,
            None => bytemuck::try_cast_slice(rest.split_off(..SCALE_WORDS)?).ok()?,
        };
        for (inputs, words) in steps.clone().zip(weights) {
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
        let channels = sums.into_iter().zip(scales.iter().cycle()).zip([true, false, true, false]);
        for (output, ((sum, scale), high)) in outputs.iter_mut().zip(channels) {
            *output = scale.apply(form, high && shared, sum);
        }
    }
    Some(())
}
