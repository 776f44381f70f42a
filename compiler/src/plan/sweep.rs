//! How close an output may lie to an input that is consumed while the output is written.

use crate::task::Use;

/// Bounds on the bytes that an operand's bands touch: at tick `t`, they lie within
/// `start + t * rate..end + t * rate` and within the view.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    start: f64,
    end: f64,
    rate: f64,
    view_offset: f64,
    view_bytes: f64,
}

impl Sweep {
    /// For bands of `width` units from `first`, a multiple of the width or of a row's units.
    /// `None` for an operand that does not move.
    pub fn new(&Use { view, access }: &Use, first: isize, width: usize) -> Option<Self> {
        let per_row = access.units_per_row.max(1);
        let per_unit = access.stride as f64 / per_row as f64;
        // A band can start or end inside a row, though no closer to its ends than this.
        let margin = gcd(width, per_row) as f64;
        let at = |unit: f64| unit * per_unit - access.padding as f64;
        (access.stride > 0).then(|| Self {
            start: at(first as f64 - (per_row as f64 - margin)),
            end: at(first as f64 + width as f64 - margin) + access.extent as f64,
            rate: width as f64 * per_unit,
            view_offset: view.offset as f64,
            view_bytes: view.bytes as f64,
        })
    }

    /// The same operand as it is one tick later.
    pub fn next(self) -> Self {
        Self { start: self.start + self.rate, end: self.end + self.rate, ..self }
    }

    /// How far the buffer of `upper` must start above this one's, so that at no tick this operand
    /// reaches into what `upper` touches then or later.
    pub fn clearance(self, upper: Self) -> isize {
        let gap = |tick: f64| {
            let end = self.view_offset + (self.end + tick * self.rate).min(self.view_bytes);
            end - upper.view_offset - (upper.start + tick * upper.rate).max(0.0)
        };
        // The gap is concave, so it peaks where one of the two bounds meets its view's edge.
        let peak =
            gap(-upper.start / upper.rate).max(gap((self.view_bytes - self.end) / self.rate));
        // The true gaps are whole numbers, which rounding error must not push up or down.
        (peak + 0.01).floor() as isize
    }
}

pub fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

pub fn lcm(a: usize, b: usize) -> usize {
    (a / gcd(a, b)).saturating_mul(b)
}

#[cfg(test)]
mod tests {
    use dunnock_kernels::schedule::Access;

    use super::*;
    use crate::task::View;

    #[test]
    fn the_clearance_covers_every_band_and_is_tight_for_whole_rows() {
        let view = |bytes| View { buffer: 0, offset: 0, bytes };
        // A padded 3x3 filter over 8 rows of 50 bytes, to 8 rows of 5 pixels of 14 bytes.
        let access = Access { bytes: 400, units_per_row: 5, stride: 50, extent: 150, padding: 50 };
        let (input, output) = (view(400).with(access), view(560).linear(14));
        for width in 1..40 {
            for (lower, upper) in [(output, input), (input, output)] {
                let bands = (0..40).step_by(width).map(|first| first..(first + width).min(40));
                let gaps = bands.map(|band| {
                    lower.access.span(&band).end as isize - upper.access.span(&band).start as isize
                });
                let [lower, upper] =
                    [lower, upper].map(|used| Sweep::new(&used, 0, width).unwrap());
                let slack = lower.clearance(upper) - gaps.max().unwrap();
                assert!(slack >= 0 && (width != 5 || slack == 0), "width {width}: {slack}");
            }
        }
    }
}
