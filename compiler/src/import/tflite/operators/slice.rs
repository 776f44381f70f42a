//! The operators that cut parts out of a tensor, or replace one.

use dunnock_core::DType;

use super::source::{integer, integers, lengths};
use super::{MANY, Read, Reader, Reading, Source};
use crate::base::{Problem, limits};
use crate::import::tflite::schema::{builtin, options};
use crate::ir::elementwise::Conversion;
use crate::ir::movement::{Gather, Layout, Piece, Rearrange, Scatter, Slice, Update};
use crate::ir::{ANY_TYPE, INDEX_TYPES};

const ANY: &[DType] = ANY_TYPE;
const BAD_INDEX: &str = "A bad index gives `Fault::Index`";

pub const READERS: &[Reader] = &[
    Reader::new(builtin::SLICE, ANY, slice)
        .inputs(3, 3)
        .note("The begin may be computed; a bad one gives `Fault::Index`"),
    Reader::new(builtin::STRIDED_SLICE, ANY, strided_slice)
        .inputs(4, 4)
        .note("Every mask")
        .fault(ignored_masks),
    Reader::new(builtin::SPLIT, ANY, split).inputs(2, 2).outputs(1, MANY).subject(1),
    Reader::new(builtin::SPLIT_V, ANY, split_unevenly).inputs(3, 3).outputs(1, MANY),
    Reader::new(builtin::UNPACK, ANY, unpack).outputs(1, MANY),
    Reader::new(builtin::DYNAMIC_UPDATE_SLICE, ANY, |source| source.as_is(Update)).inputs(3, 3),
    Reader::new(builtin::GATHER, ANY, gather).inputs(2, 2).note(BAD_INDEX),
    Reader::new(builtin::GATHER_ND, ANY, |source| source.as_is(Gather::Tuples))
        .inputs(2, 2)
        .note(BAD_INDEX),
    Reader::new(builtin::SCATTER_ND, Scatter::TYPES, |source| {
        source
            .node(Scatter { shape: super::source::shape_in(source.input(2))?, adds: true }, [1, 0])
    })
    .inputs(3, 3)
    .subject(1)
    .note(BAD_INDEX),
    Reader::new(builtin::EMBEDDING_LOOKUP, ANY, embedding)
        .inputs(2, 2)
        .subject(1)
        .note("An int8 table may give float32. A bad index gives `Fault::Index`"),
];

