//! The first steps of [`Mel`](super::Mel): from samples to their complex transform.

use core::num::Wrapping;

use crate::math::fft::{Engine, Fft, Fixed, Mixed, Number, passes};

/// A frame with its window. Both go on with zeros, or with anything, to the length of the transform.
pub struct Frame<'a, T> {
    /// From the pair before the frame.
    pub samples: &'a [[i16; 2]],
    pub window: &'a [[T; 2]],
    /// The whole factors of a sample and of the one before it.
    pub preemphasis: [i16; 2],
}

impl<T: Number> Frame<'_, T> {
    /// A pair of values for the transform.
    #[inline(always)]
    fn pair<const EMPHASIS: bool>(
        &self,
        index: usize,
        convert: impl Fn(i32) -> T,
    ) -> Option<[T; 2]> {
        let ([_, before], [even, odd]) = (*self.samples.get(index)?, *self.samples.get(index + 1)?);
        let [own, earlier] = self.preemphasis.map(i32::from);
        let value = |sample: i16, before: i16| match EMPHASIS {
            true => (own * i32::from(sample)).wrapping_add(earlier * i32::from(before)),
            false => sample.into(),
        };
        let [first, second] = *self.window.get(index)?;
        Some([convert(value(even, before)).scaled(first), convert(value(odd, even)).scaled(second)])
    }

    /// Puts each pair in its place.
    #[inline(always)]
    fn load<const EMPHASIS: bool>(
        &self,
        places: &[u16],
        points: &mut [[T; 2]],
        convert: impl Fn(i32) -> T + Copy,
    ) -> Option<()> {
        for (index, &place) in places.iter().enumerate() {
            *points.get_mut(usize::from(place))? = self.pair::<EMPHASIS>(index, convert)?;
        }
        Some(())
    }
}

/// Takes a frame through its window and the complex transform.
pub trait Transform<T: Number>: Sync {
    /// Returns the power of two that the points were multiplied by.
    #[doc(hidden)]
    fn run(frame: &Frame<'_, T>, fft: &Fft<'_, T>, points: &mut [[T; 2]]) -> Option<i32>;
}

impl Transform<f32> for Mixed<false> {
    #[inline(never)]
    fn run(frame: &Frame<'_, f32>, fft: &Fft<'_, f32>, points: &mut [[f32; 2]]) -> Option<i32> {
        frame.load::<true>(fft.places, points, |value| value as f32)?;
        fft.transform::<Self>(points).map(|()| 0)
    }
}

/// The [`Transform`] of so many `POINTS`, a power of two from 16 to 4,096, whose `FIRST` radix leaves only eights. That pass reads
/// the samples itself, and every distance is a constant.
#[derive(Clone, Copy, Debug)]
pub struct Eights<const POINTS: usize, const FIRST: usize, const EMPHASIS: bool>;

impl<const POINTS: usize, const FIRST: usize, const EMPHASIS: bool> Transform<f32>
    for Eights<POINTS, FIRST, EMPHASIS>
{
    #[inline(never)]
    fn run(frame: &Frame<'_, f32>, fft: &Fft<'_, f32>, points: &mut [[f32; 2]]) -> Option<i32> {
        let (points, groups) = (points.get_mut(..POINTS)?, POINTS / FIRST);
        let frame = Frame {
            samples: frame.samples.get(..=POINTS)?,
            window: frame.window.get(..POINTS)?,
            ..*frame
        };
        for (group, &place) in fft.places.get(..groups)?.iter().enumerate() {
            let mut arms = [[0.0; 2]; FIRST];
            for (arm, value) in arms.iter_mut().enumerate() {
                *value = frame.pair::<EMPHASIS>(group + arm * groups, |value| value as f32)?;
            }
            *points.as_chunks_mut().0.get_mut(usize::from(place) / FIRST % groups)? =
                passes::first(arms);
        }
        let twiddles = &mut { fft.twiddles };
        passes::radix_8_of::<FIRST, 0, f32>(twiddles, points)?;
        if groups > 8 {
            passes::radix_8_of::<FIRST, 1, f32>(twiddles, points)?;
        }
        if groups > 64 {
            passes::radix_8_of::<FIRST, 2, f32>(twiddles, points)?;
        }
        Some(0)
    }
}

impl<E: Engine<Fixed>> Transform<Fixed> for E {
    #[inline(never)]
    fn run(
        frame: &Frame<'_, Fixed>,
        fft: &Fft<'_, Fixed>,
        points: &mut [[Fixed; 2]],
    ) -> Option<i32> {
        // Either way a sample has 14 fraction bits.
        let exponent = match frame.preemphasis {
            [1, 0] => {
                frame.load::<false>(fft.places, points, |value| Wrapping(value) << 14).map(|()| 14)
            }
            _ => frame.load::<true>(fft.places, points, |value| Wrapping(value) >> 1).map(|()| -1),
        }?;
        // No value of the transform exceeds the sum of the magnitudes, nor one of the split four times that.
        let values = points.get_mut(..fft.places.len())?.as_flattened_mut();
        let sum =
            values.iter().fold(0u64, |sum, value| sum.wrapping_add(value.0.unsigned_abs().into()));
        let excess = sum.checked_ilog2().map_or(0, |bits| bits as i32 - 28);
        if excess > 0 {
            let half = Wrapping(1) << (excess as usize - 1);
            values.iter_mut().for_each(|value| *value = (*value + half) >> excess as usize);
        } else {
            values.iter_mut().for_each(|value| *value <<= excess.unsigned_abs() as usize);
        }
        fft.transform::<E>(points).map(|()| exponent - excess)
    }
}
