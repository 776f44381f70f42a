//! The operator behind every fixed slice, split, transpose and broadcast.

use super::Layout;
use crate::base::Problem;
use crate::ir::{Rules, Shape, Site, Tensor, volume};

/// One output of a [`Rearrange`].
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub shape: Shape,
    /// It has as many elements as `shape`, but may group them into other axes.
    pub layout: Layout,
}

impl From<Layout> for Piece {
    fn from(layout: Layout) -> Self {
        Self { shape: layout.shape(), layout }
    }
}

/// Its outputs are strided views of its input.
#[derive(Clone, Debug, PartialEq)]
pub struct Rearrange {
    pub pieces: Vec<Piece>,
}

impl<P: Into<Piece>> From<P> for Rearrange {
    fn from(piece: P) -> Self {
        Self { pieces: vec![piece.into()] }
    }
}

impl Rearrange {
    /// `input` backwards along `axes`.
    pub fn reverse(input: &Tensor, axes: &[usize]) -> Self {
        let backwards = |layout: Layout, &axis: &usize| {
            layout.sliced(axis, input.shape[axis].saturating_sub(1), input.shape[axis], -1)
        };
        axes.iter().fold(Layout::dense(&input.shape), backwards).into()
    }

    /// `input` so many times along each axis.
    pub fn tile(input: &Tensor, counts: &[usize]) -> Self {
        let shape =
            input.shape.iter().zip(counts).map(|(length, &count)| length.saturating_mul(count));
        let repeat = |layout: Layout, (axis, &count)| layout.repeated(2 * axis, count);
        let layout = counts.iter().enumerate().fold(Layout::dense(&input.shape), repeat);
        Piece { shape: shape.collect(), layout }.into()
    }

    pub fn broadcast(input: &Tensor, shape: &[usize]) -> Result<Self, Problem> {
        Layout::dense(&input.shape).broadcast(shape).map(Self::from).ok_or_else(|| {
            let what = format!("its shape {:?} does not broadcast to {shape:?}", input.shape);
            Problem::malformed(what).on(input)
        })
    }

    /// Consecutive parts of `input` along `axis`, which they must fill.
    pub fn split(input: &Tensor, axis: usize, sizes: &[i64]) -> Result<Self, Problem> {
        let length = input.shape[axis] as i64;
        if sizes.iter().any(|size| !(0..=length).contains(size))
            || sizes.iter().sum::<i64>() != length
        {
            let (count, shape) = (sizes.len(), &input.shape);
            let what = format!(
                "axis {axis} of its shape {shape:?} does not split into these {count} parts"
            );
            return Err(Problem::malformed(what).on(input));
        }
        let mut end = 0;
        let part = |&size: &i64| {
            end += size as usize;
            Layout::dense(&input.shape).sliced(axis, end - size as usize, size as usize, 1).into()
        };
        Ok(Self { pieces: sizes.iter().map(part).collect() })
    }

    /// Moves each square of `side` pixels into the channels of one.
    pub fn space_to_depth(input: &Tensor, side: usize) -> Result<Self, Problem> {
        let [batch, height, width, depth] = input.dimensions()?;
        let (rows, columns) = (height / side, width / side);
        let shape = [batch, rows, columns, volume(&[depth, side, side])];
        Self::in_blocks(input, side, shape, [batch, rows, side, columns, side, depth])
    }

    /// The reverse of [`space_to_depth`](Self::space_to_depth).
    pub fn depth_to_space(input: &Tensor, side: usize) -> Result<Self, Problem> {
        let [batch, rows, columns, channels] = input.dimensions()?;
        let depth = channels / side / side;
        let shape = [batch, rows.saturating_mul(side), columns.saturating_mul(side), depth];
        Self::in_blocks(input, side, shape, [batch, rows, columns, side, side, depth])
    }

    /// Swaps the third and fourth of the six `axes` that `input` splits into.
    fn in_blocks(
        input: &Tensor,
        side: usize,
        shape: [usize; 4],
        axes: [usize; 6],
    ) -> Result<Self, Problem> {
        if volume(&axes) != input.elements() {
            let what = format!("its shape {:?} does not divide into blocks of {side}", input.shape);
            return Err(Problem::malformed(what).on(input));
        }
        Ok(Piece { shape: shape.into(), layout: Layout::dense(&axes).permuted([0, 1, 3, 2, 4, 5]) }
            .into())
    }
}

impl Rules for Rearrange {
    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let input = site.input(0);
        let shape = |Piece { shape, layout }: &Piece| {
            let fits = layout.elements() == volume(shape) && layout.lies_within(input.elements());
            let what = || format!("its shape {:?} has no part of the shape {shape:?}", input.shape);
            fits.then(|| shape.clone()).ok_or_else(|| Problem::malformed(what()).on(input))
        };
        self.pieces.iter().map(shape).collect()
    }
}
