//! The options that place a filter or pool on its input.

use dunnock_kernels::base::Axis;

use crate::base::{Problem, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// Enough for one output at every stride, with the odd cell after the input.
    Same,
    /// So many cells before and after the input.
    Explicit(usize, usize),
}

impl Padding {
    pub const VALID: Self = Self::Explicit(0, 0);
}

/// How a window moves along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    pub padding: Padding,
    pub stride: usize,
    pub dilation: usize,
}

impl Sliding {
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
