//! Rounds a channel's weights so that its sums, and not each weight, stay near the float model's.
//!
//! The weights are first fitted, by least squares, to give the float sums from the quantized inputs. Each is then
//! rounded in turn, and those still to come make up for its error as far as their inputs go together with its own.

use std::ops::Range;

use crate::eval::batch::in_parallel;

/// The most weights that make up for each other, as the work grows with its square.
pub const BLOCK: usize = 1024;

/// One output channel in integers.
pub struct Rounded {
    pub steps: Vec<i8>,
    pub scale: f32,
    /// What the bias must gain, for the sums to keep their mean.
    pub shift: f32,
}

/// The integers to round to.
#[derive(Clone, Copy)]
pub struct Grid {
    pub least: f32,
    pub greatest: f32,
    /// The scales to try, as shares of the one that clips nothing.
    pub shares: &'static [f32],
}

impl Grid {
    pub const INT8: Self = Self { least: -127.0, greatest: 127.0, shares: &[1.0, 0.98, 0.96] };
    pub const INT4: Self = Self {
        least: -8.0,
        greatest: 7.0,
        shares: &[1.05, 1.0, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5],
    };

    /// The greatest of a whole layer's weights lies further out than that of one channel.
    pub const INT4_FOR_ALL: Self = Self {
        shares: &[1.0, 0.9, 0.8, 0.7, 0.62, 0.55, 0.48, 0.42, 0.36, 0.3, 0.25, 0.2],
        ..Self::INT4
    };

    fn nearest(self, steps: f32) -> f32 {
        libm::roundf(steps).clamp(self.least, self.greatest)
    }

    fn scales(self, weights: &[f32], least: f32) -> impl Iterator<Item = f32> {
        let peak = weights.iter().fold(0f32, |peak, weight| peak.max(weight.abs()));
        self.shares.iter().map(move |share| (share * peak / self.greatest).max(least))
    }

    /// Rounds each weight by itself, with a scale of at least `least`.
    pub fn round(self, weights: &[f32], least: f32) -> Rounded {
        let error = |scale: &f32| {
            weights
                .iter()
                .map(|weight| (self.nearest(weight / scale) * scale - weight).powi(2))
                .sum::<f32>()
        };
        let scale = self
            .scales(weights, least)
            .min_by(|a, b| error(a).total_cmp(&error(b)))
            .unwrap_or(least);
        Rounded {
            steps: weights.iter().map(|weight| self.nearest(weight / scale) as i8).collect(),
            scale,
            shift: 0.0,
        }
    }
}

/// In eight lanes, which vectorizes and gives the same bits on every host.
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left_eights, left), (right_eights, right)) =
        (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0f32; 8];
    for (left, right) in left_eights.iter().zip(right_eights) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum::<f32>() + left.iter().zip(right).map(|(a, b)| a * b).sum::<f32>()
}

/// Takes the mean off, and returns it.
fn centre(column: &mut [f32]) -> f32 {
    let mean = (column.iter().map(|&it| f64::from(it)).sum::<f64>() / column.len() as f64) as f32;
    column.iter_mut().for_each(|value| *value -= mean);
    mean
}

/// What a group of channels reads, with a column for each weight.
pub struct Inputs {
    /// The quantized model's values, and what the float model's exceed them by. Both are centred.
    columns: Vec<Vec<f32>>,
    errors: Vec<Vec<f32>>,
    /// The means of the float values and of the quantized ones.
    means: [Vec<f32>; 2],
    /// The weights, from those with the quietest inputs up.
    order: Vec<usize>,
    /// Runs of `order`, each with the rows of its covariance's upper Cholesky factor, from their diagonal on.
    blocks: Vec<(Range<usize>, Vec<Vec<f32>>)>,
}

impl Inputs {
    pub fn new(mut errors: Vec<Vec<f32>>, mut columns: Vec<Vec<f32>>) -> Self {
        let means = [&mut errors, &mut columns]
            .map(|all| all.iter_mut().map(|column| centre(column)).collect());
        for (errors, column) in errors.iter_mut().zip(&columns) {
            errors.iter_mut().zip(column).for_each(|(error, value)| *error -= value);
        }
        let (powers, mut order) = (
            Vec::from_iter(columns.iter().map(|it| dot(it, it))),
            Vec::from_iter(0..columns.len()),
        );
        order.sort_by(|&a, &b| powers[a].total_cmp(&powers[b]));
        let mean_power = (powers.iter().sum::<f32>() / powers.len() as f32).max(1e-20);
        let block = |start: usize| {
            let (span, patches) = (start..order.len().min(start + BLOCK), columns[0].len());
            let own = &order[span.clone()];
            let mut rows = in_parallel(own.len(), own.len() * patches / 2, |row| {
                Vec::from_iter(
                    own[row..].iter().map(|&other| dot(&columns[own[row]], &columns[other])),
                )
            });
            // With few patches for their length, much of what goes together does so by chance.
            let doubt = own.len() as f32 / patches as f32;
            rows.iter_mut().for_each(|row| {
                row[0] += DOUBT * doubt * (row[0] + mean_power) + DAMPING * mean_power
            });
            (span, factor(rows))
        };
        let blocks = (0..order.len()).step_by(BLOCK).map(block).collect();
        Self { columns, errors, means, order, blocks }
    }

