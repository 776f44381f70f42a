//! Convolutions.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::Routine;
use dunnock_kernels::tuned::helium::loops::{Gemm, Gemv, Im2col};
use dunnock_kernels::tuned::helium::{Conv, Limits, Pointwise, StripConv, VECTOR, Walk};

use super::stream::Packer;
use super::walk;
use crate::select::{Candidate, ConvSpec, Filters, Units, as_line, edge_share};
use crate::task::Cost;

/// The most input channels at which groups are also tried as one convolution with zero weights.
const MOST_MERGED_CHANNELS: usize = 16;
/// What it takes to start on a tile, besides the groups of channels.
const TILE_OVERHEAD: f64 = 100.0;
/// The part of that which a pointwise layer saves, as it gathers nothing.
const GATHER_OVERHEAD: f64 = 80.0;
/// What it takes to start on a group of channels.
const GROUP_OVERHEAD: f64 = 13.0;

pub fn candidates(spec: &ConvSpec) -> Vec<Candidate> {
    if spec.is_pointwise() && spec.groups == 1 {
        return pointwise(spec).into_iter().collect();
    }
    let merge = spec.groups > 1 && spec.input_channels <= MOST_MERGED_CHANNELS;
    let merged = merge.then(|| merge_groups(spec));
    let specs = [spec].into_iter().chain(&merged);
    specs.flat_map(|spec| [by_windows(spec), by_strips(spec)]).flatten().collect()
}

/// The same convolution as one group, whose filters are zero for the other groups' inputs.
fn merge_groups(spec: &ConvSpec) -> ConvSpec {
    let ConvSpec { window, input_channels, groups, ref filters } = *spec;
    let (inputs, outputs) = (input_channels / groups, filters.channels.len() / groups);
    let mut weights = vec![0; filters.weights.len() * groups];
    for (index, tap) in filters.weights.chunks(inputs).enumerate() {
        let group = index / window.taps() / outputs;
        weights[index * input_channels + group * inputs..][..inputs].copy_from_slice(tap);
    }
    ConvSpec { groups: 1, filters: Filters { weights, ..filters.clone() }, ..*spec }
}

/// The filters, packed for both loops.
struct Packed {
    gemm: Routine<Gemm>,
    gemv: Routine<Gemv>,
    limits: Limits,
    stream: Vec<u8>,
    per_tile: f64,
    per_pixel: f64,
}

/// Packs the filters for input vectors that hold `footprint` and are `step` apart.
fn pack(spec: &ConvSpec, footprint: Im2col, step: usize) -> Option<Packed> {
    let (depth, pitch) = (spec.filters.depth(), spec.filters.channels.len());
    let mut packer = Packer::new(&spec.filters)?;
    let channels = pitch / spec.groups;
    let shape = Gemm { depth, step, channels, pitch, form: packer.form };
    let (gemm, gemv, order) = (shape.on_host()?, shape.gemv().on_host()?, im2col_order(footprint));
    for group in Vec::from_iter(0..pitch).chunks(channels) {
        packer.push_rows(group, 4, &order);
    }
    let quads = channels.div_ceil(4) as f64;
    Some(Packed {
        gemm,
        gemv,
        limits: packer.limits,
        per_tile: TILE_OVERHEAD + quads * GROUP_OVERHEAD,
        per_pixel: quads * (7 * depth.div_ceil(VECTOR) + 11 + packer.surcharge()) as f64,
        stream: packer.bytes,
    })
}

fn pointwise(spec: &ConvSpec) -> Option<Candidate> {
    let run = spec.input_channels;
    let Packed { gemm, gemv, limits, stream, per_tile, per_pixel } =
        pack(spec, Im2col { rows: 1, columns: 1, run }, run)?;
    // Fewer than four channels are stored a byte at a time.
    let channels = gemm.shape().channels;
    let per_unit = per_pixel + if channels < 4 { 2.0 * channels as f64 } else { 0.0 };
    Some(Candidate {
        kernel: Rc::new(Pointwise { gemm, gemv, limits }),
        units: Units::Pointwise,
        cost: Cost { per_band: per_tile - GATHER_OVERHEAD, per_unit, granule: 2 },
        constants: vec![stream],
        scratch_bytes: 0,
    })
}

