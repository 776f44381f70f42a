//! The operators that only move values.

pub mod block;
pub mod gather;
pub mod join;
pub mod pad;
pub mod resize;
pub mod rows;
pub mod space_batch;
pub mod strided;

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;

use crate::ir::{Site, Tensor};
use crate::task::{Cost, Kernel, Lowering};

/// Makes a node's output the bytes of its first input.
pub fn same_bytes(site: Site<'_>, lowering: &mut Lowering) {
    let input = lowering.view(site.input(0));
    lowering.alias(site.output(0), input);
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
