//! The operators that keep every value of their input: in another shape or order, or among others.

use dunnock_core::DType;

use super::source::{integer, integers, lengths, shape_in};
use super::{MANY, Read, Reader, Source};
use crate::base::{Problem, limits};
use crate::import::tflite::schema::{Field, builtin, mirror_pad_mode, options};
use crate::ir::movement::{
    BatchToSpace, Bitcast, Blocks, Join, Layout, Margins, MirrorPad, Pad, Rearrange, Reshape,
    Resize, ReverseSequence, SpaceToBatch,
};
use crate::ir::{ANY_TYPE, Tensor};

const ANY: &[DType] = ANY_TYPE;

pub const READERS: &[Reader] = &[
    Reader::new(builtin::RESHAPE, Reshape::TYPES, reshape).inputs(1, 2),
    Reader::new(builtin::SQUEEZE, ANY, squeeze),
    Reader::new(builtin::EXPAND_DIMS, ANY, expand).inputs(2, 2),
    Reader::new(builtin::BITCAST, ANY, |source| source.as_is(Bitcast)).note("Not to bool"),
    Reader::new(builtin::TRANSPOSE, ANY, transpose).inputs(2, 2),
    Reader::new(builtin::REVERSE_V2, ANY, reverse).inputs(2, 2),
    Reader::new(builtin::REVERSE_SEQUENCE, ANY, reverse_sequence)
        .inputs(2, 2)
        .note("A bad length gives `Fault::Index`"),
    Reader::new(builtin::TILE, ANY, tile).inputs(2, 2),
    Reader::new(builtin::BROADCAST_TO, ANY, broadcast).inputs(2, 2),
    Reader::new(builtin::FILL, ANY, fill).inputs(2, 2).subject(1),
    Reader::new(builtin::SPACE_TO_DEPTH, ANY, space_to_depth),
    Reader::new(builtin::DEPTH_TO_SPACE, ANY, depth_to_space),
    Reader::new(builtin::SPACE_TO_BATCH_ND, ANY, |source| {
        source.node(SpaceToBatch(blocks(source)?), [0])
    })
    .inputs(3, 3)
    .note("Around a convolution, it becomes that layer's dilation"),
    Reader::new(builtin::BATCH_TO_SPACE_ND, ANY, |source| {
        source.node(BatchToSpace(blocks(source)?), [0])
    })
    .inputs(3, 3),
    Reader::new(builtin::CONCATENATION, ANY, concatenation).inputs(1, MANY),
    Reader::new(builtin::PACK, ANY, pack).inputs(1, MANY),
    Reader::new(builtin::PAD, ANY, pad).inputs(2, 3).note("Merges into a convolution after it"),
    Reader::new(builtin::PADV2, ANY, pad).inputs(2, 3),
    Reader::new(builtin::MIRROR_PAD, ANY, mirror_pad).inputs(2, 2),
    Reader::new(builtin::RESIZE_NEAREST_NEIGHBOR, ANY, resize_nearest).inputs(2, 2),
    Reader::new(builtin::RESIZE_BILINEAR, Resize::BILINEAR_TYPES, resize_bilinear).inputs(2, 2),
];

/// An option that lists axes or their lengths.
fn list(source: &Source<'_>, field: Field) -> Result<Vec<i64>, Problem> {
    let numbers = source.options()?.numbers::<i32>(field)?;
    limits::check(numbers.len(), limits::RANK, "axes")?;
    Ok(numbers.map(i64::from).collect())
}

/// The shape is input 1. Old files have it as an option, or only as the output's shape.
fn reshape(source: &Source<'_>) -> Read {
    let (input, option) = (source.input(0), list(source, options::reshape::NEW_SHAPE)?);
    let wanted = match source.optional(1) {
        Some(shape) if shape.rank() == 1 => shape.integers()?,
        _ if !option.is_empty() && option != [0] => option,
        _ => source.outputs[0].shape.iter().map(|&length| length as i64).collect(),
    };
    limits::check(wanted.len(), limits::RANK, "axes")?;
    let given = wanted.iter().filter_map(|&length| usize::try_from(length).ok());
    let (known, elements) = (given.fold(1, usize::saturating_mul), input.elements());
    let rest = elements.checked_div(known).unwrap_or(0);
    let unknown: Vec<_> = wanted.iter().filter(|&&length| length < 0).collect();
    let count = if unknown.is_empty() { known } else { known * rest };
    if !matches!(unknown[..], [] | [-1]) || count != elements {
        let what = format!("its {elements} elements do not fit the shape {wanted:?} of {count}");
        return Err(Problem::malformed(what).on(input));
    }
    let shape = wanted.iter().map(|&length| usize::try_from(length).unwrap_or(rest)).collect();
    source.node(Reshape { shape }, [0])
}

/// Drops the axes of length one that are named, or all such axes if none is.
fn squeeze(source: &Source<'_>) -> Read {
    let (input, named) = (source.input(0), list(source, options::squeeze::SQUEEZE_DIMS)?);
    let axes: Vec<_> = named.into_iter().map(|axis| input.axis(axis)).collect::<Result<_, _>>()?;
    if let Some(axis) = axes.iter().find(|&&axis| input.shape[axis] != 1) {
        let what = format!("axis {axis} of its shape {:?} is not 1 long", input.shape);
        return Err(Problem::malformed(what).on(input));
    }
    let stays =
        |axis: &usize| if axes.is_empty() { input.shape[*axis] != 1 } else { !axes.contains(axis) };
    source.as_is(Reshape {
        shape: (0..input.rank()).filter(stays).map(|axis| input.shape[axis]).collect(),
    })
}

