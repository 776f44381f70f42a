//! The FFT of real values: a complex one of half the length, by decimation in time, and then a split.
//!
//! In int16 each rounding is part of the answer that models were trained on.

use dunnock_core::Fault;

/// The arithmetic of a transform.
pub trait Number: Copy + Default {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn half_sum(self, other: Self) -> Self;
    fn half_difference(self, other: Self) -> Self;
    /// What a value gives to a sum of `N`. Integers are divided, so that the sum fits.
    fn share<const N: usize>(self) -> Self;
    /// The product of two complex numbers.
    fn times(left: [Self; 2], right: [Self; 2]) -> [Self; 2];
}

#[inline(always)]
fn rounded(product: i32) -> i16 {
    (product.wrapping_add(1 << 14) >> 15) as i16
}

impl Number for i16 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn half_sum(self, other: Self) -> Self {
        ((i32::from(self) + i32::from(other)) >> 1) as i16
    }

    #[inline(always)]
    fn half_difference(self, other: Self) -> Self {
        ((i32::from(self) - i32::from(other)) >> 1) as i16
    }

    #[inline(always)]
    fn share<const N: usize>(self) -> Self {
        rounded(i32::from(self) * const { 32767 / N as i32 })
    }

    #[inline(always)]
    fn times(left: [Self; 2], right: [Self; 2]) -> [Self; 2] {
        let product = |a: usize, b: usize| i32::from(left[a & 1]) * i32::from(right[b & 1]);
        [
            rounded(product(0, 0).wrapping_sub(product(1, 1))),
            rounded(product(0, 1).wrapping_add(product(1, 0))),
        ]
    }
}

impl Number for f32 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn half_sum(self, other: Self) -> Self {
        0.5 * (self + other)
    }

    #[inline(always)]
    fn half_difference(self, other: Self) -> Self {
        0.5 * (self - other)
    }

    #[inline(always)]
    fn share<const N: usize>(self) -> Self {
        self
    }

    #[inline(always)]
    fn times([a, b]: [Self; 2], [c, d]: [Self; 2]) -> [Self; 2] {
        [a * c - b * d, a * d + b * c]
    }
}

#[inline(always)]
fn plus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.plus(c), b.plus(d)]
}

#[inline(always)]
fn minus<T: Number>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.minus(c), b.minus(d)]
}

#[inline(always)]
fn share<const N: usize, T: Number>([real, imaginary]: [T; 2]) -> [T; 2] {
    [real.share::<N>(), imaginary.share::<N>()]
}

/// A step that joins `radix` transforms of `length` points into one.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// 2, 3, 4 or 5.
    pub radix: usize,
    /// The points of each transform before it.
    pub length: usize,
    /// The number of transforms after it.
    pub transforms: usize,
}

/// The tables of a transform of twice as many real values as it has `twiddles`.
#[derive(Clone, Copy, Debug)]
pub struct Fft<'a, T> {
    /// The pair of values that each point starts from.
    pub order: &'a [u16],
    /// The first one first.
    pub passes: &'a [Pass],
    /// The roots of unity, clockwise.
    pub twiddles: &'a [[T; 2]],
    /// The split's factors, from bin 1 to the middle one.
    pub split: &'a [[T; 2]],
}

impl<T: Number> Fft<'_, T> {
    /// The bins of a spectrum.
    pub const fn bins(&self) -> usize {
        self.order.len().wrapping_add(1)
    }

    /// Fills the `spectrum`, given the value at each index. In int16 it is divided by the length.
    pub fn run(&self, value: impl Fn(usize) -> T, spectrum: &mut [[T; 2]]) -> Result<(), Fault> {
        let (last, points) = spectrum.split_last_mut().ok_or(Fault::Buffer)?;
        for (point, &pair) in points.iter_mut().zip(self.order) {
            *point = [value(2 * usize::from(pair)), value(2 * usize::from(pair) + 1)];
        }
        for pass in self.passes {
            match pass.radix {
                2 => self.pass(pass, points, |[a, b]| [plus(a, b), minus(a, b)]),
                4 => self.pass(pass, points, |[a, b, c, d]| {
                    let (even, odd, [x, y], [u, v]) =
                        (plus(a, c), plus(b, d), minus(a, c), minus(b, d));
                    [
                        plus(even, odd),
                        [x.plus(v), y.minus(u)],
                        minus(even, odd),
                        [x.minus(v), y.plus(u)],
                    ]
                }),
                3 => self.odd_pass::<3>(pass, points),
                5 => self.odd_pass::<5>(pass, points),
                _ => None,
            }
            .ok_or(Fault::Buffer)?;
        }
        self.split(points, last).ok_or(Fault::Buffer)
    }

    #[inline(always)]
    fn pass<const RADIX: usize>(
        &self,
        &Pass { length, transforms, .. }: &Pass,
        points: &mut [[T; 2]],
        butterfly: impl Fn([[T; 2]; RADIX]) -> [[T; 2]; RADIX],
    ) -> Option<()> {
        for first in 0..length {
            let mut twiddles = [[T::default(); 2]; RADIX];
            for (arm, twiddle) in twiddles.iter_mut().enumerate().skip(1) {
                *twiddle = *self.twiddles.get(arm.wrapping_mul(first).wrapping_mul(transforms))?;
            }
            for transform in 0..transforms {
                let start = transform.wrapping_mul(RADIX).wrapping_mul(length).wrapping_add(first);
                let at = |arm: usize| start.wrapping_add(arm.wrapping_mul(length));
                let mut arms = twiddles;
                for (arm, value) in arms.iter_mut().enumerate() {
                    let point = share::<RADIX, T>(*points.get(at(arm))?);
                    *value = if arm == 0 { point } else { T::times(point, *value) };
                }
                for (arm, value) in butterfly(arms).into_iter().enumerate() {
                    *points.get_mut(at(arm))? = value;
                }
            }
        }
        Some(())
    }

    /// Few front ends have one, so it follows the definition.
    #[inline(never)]
    fn odd_pass<const RADIX: usize>(&self, pass: &Pass, points: &mut [[T; 2]]) -> Option<()> {
        let mut roots = [[T::default(); 2]; RADIX];
        for (power, root) in roots.iter_mut().enumerate() {
            *root = *self
                .twiddles
                .get(power.wrapping_mul(pass.length).wrapping_mul(pass.transforms))?;
        }
        self.pass::<RADIX>(pass, points, |arms| {
            core::array::from_fn(|bin| {
                let term =
                    |arm: usize| T::times(arms[arm % RADIX], roots[arm.wrapping_mul(bin) % RADIX]);
                (1..RADIX).map(term).fold(arms[0], plus)
            })
        })
    }

    fn split(&self, points: &mut [[T; 2]], last: &mut [T; 2]) -> Option<()> {
        let ([real, imaginary], zero) = (share::<2, T>(*points.first()?), T::default());
        (*points.first_mut()?, *last) =
            ([real.plus(imaginary), zero], [real.minus(imaginary), zero]);
        for (index, &factor) in self.split.iter().enumerate() {
            let bin = index.wrapping_add(1);
            let mirror = points.len().wrapping_sub(bin);
            let (low, [real, imaginary]) = (share::<2, T>(*points.get(bin)?), *points.get(mirror)?);
            let high = share::<2, T>([real, zero.minus(imaginary)]);
            let ([a, b], [c, d]) = (plus(low, high), T::times(minus(low, high), factor));
            *points.get_mut(bin)? = [a.half_sum(c), b.half_sum(d)];
            *points.get_mut(mirror)? = [a.half_difference(c), d.half_difference(b)];
        }
        Some(())
    }
}
