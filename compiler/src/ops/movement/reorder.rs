//! The operators that keep every value of their input, in another order or several times.

use super::{Layout, Piece, Rearrange, integers, lengths, shape_in};
use crate::base::limits;
use crate::ops::{Imported, Problem, Registration, Site, Sliding};
use crate::tflite::FileOperator;

const ANY: &[dunnock_core::DType] = Registration::ANY_TYPE;

pub const OPERATORS: &[Registration] = &[
    Registration::new("TRANSPOSE", ANY, |_| Rearrange::one(transpose)).inputs(2, 2),
    Registration::new("REVERSE_V2", ANY, |_| Rearrange::one(reverse)).inputs(2, 2),
    Registration::new("TILE", ANY, |_| Rearrange::one(tile)).inputs(2, 2),
    Registration::new("BROADCAST_TO", ANY, |_| Rearrange::one(broadcast)).inputs(2, 2),
    Registration::new("FILL", ANY, |_| Rearrange::many(1, fill)).inputs(2, 2).subject(1),
    Registration::new("SPACE_TO_DEPTH", ANY, |source| in_blocks(source, 19, space_to_depth)),
    Registration::new("DEPTH_TO_SPACE", ANY, |source| in_blocks(source, 94, depth_to_space)),
];

/// The axes of input 0 that input 1 lists, none of them twice.
fn distinct_axes(site: Site<'_>, count: usize) -> Result<Vec<usize>, Problem> {
    limits::check(count, limits::RANK, "axes")?;
    let listed = integers(site.input(1), count)?;
    let axes: Vec<_> =
        listed.iter().map(|&axis| site.input(0).axis(axis)).collect::<Result<_, _>>()?;
    if (1..count).any(|index| axes[..index].contains(&axes[index])) {
        return Err(Problem::malformed(format!("{listed:?} names an axis twice")).on(site.input(1)));
    }
    Ok(axes)
}

fn transpose(site: Site<'_>) -> Result<Piece, Problem> {
    let order = distinct_axes(site, site.input(0).rank())?;
    Ok(Layout::of(site.input(0)).permuted(order).into())
}

fn reverse(site: Site<'_>) -> Result<Piece, Problem> {
    let (input, axes) = (site.input(0), distinct_axes(site, site.input(1).elements())?);
    let backwards = |layout: Layout, axis: usize| {
        layout.sliced(axis, input.shape[axis].saturating_sub(1), input.shape[axis], -1)
    };
    Ok(axes.into_iter().fold(Layout::of(input), backwards).into())
}

fn tile(site: Site<'_>) -> Result<Piece, Problem> {
    let input = site.input(0);
    let counts = lengths(site.input(1), input.rank())?;
    let shape =
        input.shape.iter().zip(&counts).map(|(length, &count)| length.saturating_mul(count));
    let repeat = |layout: Layout, (axis, &count)| layout.repeated(2 * axis, count);
    let layout = counts.iter().enumerate().fold(Layout::of(input), repeat);
    Ok(Piece { shape: shape.collect(), layout })
}

fn broadcast(site: Site<'_>) -> Result<Piece, Problem> {
    let (input, shape) = (site.input(0), shape_in(site.input(1))?);
    Layout::of(input).broadcast(&shape).map(Piece::from).ok_or_else(|| {
        let what = format!("its shape {:?} does not broadcast to {shape:?}", input.shape);
        Problem::malformed(what).on(input)
    })
}

fn fill(site: Site<'_>) -> Result<Vec<Piece>, Problem> {
    site.input(1).expect_elements(1)?;
    let value = Layout::dense(&[], site.input(1).bytes());
    let repeat = |layout: Layout, (axis, length)| layout.repeated(axis, length);
    Ok(vec![shape_in(site.input(0))?.into_iter().enumerate().fold(value, repeat).into()])
}

/// The output's shape and the input's split into six axes, if the block's side divides them.
type Blocks = Option<([usize; 4], [usize; 6])>;

/// Imports an operator that swaps the third and fourth of the six axes that `split` gives.
fn in_blocks(
    source: &FileOperator<'_>,
    kind: u8,
    split: fn([usize; 4], usize) -> Blocks,
) -> Imported {
    let side = Sliding::length(source.options(kind)?.get(0)?, "block size")?;
    Rearrange::one(move |site| {
        let input = site.input(0);
        let Some((shape, axes)) = split(input.dimensions()?, side) else {
            let what = format!("its shape {:?} does not divide into blocks of {side}", input.shape);
            return Err(Problem::malformed(what).on(input));
        };
        let layout = Layout::dense(&axes, input.dtype.bytes(1)).permuted([0, 1, 3, 2, 4, 5]);
        Ok(Piece { shape: shape.into(), layout })
    })
}

fn space_to_depth([batch, height, width, depth]: [usize; 4], side: usize) -> Blocks {
    let (rows, columns) = (height / side, width / side);
    let shape = [batch, rows, columns, depth.saturating_mul(side).saturating_mul(side)];
    let divides = height.is_multiple_of(side) && width.is_multiple_of(side);
    divides.then_some((shape, [batch, rows, side, columns, side, depth]))
}

fn depth_to_space([batch, rows, columns, channels]: [usize; 4], side: usize) -> Blocks {
    let depth = channels / side / side;
    let shape = [batch, rows.saturating_mul(side), columns.saturating_mul(side), depth];
    (depth * side * side == channels).then_some((shape, [batch, rows, columns, side, side, depth]))
}
