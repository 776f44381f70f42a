//! The FFT of real values: a complex one of half the length, by decimation in time, and then a split.

use dunnock_core::Fault;

use super::number::{Number, minus, plus, share};

/// A step that joins `radix` transforms of `length` points into one.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// 2, 3, 4 or 5.
    pub radix: usize,
    /// The points of each transform before it.
    pub length: usize,
}

/// The tables of a transform of real values, two to a point.
#[derive(Clone, Copy, Debug)]
pub struct Fft<'a, T> {
    /// The point at which each pair of values starts.
    pub places: &'a [u16],
    /// The first one first.
    pub passes: &'a [Pass],
    /// For each pass, the roots of unity of an odd radix, and then each point's factors for its arms. The
    /// first root, point and arm are left out, as theirs are one.
    pub twiddles: &'a [[T; 2]],
    /// The split's factors, from bin 1 to the middle one.
    pub split: &'a [[T; 2]],
}

impl<T: Number> Fft<'_, T> {
    /// The bins of a spectrum.
    pub const fn bins(&self) -> usize {
        self.places.len().wrapping_add(1)
    }

    /// Fills the `spectrum` of the `value` of each sample with its weight, and of zeros after those. In int16 it is
    /// divided by the length.
    #[inline(always)]
    pub fn run(
        &self,
        samples: &[i16],
        weights: &[T],
        mut value: impl FnMut(i16, T) -> T,
        spectrum: &mut [[T; 2]],
    ) -> Result<(), Fault> {
        let ((samples, odd_sample), (weights, odd_weight)) =
            (samples.as_chunks::<2>(), weights.as_chunks::<2>());
        for ((samples, weights), &place) in samples.iter().zip(weights).zip(self.places) {
            *spectrum.get_mut(usize::from(place)).ok_or(Fault::Buffer)? =
                [value(samples[0], weights[0]), value(samples[1], weights[1])];
        }
        let mut odd = odd_sample
            .first()
            .zip(odd_weight.first())
            .map(|(&sample, &weight)| value(sample, weight));
        for &place in self.places.iter().skip(samples.len()) {
            *spectrum.get_mut(usize::from(place)).ok_or(Fault::Buffer)? =
                [odd.take().unwrap_or_default(), T::default()];
        }
        self.transform(spectrum).ok_or(Fault::Buffer)
    }

    #[inline(never)]
    fn transform(&self, spectrum: &mut [[T; 2]]) -> Option<()> {
        let ((last, points), twiddles) = (spectrum.split_last_mut()?, &mut { self.twiddles });
        for &Pass { radix, length } in self.passes {
            match radix {
                2 => pass::<2, 1, T>(length, twiddles, points, |[a, b]| [plus(a, b), minus(a, b)]),
                3 => odd_pass::<3, 2, T>(length, twiddles, points),
                4 => pass::<4, 3, T>(
                    length,
                    twiddles,
                    points,
                    #[inline(always)]
                    |[a, b, c, d]| {
                        let (even, odd, [x, y], [u, v]) =
                            (plus(a, c), plus(b, d), minus(a, c), minus(b, d));
                        [
                            plus(even, odd),
                            [x.plus(v), y.minus(u)],
                            minus(even, odd),
                            [x.minus(v), y.plus(u)],
                        ]
                    },
                ),
                _ => odd_pass::<5, 4, T>(length, twiddles, points),
            }?;
        }
        self.split(points, last)
    }

    #[inline(never)]
    fn split(&self, points: &mut [[T; 2]], last: &mut [T; 2]) -> Option<()> {
        let ((first, rest), zero) = (points.split_first_mut()?, T::default());
        let [real, imaginary] = share::<2, T>(*first);
        (*first, *last) = ([real.plus(imaginary), zero], [real.minus(imaginary), zero]);
        let bins = |low, [real, imaginary]: [T; 2], factor| {
            let (low, high) = (share::<2, T>(low), share::<2, T>([real, zero.minus(imaginary)]));
            let ([a, b], [c, d]) = (plus(low, high), T::times(minus(low, high), factor));
            ([a.half_sum(c), b.half_sum(d)], [a.half_difference(c), d.half_difference(b)])
        };
        let (lows, highs) = rest.split_at_mut_checked(rest.len() / 2)?;
        let mut highs = highs.iter_mut().rev();
        for ((low, &factor), high) in lows.iter_mut().zip(self.split).zip(&mut highs) {
            (*low, *high) = bins(*low, *high, factor);
        }
        if let Some(middle) = highs.next() {
            *middle = bins(*middle, *middle, *self.split.last()?).1;
        }
        Some(())
    }
}

/// Takes its factors off `twiddles`. `TURNED` is the radix less one.
#[inline(never)]
fn pass<const RADIX: usize, const TURNED: usize, T: Number>(
    length: usize,
    twiddles: &mut &[[T; 2]],
    mut points: &mut [[T; 2]],
    butterfly: impl Fn([[T; 2]; RADIX]) -> [[T; 2]; RADIX],
) -> Option<()> {
    let (factors, _) =
        twiddles.split_off(..length.checked_sub(1)?.checked_mul(TURNED)?)?.as_chunks::<TURNED>();
    if length == 1 {
        for arms in points.as_chunks_mut::<RADIX>().0 {
            *arms = butterfly(arms.map(share::<RADIX, T>));
        }
        return Some(());
    }
    while !points.is_empty() {
        let mut arms: [&mut [[T; 2]]; RADIX] = core::array::from_fn(|_| &mut [][..]);
        for arm in &mut arms {
            *arm = points.split_off_mut(..factors.len() + 1)?;
        }
        join(&mut arms, 0, &[], &butterfly)?;
        for (index, factors) in factors.iter().enumerate() {
            join(&mut arms, index + 1, factors, &butterfly)?;
        }
    }
    Some(())
}

/// Runs the `butterfly` on one `point` of each arm.
#[inline(always)]
fn join<const RADIX: usize, T: Number>(
    arms: &mut [&mut [[T; 2]]; RADIX],
    point: usize,
    factors: &[[T; 2]],
    butterfly: impl Fn([[T; 2]; RADIX]) -> [[T; 2]; RADIX],
) -> Option<()> {
    let mut values = [[T::default(); 2]; RADIX];
    for (arm, value) in values.iter_mut().enumerate() {
        let share = share::<RADIX, T>(*arms.get(arm)?.get(point)?);
        *value = factors.get(arm.wrapping_sub(1)).map_or(share, |&factor| T::times(share, factor));
    }
    for (arm, value) in butterfly(values).iter().enumerate() {
        *arms.get_mut(arm)?.get_mut(point)? = *value;
    }
    Some(())
}

/// Few front ends have one, so it follows the definition.
#[inline(always)]
fn odd_pass<const RADIX: usize, const TURNED: usize, T: Number>(
    length: usize,
    twiddles: &mut &[[T; 2]],
    points: &mut [[T; 2]],
) -> Option<()> {
    if !T::HAS_ODD_RADICES {
        return None;
    }
    let roots: &[[T; 2]; TURNED] = twiddles.split_off(..TURNED)?.first_chunk()?;
    pass::<RADIX, TURNED, T>(length, twiddles, points, |arms| {
        core::array::from_fn(|bin| {
            let term = |(arm, &value): (usize, &[T; 2])| {
                let root = roots.get((arm.wrapping_mul(bin) % RADIX).wrapping_sub(1));
                root.map_or(value, |&root| T::times(value, root))
            };
            arms.iter().enumerate().map(term).fold([T::default(); 2], plus)
        })
    })
}
