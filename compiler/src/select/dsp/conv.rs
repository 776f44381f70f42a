//! Convolutions: the layout of the scratch, the length of a strip, and the order of the weights.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::loops::{Gemv, Im2col, widen};
use dunnock_kernels::tuned::dsp::stream::Format;
use dunnock_kernels::tuned::dsp::{Blocks, Conv, Values};

use super::blocks::Whole;
use super::stream::Stream;
use super::{blocks, clamp, clamp_cycles, gemm, wide_loads, words_would_fault};
use crate::select::{Candidate, ConvSpec, Numbers, Units, as_line};
use crate::target::Target;
use crate::task::Cost;

/// The loop for a pixel that is left over is kept short.
const GEMV_UNROLL: u8 = 4;
/// The cycles of a strip that do not depend on its length.
const STRIP_CYCLES: f64 = 230.0;
/// The same for a pair of pixels.
const PAIR_CYCLES: f64 = 13.0;
/// The same for widening one patch, and for each of its rows.
const PATCH_CYCLES: (f64, f64) = (200.0, 16.0);
/// A strip is long enough when what it costs to start is this share of the whole.
const STRIP_OVERHEAD: f64 = 0.015;

type Spec = ConvSpec<Numbers>;

pub fn candidates(spec: &Spec, target: &Target) -> Vec<Candidate> {
    let outputs = spec.filters.size().0 / spec.groups;
    let Some(stream) = Stream::new(&spec.filters, outputs) else { return Vec::new() };
    let layout = Layout::new(spec, stream.format.values, target);
    let order = layout.order();
    let pack = |group| stream.pack(group * outputs..(group + 1) * outputs, &order);
    let packed: Vec<u8> = (0..spec.groups).flat_map(pack).collect();
    let whole = Whole::of(&stream, outputs, layout.steps());
    let mut candidates = Vec::new();
    for layout in [layout].into_iter().chain(layout.in_phases()) {
        for blocks in whole.ways(spec.window.pixels(), target) {
            candidates.extend(candidate(
                spec,
                (stream.format, &packed),
                (whole, blocks),
                layout,
                target,
            ));
        }
    }
    candidates
}

fn candidate(
    spec: &Spec,
    (format, packed): (Format, &[u8]),
    (whole, blocks): (Whole, Blocks),
    layout: Layout,
    target: &Target,
) -> Option<Candidate> {
    let (filters, groups, values) = (&spec.filters, spec.groups, format.values);
    let (outputs, _) = filters.size();
    let group_outputs = outputs / groups;
    let Layout { window, line, input_channels, phases, column_step, window_step, .. } = layout;
    let Layout { channels, height, bytewise, .. } = layout;
    let pixel_bytes = input_channels * values.size();
    let input_step = column_step * pixel_bytes;
    let im2col =
        Im2col { channels, input_step, output_step: height, bytewise, values }.on_host()?;
    let (steps, wide_loads) = (layout.steps(), wide_loads(target));
    let shape = gemm::shape(steps, layout.distance(), group_outputs, format, target);
    let gemm = shape.on_host().filter(|_| window.columns.output > 1);
    let paired = gemm.is_some();
    let clamp = clamp(filters.output()?, values, target);

    let (count, pace) = (blocks.count as f64, gemm::pace(target));
    let stalls = whole.pair_stalls(blocks, target);
    let alone = gemm::single_cycles(&shape, group_outputs, target) + stalls;
    let pair = gemm::pair_cycles(&shape, group_outputs, target) + stalls;
    let in_pair = if paired { (pair + pace * PAIR_CYCLES * count) / 2.0 } else { alone };
    let per_pixel = count * layout.gather_cycles_per_pixel(target) + in_pair;
    let per_strip = count * (pace * STRIP_CYCLES + layout.gather_cycles_per_strip(target));
    let wanted = (per_strip / per_pixel / STRIP_OVERHEAD) as usize;
    let strip = if paired { layout.strip(wanted, spec) } else { 1 };

    // Each phase of a row ends its last strip, and perhaps with an odd pixel.
    let width = window.columns.output;
    let phase_extra = |phase| {
        let pixels = usize::div_ceil(width - phase, phases);
        per_strip * pixels.div_ceil(strip) as f64 + (alone - in_pair) * (pixels % 2) as f64
    };
    let row_extra: f64 = (0..phases).map(phase_extra).sum();
    let per_unit = (per_pixel + row_extra / width as f64) * groups as f64;
    let even = paired && (line && phases == 1 || width.is_multiple_of(2 * phases));
    let odd_pixel = if even { 0.0 } else { (alone - in_pair) / 2.0 };
    let per_group = (per_strip / 2.0 + odd_pixel) * phases as f64
        + pace * 100.0 * count
        + whole.copy_cycles(blocks, target);
    let widened = layout.scratch_bytes(if even { strip.next_multiple_of(2) } else { strip });
    let gemv = Gemv { depth: 2 * steps, widened: true, unroll: GEMV_UNROLL, format, wide_loads };
    let kernel = Conv {
        window,
        line,
        pixel_bytes,
        zero_point: filters.input_zero_point() as i16,
        groups,
        group_outputs,
        group_words: packed.len() / groups / 4,
        blocks,
        strip,
        phases,
        column_step,
        window_step,
        im2col,
        gemm,
        gemv: (!even).then_some(gemv.on_host()?),
        clamp,
    };
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: if spec.is_pointwise() { Units::Pointwise } else { Units::Pixels },
        cost: Cost {
            per_band: pace * 90.0 + per_group * groups as f64,
            per_unit: per_unit + clamp_cycles(clamp) * outputs as f64,
            granule: if even { 2 * phases } else { 1 },
        },
        constants: vec![packed.to_vec()],
        scratch_bytes: blocks::scratch_bytes(blocks) + widened,
    })
}

