//! Convolutions.

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::Routine;
use dunnock_kernels::tuned::helium::loops::{Gemm, Gemv, Im2col};
use dunnock_kernels::tuned::helium::{
    ColumnConv, Conv, Limits, Pointwise, StripConv, Types, VECTOR, Walk,
};

use super::stream::Packer;
use super::walk;
use crate::select::{Candidate, ConvSpec, Numbers, Units, as_line, edge_share};
use crate::task::Cost;

/// The most input channels at which groups are also tried as one convolution with zero weights.
const MOST_MERGED_CHANNELS: usize = 16;
/// The most output that a run of rows may have. No band is shorter, so all of it needs RAM at once.
const RUN_BYTES: usize = 4096;
/// The cycles of each instruction of the copies, whose loads and stores share a pipe.
const COPY_PACE: f64 = 1.4;
/// What it takes to start on a tile, besides the groups of channels.
const TILE_OVERHEAD: f64 = 140.0;
/// The part of that which a pointwise layer saves, as it gathers nothing.
const GATHER_OVERHEAD: f64 = 80.0;
/// What it takes to start on a group of channels.
const GROUP_OVERHEAD: f64 = 20.0;

type Spec = ConvSpec<Numbers>;

pub fn candidates(spec: &Spec) -> Vec<Candidate> {
    if spec.is_pointwise() && spec.groups == 1 {
        return pointwise(spec).into_iter().collect();
    }
    let merge = spec.groups > 1 && spec.input_channels <= MOST_MERGED_CHANNELS;
    let merged = merge.then(|| merge_groups(spec)).flatten();
    let specs = [spec].into_iter().chain(&merged);
    specs.flat_map(|spec| [by_windows(spec), by_strips(spec), by_columns(spec)]).flatten().collect()
}

/// The same convolution as one group, whose filters are zero for the other groups' inputs.
fn merge_groups(spec: &Spec) -> Option<Spec> {
    let (inputs, (channels, depth)) = (spec.input_channels / spec.groups, spec.filters.size());
    let mut picks = vec![None; channels * depth * spec.groups];
    for index in 0..channels * depth {
        let group = index / depth / (channels / spec.groups);
        picks[index / inputs * spec.input_channels + group * inputs + index % inputs] = Some(index);
    }
    Some(ConvSpec { groups: 1, ..spec.with(spec.filters.rearranged(&picks, 1)?) })
}

/// The bytes of an input pixel.
fn pixel_bytes(spec: &Spec) -> usize {
    spec.input_channels * spec.filters.element_bytes()
}

/// The filters, packed for both loops.
struct Packed {
    gemm: Routine<Gemm>,
    gemv: Routine<Gemv>,
    limits: Limits,
    constants: Vec<Vec<u8>>,
    per_tile: f64,
    per_pixel: f64,
}

/// Packs the filters for input vectors that hold `footprint` and are `step` apart.
fn pack(spec: &Spec, footprint: Im2col, step: usize) -> Option<Packed> {
    let (packer, (outputs, depth)) = (Packer::new(&spec.filters)?, spec.filters.size());
    let (types, channels, form) = (packer.types, outputs / spec.groups, packer.scales.form);
    let size = types.size();
    let shape = Gemm { depth: depth * size, step, channels, pitch: outputs * size, types, form };
    let order = im2col_order(Im2col { run: footprint.run / size, ..footprint });
    let (quads, chunks) = (channels.div_ceil(4) as f64, shape.depth.div_ceil(VECTOR) as f64);
    let (chunk, finish) = match types {
        Types::Int8 | Types::Int16 => (8.0, 7.0),
        Types::Int4 => (8.0, 10.0),
        Types::Int4Apart => (9.0, 10.0),
    };
    // The pipes hide less of the finish in a shallow tile.
    let finish = finish + packer.scales.surcharge() * (1.0 + 1.0 / chunks) + 4.5 / chunks;
    Some(Packed {
        gemm: shape.on_host()?,
        gemv: shape.gemv().on_host()?,
        limits: packer.scales.limits,
        per_tile: TILE_OVERHEAD + quads * GROUP_OVERHEAD,
        per_pixel: quads * (chunk * chunks + finish),
        constants: packer.rows(&shape.gemv(), channels, &order)?.into(),
    })
}

fn pointwise(spec: &Spec) -> Option<Candidate> {
    let run = pixel_bytes(spec);
    let Packed { gemm, gemv, limits, constants, per_tile, per_pixel } =
        pack(spec, Im2col { rows: 1, columns: 1, run }, run)?;
    // Fewer than four channels are stored a byte at a time.
    let channels = gemm.shape().channels;
    let per_unit = per_pixel + if channels < 4 { 2.0 * channels as f64 } else { 0.0 };
    Some(Candidate {
        kernel: Rc::new(Pointwise { gemm, gemv, limits }),
        units: Units::Pointwise,
        cost: Cost { per_band: per_tile - GATHER_OVERHEAD, per_unit, granule: 2 },
        constants,
        scratch_bytes: 0,
    })
}

fn by_windows(spec: &Spec) -> Option<Candidate> {
    let (walk, footprint) = gathering(spec);
    let reach = footprint.reach()?;
    let Packed { gemm, gemv, limits, constants, per_tile, per_pixel } =
        pack(spec, footprint, reach.depth)?;
    let per_pixel = per_pixel + im2col_cost(footprint, pixel_bytes(spec), edge_share(spec.window));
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
        constants,
        scratch_bytes: reach.scratch(tile),
    })
}

