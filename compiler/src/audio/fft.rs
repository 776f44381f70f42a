//! The tables of an FFT.

use std::f64::consts::PI;

use dunnock_kernels::signal::{Fft, Pass};

#[derive(Clone, Debug)]
pub struct FftTables<T> {
    places: Vec<u16>,
    passes: Vec<Pass>,
    twiddles: Vec<[T; 2]>,
    split: Vec<[T; 2]>,
}

impl<T> FftTables<T> {
    /// There are none unless the `length` is even, and has no factors but 2, 3 and 5.
    pub fn new(length: usize, convert: fn(f64) -> T) -> Option<Self> {
        let half = Some(length / 2).filter(|_| length.is_multiple_of(2))?;
        let (mut passes, mut left) = (Vec::new(), half);
        // The last pass has a radix of 4 if it can.
        while left > 1 {
            let radix = [4, 2, 3, 5].into_iter().find(|&radix| left.is_multiple_of(radix))?;
            passes.insert(0, Pass { radix, length: left / radix });
            left /= radix;
        }
        let order = passes.iter().map(|pass| pass.radix).fold(vec![0], |inner, radix| {
            (0..radix).flat_map(|arm| inner.iter().map(move |pair| arm + radix * pair)).collect()
        });
        let mut places = Vec::from_iter(0..half as u16);
        places.sort_by_key(|&place| order[usize::from(place)]);
        let clockwise = |angle: f64| [convert(libm::cos(angle)), convert(libm::sin(-angle))];
        let root = |power: usize, of: usize| {
            clockwise(2.0 * PI * (power * (half / of)) as f64 / half as f64)
        };
        let mut twiddles = Vec::new();
        for &Pass { radix, length } in &passes {
            twiddles.extend((1..radix).filter(|_| radix % 2 == 1).map(|power| root(power, radix)));
            for point in 1..length {
                twiddles.extend((1..radix).map(|arm| root(arm * point, radix * length)));
            }
        }
        let split =
            (1..=half / 2).map(|at| clockwise(PI * (at as f64 / half as f64 + 0.5))).collect();
        Some(Self { places, passes, twiddles, split })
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
