//! Steers accumulators to the points where an output steps from one value to the next.

use dunnock_core::Multiplier;
use fastrand::Rng;

use super::{Layer, Types};

/// A weighted layer's numbers.
pub struct Filters {
    /// For each output channel: row, column, input channel of its group.
    pub rows: Vec<Vec<i8>>,
    pub biases: Vec<i64>,
    pub multipliers: Vec<Multiplier>,
    pub types: Types,
    pub input_zero_point: i32,
    /// The least and greatest output, less the zero point.
    pub range: (i32, i32),
}

/// An input element and the weight that it meets.
type Term = (usize, i64);

impl Filters {
    /// Sets each bias so that the channel's middle pixel of `image` lies beside a step.
    pub fn aim_biases(&mut self, layer: &Layer, image: &[i32], rng: &mut Rng) {
        for channel in 0..self.rows.len() {
            let sum =
                self.sum(channel, &self.terms(layer, layer.window().pixels() / 2, channel), image);
            if let Some(target) = self.target(channel, sum, rng) {
                self.biases[channel] += target - sum;
            }
        }
    }

    /// Changes `image` so that, at each pixel, some channel lies beside a step. Inputs that an
    /// aimed output has read are left alone from then on.
    pub fn aim_inputs(&self, layer: &Layer, image: &mut [i32], rng: &mut Rng) {
        let greatest = i64::from(self.types.greatest());
        let mut settled = vec![false; image.len()];
        let groups = layer.input[2] / layer.group_inputs();
        let group_outputs = self.rows.len() / groups;
        for pixel in 0..layer.window().pixels() {
            for group in 0..groups {
                let channel = group * group_outputs + rng.usize(..group_outputs);
                let terms = self.terms(layer, pixel, channel);
                let sum = self.sum(channel, &terms, image);
                let mut missing = self.target(channel, sum, rng).unwrap_or(sum) - sum;
                for &(index, weight) in &terms {
                    if !std::mem::replace(&mut settled[index], true) && weight != 0 {
                        let before = i64::from(image[index]);
                        let after = (before + missing / weight).clamp(!greatest, greatest);
                        image[index] = after as i32;
                        missing -= (after - before) * weight;
                    }
                }
            }
        }
    }

    /// Gives the middle pixel's first two channels the largest or smallest sums that they can have.
    pub fn saturate(&self, layer: &Layer, image: &mut [i32], largest: bool) {
        let greatest = self.types.greatest();
        for channel in 0..self.rows.len().min(2) {
            for (index, weight) in self.terms(layer, layer.window().pixels() / 2, channel) {
                image[index] = if (weight > 0) == largest { greatest } else { !greatest };
            }
        }
    }

    /// The accumulator just below or just above an unclamped step near `sum`.
    fn target(&self, channel: usize, sum: i64, rng: &mut Rng) -> Option<i64> {
        let multiplier = self.multipliers[channel];
        let mut fraction = multiplier.fraction().to_num::<f64>();
        if self.types == Types::Int16 {
            fraction = (fraction * 32768.0).round().min(32767.0) / 32768.0;
        }
        let real = fraction * 2f64.powi(multiplier.shift());
        let level = self.rescale(channel, sum).clamp(self.range.0 + 1, self.range.1);
        let guess = (f64::from(level) - 0.5) / real;
        let guess = (guess.abs() < self.types.greatest_bias()).then_some(guess as i64)?;
        let first = (guess - 3..guess + 4).find(|&sum| self.rescale(channel, sum) >= level)?;
        Some(first - i64::from(rng.i32(0..2)))
    }

    fn rescale(&self, channel: usize, sum: i64) -> i32 {
        match self.types {
            Types::Int16 => self.multipliers[channel].apply_wide(sum),
            _ => self.multipliers[channel].apply(sum as i32),
        }
    }

    fn sum(&self, channel: usize, terms: &[Term], image: &[i32]) -> i64 {
        let product =
            |&(index, weight): &Term| i64::from(image[index] - self.input_zero_point) * weight;
        self.biases[channel] + terms.iter().map(product).sum::<i64>()
    }

    fn terms(&self, layer: &Layer, pixel: usize, channel: usize) -> Vec<Term> {
        let (window, depth, [height, width, channels]) =
            (layer.window(), layer.group_inputs(), layer.input);
        let first_channel = channel / (self.rows.len() * depth / channels) * depth;
        let (rows, columns) = (window.rows, window.columns);
        let mut terms = Vec::new();
        for (tap, weights) in self.rows[channel].chunks(depth).enumerate() {
            let y = pixel / columns.output * rows.stride + tap / columns.filter * rows.dilation;
            let x =
                pixel % columns.output * columns.stride + tap % columns.filter * columns.dilation;
            let (y, x) = (y.wrapping_sub(rows.padding), x.wrapping_sub(columns.padding));
            if y < height && x < width {
                let first = (y * width + x) * channels + first_channel;
                terms.extend((first..).zip(weights.iter().map(|&weight| i64::from(weight))));
            }
        }
        terms
    }
}

#[cfg(test)]
mod tests {
    use super::super::build::Draw;
    use super::*;

    #[test]
    fn most_aimed_pixels_would_show_an_error_of_one() {
        let layers = [Layer::conv([9, 9, 16], [3, 3], 8), Layer::depthwise([9, 9, 1], [3, 3], 1)];
        for layer in layers.map(|layer| layer.valid().linear()) {
            let mut draw = Draw::new(&layer);
            let (filters, _) = draw.filters();
            let beside_steps = |image: &[i32]| {
                let beside = |pixel: usize, channel: usize| {
                    let sum = filters.sum(channel, &filters.terms(&layer, pixel, channel), image);
                    filters.rescale(channel, sum - 1) != filters.rescale(channel, sum + 1)
                };
                (0..49).filter(|&pixel| (0..layer.outputs()).any(|c| beside(pixel, c))).count()
            };
            let mut image = draw.image();
            let by_chance = beside_steps(&image);
            filters.aim_inputs(&layer, &mut image, &mut Rng::with_seed(1));
            let aimed = beside_steps(&image);
            assert!(by_chance < 5 && aimed > 25, "{by_chance} by chance and {aimed} aimed, of 49");
        }
    }
}
