//! The operators that only move values. As in TFLM, values pass through whatever the tensors'
//! scales say, except in a concatenation.

pub mod block;
pub mod gather;
pub mod join;
pub mod known;
mod layout;
pub mod pad;
mod rearrange;
pub mod reorder;
pub mod resize;
mod rows;
pub mod slice;
pub mod space_batch;

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;
pub use layout::Layout;
pub use rearrange::{Piece, Rearrange};
pub use rows::{Picks, check_tables, row_access};

use super::{Check, Problem, Shape, Site};
use crate::base::limits;
use crate::graph::Tensor;
use crate::task::{Cost, Kernel};

/// The types of a tensor of indices.
const INDEX_TYPES: &[DType] = &[DType::Int32, DType::Int64];

/// Checks that every output has the type of input `subject`.
fn passes_through(site: Site<'_>, subject: usize) -> Vec<Check> {
    site.outputs().map(|output| output.expect_type(&[site.input(subject).dtype])).collect()
}

/// The value of an integer constant with one element.
pub fn integer(tensor: &Tensor) -> Result<i64, Problem> {
    Ok(integers(tensor, 1)?[0])
}

/// The values of an integer constant with `count` elements.
fn integers(tensor: &Tensor, count: usize) -> Result<Vec<i64>, Problem> {
    tensor.expect_elements(count)?;
    tensor.integers()
}

/// The values of a constant that holds `count` lengths.
fn lengths(tensor: &Tensor, count: usize) -> Result<Vec<usize>, Problem> {
    let length = |value: i64| {
        let negative = || Problem::malformed(format!("it holds the length {value}")).on(tensor);
        let length = usize::try_from(value).map_err(|_| negative())?;
        limits::check(length, limits::TENSOR_BYTES, "cells along an axis").map(|()| length)
    };
    integers(tensor, count)?.into_iter().map(length).collect()
}

/// The values of a constant that holds a shape.
pub fn shape_in(tensor: &Tensor) -> Result<Shape, Problem> {
    limits::check(tensor.elements(), limits::RANK, "axes")?;
    lengths(tensor, tensor.elements())
}

/// A position for a new axis among those of `tensor`, which may be counted from the end.
pub fn new_axis(tensor: &Tensor, axis: i64) -> Result<usize, Problem> {
    Tensor { shape: [&tensor.shape[..], &[1]].concat(), ..tensor.clone() }.axis(axis)
}

/// The number of elements under `axes`.
fn volume(axes: &[usize]) -> usize {
    axes.iter().product()
}

/// The time to copy `runs` runs of `bytes` in each unit.
fn copy_cost(runs: usize, bytes: usize) -> Cost {
    let per_run = if bytes == 1 { 12.0 } else { 35.0 + 0.75 * bytes as f64 };
    Cost { per_band: 60.0, ..Cost::per_unit(runs as f64 * per_run) }
}

/// The kernel for the type of `indices`: `narrow` for int32 and `wide` for int64.
fn for_indices<N: Kernel, W: Kernel>(
    indices: &Tensor,
    narrow: impl FnOnce(PhantomData<i32>) -> N,
    wide: impl FnOnce(PhantomData<i64>) -> W,
) -> Rc<dyn Kernel> {
    match indices.dtype {
        DType::Int64 => Rc::new(wide(PhantomData)),
        _ => Rc::new(narrow(PhantomData)),
    }
}
