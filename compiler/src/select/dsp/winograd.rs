//! Convolutions by Winograd's F(2, 3), which trades flash for a third of the multiplications.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::loops::winograd_s8::PLANES;
use dunnock_kernels::tuned::dsp::loops::{self, Transform, widen};
use dunnock_kernels::tuned::dsp::stream::GROUP;
use dunnock_kernels::tuned::dsp::{Blocks, Form, Values, Winograd};

use super::blocks::Whole;
use super::requantize::Fitted;
use super::stream::Stream;
use super::{blocks, clamp, clamp_cycles, gemm};
use crate::select::{Candidate, ConvSpec, Units};
use crate::target::{Target, Timing};
use crate::task::Cost;

/// The weights take twice the flash. With so many pixels, each further byte saves about 30 cycles.
const MIN_PIXELS: usize = 128;
/// The halfwords of the planes that are offered.
const PLANE_SIZES: [usize; 2] = [200, Transform::MAX_PLANE];
/// The cycles of a band, of a block in it, of a strip, and of each edge of a strip.
const BAND_CYCLES: f64 = 130.0;
const BLOCK_CYCLES: f64 = 90.0;
const STRIP_CYCLES: f64 = 270.0;
const EDGE_CYCLES: f64 = 70.0;
/// The cycles to transform one channel of a column.
const TRANSFORM_CYCLES: f64 = 8.3;

pub fn candidates(spec: &ConvSpec, target: &Target) -> Vec<Candidate> {
    let Window { rows, columns } = spec.window;
    let (inputs, outputs) = (spec.input_channels, spec.filters.channels.len());
    let suits = (rows.filter, rows.stride, rows.dilation, columns.dilation) == (3, 1, 1, 1)
        && spec.groups == 1
        && inputs.is_multiple_of(4)
        && outputs.is_multiple_of(GROUP)
        && spec.window.pixels() >= MIN_PIXELS
        // The M7's own order of the direct loop is as quick.
        && target.timing != Timing::M7;
    let in_form = |form| Stream::in_form(&spec.filters, outputs, form, false);
    let fits = |stream: &Stream| {
        stream.channels.iter().all(|channel| has_room(channel, spec.filters.input_zero_point))
    };
    let forms = [Form::Rectified, Form::Signed].into_iter().filter(|_| suits);
    let Some(stream) = forms.filter_map(in_form).find(fits) else { return Vec::new() };

    let packed = pack(spec, &stream);
    let ways = Whole::plain(outputs, packed.len()).ways(spec.window.pixels(), target).into_iter();
    let mut strips = Vec::from(PLANE_SIZES.map(|plane| strip(columns, plane / inputs)));
    strips.dedup();
    let ways = ways.flat_map(|blocks| strips.iter().map(move |&strip| (blocks, strip)));
    ways.filter_map(|(blocks, strip)| candidate(spec, (&stream, &packed), blocks, strip, target))
        .collect()
}

/// Whether twice a channel's sum fits a word, whatever the planes hold.
fn has_room(channel: &Fitted, zero_point: i32) -> bool {
    let size: i64 = channel.weights.iter().map(|&weight| i64::from(weight).abs()).sum();
    i64::from(channel.folded_start(zero_point)).abs() + 384 * size < 1 << 30
}

/// The outputs in even strips that each read at most `widest` columns, or else two.
fn strip(Axis { output, filter, stride, .. }: Axis, widest: usize) -> usize {
    let (pairs, longest) =
        (output.div_ceil(2), (widest.saturating_sub(filter) / stride).div_ceil(2));
    2 * pairs.div_ceil(pairs.div_ceil(longest.max(1)))
}

fn pack(spec: &ConvSpec, stream: &Stream) -> Vec<u8> {
    let depth = spec.window.columns.filter * spec.input_channels;
    let order = Vec::from_iter((0..depth).map(|index| widen::source(index, depth, false)));
    let mut bytes = Vec::new();
    for (index, group) in stream.channels.chunks(GROUP).enumerate() {
        let starts = group.iter().map(|it| it.folded_start(spec.filters.input_zero_point) * 2);
        bytes.extend(starts.flat_map(i32::to_le_bytes));
        for sign in [1, -1] {
            for step in order.chunks(2) {
                for Fitted { weights, .. } in group {
                    let [f, g, h] = [0, 1, 2].map(|row| &weights[row * depth..]);
                    let sum =
                        |&at: &usize| i16::from(f[at]) + sign * i16::from(g[at]) + i16::from(h[at]);
                    bytes.extend(step.iter().map(sum).flat_map(i16::to_le_bytes));
                }
            }
        }
        for row in [2, 0] {
            let order = Vec::from_iter(order.iter().map(|at| Some(row * depth + at)));
            let direct = stream.pack(index * GROUP..(index + 1) * GROUP, &order);
            bytes.extend(&direct[size_of::<[i32; GROUP]>()..]);
        }
    }
    bytes
}

fn candidate(
    spec: &ConvSpec,
    (stream, packed): (&Stream, &[u8]),
    blocks: Blocks,
    strip: usize,
    target: &Target,
) -> Option<Candidate> {
    let ConvSpec { window, input_channels: inputs, ref filters, .. } = *spec;
    let (Axis { output: width, filter, stride, .. }, outputs) =
        (window.columns, filters.channels.len());
    let plane = ((strip - 1) * stride + filter) * inputs;
    let shape = loops::Winograd {
        steps: filter * inputs / 2,
        distance: stride * inputs,
        plane,
        format: stream.format,
    };
    let (clamp, whole) =
        (clamp(filters.output, Values::Int8, target), Whole::plain(outputs, packed.len()));
    let kernel = Winograd {
        window,
        channels: [inputs, outputs],
        zero_point: filters.input_zero_point as i8,
        blocks,
        strip,
        transform: Transform { plane }.on_host()?,
        winograd: shape.on_host()?,
        clamp,
    };

    let (count, passes) = (blocks.count as f64, (PLANES * shape.steps / shape.body()) as f64);
    let group =
        62.0 * shape.steps as f64 + 5.0 * passes + 150.0 + 16.0 * gemm::output_cycles(shape.format);
    let pair = (outputs / GROUP) as f64 * group + 22.0 * count + whole.pair_stalls(blocks, target);
    let strips = (width / 2 * 2).div_ceil(strip) + width % 2;
    let columns = width * stride + strips * filter.saturating_sub(stride);
    let edges = if window.columns.padding > 0 { 2.0 * EDGE_CYCLES } else { 0.0 };
    let gather =
        TRANSFORM_CYCLES * (columns * inputs) as f64 + STRIP_CYCLES * strips as f64 + edges;
    Some(Candidate {
        kernel: Rc::new(kernel),
        units: Units::RowRuns(2),
        cost: Cost {
            per_band: BAND_CYCLES
                + BLOCK_CYCLES * count
                + 0.4 * plane as f64
                + whole.copy_cycles(blocks, target),
            per_unit: width.div_ceil(2) as f64 * pair
                + count * gather
                + clamp_cycles(clamp) * (2 * width * outputs) as f64,
            granule: 1,
        },
        constants: vec![packed.to_vec()],
        scratch_bytes: blocks::scratch_bytes(blocks) + (2 * PLANES + 1) * plane,
    })
}