/// How a convolution's input is laid out in the scratch. The fields are those of [`Conv`].
#[derive(Clone, Copy)]
struct Layout {
    window: Window,
    line: bool,
    input_channels: usize,
    phases: usize,
    column_step: usize,
    window_step: Option<usize>,
    /// The input channels of a group.
    channels: usize,
    /// The halfwords of a widened column.
    height: usize,
    /// Whether pixels are widened one channel at a time.
    bytewise: bool,
    values: Values,
}

impl Layout {
    fn new(spec: &Spec, values: Values, target: &Target) -> Self {
        let (mut window, mut input_channels) = (spec.window, spec.input_channels);
        let Axis { input, output, filter, padding, .. } = window.columns;
        if spec.is_pointwise() {
            window = Window { rows: Axis::pointwise(window.pixels()), columns: Axis::pointwise(1) };
        } else if spec.groups == 1
            && (filter, window.columns.extent(), output, padding) == (input, input, 1, 0)
        {
            // A filter as wide as the image sees each row as one pixel.
            (window.columns, input_channels) = (Axis::pointwise(1), input_channels * input);
        }
        let line = as_line(window);
        let window = line.unwrap_or(window);

        let Axis { filter, stride, dilation, .. } = window.columns;
        let column_step = if filter == 1 { stride } else { dilation };
        let shares = stride.is_multiple_of(column_step) && stride / column_step <= filter;
        let channels = input_channels / spec.groups;
        // A halfword of padding is cheaper than unaligned loads only where a window is one column.
        let aligned = filter == 1 || target.strict_align;
        let height = (window.rows.filter * channels).next_multiple_of(if aligned { 2 } else { 1 });
        let window_step = shares.then_some(stride / column_step);
        Self {
            window,
            line: line.is_some(),
            input_channels,
            phases: 1,
            column_step,
            window_step,
            channels,
            height,
            bytewise: words_would_fault(channels, values, target),
            values,
        }
    }

    /// The layout whose strips skip to the next window that shares columns, if neighbours do not.
    fn in_phases(self) -> Option<Self> {
        let Axis { output, filter, stride, dilation, .. } = self.window.columns;
        let step = (1..filter).find(|step| (step * dilation).is_multiple_of(stride))?;
        let phases = step * dilation / stride;
        (2..=output / 2).contains(&phases).then_some(Self {
            phases,
            window_step: Some(step),
            ..self
        })
    }

    fn steps(&self) -> usize {
        (self.window.columns.filter * self.height).div_ceil(2)
    }

    /// The halfwords from one window to the next.
    fn distance(&self) -> usize {
        self.window_step.unwrap_or(self.window.columns.filter) * self.height
    }

    fn scratch_bytes(&self, pixels: usize) -> usize {
        (2 * (pixels - 1) * self.distance() + 4 * self.steps()).next_multiple_of(4)
    }

    /// The weight that each halfword of a window meets.
    fn order(&self) -> Vec<Option<usize>> {
        let (rows, columns) = (self.window.rows.filter, self.window.columns.filter);
        let weight = |index: usize| {
            let (column, row) = (index / self.height, index % self.height / self.channels);
            let channel = widen::source(
                index % self.height % self.channels,
                self.channels,
                self.bytewise || self.values != Values::Int8,
            );
            (row < rows && column < columns)
                .then(|| (row * columns + column) * self.channels + channel)
        };
        (0..2 * self.steps()).map(weight).collect()
    }

    /// An even number of pixels, up to `wanted`, whose scratch is small beside the layer's tensors.
    fn strip(&self, wanted: usize, spec: &Spec) -> usize {
        let Window { rows, columns } = spec.window;
        let inputs = rows.input * columns.input * spec.input_channels;
        let outputs = spec.window.pixels() * spec.filters.size().0;
        let budget = (inputs.max(outputs) * self.values.size() / 12).clamp(512, 1280);
        let affordable = 1 + budget.saturating_sub(self.scratch_bytes(1)) / (2 * self.distance());
        let longest = (wanted.next_multiple_of(2).min(affordable) & !1).max(2);
        // A row is cut evenly, and an odd one keeps its last pixel in the strip before it.
        let width = self.window.columns.output.div_ceil(self.phases);
        match width.div_ceil(longest) {
            _ if width <= longest + 1 => width,
            _ if self.line => longest,
            strips => width.div_ceil(strips).next_multiple_of(2),
        }
    }

    fn column_cycles(&self, target: &Target) -> f64 {
        gemm::widening_cycles(self.channels, self.bytewise, self.values, target)
            * self.window.rows.filter as f64
    }

    fn patch_cycles(&self, columns: usize, target: &Target) -> f64 {
        let fixed = PATCH_CYCLES.0 + PATCH_CYCLES.1 * self.window.rows.filter as f64;
        gemm::pace(target) * fixed + self.column_cycles(target) * columns as f64
    }

    fn gather_cycles_per_pixel(&self, target: &Target) -> f64 {
        match self.window_step {
            Some(step) => self.column_cycles(target) * step as f64,
            None => self.patch_cycles(self.window.columns.filter, target),
        }
    }

    fn gather_cycles_per_strip(&self, target: &Target) -> f64 {
        let shared = |step| self.patch_cycles(self.window.columns.filter - step, target);
        self.window_step.map_or(0.0, shared)
    }
}
