//! Convolutions, depthwise convolutions and pools.

use std::rc::Rc;

use bytemuck::cast_slice;
use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::Stretch;
use dunnock_kernels::tuned::float::loops::windows_f32::Steps;
use dunnock_kernels::tuned::float::loops::{Fold, Windows};
use dunnock_kernels::tuned::float::{Clamp, Unit, Windowed};

use super::{clamp, in_groups, padded};
use crate::ir::reduce::Pooling;
use crate::select::{
    Candidate, ConvSpec, DepthwiseSpec, FloatFilters, Numbers, Units, WidePoolSpec, WideRange,
};
use crate::task::{Cost, literal, variants};

literal!(tuned::float::Windowed { window, input_channels, steps, part, block, body, tail });
literal!(tuned::float::loops::Windows { unit, fold, width, clamp });
literal!(tuned::float::loops::windows_f32::Steps { input, output, tap, depth, filter_row, filter });
variants!(tuned::float::loops::Fold);

/// The weights that a cache is trusted with.
const CACHED_BYTES: usize = 8192;
/// The cycles to find a rectangle of pixels and call the loop on it.
const CALL_CYCLES: f64 = 330.0;

pub fn conv(spec: &ConvSpec<Numbers>, unit: Unit) -> Option<Candidate> {
    let ConvSpec { window, input_channels, groups, filters: Numbers::Float(ref filters) } = *spec
    else {
        return None;
    };
    let adjoin = groups == 1 && window.columns.extent() == window.columns.filter;
    let fold = if adjoin { Fold::Conv } else { Fold::SpacedConv };
    Layer { window, input_channels, outputs: filters.biases.len(), groups, fold, unit }
        .weighted(filters)
}

pub fn depthwise(spec: &DepthwiseSpec<Numbers>, unit: Unit) -> Option<Candidate> {
    let DepthwiseSpec { window, input_channels, multiplier, filters: Numbers::Float(ref filters) } =
        *spec
    else {
        return None;
    };
    let (fold, groups) =
        if multiplier == 1 { (Fold::Depthwise, 1) } else { (Fold::SpacedConv, input_channels) };
    Layer { window, input_channels, outputs: filters.biases.len(), groups, fold, unit }
        .weighted(filters)
}

pub fn pool(
    &WidePoolSpec { window, channels, pooling, range }: &WidePoolSpec,
    unit: Unit,
) -> Option<Candidate> {
    let WideRange::Float32(min, max) = range else { return None };
    let fold = match pooling {
        Pooling::Max => Fold::Maximum,
        Pooling::Average => Fold::Mean,
        Pooling::L2 => return None,
    };
    Layer { window, input_channels: channels, outputs: channels, groups: 1, fold, unit }
        .candidate(Clamp { min, max })
}

#[derive(Clone, Copy)]
struct Layer {
    window: Window,
    input_channels: usize,
    outputs: usize,
    groups: usize,
    fold: Fold,
    unit: Unit,
}

impl Layer {
    fn part(self) -> usize {
        self.outputs / self.groups
    }

    fn width(self) -> usize {
        self.part().min(Windows::greatest_width(self.unit))
    }

    /// The inputs that a channel reads at one tap.
    fn depth(self) -> usize {
        if self.fold.is_conv() { self.input_channels / self.groups } else { 1 }
    }

    fn weighted(self, filters: &FloatFilters) -> Option<Candidate> {
        let length = self.window.taps() * self.depth();
        let parts = filters.weights.chunks(self.part() * length);
        let weights = parts.flat_map(|part| in_groups(part, length, self.width()));
        let constants = vec![
            padded(weights, self.unit.overread(self.part())),
            cast_slice(&filters.biases).to_vec(),
        ];
        Some(Candidate { constants, ..self.candidate(clamp(filters.range))? })
    }

    fn candidate(self, clamp: Clamp) -> Option<Candidate> {
        let Self {
            window: window @ Window { rows, columns },
            input_channels,
            outputs,
            fold,
            unit,
            ..
        } = self;
        let stretches = [stretches(&rows)?, stretches(&columns)?];
        let (part, width, depth) = (self.part(), self.width(), self.depth());
        let (row, weighted) = (columns.input * input_channels, usize::from(fold.is_weighted()));
        // A step that is never taken may be too large for the target's `usize`.
        let step = |count: usize, pixels: usize| if count > 1 { pixels } else { 1 };
        let steps = Steps {
            input: [
                step(rows.output, rows.stride) * row,
                step(columns.output, columns.stride) * input_channels,
            ],
            output: [columns.output * outputs, outputs],
            tap: [
                step(rows.filter, rows.dilation) * row,
                step(columns.filter, columns.dilation) * input_channels,
            ],
            depth,
            filter_row: weighted * columns.filter * depth,
            filter: weighted * window.taps() * depth,
        };
        let block = (CACHED_BYTES / (4 * width * steps.filter).max(1)).clamp(1, part / width);
        let routine = |width| Windows { unit, fold, width, clamp }.on_host();
        let (body, tail) = (routine(width)?, routine(part % width));

        let sweeps =
            (self.groups * ((part / width).div_ceil(block) + usize::from(tail.is_some()))) as f64;
        let calls = CALL_CYCLES * sweeps * stretches[1] as f64;
        let groups = (self.groups * part.div_ceil(width)) as f64;
        let granule = if unit == Unit::Fpu { 4 } else { 3 };
        let per_unit = groups * self.group_cycles()
            + calls * (stretches[0] - 1) as f64 / window.pixels() as f64;
        Some(Candidate {
            kernel: Rc::new(Windowed { window, input_channels, steps, part, block, body, tail }),
            units: Units::Pixels,
            cost: Cost { per_band: 100.0 + calls, per_unit, granule: granule.min(window.pixels()) },
            constants: Vec::new(),
            scratch_bytes: 0,
        })
    }

    /// The cycles of one pixel's group of channels, in a full tile.
    fn group_cycles(self) -> f64 {
        let (width, vectors) = (self.width() as f64, self.width().div_ceil(4) as f64);
        let (input, output) = match (self.unit, self.fold) {
            (Unit::Fpu, Fold::Conv | Fold::SpacedConv) => (2.0 + 2.25 * width, 6.0 * width),
            (Unit::Fpu, Fold::Depthwise) => (3.0 + 3.25 * width, 6.0 * width),
            (Unit::Fpu, Fold::Maximum) => (3.0 + 5.0 * width, 6.0 * width),
            (Unit::Fpu, Fold::Mean) => (3.0 + 2.0 * width, 19.0 * width),
            (Unit::Helium, Fold::Maximum | Fold::Mean) => (1.5 + 2.0 * vectors, 8.0 * vectors),
            (Unit::Helium, _) => (0.7 + 4.0 * vectors, 10.0 * vectors),
        };
        let Window { rows, columns } = self.window;
        let [rows, columns] = [rows, columns].map(mean_taps);
        16.0 + output + rows * (5.0 + input * columns * self.depth() as f64)
    }
}

/// The stretches along an axis, unless a window lies wholly in the padding.
fn stretches(axis: &Axis) -> Option<usize> {
    let (mut output, mut count) = (0, 0);
    while output < axis.output {
        (output, count) = (output + Stretch::at(axis, output)?.outputs, count + 1);
    }
    Some(count)
}

/// The taps of a window that are inside the input, on average.
fn mean_taps(axis: Axis) -> f64 {
    let taps = (0..axis.output).filter_map(|output| Stretch::at(&axis, output)).map(|it| it.taps);
    taps.sum::<usize>() as f64 / axis.output as f64
}
