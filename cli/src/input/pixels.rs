//! The real values that a model wants for black and for white.

use anyhow::{Result, bail, ensure};
use dunnock_compiler::tooling::Port;

use super::array::Number;
use super::convert::{real_range, steps};

/// The values of black and of white.
type Range = (f64, f64);

/// What pictures are commonly scaled to for training.
const USUAL: [Range; 6] =
    [(0.0, 1.0), (-1.0, 1.0), (-0.5, 0.5), (0.0, 255.0), (-128.0, 127.0), (0.0, 65535.0)];

/// One range for all channels, or one each for red, green and blue.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranges(Vec<Range>);

/// How a tensor holds a picture.
#[derive(Clone, Copy)]
pub struct Layout {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    /// Whether each channel has a plane of its own.
    pub planar: bool,
}

impl Layout {
    pub fn of(shape: &[usize]) -> Option<Self> {
        let (height, width, channels, planar) = match *shape {
            [1, height, width, channels @ (1 | 3)] => (height, width, channels, false),
            [1, channels @ (1 | 3), height, width] => (height, width, channels, true),
            [1, height, width] | [height @ (2..), width] => (height, width, 1, false),
            [height, width, channels @ (1 | 3)] => (height, width, channels, false),
            _ => return None,
        };
        Some(Self { height, width, channels, planar })
    }

    /// The pixel and the channel of the tensor's value at `index`.
    pub fn locate(self, index: usize) -> (usize, usize) {
        let plane = self.height * self.width;
        match self.planar {
            true => (index % plane, index / plane % self.channels),
            false => (index / self.channels % plane, index % self.channels),
        }
    }
}

impl Ranges {
    /// Parses `--pixel-range`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let end = |end: &str| end.trim().parse().ok().filter(|end: &f64| end.is_finite());
        let range = |text: &str| {
            text.split_once("..").and_then(|(black, white)| end(black).zip(end(white)))
        };
        let ranges = text.split(',').map(range).collect::<Option<Vec<_>>>();
        ranges.filter(|ranges| matches!(ranges.len(), 1 | 3)).map(Self).ok_or(
            "write the values of black and white as in 0..1 or -1..1, or three such ranges with \
             commas for red, green and blue",
        )
    }

    /// The range that the model shows for levels up to `white`. `scope` is the `NAME=` for the
    /// option that this asks for otherwise.
    pub fn shown_by(port: &Port, white: f64, scope: &str) -> Result<Self> {
        if let Some(range) = shown_range(port, white) {
            return Ok(Self(vec![range]));
        }
        let option = format!("--pixel-range {scope}");
        let Some((low, high)) = steps(port).map(real_range) else {
            bail!(
                "the model does not show how its pictures were scaled for training; give the \
                 values of black and white, as in `{option}0..1`, `{option}-1..1` or `{option}0..255`"
            );
        };
        bail!(
            "the model takes values from {low} to {high}, which leaves open how its pictures were \
             scaled for training; give the values of black and white, as in `{option}0..1`, or \
             of each colour, as in `{option}-2.118..2.249,-2.036..2.429,-1.804..2.64`"
        )
    }

    /// Each black and white, as `dunnock::pixels` takes them.
    pub fn pairs(&self) -> Vec<(f32, f32)> {
        self.0.iter().map(|&(black, white)| (black as f32, white as f32)).collect()
    }

    /// The real values of `levels`, which are in the port's order and go up to `white`.
    pub fn apply(
        &self,
        levels: impl Iterator<Item = f64>,
        white: f64,
        port: &Port,
    ) -> Result<Vec<Number>> {
        let layout = Layout::of(&port.shape).filter(|layout| layout.channels == self.0.len());
        ensure!(
            self.0.len() == 1 || layout.is_some(),
            "`--pixel-range` has three ranges, but the input has no red, green and blue; give one"
        );
        let is_plain_integer = port.dtype.integer_range().is_some() && port.quantization.is_none();
        let real = |(index, level): (usize, f64)| {
            let (low, high) = self.0[layout.map_or(0, |layout| layout.locate(index).1)];
            let real = low + (high - low) * level / white;
            Number::Real(if is_plain_integer { real.round() } else { real })
        };
        Ok(levels.enumerate().map(real).collect())
    }
}

