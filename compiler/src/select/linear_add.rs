//! Replaces the three rescalings of an int8 ADD with one linear form that gives the same bytes.
//!
//! The search tries integer slopes near the real ones. Each of the 65,536 input pairs bounds the
//! offset from below and above, so an offset within all the bounds is also the proof.

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::LinearForm;

use super::AddSpec;
use crate::task::literal;

literal!(tuned::LinearForm { slopes, offset, shift, min, max });

/// How far from the real slopes the search goes, in their last place.
const REACH: i64 = 6;

/// `(a * slopes[0] + b * slopes[1] + offset) >> shift` on the raw input bytes, which only needs the
/// output's clamp. The whole sum fits an `i32` for every input; a part of it may wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearAdd {
    pub slopes: [i32; 2],
    pub offset: i32,
    pub shift: u32,
}

impl LinearAdd {
    /// An exact form with a shift from 12 to 23. It is 22 wherever that works, so that the layers
    /// of a model can share a loop with the shift built in.
    pub fn find(spec: &AddSpec) -> Option<Self> {
        [22, 23].into_iter().chain((12..22).rev()).find_map(|shift| Self::with_shift(spec, shift))
    }

    /// An exact form with this shift, which is at most 24.
    pub fn with_shift(spec: &AddSpec, shift: u32) -> Option<Self> {
        let centre = [real_slope(spec, 0, shift)?, real_slope(spec, 1, shift)?];
        let zero_points =
            centre[0] * i64::from(spec.zero_points[0]) + centre[1] * i64::from(spec.zero_points[1]);
        // Skips the pass over all pairs where the sum is sure to overflow.
        Self::fitting(centre, (i64::from(spec.output.zero_point) << shift) - zero_points, shift)?;

        let [floors, ceilings] = tight_bounds(spec, centre, shift);
        let steps =
            || (0..=2 * REACH).map(|step| if step % 2 == 0 { -step / 2 } else { step / 2 + 1 });
        steps().flat_map(|p| steps().map(move |q| [p, q])).find_map(|[p, q]| {
            let moved = |bound: &Bound| bound.offset - bound.a * p - bound.b * q;
            let least = floors.iter().map(moved).max();
            let greatest = ceilings.iter().map(moved).min();
            let offset = least.or(greatest).unwrap_or(0);
            if greatest.is_some_and(|greatest| offset > greatest) {
                return None;
            }
            Self::fitting([centre[0] + p, centre[1] + q], offset, shift)
        })
    }

    /// The form with the output's clamp, as the tuned loops take it.
    pub fn clamped(self, &OutputRange { min, max, .. }: &OutputRange) -> LinearForm {
        LinearForm { slopes: self.slopes, offset: self.offset, shift: self.shift, min, max }
    }

    /// The form, if its sum stays within 32 bits.
    fn fitting([p, q]: [i64; 2], offset: i64, shift: u32) -> Option<Self> {
        let reach = 128 * (p.abs() + q.abs()) + offset.abs();
        (reach <= i64::from(i32::MAX)).then_some(Self {
            slopes: [p as i32, q as i32],
            offset: offset as i32,
            shift,
        })
    }
}

/// The limit that the inputs `a` and `b` put on the offset.
#[derive(Clone, Copy)]
struct Bound {
    a: i64,
    b: i64,
    offset: i64,
}

/// The output steps per step of one input, times `2^shift`.
fn real_slope(spec: &AddSpec, input: usize, shift: u32) -> Option<i64> {
    let [first, second] = [spec.multipliers[input], spec.multiplier];
    let fraction = f64::from(first.bits()) * f64::from(second.bits());
    let exponent = first.shift() + second.shift() + (AddSpec::HEADROOM + shift) as i32 - 62;
    let slope = libm::round(libm::scalbn(fraction, exponent));
    (slope.abs() < f64::from(i32::MAX)).then_some(slope as i64)
}

/// Each value of one input, rescaled, from -128 up.
fn rescaled(spec: &AddSpec, input: usize) -> [i32; 256] {
    std::array::from_fn(|index| {
        let centred = index as i32 - 128 - spec.zero_points[input];
        spec.multipliers[input].apply(centred << AddSpec::HEADROOM)
    })
}

