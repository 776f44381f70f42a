//! The FFT of real values: a complex one of half the length, and then a split.

mod number;
pub mod passes;

pub use number::{Fixed, Number};
use number::{minus, plus, share};

/// A step that joins `radix` transforms of `length` points into one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pass {
    /// 2, 3, 4, 5 or 8.
    pub radix: u16,
    /// The points of each transform before it.
    pub length: u16,
}
dunnock_core::pod!(Pass { radix, length });

/// The tables of a transform of real values, two to a point.
#[derive(Clone, Copy, Debug)]
pub struct Fft<'a, T> {
    /// The point at which each pair of values starts.
    pub places: &'a [u16],
    /// The first one first.
    pub passes: &'a [Pass],
    /// For each pass, the first half of an odd radix's roots of unity, and then each point's factors for
    /// its arms. The first root and arm are left out, as are the factors of the first pass: they are one.
    pub twiddles: &'a [[T; 2]],
    /// The split's factors, from bin 1 to the middle one.
    pub split: &'a [[T; 2]],
}

/// Runs the passes of some radices. Firmware links no others.
pub trait Engine<T: Number>: Sync {
    /// Whether it takes the loops of the DSP extension.
    const DSP: bool = false;

    /// Runs one pass, as those of [`passes`] do.
    fn pass(
        radix: u16,
        length: usize,
        twiddles: &mut &[[T; 2]],
        points: &mut [[T; 2]],
    ) -> Option<()>;
}

/// The [`Engine`] for powers of two.
#[derive(Clone, Copy, Debug)]
pub struct Binary;

impl<T: Number> Engine<T> for Binary {
    #[inline(always)]
    fn pass(
        radix: u16,
        length: usize,
        twiddles: &mut &[[T; 2]],
        points: &mut [[T; 2]],
    ) -> Option<()> {
        match radix {
            2 => passes::radix_2(length, twiddles, points),
            4 => passes::radix_4::<false, T>(length, twiddles, points),
            8 if !T::DIVIDES => passes::radix_8(length, twiddles, points),
            _ => None,
        }
    }
}

/// The [`Engine`] for any length. Backwards it has no radix of 8.
#[derive(Clone, Copy, Debug)]
pub struct Mixed<const INVERSE: bool>;

impl<const INVERSE: bool, T: Number> Engine<T> for Mixed<INVERSE> {
    #[inline(always)]
    fn pass(
        radix: u16,
        length: usize,
        twiddles: &mut &[[T; 2]],
        points: &mut [[T; 2]],
    ) -> Option<()> {
        match radix {
            3 => passes::radix_3(length, twiddles, points),
            5 => passes::radix_5(length, twiddles, points),
            2 => passes::radix_2(length, twiddles, points),
            4 => passes::radix_4::<INVERSE, T>(length, twiddles, points),
            _ if INVERSE => None,
            _ => Binary::pass(radix, length, twiddles, points),
        }
    }
}

