//! The operators that read where a tensor of indices says.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::elementwise::Dequantize;
use dunnock_kernels::general::movement;
use dunnock_kernels::schedule::Access;

use super::{INDEX_TYPES, Layout, copy_cost, for_indices, passes_through, volume};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::elementwise::Mapping;
use crate::ops::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::task::{Task, View, literal};
use crate::tflite::FileOperator;

literal!(general::movement::Gather<I> { run, runs_per_list, units_per_list, block_stride, ..index });
literal!(general::movement::ReverseSequence<I> { run, steps, step_stride, batch_stride, ..index });

const ANY: &[DType] = Registration::ANY_TYPE;
const NOTE: &str = "A bad index gives `Fault::Index`";

pub const OPERATORS: &[Registration] = &[
    Registration::new("GATHER", ANY, Gather::import).inputs(2, 2).note(NOTE),
    Registration::new("GATHER_ND", ANY, |_| Ok(Rc::new(Gather::Tuples))).inputs(2, 2).note(NOTE),
    Registration::new("EMBEDDING_LOOKUP", ANY, |_| Ok(Rc::new(Gather::Embedding)))
        .inputs(2, 2)
        .subject(1)
        .note("An int8 table may give float32. A bad index gives `Fault::Index`"),
    Registration::new("REVERSE_SEQUENCE", ANY, ReverseSequence::import)
        .inputs(2, 2)
        .note("A bad length gives `Fault::Index`"),
];

enum Gather {
    /// Along `axis`, with a list of indices for each position on the first `batch_axes` axes.
    Along { axis: i32, batch_axes: i32 },
    /// The last axis of the indices names a position on the first axes of the values.
    Tuples,
    /// Along the first axis, with the indices as the first input.
    Embedding,
}

/// A gather, as a division of the axes of its values.
struct Gathering<'a> {
    values: &'a Tensor,
    indices: &'a Tensor,
    /// The axes that the values and the indices share.
    batch: &'a [usize],
    /// The axes between those and the indexed ones.
    outer: &'a [usize],
    indexed: &'a [usize],
    inner: &'a [usize],
    /// The axes of one list of indices, which take the place of the indexed ones.
    list: &'a [usize],
}

impl Gather {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(23)?;
        Ok(Rc::new(Self::Along { axis: options.get(0)?, batch_axes: options.get(1)? }))
    }

    fn divide<'a>(&self, site: Site<'a>) -> Result<Gathering<'a>, Problem> {
        let subject = usize::from(matches!(self, Self::Embedding));
        let (values, indices) = (site.input(subject), site.input(1 - subject));
        let divide = |batch_axes: usize, axis: usize, depth: usize, positions: &'a [usize]| {
            let (batch, list) = positions.split_at_checked(batch_axes)?;
            let (leading, rest) = values.shape.split_at_checked(axis)?;
            let (outer, (indexed, inner)) =
                (leading.strip_prefix(batch)?, rest.split_at_checked(depth)?);
            Some(Gathering { values, indices, batch, outer, indexed, inner, list })
        };
        let gathering = match *self {
            Self::Along { axis, batch_axes } => {
                let batch_axes =
                    batch_axes + if batch_axes < 0 { indices.rank() as i32 } else { 0 };
                divide(batch_axes as usize, values.axis(axis.into())?, 1, &indices.shape)
            }
            Self::Tuples => {
                let tuples = indices.shape.split_last().filter(|&(&depth, _)| depth > 0);
                tuples.and_then(|(&depth, list)| divide(0, 0, depth, list))
            }
            Self::Embedding => divide(0, 0, 1, &indices.shape),
        };
        gathering.ok_or_else(|| {
            let what =
                format!("its shape {:?} cannot index one of {:?}", indices.shape, values.shape);
            Problem::malformed(what).on(indices)
        })
    }

    fn dequantizes(&self, site: Site<'_>) -> bool {
        let types = (site.input(1).dtype, site.output(0).dtype);
        matches!(self, Self::Embedding) && types == (DType::Int8, DType::Float32)
    }
}

/// Checks the type of `indices`, and that constant ones lie below `limits`, which repeat.
fn expect_indices(indices: &Tensor, limits: &[usize]) -> Check {
    indices.expect_type(INDEX_TYPES)?;
    let constants = if indices.is_constant() { indices.integers()? } else { Vec::new() };
    let mut pairs = constants.into_iter().zip(limits.iter().cycle());
    match pairs.find(|&(index, &limit)| !(0..limit as i64).contains(&index)) {
        Some((index, limit)) => {
            Err(Problem::malformed(format!("index {index} is not in 0..{limit}")).on(indices))
        }
        None => Ok(()),
    }
}

