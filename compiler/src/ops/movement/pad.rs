//! PAD, PADV2 and MIRROR_PAD.

use std::rc::Rc;

use dunnock_kernels::general::movement;
use dunnock_kernels::schedule::Access;

use super::{Picks, copy_cost, lengths, passes_through};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Task, View, literal};
use crate::tflite::FileOperator;

literal!(general::movement::Pad { top, left, width, right });

pub const OPERATORS: &[Registration] = &[
    Registration::new("PAD", Registration::ANY_TYPE, |_| Ok(Rc::new(Pad)))
        .inputs(2, 3)
        .note("Merges into a convolution after it"),
    Registration::new("PADV2", Registration::ANY_TYPE, |_| Ok(Rc::new(Pad))).inputs(2, 3),
    Registration::new("MIRROR_PAD", Registration::ANY_TYPE, MirrorPad::import).inputs(2, 2),
];

/// The cells before and after one axis.
pub type Margins = [usize; 2];

/// The values of a constant that holds the margins of `axes` axes.
pub fn margins(tensor: &Tensor, axes: usize) -> Result<Vec<Margins>, Problem> {
    Ok(lengths(tensor, 2 * axes)?.as_chunks().0.to_vec())
}

pub fn padded(shape: &[usize], margins: &[Margins]) -> Shape {
    shape.iter().zip(margins).map(|(length, [before, after])| before + length + after).collect()
}

/// The bytes of an element of `tensor` that stands for zero.
pub fn zero(tensor: &Tensor) -> Vec<u8> {
    let integers = tensor.dtype.integer_range().and(tensor.quantization.first());
    let zero_point = i64::from(integers.map_or(0, |affine| affine.zero_point));
    zero_point.to_le_bytes()[..tensor.dtype.bytes(1)].to_vec()
}

/// PAD and PADV2.
pub struct Pad;

impl Pad {
    pub fn margins(site: Site<'_>) -> Result<Vec<Margins>, Problem> {
        margins(site.input(1), site.input(0).rank())
    }

    /// The bytes of a new cell, if they are known at build time.
    pub fn value(site: Site<'_>) -> Option<Vec<u8>> {
        site.optional(2).map_or(Some(zero(site.output(0))), |value| Some(value.data()?.to_vec()))
    }
}

impl Operator for Pad {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![padded(&site.input(0).shape, &Self::margins(site)?)])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let value = site
            .optional(2)
            .map(|value| value.expect_elements(1).and(value.expect_like(site.output(0))));
        passes_through(site, 0).into_iter().chain(value).collect()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output) = (lowering.view(site.input(0)), site.output(0));
        if input.bytes == output.bytes() {
            lowering.alias(output, input);
            return Ok(());
        }
        let value = match site.optional(2) {
            Some(value) => lowering.view(value),
            None => lowering.constant(&zero(output)),
        };
        let output = lowering.view(output);
        lowering.pad(input, &site.input(0).shape, &Self::margins(site)?, value, output);
        Ok(())
    }
}

/// An axis with its margins, as `[before, length, after]`.
type Framed = [usize; 3];

impl Lowering {
    /// Surrounds `input`, a tensor of `shape`, with the element `value`.
    pub fn pad(
        &mut self,
        mut input: View,
        shape: &[usize],
        margins: &[Margins],
        value: View,
        output: View,
    ) {
        if input.bytes == 0 {
            return self.fill(value, output);
        }
        // An axis without margins only lengthens the one outside it. The last is counted in bytes.
        let mut axes: Vec<Framed> = Vec::new();
        for (&length, &[before, after]) in
            shape.iter().zip(margins).chain([(&value.bytes, &[0, 0])])
        {
            match axes.last_mut() {
                Some(outer) if before + after == 0 => *outer = outer.map(|cells| cells * length),
                _ => axes.push([before, length, after]),
            }
        }
        axes.retain(|&axis| axis != [0, 1, 0]);
        // The kernel pads two axes, so more take a pass each, from the inside out.
        while let [_, .., outer, inner] = &mut axes[..] {
            let (rows, width) = (input.bytes / inner[1], inner.iter().sum::<usize>());
            let wider = self.temporary(rows * width, 1);
            self.pad_matrix(input, [0, rows, 0], *inner, value, wider);
            (input, *outer) = (wider, outer.map(|cells| cells * width));
            axes.pop();
        }
        match axes[..] {
            [rows, columns] => self.pad_matrix(input, rows, columns, value, output),
            [[before, length, after]] => {
                self.fill(value, output.part(0, before));
                self.copy(input, output.part(before, length));
                self.fill(value, output.part(before + length, after));
            }
            _ => self.copy(input, output),
        }
    }

    fn pad_matrix(
        &mut self,
        input: View,
        rows: Framed,
        columns: Framed,
        value: View,
        output: View,
    ) {
        let (top, [left, width, right]) = (rows[0], columns);
        let row_bytes = left + width + right;
        let cost = Cost { per_band: 200.0, ..copy_cost(4, row_bytes / 4) };
        let task = Task::new(movement::Pad { top, left, width, right }, rows.iter().sum(), cost)
            .read(input.with(Access { padding: top * width, ..Access::linear(input.bytes, width) }))
            .read(value.whole());
        self.push(task.write(output.linear(row_bytes)));
    }
}

struct MirrorPad {
    /// How many cells at the edge the mirror leaves out: one to reflect, and none for symmetry.
    skipped: usize,
}

impl MirrorPad {
    fn import(source: &FileOperator<'_>) -> Imported {
        match source.options(77)?.get::<i8>(0)? {
            mode @ (0 | 1) => Ok(Rc::new(Self { skipped: usize::from(mode == 0) })),
            mode => Err(Problem::malformed(format!("there is no mode {mode}"))),
        }
    }

    /// The input's index under each of the output's.
    fn sources(&self, length: usize, [before, after]: Margins) -> Vec<usize> {
        let leading = (0..before).rev().map(|distance| distance + self.skipped);
        let trailing = (0..after).map(|distance| length - 1 - self.skipped - distance);
        leading.chain(0..length).chain(trailing).collect()
    }
}

impl Operator for MirrorPad {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, margins) = (site.input(0), Pad::margins(site)?);
        let fits = |(length, sides): (&usize, &Margins)| {
            sides.iter().all(|&side| side <= length.saturating_sub(self.skipped))
        };
        if !input.shape.iter().zip(&margins).all(fits) {
            let what = format!("its shape {:?} is too small to mirror by {margins:?}", input.shape);
            return Err(Problem::malformed(what).on(input));
        }
        Ok(vec![padded(&input.shape, &margins)])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        passes_through(site, 0)
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let margins = Pad::margins(site)?;
        let axes = margins.iter().rposition(|&sides| sides != [0, 0]).map_or(0, |last| last + 1);
        Picks::lower(
            site,
            axes,
            |axis| self.sources(site.input(0).shape[axis], margins[axis]),
            lowering,
        )
    }
}