fn by_windows(spec: &ConvSpec) -> Option<Candidate> {
    let (walk, footprint) = gathering(spec);
    let reach = footprint.reach()?;
    let Packed { gemm, gemv, limits, stream, per_tile, per_pixel } =
        pack(spec, footprint, reach.depth)?;
    let per_pixel =
        per_pixel + im2col_cost(footprint, spec.input_channels, edge_share(spec.window));
    // Enough pixels to hide the tile's overhead, as far as the scratch allows.
    let wanted = ((50.0 * per_tile / per_pixel) as usize).min(spec.window.pixels());
    let tile = wanted.max(1).next_multiple_of(2).min(scratch_limit(spec) / reach.depth / 2 * 2);
    let (im2col, groups) = (footprint.on_host()?, spec.groups);
    Some(Candidate {
        kernel: Rc::new(Conv { walk, im2col, gemm, gemv, tile, groups, limits }),
        units: Units::Pixels,
        cost: Cost {
            per_band: groups as f64 * (90.0 + per_tile / 2.0),
            per_unit: groups as f64 * (per_pixel + per_tile / tile as f64),
            granule: 2,
        },
        constants: vec![stream],
        scratch_bytes: reach.scratch(tile),
    })
}

fn by_strips(spec: &ConvSpec) -> Option<Candidate> {
    let Window { rows, columns: across @ Axis { output: columns, filter, stride, .. } } =
        spec.window;
    if spec.groups > 1 || across.extent() > filter || stride >= filter || columns < 2 {
        return None;
    }
    let (strip, shared) =
        (Im2col { rows: rows.filter, columns: 1, run: spec.input_channels }, filter - stride);
    let reach = strip.reach()?;
    let Packed { gemm, gemv, limits, stream, per_tile, per_pixel } =
        pack(spec, Im2col { columns: filter, ..strip }, stride * reach.depth)?;
    let strips = Axis { output: columns * stride + shared, filter: 1, stride: 1, ..across };
    let window = Window { rows, columns: strips };

    // The fewest tiles to a row that the scratch allows, all about as long.
    let most = (scratch_limit(spec) / reach.depth - shared) / stride / 2 * 2;
    let tiles = columns.div_ceil(most);
    let tile = columns.div_ceil(tiles).next_multiple_of(2).min(columns);
    let copies = (columns * stride + tiles * shared) as f64
        * im2col_cost(strip, spec.input_channels, edge_share(window));
    let odd_pixel = (columns % 2) as f64 * (per_pixel / 3.0 + 40.0);
    let per_row = copies + tiles as f64 * per_tile + odd_pixel;
    let (walk, im2col) = (walk(window, spec.input_channels, &spec.filters), strip.on_host()?);
    Some(Candidate {
        kernel: Rc::new(StripConv {
            walk,
            im2col,
            gemm,
            gemv,
            tile,
            columns,
            stride,
            shared,
            limits,
        }),
        units: Units::Pixels,
        cost: Cost {
            per_band: 90.0 + per_tile / 2.0,
            per_unit: per_pixel + per_row / columns as f64,
            granule: 2,
        },
        constants: vec![stream],
        scratch_bytes: reach.scratch(tile * stride + shared),
    })
}

/// How to gather a window in the fewest and longest runs.
fn gathering(spec: &ConvSpec) -> (Walk, Im2col) {
    let flat = as_line(spec.window).filter(|row| row.columns.extent() == row.columns.filter);
    let window @ Window { rows, columns } = flat.unwrap_or(spec.window);
    let walk = Walk { flat: flat.is_some(), ..walk(window, spec.input_channels, &spec.filters) };
    let (columns, run) = if spec.groups > 1 || columns.extent() > columns.filter {
        (columns.filter, spec.input_channels / spec.groups)
    } else {
        (1, columns.filter * spec.input_channels)
    };
    (walk, Im2col { rows: rows.filter, columns, run })
}

/// For each byte of a window's vector, the index of its weight.
fn im2col_order(Im2col { rows, columns, run }: Im2col) -> Vec<usize> {
    let runs = (0..columns).flat_map(|column| (0..rows).map(move |row| row * columns + column));
    runs.flat_map(|index| index * run..(index + 1) * run).collect()
}

/// An edge can cut a run only if that is longer than a pixel of `channels`.
fn im2col_cost(Im2col { rows, columns, run }: Im2col, channels: usize, edges: f64) -> f64 {
    let slices = run.div_ceil(VECTOR);
    let (inside, cut) = (rows * (2 * slices + 1), 8 + slices * (14 + 9 * rows));
    let edge = if slices > 1 && run <= channels { 14 + rows * (2 * slices + 5) } else { cut };
    let column = if columns > 1 { 11.0 } else { 4.0 };
    4.0 + columns as f64 * (column + (1.0 - edges) * inside as f64 + edges * edge as f64)
}

/// The bytes that a tile may take: little beside the layer's tensors, but two windows at least.
fn scratch_limit(ConvSpec { window, input_channels, filters, .. }: &ConvSpec) -> usize {
    let input_bytes = window.rows.input * window.columns.input * input_channels;
    let tensor_bytes = input_bytes.max(window.pixels() * filters.channels.len());
    (tensor_bytes / 8).clamp(512, 2560).max(2 * filters.depth())
}
