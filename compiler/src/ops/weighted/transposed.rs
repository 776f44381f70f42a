//! TRANSPOSE_CONV.
//!
//! With stride `s`, the outputs fall into `s` phases, and each phase is an ordinary convolution
//! with every `s`-th tap. An int8 layer therefore runs as one tuned convolution that has a set of
//! output channels for each phase, followed by a copy that interleaves them.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::base::{Axis, Window};

use super::{Geometry, TYPES, Weighted};
use crate::lower::Lowering;
use crate::ops::movement::{Picks, check_tables, shape_in};
use crate::ops::{
    Activation, Check, Imported, Operator, Padding, Problem, Registration, Shape, Site, Sliding,
};
use crate::select::{ConvSpec, Filters};
use crate::task::View;
use crate::tflite::FileOperator;

pub const OPERATORS: &[Registration] =
    &[Registration::new("TRANSPOSE_CONV", TYPES, Transposed::import).inputs(3, 4).subject(2)];

/// How many times its weights the convolution by phases may have. The surplus is zeros, and a
/// tuned kernel is about this much faster than the general one.
const MOST_GROWTH: usize = 4;

struct Transposed {
    rows: Sliding,
    columns: Sliding,
    activation: Activation,
}

impl Transposed {
    fn import(source: &FileOperator<'_>) -> Imported {
        // `quantized_bias_type` is not read: without a bias, TFLM sums int16 in 64 bits regardless.
        let options = source.options(49)?;
        let (rows, columns) = (Sliding::read(options, 2, None)?, Sliding::read(options, 1, None)?);
        Ok(Rc::new(Self { rows, columns, activation: Activation::read(options, 3)? }))
    }

    fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        let (input, bias) = (site.input(2), site.optional(3));
        Weighted { input, bias, ..Weighted::new(site, 0, self.activation) }
    }
}

/// The padding is that of the convolution that would take the output back to the input.
fn axis(sliding: Sliding, input: usize, filter: usize, output: usize) -> Result<Axis, Problem> {
    let padding =
        if sliding.padding == Padding::Same { sliding.axis(output, filter)?.padding } else { 0 };
    Ok(Axis { input, output, filter, stride: sliding.stride, dilation: 1, padding })
}

impl Operator for Transposed {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (shape, input) = (shape_in(site.input(0))?, site.input(2));
        let ([batch, .., depth], [outputs, .., inputs]) =
            (input.dimensions::<4>()?, site.input(1).dimensions::<4>()?);
        match shape[..] {
            [images, height, width, channels]
                if (images, channels, depth) == (batch, outputs, inputs)
                    && input.elements() > 0 =>
            {
                check_tables(batch * height, width).map(|()| vec![shape])
            }
            _ => Err(Problem::malformed(format!(
                "weights {:?} cannot turn an input {:?} into an output {shape:?}",
                site.input(1).shape,
                input.shape
            ))),
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify(&[DType::Int8])
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let layer = self.layer(site);
        let [batch, height, width, input_channels] = layer.input.dimensions()?;
        let (filter, output) = (&layer.weights.shape, &layer.output.shape);
        let rows = axis(self.rows, height, filter[1], output[1])?;
        let window = Window { rows, columns: axis(self.columns, width, filter[2], output[2])? };
        let input = lowering.view(layer.input);
        if let Some((phases, filters)) = Phases::new(window).zip(layer.filters()) {
            let output = lowering.view(layer.output);
            phases.lower(filters, [input, output], batch, lowering);
            return Ok(());
        }
        let views = [input, lowering.view(layer.weights)];
        layer.lower_general(Geometry::Transposed { window, input_channels }, views, batch, lowering)
    }
}

/// A transposed convolution, and the plain one that computes all its phases.
struct Phases {
    transposed: Window,
    plain: Window,
}

impl Phases {
    fn new(transposed: Window) -> Option<Self> {
        let plain = |Axis { input, output, filter, stride, padding, .. }| {
            let (taps, first) = (filter.div_ceil(stride), padding / stride);
            let last = (output - 1 + padding) / stride;
            let (output, padding) = (last + 1 - first, taps - 1 - first);
            // Tuned kernels take no window that lies wholly in the padding.
            (last < input + taps - 1).then_some(Axis {
                input,
                output,
                filter: taps,
                stride: 1,
                dilation: 1,
                padding,
            })
        };
        let plain = Window { rows: plain(transposed.rows)?, columns: plain(transposed.columns)? };
        let phases = Self { transposed, plain };
        (phases.count() * plain.taps() <= MOST_GROWTH * transposed.taps()).then_some(phases)
    }

    fn count(&self) -> usize {
        self.transposed.rows.stride * self.transposed.columns.stride
    }

    /// The filters of the plain convolution, whose output channels are `[phase][channel]`.
    fn filters(&self, filters: Filters) -> Filters {
        let (Window { rows, columns }, plain) = (self.transposed, self.plain);
        let depth = filters.depth() / self.transposed.taps();
        // A later tap reads a later input, which reaches the same output through an earlier tap.
        let original = |axis: Axis, plain: Axis, phase: usize, tap: usize| {
            Some(phase + (plain.filter - 1 - tap) * axis.stride).filter(|&tap| tap < axis.filter)
        };
        let mut weights = Vec::new();
        for phase in 0..self.count() {
            for channel in 0..filters.channels.len() {
                for tap in 0..plain.taps() {
                    let row = original(
                        rows,
                        plain.rows,
                        phase / columns.stride,
                        tap / plain.columns.filter,
                    );
                    let column = original(
                        columns,
                        plain.columns,
                        phase % columns.stride,
                        tap % plain.columns.filter,
                    );
                    match row.zip(column).map(|(row, column)| row * columns.filter + column) {
                        Some(tap) => weights.extend(&filters.row(channel)[tap * depth..][..depth]),
                        None => weights.resize(weights.len() + depth, 0),
                    }
                }
            }
        }
        Filters { weights, channels: filters.channels.repeat(self.count()), ..filters }
    }

    fn lower(
        &self,
        filters: Filters,
        [input, output]: [View; 2],
        batch: usize,
        lowering: &mut Lowering,
    ) {
        let (Window { rows, columns }, window) = (self.transposed, self.plain);
        let (run, input_channels) =
            (filters.channels.len(), filters.depth() / self.transposed.taps());
        let row_bytes = window.columns.output * self.count() * run;
        let image_bytes = window.rows.output * row_bytes;
        let in_order = rows.stride == 1 && batch * image_bytes == output.bytes;
        let by_phase = if in_order { output } else { lowering.temporary(batch * image_bytes, 1) };
        let spec = ConvSpec { window, input_channels, groups: 1, filters: self.filters(filters) };
        lowering.conv(spec, input, by_phase, batch);
        if in_order {
            return;
        }
        let offsets = |axis: Axis, position_bytes: usize, phase_bytes: usize| {
            let cells = (axis.padding % axis.stride..).take(axis.output);
            cells.map(move |cell| {
                cell / axis.stride * position_bytes + cell % axis.stride * phase_bytes
            })
        };
        let rows = (0..batch).flat_map(|image| {
            offsets(rows, row_bytes, columns.stride * run).map(move |row| image * image_bytes + row)
        });
        let columns = offsets(columns, self.count() * run, run).collect();
        lowering.pick(by_phase, &Picks { rows: rows.collect(), columns, run, row_bytes }, output);
    }
}