impl Gathering<'_> {
    /// The result as a slice, if the indices are constant and evenly spaced.
    fn as_slice(&self) -> Option<Layout> {
        let one_list = self.indexed.len() == 1 && volume(self.batch) == 1;
        let indices = self.indices.integers().ok().filter(|_| one_list)?;
        let (first, count) = (*indices.first()?, indices.len());
        let step = indices.get(1).map_or(1, |second| second - first);
        let axis = self.batch.len() + self.outer.len();
        let even = indices.windows(2).all(|pair| pair[1] - pair[0] == step);
        even.then(|| Layout::of(self.values).sliced(axis, first as usize, count, step as isize))
    }

    fn lower(&self, output: View, lowering: &mut Lowering) {
        let (values, indices) = (lowering.view(self.values), lowering.view(self.indices));
        let run = self.values.dtype.bytes(volume(self.inner));
        let (batch, outer, list) = (volume(self.batch), volume(self.outer), volume(self.list));
        // With one block of values, each index is a list of its own, so that bands can divide them.
        let (units, runs_per_list, block_stride) = match batch * outer {
            1 => (list, 1, 0),
            blocks => (blocks, list, values.bytes / blocks),
        };
        let units_per_list = outer;
        let kernel = for_indices(
            self.indices,
            |index| movement::Gather { run, runs_per_list, units_per_list, block_stride, index },
            |index| movement::Gather { run, runs_per_list, units_per_list, block_stride, index },
        );
        let lists = Access::linear(indices.bytes, indices.bytes / (units / outer));
        let limits: Vec<_> = self.indexed.iter().map(|&limit| limit as u32).collect();
        let task = Task::shared(kernel, units, copy_cost(runs_per_list, run))
            .read(if block_stride == 0 { values.whole() } else { values.linear(block_stride) })
            .read(indices.with(Access { units_per_row: outer, ..lists }))
            .read(lowering.constant(&limits).whole());
        lowering.push(task.write(output.linear(output.bytes / units)));
    }
}

impl Operator for Gather {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let Gathering { batch, outer, list, inner, .. } = self.divide(site)?;
        Ok(vec![[batch, outer, list, inner].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        match self.divide(site) {
            Ok(Gathering { values, indices, indexed, .. }) => vec![
                expect_indices(indices, indexed),
                match self.dequantizes(site) {
                    true => values.affine().map(drop),
                    false => site.output(0).expect_type(&[values.dtype]),
                },
            ],
            Err(problem) => vec![Err(problem)],
        }
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (gathering, output) = (self.divide(site)?, site.output(0));
        if self.dequantizes(site) {
            let (rows, output) = (lowering.temporary(output.elements(), 1), lowering.view(output));
            gathering.lower(rows, lowering);
            let function = Dequantize { input: gathering.values.affine()? };
            Mapping { lowering, input: rows, output }.map::<i8, f32>(function, 10.0);
        } else if let Some(layout) = gathering.as_slice() {
            let values = lowering.view(gathering.values);
            lowering.rearrange(values, &layout, output);
        } else {
            gathering.lower(lowering.view(output), lowering);
        }
        Ok(())
    }
}

struct ReverseSequence {
    step_axis: i32,
    batch_axis: i32,
}

impl ReverseSequence {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(87)?;
        Ok(Rc::new(Self { step_axis: options.get(0)?, batch_axis: options.get(1)? }))
    }

    /// The axis of the steps and that of the batch.
    fn axes(&self, input: &Tensor) -> Result<(usize, usize), Problem> {
        match (input.axis(self.step_axis.into())?, input.axis(self.batch_axis.into())?) {
            (step, batch) if step != batch => Ok((step, batch)),
            (axis, _) => {
                Err(Problem::malformed(format!("its seq_dim and batch_dim are both {axis}")))
            }
        }
    }
}

impl Operator for ReverseSequence {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let input = site.input(0);
        site.input(1).expect_elements(input.shape[self.axes(input)?.1])?;
        Ok(vec![input.shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, lengths) = (site.input(0), site.input(1));
        let lengths = self
            .axes(input)
            .and_then(|(axis, _)| expect_indices(lengths, &[input.shape[axis] + 1]));
        [passes_through(site, 0), vec![lengths]].concat()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, lengths) = (site.input(0), site.input(1));
        let (step_axis, batch_axis) = self.axes(input)?;
        let (outer, inner) = input.shape.split_at(step_axis.max(batch_axis) + 1);
        let (run, steps) = (input.dtype.bytes(volume(inner)), outer[step_axis]);
        let [step_stride, batch_stride] =
            [step_axis, batch_axis].map(|axis| volume(&outer[axis + 1..]));
        let kernel = for_indices(
            lengths,
            |index| movement::ReverseSequence { run, steps, step_stride, batch_stride, index },
            |index| movement::ReverseSequence { run, steps, step_stride, batch_stride, index },
        );
        let task = Task::shared(kernel, volume(outer), copy_cost(2, run))
            .read(lowering.view(input).whole())
            .read(lowering.view(lengths).whole())
            .write(lowering.view(site.output(0)).linear(run));
        lowering.push(task);
        Ok(())
    }
}