fn by_strips(spec: &Spec) -> Option<Candidate> {
    let Window { rows, columns: across @ Axis { output: columns, filter, stride, .. } } =
        spec.window;
    if spec.groups > 1 || across.extent() > filter || stride >= filter || columns < 2 {
        return None;
    }
    let (strip, shared) =
        (Im2col { rows: rows.filter, columns: 1, run: pixel_bytes(spec) }, filter - stride);
    let reach = strip.reach()?;
    let Packed { gemm, gemv, limits, constants, per_tile, per_pixel } =
        pack(spec, Im2col { columns: filter, ..strip }, stride * reach.depth)?;
    let strips = Axis { output: columns * stride + shared, filter: 1, stride: 1, ..across };
    let window = Window { rows, columns: strips };

    // The fewest tiles to a row that the scratch allows, all about as long.
    let most = (scratch_limit(spec) / reach.depth - shared) / stride / 2 * 2;
    let tiles = columns.div_ceil(most);
    let tile = columns.div_ceil(tiles).next_multiple_of(2).min(columns);
    let copies = (columns * stride + tiles * shared) as f64
        * im2col_cost(strip, pixel_bytes(spec), edge_share(window));
    let odd_pixel = (columns % 2) as f64 * (per_pixel / 3.0 + 40.0);
    let per_row = copies + tiles as f64 * per_tile + odd_pixel;
    let (walk, im2col) = (walk(window, pixel_bytes(spec), &spec.filters), strip.on_host()?);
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
        constants,
        scratch_bytes: reach.scratch(tile * stride + shared),
    })
}

fn by_columns(spec: &Spec) -> Option<Candidate> {
    let Window { rows: down @ Axis { output: height, filter, stride, .. }, columns } = spec.window;
    let run = columns.filter * pixel_bytes(spec);
    let pitch = columns.output * spec.filters.size().0 * spec.filters.element_bytes();
    let is_dilated = down.extent() > filter || columns.extent() > columns.filter;
    let most =
        (RUN_BYTES / pitch).min((scratch_limit(spec) / run).checked_sub(filter)? / stride + 1);
    if spec.groups > 1 || is_dilated || 2 * stride > filter || run >= VECTOR || most.min(height) < 4
    {
        return None;
    }
    let runs = height.div_ceil(most);
    let rows = height.div_ceil(runs);
    let Packed { gemm, gemv, limits, constants, per_tile, per_pixel } =
        pack(spec, Im2col { rows: filter, columns: 1, run }, stride * run)?;
    let tall =
        Axis { output: runs, filter: (rows - 1) * stride + filter, stride: rows * stride, ..down };
    let (window, column) =
        (Window { rows: tall, columns }, Im2col { rows: tall.filter, columns: 1, run });
    let copy = im2col_cost(column, pixel_bytes(spec), edge_share(window));
    let odd_pixel = (rows % 2) as f64 * (per_pixel / 3.0 + 40.0);
    let per_column = copy + per_tile + rows as f64 * per_pixel + odd_pixel;
    let (walk, im2col) = (walk(window, pixel_bytes(spec), &spec.filters), column.on_host()?);
    let gemm = Gemm { pitch, ..*gemm.shape() }.on_host()?;
    let per_unit = per_column * columns.output as f64 * height as f64 / (runs * rows) as f64;
    Some(Candidate {
        kernel: Rc::new(ColumnConv { walk, im2col, gemm, gemv, rows, limits }),
        units: Units::RowRuns(rows),
        cost: Cost { per_band: 90.0, per_unit, granule: 1 },
        constants,
        scratch_bytes: column.reach()?.scratch(1),
    })
}

/// How to gather a window in the fewest and longest runs.
fn gathering(spec: &Spec) -> (Walk, Im2col) {
    let flat = as_line(spec.window).filter(|row| row.columns.extent() == row.columns.filter);
    let window @ Window { rows, columns } = flat.unwrap_or(spec.window);
    let walk = Walk { flat: flat.is_some(), ..walk(window, pixel_bytes(spec), &spec.filters) };
    let (columns, run) = if spec.groups > 1 || columns.extent() > columns.filter {
        (columns.filter, pixel_bytes(spec) / spec.groups)
    } else {
        (1, columns.filter * pixel_bytes(spec))
    };
    (walk, Im2col { rows: rows.filter, columns, run })
}

/// For each value of a window's vector, the index of its weight.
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
    COPY_PACE
        * (4.0 + columns as f64 * (column + (1.0 - edges) * inside as f64 + edges * edge as f64))
}

/// The bytes that a tile may take: little beside the layer's tensors, but two windows at least.
fn scratch_limit(spec @ ConvSpec { window, filters, .. }: &Spec) -> usize {
    let ((outputs, depth), size) = (filters.size(), filters.element_bytes());
    let input_bytes = window.rows.input * window.columns.input * pixel_bytes(spec);
    let tensor_bytes = input_bytes.max(window.pixels() * outputs * size);
    (tensor_bytes / 8).clamp(512, 2560).max(2 * depth * size)
}
