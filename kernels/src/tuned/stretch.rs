//! Cuts an axis into runs of outputs that meet the same padding.

use crate::base::Axis;

/// Neighbouring outputs along an axis whose windows have the same taps inside the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// The number of outputs.
    pub outputs: usize,
    /// The first of the taps.
    pub first_tap: usize,
    /// Their number.
    pub taps: usize,
    /// The input under the first tap of the first output.
    pub position: usize,
}

impl Stretch {
    /// The longest stretch that starts at `output`, or `None` if that has no tap inside the input.
    /// It may reach past the last output.
    #[inline]
    pub fn at(axis: &Axis, output: usize) -> Option<Self> {
        let Axis { input, filter, stride, dilation, padding, .. } = *axis;
        let start = output.wrapping_mul(stride);
        let before = padding.saturating_sub(start);
        let first_tap = before.wrapping_add(dilation).wrapping_sub(1).checked_div(dilation)?;
        let position = axis.position(output, first_tap).filter(|_| first_tap < filter)?;
        let after = input.wrapping_sub(1).wrapping_sub(position);
        let further = (after / dilation).min(filter.wrapping_sub(1).wrapping_sub(first_tap));
        // The window can move until its last tap leaves the input, or the one before its first enters.
        let mut slack = after.wrapping_sub(further.wrapping_mul(dilation));
        if first_tap > 0 {
            slack = slack.min(dilation.wrapping_sub(1).wrapping_sub(position));
        }
        let outputs = slack.checked_div(stride)?.wrapping_add(1);
        Some(Self { outputs, first_tap, taps: further.wrapping_add(1), position })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_is_all_the_next_outputs_with_the_same_taps() {
        for case in 0..6 * 4 * 3 * 4 * 7 {
            let [input, filter, stride, dilation] =
                [case % 6, case / 6 % 4, case / 24 % 3, case / 72 % 4].map(|index| index + 1);
            let axis = Axis { input, output: 20, filter, stride, dilation, padding: case / 288 };
            let taps =
                |output| (0..filter).filter(move |&tap| axis.position(output, tap).is_some());
            for output in 0..8 {
                let expected = taps(output).next().map(|first_tap| Stretch {
                    outputs: (output..).take_while(|&next| taps(next).eq(taps(output))).count(),
                    first_tap,
                    taps: taps(output).count(),
                    position: axis.position(output, first_tap).unwrap(),
                });
                assert_eq!(Stretch::at(&axis, output), expected, "{axis:?} at {output}");
            }
        }
    }
}
