//! Transposed convolutions.
//!
//! With stride `s`, the outputs fall into `s` phases, and each phase is an ordinary convolution
//! with every `s`-th tap. An integer layer therefore runs as one tuned convolution that has a set of
//! output channels for each phase, followed by a copy that interleaves them. A phase with fewer
//! taps is filled out with zeros. A large layer saves those of its rows with a convolution for each.

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::general::weighted::reaching;
use dunnock_kernels::schedule::Access;

use super::{depth, stored};
use crate::ir::weighted::TransposedConv;
use crate::ir::{Check, Site};
use crate::lower::movement::join::concatenate;
use crate::lower::movement::rows::{Picks, row_access};
use crate::select::{Candidates, ConvSpec, Numbers, Operands, Spec, TransposedSpec};
use crate::task::Lowering;

/// How many times its weights the convolution by phases may have. The surplus is zeros, and a
/// tuned kernel is about this much faster than the general one.
const MOST_GROWTH: usize = 4;
/// The multiply-accumulates that repay the code of a further convolution.
const FEWEST_SPLIT: u64 = 100_000;

pub fn lower(
    op: &TransposedConv,
    site: Site<'_>,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let (layer, window) = (op.layer(site), op.window(site)?);
    let [batch, .., input_channels] = layer.input.dimensions::<4>()?;
    // Each input meets every weight of its channel once. The zeros between inputs are no work.
    let macs = layer.input.elements() as u64 * (window.taps() * layer.channel_count()) as u64;
    let input = lowering.view(layer.input);
    let output = lowering.view(layer.output);
    let parts = Numbers::of(&layer).and_then(|numbers| {
        let apart = (macs >= FEWEST_SPLIT).then(|| by_rows(window, &numbers)).flatten();
        apart.or_else(|| Some(vec![Phases::of(window, &numbers)?]))
    });
    if let Some(parts) = parts {
        let (count, mut candidates, mut results) = (parts.len(), candidates, Vec::new());
        for (phases, filters) in parts {
            let size = filters.element_bytes();
            let result =
                if count == 1 { output } else { lowering.temporary(output.bytes / count, size) };
            let macs = macs / window.rows.filter as u64 * phases.transposed.rows.filter as u64;
            phases.lower(
                filters,
                Operands { batch, macs, ..Operands::new(&[input], result) },
                candidates,
                lowering,
            );
            results.push(result);
            candidates = candidates.next();
        }
        if count > 1 {
            concatenate(&results, batch * window.rows.output / count, output, lowering);
        }
        return Ok(());
    }
    let (numbers, operands) =
        stored(&layer, [input, lowering.view(layer.weights)], depth(&layer), lowering)?;
    let needs: Vec<_> = (0..window.rows.output).map(|row| reaching(&window.rows, row)).collect();
    let rows = row_access(input.share(0, batch), window.rows.input, &needs);
    let source = Access { units_per_row: rows.units_per_row * window.columns.output, ..rows };
    let spec = Spec::Transposed(TransposedSpec { window, source, input_channels, numbers });
    candidates.lower(spec, Operands { batch, macs, ..operands }, lowering);
    Ok(())
}

/// A layer for every `stride`-th row of outputs, from each row on, if those have unequal numbers of taps.
fn by_rows(window: Window, numbers: &Numbers) -> Option<Vec<(Phases, Numbers)>> {
    let Axis { output, filter, stride, padding, .. } = window.rows;
    if filter.is_multiple_of(stride) || filter < stride || !output.is_multiple_of(stride) {
        return None;
    }
    let (channels, row_length) = numbers.size();
    let run = row_length / filter;
    let part = |first: usize| {
        let taps = ((first + padding) % stride..filter).step_by(stride);
        let (output, filter, padding) = (output / stride, taps.len(), (first + padding) / stride);
        let rows = Axis { output, filter, stride: 1, padding, ..window.rows };
        let starts =
            (0..channels).flat_map(|at| taps.clone().map(move |tap| at * row_length + tap * run));
        let picks = Vec::from_iter(starts.flat_map(|start| start..start + run).map(Some));
        Phases::of(Window { rows, ..window }, &numbers.rearranged(&picks, 1)?)
    };
    (0..stride).map(part).collect()
}

/// A transposed convolution, and the plain one that computes all its phases.
struct Phases {
    transposed: Window,
    plain: Window,
}

impl Phases {
    /// With the filters of the plain convolution.
    fn of(transposed: Window, numbers: &Numbers) -> Option<(Self, Numbers)> {
        let phases = Self::new(transposed)?;
        let filters = phases.filters(numbers)?;
        Some((phases, filters))
    }

    fn new(transposed: Window) -> Option<Self> {
        let plain = |Axis { input, output, filter, stride, padding, .. }| {
            let (taps, first) = (filter.div_ceil(stride), padding / stride);
            let last = (output - 1 + padding) / stride;
            let (output, padding) = (last + 1 - first, (taps - 1).checked_sub(first)?);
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
    fn filters(&self, numbers: &Numbers) -> Option<Numbers> {
        let (Window { rows, columns }, plain) = (self.transposed, self.plain);
        let (channels, row_length) = numbers.size();
        let depth = row_length / self.transposed.taps();
        // A later tap reads a later input, which reaches the same output through an earlier tap.
        let original = |axis: Axis, plain: Axis, phase: usize, tap: usize| {
            Some(phase + (plain.filter - 1 - tap) * axis.stride).filter(|&tap| tap < axis.filter)
        };
        let mut picks = Vec::new();
        for phase in 0..self.count() {
            for channel in 0..channels {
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
                    let tap = row.zip(column).map(|(row, column)| row * columns.filter + column);
                    let first = tap.map(|tap| channel * row_length + tap * depth);
                    picks.extend((0..depth).map(|input| Some(first? + input)));
                }
            }
        }
        numbers.rearranged(&picks, self.count())
    }

    fn lower(
        &self,
        filters: Numbers,
        operands: Operands,
        candidates: &Candidates,
        lowering: &mut Lowering,
    ) {
        let Operands { output, batch, .. } = operands;
        let (Window { rows, columns }, window) = (self.transposed, self.plain);
        let ((channels, depth), size) = (filters.size(), filters.element_bytes());
        let (run, input_channels) = (channels / self.count() * size, depth / window.taps());
        let row_bytes = window.columns.output * self.count() * run;
        let image_bytes = window.rows.output * row_bytes;
        let in_order = rows.stride == 1 && batch * image_bytes == output.bytes;
        let by_phase =
            if in_order { output } else { lowering.temporary(batch * image_bytes, size) };
        let spec = Spec::Conv(ConvSpec { window, input_channels, groups: 1, filters });
        candidates.lower(spec, Operands { output: by_phase, ..operands }, lowering);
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
        Picks { rows: rows.collect(), columns, run, row_bytes }.push(by_phase, output, lowering);
    }
}
