//! The tables of an FFT.

use std::f64::consts::PI;

use dunnock_kernels::signal::{Fft, Pass};

#[derive(Clone, Debug)]
pub struct FftTables<T> {
    order: Vec<u16>,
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
            passes.insert(0, Pass { radix, length: left / radix, transforms: half / left });
            left /= radix;
        }
        let order = passes.iter().map(|pass| pass.radix as u16).fold(vec![0], |inner, radix| {
            (0..radix).flat_map(|arm| inner.iter().map(move |index| arm + radix * index)).collect()
        });
        let clockwise = |angle: f64| [convert(libm::cos(angle)), convert(libm::sin(-angle))];
        let twiddles = (0..half).map(|at| clockwise(2.0 * PI * at as f64 / half as f64)).collect();
        let split =
            (1..=half / 2).map(|at| clockwise(PI * (at as f64 / half as f64 + 0.5))).collect();
        Some(Self { order, passes, twiddles, split })
    }

    pub fn kernel(&self) -> Fft<'_, T> {
        Fft {
            order: &self.order,
            passes: &self.passes,
            twiddles: &self.twiddles,
            split: &self.split,
        }
    }
}