/// A position for a new axis among those of `tensor`, which may be counted from the end.
fn new_axis(tensor: &Tensor, axis: i64) -> Result<usize, Problem> {
    Tensor { shape: [&tensor.shape[..], &[1]].concat(), ..tensor.clone() }.axis(axis)
}

fn expand(source: &Source<'_>) -> Read {
    let input = source.input(0);
    let (before, after) = input.shape.split_at(new_axis(input, integer(source.input(1))?)?);
    source.node(Reshape { shape: [before, &[1], after].concat() }, [0])
}

/// The axes of input 0 that input 1 lists, none of them twice.
fn distinct_axes(source: &Source<'_>, count: usize) -> Result<Vec<usize>, Problem> {
    limits::check(count, limits::RANK, "axes")?;
    let listed = integers(source.input(1), count)?;
    let axes: Vec<_> =
        listed.iter().map(|&axis| source.input(0).axis(axis)).collect::<Result<_, _>>()?;
    if (1..count).any(|index| axes[..index].contains(&axes[index])) {
        return Err(
            Problem::malformed(format!("{listed:?} names an axis twice")).on(source.input(1))
        );
    }
    Ok(axes)
}

fn transpose(source: &Source<'_>) -> Read {
    let order = distinct_axes(source, source.input(0).rank())?;
    source.node(Rearrange::from(Layout::dense(&source.input(0).shape).permuted(order)), [0])
}

fn reverse(source: &Source<'_>) -> Read {
    let axes = distinct_axes(source, source.input(1).elements())?;
    source.node(Rearrange::reverse(source.input(0), &axes), [0])
}

fn reverse_sequence(source: &Source<'_>) -> Read {
    use options::reverse_sequence as field;
    let axis = |field| source.input(0).axis(source.int(field)?);
    source.as_is(ReverseSequence {
        step_axis: axis(field::SEQ_DIM)?,
        batch_axis: axis(field::BATCH_DIM)?,
    })
}

fn tile(source: &Source<'_>) -> Read {
    let counts = lengths(source.input(1), source.input(0).rank())?;
    source.node(Rearrange::tile(source.input(0), &counts), [0])
}

fn broadcast(source: &Source<'_>) -> Read {
    source.node(Rearrange::broadcast(source.input(0), &shape_in(source.input(1))?)?, [0])
}

fn fill(source: &Source<'_>) -> Read {
    source.input(1).expect_elements(1)?;
    let value = Tensor { shape: Vec::new(), ..source.input(1).clone() };
    source.node(Rearrange::broadcast(&value, &shape_in(source.input(0))?)?, [1])
}

fn space_to_depth(source: &Source<'_>) -> Read {
    let side = source.cells(options::space_to_depth::BLOCK_SIZE, 0, "block size")?;
    source.as_is(Rearrange::space_to_depth(source.input(0), side)?)
}

fn depth_to_space(source: &Source<'_>) -> Read {
    let side = source.cells(options::depth_to_space::BLOCK_SIZE, 0, "block size")?;
    source.as_is(Rearrange::depth_to_space(source.input(0), side)?)
}

/// The values of a constant that holds the margins of `axes` axes.
fn margins(tensor: &Tensor, axes: usize) -> Result<Vec<Margins>, Problem> {
    Ok(lengths(tensor, 2 * axes)?.as_chunks().0.to_vec())
}

fn blocks(source: &Source<'_>) -> Result<Blocks, Problem> {
    let sides = shape_in(source.input(1))?;
    let mut margins = [vec![[0, 0]], margins(source.input(2), sides.len())?].concat();
    margins.resize(source.input(0).rank(), [0, 0]);
    Ok(Blocks { sides, margins })
}

fn concatenation(source: &Source<'_>) -> Read {
    use options::concatenation as field;
    source.expect_no_activation(field::FUSED_ACTIVATION_FUNCTION)?;
    source.as_is(Join { axis: source.input(0).axis(source.int(field::AXIS)?)?, stacks: false })
}

fn pack(source: &Source<'_>) -> Read {
    source.expect_count(options::pack::VALUES_COUNT, source.inputs.len(), "inputs")?;
    source.as_is(Join {
        axis: new_axis(source.input(0), source.int(options::pack::AXIS)?)?,
        stacks: true,
    })
}

fn pad(source: &Source<'_>) -> Read {
    source.node(Pad { margins: margins(source.input(1), source.input(0).rank())? }, [0, 2])
}

fn mirror_pad(source: &Source<'_>) -> Read {
    let repeats_edge = match source.options()?.get(options::mirror_pad::MODE)? {
        mirror_pad_mode::REFLECT => false,
        mirror_pad_mode::SYMMETRIC => true,
        mode => return Err(Problem::malformed(format!("there is no mode {mode}"))),
    };
    source.node(
        MirrorPad { margins: margins(source.input(1), source.input(0).rank())?, repeats_edge },
        [0],
    )
}

fn resize_nearest(source: &Source<'_>) -> Read {
    use options::resize_nearest_neighbor as field;
    resize(source, false, [field::ALIGN_CORNERS, field::HALF_PIXEL_CENTERS])
}

fn resize_bilinear(source: &Source<'_>) -> Read {
    use options::resize_bilinear as field;
    resize(source, true, [field::ALIGN_CORNERS, field::HALF_PIXEL_CENTERS])
}

fn resize(source: &Source<'_>, bilinear: bool, [corners, centres]: [Field; 2]) -> Read {
    let (size, align_corners, half_pixel) =
        (lengths(source.input(1), 2)?, source.flag(corners)?, source.flag(centres)?);
    if bilinear && align_corners && half_pixel {
        return Err(Problem::malformed("it has both align_corners and half_pixel_centers"));
    }
    source.node(Resize { size: [size[0], size[1]], bilinear, align_corners, half_pixel }, [0])
}
