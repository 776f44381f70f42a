//! ARG_MAX, ARG_MIN and CUMSUM, which walk along one axis.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType::{self, Float32, Int8, Int16, Int32, Int64, Uint8};
use dunnock_kernels::general::elementwise::Number;
use dunnock_kernels::general::reduce::{ArgBest, RunningSum};

use crate::lower::Lowering;
use crate::ops::elementwise::{Mapping, Scalar, wide_rescale, with_type};
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Task};

const ORDERED: &[DType] = &[Int8, Int16, Int32, Uint8, Float32];
const INDEX: &str = "Constant axis; gives int32 or int64";

pub const OPERATORS: &[Registration] = &[
    Registration::new("ARG_MAX", ORDERED, |_| Ok(Rc::new(Arg { greatest: true })))
        .inputs(2, 2)
        .note(INDEX),
    Registration::new("ARG_MIN", ORDERED, |_| Ok(Rc::new(Arg { greatest: false })))
        .inputs(2, 2)
        .note(INDEX),
    Registration::new("CUMSUM", &[Int8, Int32, Int64, Float32], |source| {
        let options = source.options(102)?;
        Ok(Rc::new(CumulativeSum { exclusive: options.flag(0)?, reverse: options.flag(1)? }))
    })
    .inputs(2, 2)
    .note("Constant axis"),
];

/// The axis that input 1 names, and how it divides input 0.
struct Walk {
    axis: usize,
    blocks: usize,
    length: usize,
    stride: usize,
}

impl Walk {
    fn of(site: Site<'_>) -> Result<Self, Problem> {
        site.input(1).expect_elements(1)?;
        let (axis, shape) =
            (site.input(0).axis(site.input(1).integers()?[0])?, &site.input(0).shape);
        let (blocks, stride) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
        Ok(Self { axis, blocks, length: shape[axis], stride })
    }

    fn cycles_per_block(&self) -> f64 {
        (12 * (self.length + 1) * self.stride) as f64
    }
}

/// The type of the index is the output tensor's, which the options only repeat.
struct Arg {
    greatest: bool,
}

impl Operator for Arg {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let mut shape = site.input(0).shape.clone();
        match shape.remove(Walk::of(site)?.axis) {
            0 => Err(Problem::malformed("it is empty along the axis").on(site.input(0))),
            _ => Ok(vec![shape]),
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.input(0).port_affine().map(drop), site.output(0).expect_type(&[Int32, Int64])]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output, walk) = (site.input(0), site.output(0), Walk::of(site)?);
        let (&Walk { blocks, length, stride, .. }, greatest) = (&walk, self.greatest);
        let cost = Cost::per_unit(walk.cycles_per_block());
        let [from, to] = [input, output].map(|it| lowering.view(it).linear(it.bytes() / blocks));
        with_type!(input, T in [Int8: i8, Int16: i16, Int32: i32, Uint8: u8, Float32: f32], {
            with_type!(output, O in [Int32: i32, Int64: i64], {
                let kernel = ArgBest::<T, O> { length, stride, greatest, types: PhantomData };
                lowering.push(Task::new(kernel, blocks, cost).read(from).write(to))
            })?
        })
    }
}

struct CumulativeSum {
    exclusive: bool,
    reverse: bool,
}

impl CumulativeSum {
    fn run<T: Scalar + Number>(&self, walk: &Walk, mapping: &mut Mapping<'_>) {
        let (&Walk { length, stride, .. }, &Self { exclusive, reverse }) = (walk, self);
        let kernel = RunningSum::<T> { length, stride, exclusive, reverse, types: PhantomData };
        mapping.run(kernel, walk.blocks, walk.cycles_per_block(), &[]);
    }
}

impl Operator for CumulativeSum {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Walk::of(site).map(|_| vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        vec![
            input.expect_arithmetic(),
            output.expect_type(&[input.dtype]).and(output.expect_arithmetic()),
        ]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (tensor, walk) = (site.input(0), Walk::of(site)?);
        let mut whole = Mapping::of(site, lowering);
        if !tensor.needs_scale() {
            return with_type!(tensor, T in [Int32: i32, Int64: i64, Float32: f32], {
                self.run::<T>(&walk, &mut whole)
            });
        }
        let (centre, finish) = wide_rescale(tensor, site.output(0))?;
        let mut terms = Mapping::to_words(whole.lowering, whole.input, tensor.elements());
        terms.map::<i8, i32>(centre, 25.0);
        let mut sums = Mapping::to_words(terms.lowering, terms.output, tensor.elements());
        self.run::<i32>(&walk, &mut sums);
        whole.input = sums.output;
        whole.map::<i32, i8>(finish, 50.0);
        Ok(())
    }
}
