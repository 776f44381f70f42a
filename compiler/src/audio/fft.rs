//! The tables of an FFT.

use std::f64::consts::PI;
use std::num::Wrapping;

use dunnock_kernels::math::fft::{Fft, Fixed, Number, Pass};

/// A number that can hold a factor from -1 to 1.
pub trait Factor: Number {
    fn of(real: f64) -> Self;
}

impl Factor for f32 {
    fn of(real: f64) -> Self {
        real as f32
    }
}

impl Factor for i16 {
    fn of(real: f64) -> Self {
        (0.5 + f64::from(i16::MAX) * real).floor() as i16
    }
}

impl Factor for i32 {
    fn of(real: f64) -> Self {
        (0.5 + f64::from(i32::MAX) * real).floor() as i32
    }
}

impl Factor for Fixed {
    fn of(real: f64) -> Self {
        Wrapping(i32::of(real))
    }
}

#[derive(Clone, Debug)]
pub struct FftTables<T> {
    places: Vec<u16>,
    passes: Vec<Pass>,
    twiddles: Vec<[T; 2]>,
    split: Vec<[T; 2]>,
}

/// Whether a transform can have so many real values.
pub fn is_fft_length(length: usize) -> bool {
    let strip = |rest: usize, radix: usize| {
        (0..).map(|power| rest / radix.pow(power)).find(|it| it % radix != 0)
    };
    (2..=super::LONGEST).contains(&length)
        && length.is_multiple_of(2)
        && [2, 3, 5].into_iter().try_fold(length, strip) == Some(1)
}

impl<T: Factor> FftTables<T> {
    /// For a length that [`is_fft_length`].
    pub fn new(length: usize, inverse: bool) -> Self {
        let (half, mut passes) = (length / 2, Vec::new());
        let mut left = half;
        // Where roundings are part of the answer, the last pass has a radix of 4 if it can.
        let radices = if T::DIVIDES || inverse { &[4, 2, 3, 5][..] } else { &[8, 4, 2, 3, 5] };
        while let Some(&radix) = radices.iter().find(|&&radix| left.is_multiple_of(radix)) {
            left /= radix;
            passes.insert(0, [radix, left]);
        }
        let order = passes.iter().fold(vec![0], |inner, &[radix, _]| {
            (0..radix).flat_map(|arm| inner.iter().map(move |pair| arm + radix * pair)).collect()
        });
        let mut places = Vec::from_iter(0..half as u16);
        places.sort_by_key(|&place| order[usize::from(place)]);
        let unit = |angle: f64| {
            [T::of(libm::cos(angle)), T::of(libm::sin(if inverse { angle } else { -angle }))]
        };
        let root =
            |power: usize, of: usize| unit(2.0 * PI * (power * (half / of)) as f64 / half as f64);
        let mut twiddles = Vec::new();
        for &[radix, length] in &passes {
            twiddles
                .extend((1..=radix / 2).filter(|_| radix % 2 == 1).map(|power| root(power, radix)));
            for point in (0..length).filter(|_| length > 1) {
                twiddles.extend((1..radix).map(|arm| root(arm * point, radix * length)));
            }
        }
        let split = (1..=half / 2).map(|at| unit(PI * (at as f64 / half as f64 + 0.5))).collect();
        let passes = passes
            .iter()
            .map(|&[radix, length]| Pass { radix: radix as u16, length: length as u16 });
        Self { places, passes: passes.collect(), twiddles, split }
    }

    pub fn kernel(&self) -> Fft<'_, T> {
        Fft {
            places: &self.places,
            passes: &self.passes,
            twiddles: &self.twiddles,
            split: &self.split,
        }
    }
}