impl<T: Number> Fft<'_, T> {
    /// The bins of a spectrum.
    pub const fn bins(&self) -> usize {
        self.places.len().wrapping_add(1)
    }

    /// Puts each of `pairs` in its place, and zeros in the others.
    #[inline(always)]
    pub fn load(
        &self,
        pairs: impl ExactSizeIterator<Item = [T; 2]>,
        points: &mut [[T; 2]],
    ) -> Option<()> {
        let rest = self.places.get(pairs.len()..).unwrap_or_default();
        for (pair, &place) in pairs.zip(self.places) {
            *points.get_mut(usize::from(place))? = pair;
        }
        for &place in rest {
            *points.get_mut(usize::from(place))? = [T::default(); 2];
        }
        Some(())
    }

    /// Sets a value that has no partner, after so many `pairs`.
    #[inline(always)]
    pub fn load_odd(&self, pairs: usize, value: T, points: &mut [[T; 2]]) -> Option<()> {
        points.get_mut(usize::from(*self.places.get(pairs)?)).map(|point| point[0] = value)
    }

    /// The complex transform of points that are in their places.
    #[inline(always)]
    pub fn transform<E: Engine<T>>(&self, points: &mut [[T; 2]]) -> Option<()> {
        let (points, twiddles) = (points.get_mut(..self.places.len())?, &mut { self.twiddles });
        self.passes.iter().try_for_each(|it| E::pass(it.radix, it.length.into(), twiddles, points))
    }

    /// Turns a transform into the spectrum, with its last bin after it, and each bin by `finish`. That may
    /// give only a first part.
    #[inline(always)]
    pub fn split<const N: usize>(
        &self,
        spectrum: &mut [[T; 2]],
        finish: impl Fn([T; 2]) -> [T; N],
    ) -> Option<()> {
        let inner = ends(spectrum, &finish)?;
        split_inner(inner, self.split, finish)
    }

    /// Undoes the split, and puts the points in their places for the inverse transform.
    pub fn join(&self, spectrum: &[[T; 2]], points: &mut [[T; 2]]) -> Option<()> {
        let [[first, _], inner @ .., [last, _]] = spectrum else { return None };
        let mut place =
            |at: &u16, point| points.get_mut(usize::from(*at)).map(|slot| *slot = point);
        let (zeroth, places) = self.places.split_first()?;
        place(zeroth, share::<2, T>([first.plus(*last), first.minus(*last)]))?;
        let bins = || inner.iter().zip(places);
        for (((&low, near), (&high, far)), &factor) in bins().zip(bins().rev()).zip(self.split) {
            let ([a, b], [c, d]) = halves(low, high, factor);
            place(near, [a.plus(c), b.plus(d)])?;
            place(far, [a.minus(c), d.minus(b)])?;
        }
        Some(())
    }
}

#[inline(always)]
fn put<T, const N: usize>(bin: &mut [T; 2], parts: [T; N]) {
    bin.iter_mut().zip(parts).for_each(|(slot, part)| *slot = part);
}

/// Splits the first bin and the last, and returns those between.
#[inline(always)]
pub fn ends<T: Number, const N: usize>(
    spectrum: &mut [[T; 2]],
    finish: impl Fn([T; 2]) -> [T; N],
) -> Option<&mut [[T; 2]]> {
    let [first, inner @ .., last] = spectrum else { return None };
    let [real, imaginary] = if T::DIVIDES { share::<2, T>(*first) } else { plus(*first, *first) };
    put(last, finish([real.minus(imaginary), T::default()]));
    put(first, finish([real.plus(imaginary), T::default()]));
    Some(inner)
}

/// Splits the bins between the first and the last.
#[inline(always)]
pub fn split_inner<T: Number, const N: usize>(
    inner: &mut [[T; 2]],
    factors: &[[T; 2]],
    finish: impl Fn([T; 2]) -> [T; N],
) -> Option<()> {
    let factors = factors.get(..inner.len().div_ceil(2))?;
    let (lows, rest) = inner.split_at_mut_checked(inner.len() / 2)?;
    let (middle, highs) = rest.split_at_mut_checked(rest.len().wrapping_sub(lows.len()))?;
    for ((low, high), &factor) in lows.iter_mut().zip(highs.iter_mut().rev()).zip(factors) {
        let ([a, b], [c, d]) = halves(*low, *high, factor);
        put(low, finish([a.last_sum(c), b.last_sum(d)]));
        put(high, finish([a.last_difference(c), d.last_difference(b)]));
    }
    if let [middle] = middle {
        let ([a, b], [c, d]) = halves(*middle, *middle, *factors.last()?);
        put(middle, finish([a.last_difference(c), d.last_difference(b)]));
    }
    Some(())
}

/// The even and the odd part of a bin and its mirror image.
#[inline(always)]
fn halves<T: Number>(low: [T; 2], [real, imaginary]: [T; 2], factor: [T; 2]) -> ([T; 2], [T; 2]) {
    if !T::DIVIDES {
        let (sum, difference) = (plus(low, [real, imaginary]), minus(low, [real, imaginary]));
        return ([sum[0], difference[1]], T::times([difference[0], sum[1]], factor));
    }
    let (low, high) = (share::<2, T>(low), share::<2, T>([real, T::default().minus(imaginary)]));
    (plus(low, high), T::times(minus(low, high), factor))
}
