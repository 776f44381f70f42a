//! The operators that cut parts out of a tensor at fixed positions.

use super::{Layout, Piece, Rearrange, integer, integers};
use crate::base::limits;
use crate::graph::Tensor;
use crate::ops::{Check, Imported, Problem, Registration, Site};
use crate::tflite::FileOperator;

const ANY: &[dunnock_core::DType] = Registration::ANY_TYPE;
const MANY: usize = Registration::MANY;

pub const OPERATORS: &[Registration] = &[
    Registration::new("STRIDED_SLICE", ANY, Masks::import).inputs(4, 4).note("Every mask"),
    Registration::new("SPLIT", ANY, split).inputs(2, 2).outputs(1, MANY).subject(1),
    Registration::new("SPLIT_V", ANY, split_unevenly).inputs(3, 3).outputs(1, MANY),
    Registration::new("UNPACK", ANY, unpack).outputs(1, MANY),
];

/// The options of STRIDED_SLICE. Bit `i` of a mask concerns entry `i` of the bounds.
#[derive(Clone, Copy)]
struct Masks {
    open_begin: u32,
    open_end: u32,
    ellipsis: u32,
    new_axis: u32,
    shrink: u32,
    /// Whether ends are counted from their begins.
    relative: bool,
}

impl Masks {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(32)?;
        let masks = Self {
            open_begin: options.get(0)?,
            open_end: options.get(1)?,
            ellipsis: options.get(2)?,
            new_axis: options.get(3)?,
            shrink: options.get(4)?,
            relative: options.flag(5)?,
        };
        Rearrange::one(move |site| masks.slice(site))
    }

    fn slice(self, site: Site<'_>) -> Result<Piece, Problem> {
        let (input, entries) = (site.input(0), site.input(1).elements());
        limits::check(entries, 2 * limits::RANK, "axes in the slice")?;
        let [begins, ends, steps] = [1, 2, 3].map(|index| integers(site.input(index), entries));
        let (begins, ends, steps) = (begins?, ends?, steps?);
        let count = |mask: u32| (mask & ((1 << entries) - 1)).count_ones() as usize;
        let unnamed = input.rank().checked_sub(count(!(self.ellipsis | self.new_axis)));
        let Some(unnamed) = unnamed.filter(|_| count(self.ellipsis) <= 1) else {
            let what =
                format!("the slice's {entries} entries do not fit its shape {:?}", input.shape);
            return Err(Problem::malformed(what).on(input));
        };

        let (mut layout, mut shape, mut axis) = (Layout::of(input), Vec::new(), 0);
        for entry in 0..entries {
            if has(self.ellipsis, entry) {
                shape.extend(&input.shape[axis..][..unnamed]);
                axis += unnamed;
            } else if has(self.new_axis, entry) {
                shape.push(1);
            } else {
                let bounds = [begins[entry], ends[entry], steps[entry]];
                let (first, count) =
                    self.range(entry, bounds, input.shape[axis]).ok_or_else(|| {
                        let what = format!("axis {axis} has no begin, end and stride {bounds:?}");
                        Problem::malformed(what).on(input)
                    })?;
                layout = layout.sliced(axis, first, count, steps[entry] as isize);
                shape.extend((!has(self.shrink, entry)).then_some(count));
                axis += 1;
            }
        }
        shape.extend(&input.shape[axis..]);
        Ok(Piece { shape, layout })
    }

    /// The first index and the number of indices that an entry takes from an axis of `length`.
    fn range(
        self,
        entry: usize,
        [begin, end, step]: [i64; 3],
        length: usize,
    ) -> Option<(usize, usize)> {
        let length = length as i64;
        let (open_begin, open_end) = if step > 0 { (0, length) } else { (length - 1, -1) };
        let place = |index: i64| {
            let index = if index < 0 { index + length } else { index };
            index.clamp(open_begin.min(open_end), open_begin.max(open_end))
        };
        let first = if has(self.open_begin, entry) { open_begin } else { place(begin) };
        if has(self.shrink, entry) {
            return (0..length).contains(&first).then_some((first as usize, 1));
        }
        let end = if self.relative { end.saturating_add(first) } else { end };
        let end = if has(self.open_end, entry) { open_end } else { place(end) };
        let distance = ((end - first) * step.signum()).max(0) as u64;
        (step != 0)
            .then(|| (first.max(0) as usize, distance.div_ceil(step.unsigned_abs()) as usize))
    }
}

fn has(mask: u32, entry: usize) -> bool {
    mask >> entry & 1 == 1
}

/// Checks an option that repeats the number of outputs.
fn expect_outputs(source: &FileOperator<'_>, kind: u8) -> Check {
    let (stated, outputs) = (source.options(kind)?.get::<i32>(0)?, source.outputs.len());
    if usize::try_from(stated) == Ok(outputs) {
        return Ok(());
    }
    Err(Problem::malformed(format!("its options ask for {stated} outputs, and it has {outputs}")))
}

/// Consecutive parts of `input` along `axis`, which they must fill.
fn parts(input: &Tensor, axis: usize, sizes: &[i64]) -> Result<Vec<Piece>, Problem> {
    let length = input.shape[axis] as i64;
    if sizes.iter().any(|size| !(0..=length).contains(size)) || sizes.iter().sum::<i64>() != length
    {
        let (count, shape) = (sizes.len(), &input.shape);
        let what =
            format!("axis {axis} of its shape {shape:?} does not split into these {count} parts");
        return Err(Problem::malformed(what).on(input));
    }
    let mut end = 0;
    let part = |&size: &i64| {
        end += size as usize;
        Layout::of(input).sliced(axis, end - size as usize, size as usize, 1).into()
    };
    Ok(sizes.iter().map(part).collect())
}

fn split(source: &FileOperator<'_>) -> Imported {
    expect_outputs(source, 35)?;
    Rearrange::many(1, |site| {
        let (input, count) = (site.input(1), site.outputs().len());
        let axis = input.axis(integer(site.input(0))?)?;
        parts(input, axis, &vec![(input.shape[axis] / count) as i64; count])
    })
}

fn split_unevenly(source: &FileOperator<'_>) -> Imported {
    expect_outputs(source, 79)?;
    Rearrange::many(0, |site| {
        let (input, mut sizes) = (site.input(0), integers(site.input(1), site.outputs().len())?);
        let axis = input.axis(integer(site.input(2))?)?;
        let given = sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size.max(0)));
        if let Some(rest) = sizes.iter_mut().find(|size| **size == -1) {
            *rest = input.shape[axis] as i64 - given;
        }
        parts(input, axis, &sizes)
    })
}

fn unpack(source: &FileOperator<'_>) -> Imported {
    expect_outputs(source, 64)?;
    let axis: i32 = source.options(64)?.get(1)?;
    Rearrange::many(0, move |site| {
        let axis = site.input(0).axis(axis.into())?;
        let mut pieces = parts(site.input(0), axis, &vec![1; site.outputs().len()])?;
        for piece in &mut pieces {
            piece.shape.remove(axis);
        }
        Ok(pieces)
    })
}