fn slice(source: &Source<'_>) -> Read {
    let (input, begin) = (source.input(0), source.input(1));
    let sizes = integers(source.input(2), input.rank())?;
    begin.expect_type(INDEX_TYPES)?;
    // A size of -1 reaches to the end, so a computed begin has to be 0 there.
    let spans_all = |axis| source.outputs[0].shape.get(axis) == input.shape.get(axis);
    let computed =
        !begin.is_constant() && (0..sizes.len()).all(|axis| sizes[axis] != -1 || spans_all(axis));
    let starts = if computed { vec![0; sizes.len()] } else { lengths(begin, sizes.len())? };
    let length = |axis: usize| {
        let room = input.shape[axis].checked_sub(starts[axis])?;
        if sizes[axis] == -1 {
            Some(room)
        } else {
            usize::try_from(sizes[axis]).ok().filter(|&size| size <= room)
        }
    };
    let shape: Vec<_> = (0..sizes.len()).map(length).collect::<Option<_>>().ok_or_else(|| {
        let what = format!("its shape {:?} has no block {sizes:?} at {starts:?}", input.shape);
        Problem::malformed(what).on(input)
    })?;
    match computed {
        true => source.node(Slice { shape }, [0, 1]),
        false => {
            source.node(Rearrange::from(Layout::dense(&input.shape).block(&starts, &shape)), [0])
        }
    }
}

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
    fn read(source: &Source<'_>) -> Result<Self, Problem> {
        use options::strided_slice as field;
        let options = source.options()?;
        Ok(Self {
            open_begin: options.get(field::BEGIN_MASK)?,
            open_end: options.get(field::END_MASK)?,
            ellipsis: options.get(field::ELLIPSIS_MASK)?,
            new_axis: options.get(field::NEW_AXIS_MASK)?,
            shrink: options.get(field::SHRINK_AXIS_MASK)?,
            relative: options.flag(field::OFFSET)?,
        })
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

fn strided_slice(source: &Source<'_>) -> Read {
    let (masks, input, entries) =
        (Masks::read(source)?, source.input(0), source.input(1).elements());
    limits::check(entries, 2 * limits::RANK, "axes in the slice")?;
    let [begins, ends, steps] = [1, 2, 3].map(|index| integers(source.input(index), entries));
    let (begins, ends, steps) = (begins?, ends?, steps?);
    let count = |mask: u32| (mask & ((1 << entries) - 1)).count_ones() as usize;
    let unnamed = input.rank().checked_sub(count(!(masks.ellipsis | masks.new_axis)));
    let Some(unnamed) = unnamed.filter(|_| count(masks.ellipsis) <= 1) else {
        let what = format!("the slice's {entries} entries do not fit its shape {:?}", input.shape);
        return Err(Problem::malformed(what).on(input));
    };

    let (mut layout, mut shape, mut axis) = (Layout::dense(&input.shape), Vec::new(), 0);
    for entry in 0..entries {
        if has(masks.ellipsis, entry) {
            shape.extend(&input.shape[axis..][..unnamed]);
            axis += unnamed;
        } else if has(masks.new_axis, entry) {
            shape.push(1);
        } else {
            let bounds = [begins[entry], ends[entry], steps[entry]];
            let (first, count) =
                masks.range(entry, bounds, input.shape[axis]).ok_or_else(|| {
                    Problem::malformed(format!(
                        "axis {axis} has no begin, end and stride {bounds:?}"
                    ))
                    .on(input)
                })?;
            layout = layout.sliced(axis, first, count, steps[entry] as isize);
            shape.extend((!has(masks.shrink, entry)).then_some(count));
            axis += 1;
        }
    }
    shape.extend(&input.shape[axis..]);
    source.node(Rearrange::from(Piece { shape, layout }), [0])
}

fn ignored_masks(source: &Source<'_>) -> Option<&'static str> {
    let Masks { ellipsis, new_axis, relative, .. } = Masks::read(source).ok()?;
    (ellipsis | new_axis != 0 || relative)
        .then_some("ignores ellipsis_mask, new_axis_mask and offset")
}

fn split(source: &Source<'_>) -> Read {
    let (input, count) = (source.input(1), source.outputs.len());
    source.expect_count(options::split::NUM_SPLITS, count, "outputs")?;
    let axis = input.axis(integer(source.input(0))?)?;
    source
        .node(Rearrange::split(input, axis, &vec![(input.shape[axis] / count) as i64; count])?, [1])
}

fn split_unevenly(source: &Source<'_>) -> Read {
    source.expect_count(options::split_v::NUM_SPLITS, source.outputs.len(), "outputs")?;
    let (input, mut sizes) = (source.input(0), integers(source.input(1), source.outputs.len())?);
    let axis = input.axis(integer(source.input(2))?)?;
    let given = sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size.max(0)));
    if let Some(rest) = sizes.iter_mut().find(|size| **size == -1) {
        *rest = input.shape[axis] as i64 - given;
    }
    source.node(Rearrange::split(input, axis, &sizes)?, [0])
}

fn unpack(source: &Source<'_>) -> Read {
    source.expect_count(options::unpack::NUM, source.outputs.len(), "outputs")?;
    let axis = source.input(0).axis(source.int(options::unpack::AXIS)?)?;
    let mut parts = Rearrange::split(source.input(0), axis, &vec![1; source.outputs.len()])?;
    for piece in &mut parts.pieces {
        piece.shape.remove(axis);
    }
    source.as_is(parts)
}

fn gather(source: &Source<'_>) -> Read {
    let axis = source.input(0).axis(source.int(options::gather::AXIS)?)?;
    let stated = source.int(options::gather::BATCH_DIMS)?;
    let batch_axes = stated + if stated < 0 { source.input(1).rank() as i64 } else { 0 };
    source.as_is(Gather::Along { axis, batch_axes: batch_axes as usize })
}

/// Its inputs are the indices and the table.
fn embedding(source: &Source<'_>) -> Read {
    let (rows, table) = (Gather::Along { axis: 0, batch_axes: 0 }, source.input(1));
    if (table.dtype, source.outputs[0].dtype) != (DType::Int8, DType::Float32) {
        return source.node(rows, [1, 0]);
    }
    // A scale for each row would have to be gathered too.
    table.affine()?;
    Ok(Reading::Chain(
        [rows.into(), Conversion::Dequantize.into()],
        vec![table.id, source.input(0).id],
    ))
}
