//! Convolutions, over images whose layout is batch, rows, columns, channels.

use std::ops::RangeInclusive;

use dunnock_core::DType;
use dunnock_kernels::base::{Axis, Window};

use super::{TYPES, Weighted};
use crate::base::{Problem, limits};
use crate::ir::{Activation, Check, Padding, Rules, Shape, Site, Sliding};

/// Its weights are `[output][row][column][input]`, with as many groups as that takes, or in a
/// depthwise layer `[1][row][column][output]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conv {
    pub rows: Sliding,
    pub columns: Sliding,
    pub activation: Activation,
    pub depthwise: bool,
    /// Whether an int16 layer without a bias sums in 32 bits.
    pub narrow: bool,
}

impl Conv {
    pub fn window(&self, site: Site<'_>) -> Result<Window, Problem> {
        let [_, height, width, _] = site.input(0).dimensions()?;
        let [_, rows, columns, _] = site.input(1).dimensions()?;
        Ok(Window {
            rows: self.rows.axis(height, rows)?,
            columns: self.columns.axis(width, columns)?,
        })
    }

    pub fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        let axis = if self.depthwise { 3 } else { 0 };
        Weighted { narrow: self.narrow, ..Weighted::new(site, axis, self.activation) }
    }
}

impl Rules for Conv {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=3
    }

    fn types(&self) -> &'static [DType] {
        TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let Window { rows, columns } = self.window(site)?;
        let [batch, .., inputs] = site.input(0).dimensions::<4>()?;
        let [first, .., last] = site.input(1).dimensions::<4>()?;
        let divides = |part: usize, whole: usize| whole > 0 && whole.is_multiple_of(part);
        let (outputs, fits) = match self.depthwise {
            true => (last, first == 1 && divides(inputs, last)),
            false => (first, divides(last, inputs) && divides(inputs / last, first)),
        };
        if !fits {
            let what =
                format!("its shape {:?} does not fit {inputs} channels", site.input(1).shape);
            return Err(Problem::malformed(what).on(site.input(1)));
        }
        Ok(vec![vec![batch, rows.output, columns.output, outputs]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify_packed()
    }
}

/// Its images have planes before their rows, and its weights are
/// `[plane][row][column][input][output]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conv3d {
    /// From plane to plane, row to row and column to column.
    pub sliding: [Sliding; 3],
    pub activation: Activation,
}

impl Conv3d {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Float32];

    pub fn axes(&self, site: Site<'_>) -> Result<[Axis; 3], Problem> {
        let (input, filter) = (site.input(0).dimensions::<5>()?, site.input(1).dimensions::<5>()?);
        if filter[3] != input[4] {
            let what = format!("its shape {filter:?} does not fit {} channels", input[4]);
            return Err(Problem::malformed(what).on(site.input(1)));
        }
        let along = |axis: usize| self.sliding[axis].axis(input[axis + 1], filter[axis]);
        Ok([along(0)?, along(1)?, along(2)?])
    }

    pub fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        Weighted::new(site, 4, self.activation)
    }
}

impl Rules for Conv3d {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=3
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [planes, rows, columns] = self.axes(site)?.map(|axis| axis.output);
        Ok(vec![vec![site.input(0).shape[0], planes, rows, columns, site.input(1).shape[4]]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify(&[DType::Int8], &[])
    }
}

/// Its weights are `[output][row][column][input]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransposedConv {
    /// The output's height and width.
    pub size: [usize; 2],
    /// Those of the convolution that would take the output back to the input.
    pub rows: Sliding,
    pub columns: Sliding,
    pub activation: Activation,
}

impl TransposedConv {
    pub fn window(&self, site: Site<'_>) -> Result<Window, Problem> {
        let (input, filter) = (site.input(0).dimensions::<4>()?, site.input(1).dimensions::<4>()?);
        let axis = |sliding: Sliding, index: usize| {
            let (input, filter, output) = (input[1 + index], filter[1 + index], self.size[index]);
            let padding = match sliding.padding {
                Padding::Same => sliding.axis(output, filter)?.padding,
                Padding::Explicit(before, _) => before,
            };
            Ok::<_, Problem>(Axis {
                input,
                output,
                filter,
                stride: sliding.stride,
                dilation: 1,
                padding,
            })
        };
        Ok(Window { rows: axis(self.rows, 0)?, columns: axis(self.columns, 1)? })
    }

    pub fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        Weighted::new(site, 0, self.activation)
    }
}

impl Rules for TransposedConv {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=3
    }

    fn types(&self) -> &'static [DType] {
        TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, weights, [height, width]) = (site.input(0), site.input(1), self.size);
        let ([batch, .., depth], [outputs, .., inputs]) =
            (input.dimensions::<4>()?, weights.dimensions::<4>()?);
        if depth != inputs || input.elements() == 0 {
            let what =
                format!("its shape {:?} does not fit an input {:?}", weights.shape, input.shape);
            return Err(Problem::malformed(what).on(weights));
        }
        limits::check_table(batch * height, width)?;
        Ok(vec![vec![batch, height, width, outputs]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify_packed()
    }
}
