//! The options that place a filter or pool on its input.

use dunnock_kernels::base::Axis;

use super::Problem;
use crate::base::limits;
use crate::tflite::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Enough for one output at every stride, with the odd cell after the input.
    Same,
    /// So many cells before and after the input.
    Explicit(usize, usize),
}

impl Padding {
    pub const VALID: Self = Self::Explicit(0, 0);

    /// Reads field `id` of an operator's options.
    pub fn read(options: Table<'_>, id: usize) -> Result<Self, Problem> {
        match options.get::<i8>(id)? {
            0 => Ok(Self::Same),
            1 => Ok(Self::VALID),
            code => Err(Problem::malformed(format!("there is no padding {code}"))),
        }
    }
}

/// How a window moves along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    pub padding: Padding,
    pub stride: usize,
    pub dilation: usize,
}

impl Sliding {
    /// Reads the fields with these ids. Every options table has the padding as field 0.
    pub fn read(
        options: Table<'_>,
        stride: usize,
        dilation: Option<usize>,
    ) -> Result<Self, Problem> {
        let dilation = dilation.map_or(Ok(1), |id| options.get_or(id, 1))?;
        Ok(Self {
            padding: Padding::read(options, 0)?,
            stride: Self::length(options.get(stride)?, "stride")?,
            dilation: Self::length(dilation, "dilation")?,
        })
    }

    /// Checks an option that is a number of cells.
    pub fn length(value: i32, what: &str) -> Result<usize, Problem> {
        match usize::try_from(value) {
            Ok(length @ 1..=limits::WINDOW) => Ok(length),
            _ => Err(Problem::malformed(format!(
                "its {what} is {value}, and must be 1 to {}",
                limits::WINDOW
            ))),
        }
    }

    /// The geometry of `filter` taps over `input` cells.
    pub fn axis(self, input: usize, filter: usize) -> Result<Axis, Problem> {
        let Self { padding, stride, dilation } = self;
        if input == 0 || filter == 0 {
            return Err(Problem::malformed("its input or its filter is empty"));
        }
        let extent = (filter - 1) * dilation + 1;
        limits::check(extent, limits::WINDOW, "cells under the filter")?;
        let (output, padding) = match padding {
            Padding::Same => {
                let output = input.div_ceil(stride);
                (output, ((output - 1) * stride + extent).saturating_sub(input) / 2)
            }
            Padding::Explicit(before, after) => {
                match (before + input + after).checked_sub(extent) {
                    Some(room) => (room / stride + 1, before),
                    None => {
                        let what =
                            format!("its filter covers {extent} cells of an input of {input}");
                        return Err(Problem::malformed(what));
                    }
                }
            }
        };
        // An option that has no effect must not steer the choice of kernel.
        let dilation = if filter == 1 { 1 } else { dilation };
        let stride = if output == 1 { 1 } else { stride };
        Ok(Axis { input, output, filter, stride, dilation, padding })
    }
}