impl std::fmt::Display for Ranges {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ranges = self.0.iter().map(|&(low, high)| format!("{}..{}", low as f32, high as f32));
        formatter.write_str(&Vec::from_iter(ranges).join(","))
    }
}

/// Quantization is calibrated on the training pictures, so it spans their darkest and brightest value.
fn shown_range(port: &Port, white: f64) -> Option<Range> {
    let Some((dtype, affine)) = steps(port) else {
        let (least, greatest) = port.dtype.integer_range()?;
        return Some(if port.dtype.bits() <= 8 {
            (least as f64, greatest as f64)
        } else {
            (0.0, white)
        });
    };
    let (low, high) = real_range((dtype, affine));
    let (low, high, step) = (f64::from(low), f64::from(high), f64::from(affine.scale));
    if dtype.bits() > 8 {
        // Wider integers are symmetric, so 0..1 and -1..1 look the same.
        let reaches = |(black, white): &Range| (0.9..1.01).contains(&(high / white.max(-black)));
        let mut fitting = USUAL.into_iter().filter(reaches);
        return fitting.next().filter(|_| fitting.next().is_none());
    }
    let slack = 1.5 * step;
    let around =
        USUAL.into_iter().filter(|&(black, white)| black - slack <= low && high <= white + slack);
    let span = |(black, white): Range| white - black;
    let tightest = around.min_by(|&left, &right| span(left).total_cmp(&span(right)));
    let Some(usual) = tightest.filter(|&usual| high - low > span(usual) / 2.0) else {
        // Where a mean was taken off, each colour had its own.
        let has_colours = Layout::of(&port.shape).is_some_and(|layout| layout.channels == 3);
        return (!has_colours || low > -slack).then_some((low, high));
    };
    match span(usual) - (high - low) {
        // Each level is one integer. A float input is a step short if levels were divided by 256.
        short if short < slack && (port.quantization.is_some() || short > step / 2.0) => {
            Some((low, high))
        }
        // The calibration met no pure black or white.
        short => (short < span(usual) / 10.0).then_some(usual),
    }
}

#[cfg(test)]
mod tests {
    use dunnock_core::{Affine, DType};

    use super::super::names::tests::port;
    use super::*;

    /// What a float input shows, whose QUANTIZE was calibrated on `low..high`.
    fn shown(low: f32, high: f32, channels: usize) -> Option<Range> {
        let scale = (high - low) / 255.0;
        let quantized_as =
            Some((DType::Int8, Affine::new(scale, (-128.0 - low / scale).round() as i32)));
        shown_range(
            &Port { quantized_as, ..port("x", DType::Float32, &[1, 4, 4, channels]) },
            255.0,
        )
    }

    #[test]
    fn a_calibration_near_a_usual_range_shows_that_range() {
        for (black, white) in USUAL {
            for share in [1.0, 0.95] {
                assert_eq!(shown(black as f32, white as f32 * share, 3), Some((black, white)));
            }
        }
    }

    #[test]
    fn other_ranges_are_filled() {
        assert_eq!(shown(-1.0, 127.0 / 128.0, 3), Some((-1.0, 127.0 / 128.0)));
        assert_eq!(shown(0.0, 15.9375, 3), Some((0.0, 15.9375)));
        assert_eq!(shown(-0.5, 3.484375, 1), Some((-0.5, 3.484375)));
    }

    #[test]
    fn a_range_that_could_mean_several_scalings_shows_none() {
        assert_eq!(shown(-2.118, 2.64, 3), None);
        assert_eq!(shown(-123.68, 151.06, 3), None);
        assert_eq!(shown(0.0, 0.7, 1), None);
        assert_eq!(shown_range(&port("x", DType::Float32, &[1, 4, 4]), 255.0), None);

        let int16 = |high: f32| {
            let quantization = Some(Affine::new(high / 32767.0, 0));
            shown_range(&Port { quantization, ..port("x", DType::Int16, &[1, 4, 4]) }, 255.0)
        };
        assert_eq!([1.0, 255.0].map(int16), [None, Some((0.0, 255.0))]);
    }
}