/// The lower and the upper bounds on the offset at `slopes`, without those that are too slack to
/// matter for any slopes within reach.
fn tight_bounds(spec: &AddSpec, slopes: [i64; 2], shift: u32) -> [Vec<Bound>; 2] {
    const SLACK: i64 = 2 * 255 * REACH;
    let (firsts, seconds) = (rescaled(spec, 0), rescaled(spec, 1));
    let (mut floors, mut ceilings) = (Vec::new(), Vec::new());
    let (mut least, mut greatest) = (i64::MIN / 2, i64::MAX / 2);
    for (a, first) in (-128..).zip(firsts) {
        // Of the bounds in a row that are equal, only the outer two can ever be the tightest.
        let keep = |bounds: &mut Vec<Bound>, bound: Bound| match bounds.as_mut_slice() {
            [.., x, y] if [x.a, y.a] == [a; 2] && [x.offset, y.offset] == [bound.offset; 2] => {
                *y = bound;
            }
            _ => bounds.push(bound),
        };
        for (b, &second) in (-128..).zip(&seconds) {
            let output = spec.output.apply(spec.multiplier.apply(first.wrapping_add(second)));
            let floor = (i64::from(output) << shift) - a * slopes[0] - b * slopes[1];
            let ceiling = floor + (1 << shift) - 1;
            if output > spec.output.min && floor >= least - SLACK {
                least = least.max(floor);
                keep(&mut floors, Bound { a, b, offset: floor });
            }
            if output < spec.output.max && ceiling <= greatest + SLACK {
                greatest = greatest.min(ceiling);
                keep(&mut ceilings, Bound { a, b, offset: ceiling });
            }
        }
    }
    floors.retain(|bound| bound.offset >= least - SLACK);
    ceilings.retain(|bound| bound.offset <= greatest + SLACK);
    [floors, ceilings]
}

#[cfg(test)]
mod tests {
    use dunnock_core::Multiplier;

    use super::*;

    fn spec(scales: [f64; 3], zero_points: [i32; 3], [min, max]: [i32; 2]) -> AddSpec {
        let common = 2.0 * scales[0].max(scales[1]);
        AddSpec {
            zero_points: [zero_points[0], zero_points[1]],
            multipliers: [0, 1].map(|input| Multiplier::from_real(scales[input] / common)),
            multiplier: Multiplier::from_real(
                common / f64::from(1 << AddSpec::HEADROOM) / scales[2],
            ),
            output: OutputRange { zero_point: zero_points[2], min, max },
        }
    }

    fn assert_exact(spec: &AddSpec) {
        let form = LinearAdd::find(spec).unwrap_or_else(|| panic!("no form for {spec:?}"));
        for (a, first) in (-128..).zip(rescaled(spec, 0)) {
            for (b, second) in (-128..).zip(rescaled(spec, 1)) {
                let sum = a * form.slopes[0] + b * form.slopes[1] + form.offset;
                let expected = spec.output.apply(spec.multiplier.apply(first + second));
                assert_eq!((sum >> form.shift).clamp(spec.output.min, spec.output.max), expected);
            }
        }
    }

    #[test]
    fn ordinary_scales_have_an_exact_form_under_any_clamp() {
        for step in 0..24 {
            let scales = [0.0213, 0.004 + 0.00371 * f64::from(step), 0.0571];
            let zero_point = 100 - 9 * step;
            let clamp = [[-128, 127], [zero_point, 127], [zero_point, zero_point + 20]];
            assert_exact(&spec(scales, [-128, 5 * step, zero_point], clamp[step as usize % 3]));
        }
    }

    #[test]
    fn ties_round_away_from_zero() {
        assert_exact(&spec([0.5, 0.5, 1.0], [3, -7, 11], [-128, 127]));
        assert_exact(&spec([0.5, 0.25, 1.0], [0, 0, 0], [-128, 127]));
    }

    #[test]
    fn a_steep_sum_takes_a_smaller_shift() {
        let steep = spec([0.31, 0.17, 0.013], [9, -20, 0], [-128, 127]);
        assert_exact(&steep);
        assert_eq!(LinearAdd::with_shift(&steep, 22), None);
    }
}