    /// The work of [`round`](Self::round), in multiplications.
    pub fn work(&self) -> usize {
        self.order.len() * (2 * self.columns[0].len() + self.order.len().min(BLOCK))
    }

    /// Rounds one channel's weights, with a scale of at least `least`.
    pub fn round(&self, weights: &[f32], grid: Grid, least: f32) -> Rounded {
        let fitted = self.fit(weights);
        let tries =
            grid.scales(&fitted, least).map(|scale| (self.round_with(&fitted, grid, scale), scale));
        let ((_, in_order), scale) =
            tries.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).expect("a grid has scales");
        let mut steps = vec![0f32; weights.len()];
        self.order.iter().zip(in_order).for_each(|(&at, step)| steps[at] = step);
        let shift = dot(weights, &self.means[0]) - scale * dot(&steps, &self.means[1]);
        Rounded { steps: steps.into_iter().map(|step| step as i8).collect(), scale, shift }
    }

    /// The weights, in [`order`](Self::order), that come nearest to the float sums.
    fn fit(&self, weights: &[f32]) -> Vec<f32> {
        let mut fitted = Vec::new();
        for (span, factor) in &self.blocks {
            let (own, mut missed) = (&self.order[span.clone()], vec![0f32; self.columns[0].len()]);
            for &at in own {
                missed
                    .iter_mut()
                    .zip(&self.errors[at])
                    .for_each(|(sum, error)| *sum += weights[at] * error);
            }
            let changes =
                solve(factor, own.iter().map(|&at| dot(&self.columns[at], &missed)).collect());
            fitted.extend(own.iter().zip(changes).map(|(&at, change)| weights[at] + change));
        }
        fitted
    }

    /// The squared error of the sums, and the steps. The loudest inputs go first, as they have the most to follow.
    fn round_with(&self, fitted: &[f32], grid: Grid, scale: f32) -> (f32, Vec<f32>) {
        let (mut loss, mut steps, mut errors) =
            (0.0, vec![0f32; fitted.len()], vec![0f32; fitted.len()]);
        for (span, factor) in &self.blocks {
            for (at, row) in span.clone().zip(factor).rev() {
                let wanted = fitted[at] - dot(&row[1..], &errors[at + 1..span.end]) / row[0];
                steps[at] = grid.nearest(wanted / scale);
                errors[at] = steps[at] * scale - fitted[at];
                loss += (row[0] * (steps[at] * scale - wanted)).powi(2);
            }
        }
        (loss, steps)
    }
}

/// What is added to a variance: so much of the mean one, and so much for each weight per patch.
const DAMPING: f32 = 0.002;
const DOUBT: f32 = 0.25;

/// Cholesky's factor of a positive definite matrix. Both are rows from their diagonal on.
fn factor(mut rows: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    for index in 0..rows.len() {
        let (row, below) = rows[index..].split_first_mut().expect("the row is there");
        let root = row[0].max(f32::MIN_POSITIVE).sqrt();
        row.iter_mut().for_each(|value| *value /= root);
        for (offset, other) in (1..).zip(below) {
            other
                .iter_mut()
                .zip(&row[offset..])
                .for_each(|(value, above)| *value -= row[offset] * above);
        }
    }
    rows
}

/// The vector that the matrix with this `factor` turns into `values`.
fn solve(factor: &[Vec<f32>], mut values: Vec<f32>) -> Vec<f32> {
    for (index, row) in factor.iter().enumerate() {
        let value = values[index] / row[0];
        values[index..].iter_mut().zip(row).for_each(|(other, entry)| *other -= value * entry);
        values[index] = value;
    }
    for (index, row) in factor.iter().enumerate().rev() {
        values[index] = (values[index] - dot(&row[1..], &values[index + 1..])) / row[0];
    }
    values
}
