//! The inputs that a layer's weights multiply, for a spread of its outputs.

use dunnock_kernels::base::{Axis, Window};

use crate::base::Problem;
use crate::ir::{Op, Site};

/// The multiplications that one layer's statistics may take.
const WORK: usize = 1 << 30;
/// The fewest and the most patches that are used, of those that there are.
const PATCHES: [usize; 2] = [512, 32_768];

/// A layer as groups of output channels, each of which reads patches of its own.
pub struct Patches {
    pub groups: usize,
    /// The values of a patch.
    pub depth: usize,
    window: Window,
    channels: usize,
    /// The chosen outputs' pixels, counted over all images.
    chosen: Vec<usize>,
}

impl Patches {
    /// For a convolution or a dense layer, on so many samples.
    pub fn of(site: Site<'_>, samples: usize) -> Result<Option<Self>, Problem> {
        let (input, weights) = (site.input(0), site.input(1));
        let (window, channels, groups) = match &site.node.op {
            Op::Conv(conv) => (
                conv.window(site)?,
                input.shape[3],
                input.shape[3] / if conv.depthwise { 1 } else { weights.shape[3] },
            ),
            Op::Dense(_) => (
                Window { rows: Axis::pointwise(1), columns: Axis::pointwise(1) },
                weights.shape[1],
                1,
            ),
            _ => return Ok(None),
        };
        let (depth, images) = (
            window.taps() * channels / groups,
            samples * input.elements() / channels / (window.rows.input * window.columns.input),
        );
        let (all, work) = (
            images * window.pixels(),
            groups * depth * depth.min(super::rounding::BLOCK) / 2 + 2 * weights.elements(),
        );
        let count = (WORK / work).clamp(PATCHES[0], PATCHES[1]).min(all);
        // One from each stretch, at a place that keeps step with no row or image.
        let choose = |index: usize| {
            index * all / count
                + ((index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
                    % (all / count)
        };
        Ok(Some(Self { groups, depth, window, channels, chosen: (0..count).map(choose).collect() }))
    }

    /// For each position in a group's patches, its value in each of them.
    pub fn columns(&self, input: &[f32], group: usize) -> Vec<Vec<f32>> {
        let (Window { rows, columns }, inputs) = (self.window, self.channels / self.groups);
        let place = |axis: Axis, output: usize, tap: usize| {
            (output * axis.stride + tap * axis.dilation)
                .checked_sub(axis.padding)
                .filter(|&at| at < axis.input)
        };
        let mut all = Vec::with_capacity(self.depth);
        for tap in 0..self.window.taps() {
            let start = |&pixel: &usize| {
                let (image, row, column) = (
                    pixel / self.window.pixels(),
                    pixel / columns.output % rows.output,
                    pixel % columns.output,
                );
                let (row, column) = (
                    place(rows, row, tap / columns.filter)?,
                    place(columns, column, tap % columns.filter)?,
                );
                Some(
                    ((image * rows.input + row) * columns.input + column) * self.channels
                        + group * inputs,
                )
            };
            let starts = Vec::from_iter(self.chosen.iter().map(start));
            all.extend((0..inputs).map(|channel| {
                Vec::from_iter(
                    starts.iter().map(|start| start.map_or(0.0, |at| input[at + channel])),
                )
            }));
        }
        all
    }
}
