//! The operators that walk along one axis.

use std::marker::PhantomData;

use dunnock_kernels::general::elementwise::Number;
use dunnock_kernels::general::reduce::{ArgBest, RunningSum, Top};

use crate::ir::reduce::{Arg, CumulativeSum, TopK};
use crate::ir::{Check, Site, Tensor, volume};
use crate::lower::elementwise::{Mapping, wide_rescale, with_type};
use crate::task::{Cost, Lowering, Scalar, Task};

/// How an axis divides a tensor.
#[derive(Clone, Copy)]
struct Walk {
    blocks: usize,
    length: usize,
    stride: usize,
}

impl Walk {
    fn new(Tensor { shape, .. }: &Tensor, axis: usize) -> Self {
        Self {
            blocks: volume(&shape[..axis]),
            length: shape[axis],
            stride: volume(&shape[axis + 1..]),
        }
    }

    fn cycles_per_block(self) -> f64 {
        (12 * (self.length + 1) * self.stride) as f64
    }
}

pub fn arg(&Arg { axis, greatest }: &Arg, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    let walk @ Walk { blocks, length, stride } = Walk::new(input, axis);
    let cost = Cost::per_unit(walk.cycles_per_block());
    let [from, to] = [input, output].map(|it| lowering.view(it).linear(it.bytes() / blocks));
    with_type!(input, T in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8, Float32: f32], {
        with_type!(output, O in [Int32: i32, Int64: i64], {
            let kernel = ArgBest::<T, O> { length, stride, greatest, types: PhantomData };
            lowering.push(Task::new(kernel, blocks, cost).read(from).write(to))
        })?
    })
}

pub fn cumulative_sum(op: &CumulativeSum, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (tensor, mut whole) = (site.input(0), Mapping::of(site, lowering));
    let walk = Walk::new(tensor, op.axis);
    if !tensor.needs_scale() {
        return with_type!(tensor, T in [Int32: i32, Int64: i64, Float32: f32], sum::<T>(op, walk, &mut whole));
    }
    let (centre, finish) = wide_rescale(tensor, site.output(0))?;
    let mut terms = Mapping::to_words(whole.lowering, whole.input, tensor.elements());
    terms.map::<i8, i32>(centre, 25.0);
    let mut sums = Mapping::to_words(terms.lowering, terms.output, tensor.elements());
    sum::<i32>(op, walk, &mut sums);
    whole.input = sums.output;
    whole.map::<i32, i8>(finish, 50.0);
    Ok(())
}

fn sum<T: Scalar + Number>(op: &CumulativeSum, walk: Walk, mapping: &mut Mapping<'_>) {
    let (Walk { blocks, length, stride }, CumulativeSum { exclusive, reverse, .. }) = (walk, *op);
    let kernel = RunningSum::<T> { length, stride, exclusive, reverse, types: PhantomData };
    mapping.run(kernel, blocks, walk.cycles_per_block(), &[]);
}

pub fn top(&TopK { count }: &TopK, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let input = site.input(0);
    let Walk { blocks, length, .. } = Walk::new(input, input.rank() - 1);
    let cost = Cost::per_unit((length * (14 + 2 * count) + 10 * count * count) as f64);
    let [from, values, indices] = [input, site.output(0), site.output(1)]
        .map(|it| lowering.view(it).linear(it.bytes() / blocks));
    with_type!(input, T in [Int8: i8, Int16: i16, Int32: i32, Int64: i64, Uint8: u8, Float32: f32], {
        let kernel = Top::<T> { length, count, types: PhantomData };
        lowering.push(Task::new(kernel, blocks, cost).read(from).write(values).write(indices))
    })
}
