//! Which rows of its inputs an operator reads, and the same operator for fewer rows.

use std::ops::Range;

use dunnock_kernels::base::{Axis, Window};

use crate::ir::elementwise::{Arithmetic, Binary, Table, Unary, inner_length};
use crate::ir::movement::{Pad, Piece, Rearrange, Reshape};
use crate::ir::weighted::Dense;
use crate::ir::{Op, Padding, Shape, Site, Sliding, Tensor, volume};

/// Output row `r` reads `filter` rows that are `dilation` apart, from `first + r * stride` on.
#[derive(Clone, Copy, Debug)]
pub struct Taps {
    pub first: isize,
    pub stride: usize,
    pub dilation: usize,
    pub filter: usize,
}

impl Taps {
    const ONE: Self = Self { first: 0, stride: 1, dilation: 1, filter: 1 };

    /// The rows under `outputs`, of which some may be padding.
    pub fn under(self, outputs: &Range<usize>) -> Range<isize> {
        let start = |row: usize| self.first + (row * self.stride) as isize;
        start(outputs.start)
            ..start(outputs.end - 1) + ((self.filter - 1) * self.dilation + 1) as isize
    }

    /// The taps and the output's rows, if the node can compute any run of those from a run of its
    /// inputs' `rows`. Every input but the constants must have that many.
    pub fn of(site: Site<'_>, rows: usize) -> Option<(Self, usize)> {
        let (input, output) = (site.inputs().find(|it| !it.is_constant())?, site.output(0));
        let (axis, first_only) = (time_axis(input), site.inputs().skip(1).all(Tensor::is_constant));
        let is_exact = input.shape[axis] == rows;
        // Counted from the innermost, as for broadcasting.
        let depth = |tensor: &Tensor| tensor.rank() - 1 - time_axis(tensor);
        let keeps_rows =
            output.elements() > 0 && output.shape.get(time_axis(output))?.is_multiple_of(rows);
        let lines_up = |tensor: &Tensor| match tensor.is_constant() {
            true => inner_length(&tensor.shape, depth(output)) == 1,
            false => {
                (depth(tensor), tensor.shape[time_axis(tensor)])
                    == (depth(output), input.shape[axis])
            }
        };
        let is_pointwise = match &site.node.op {
            Op::Conv(op) if is_exact && first_only => {
                return Self::sliding(op.window(site).ok()?, axis);
            }
            Op::Pool(op) if is_exact => return Self::sliding(op.window(site).ok()?, axis),
            Op::Pad(op) if is_exact && first_only && volume(&output.shape[..axis]) == 1 => {
                return Some((
                    Self { first: -(op.margins[axis][0] as isize), ..Self::ONE },
                    output.shape[axis],
                ));
            }
            Op::Rearrange(Rearrange { pieces }) => {
                let counts = [1, *output.shape.get(time_axis(output))?].into_iter();
                return counts.filter(|_| pieces.len() == 1 && output.elements() > 0).find_map(
                    |count| {
                        let (first, stride, _) =
                            pieces[0].layout.by_rows(count, input.elements() / rows)?;
                        Some((Self { first: first as isize, stride, ..Self::ONE }, count))
                    },
                );
            }
            Op::Reshape(_) | Op::Table(_) => true,
            Op::Conversion(_) => input.quantization.len() <= 1,
            Op::Unary(_) | Op::Binary(_) | Op::AddN(_) => {
                !can_fault(site) && keeps_rows && site.inputs().all(lines_up)
            }
            Op::Normalize(_) => depth(input) > 0,
            Op::Reduction(op) => op.axes.iter().all(|&it| it > axis || input.shape[it] == 1),
            Op::Join(op) => op.axis > axis && site.inputs().all(|it| !it.is_constant()),
            Op::Dense(op) => first_only && volume(&op.rows).is_multiple_of(rows),
            Op::MatMul(op) => {
                first_only && site.input(1).rank() == 2 && !op.left_adjoint && depth(input) > 0
            }
            _ => false,
        };
        (is_pointwise && keeps_rows).then_some((Self::ONE, rows))
    }

    fn sliding(window: Window, axis: usize) -> Option<(Self, usize)> {
        let Axis { output, filter, stride, dilation, padding, .. } = match axis {
            1 => window.rows,
            2 if window.rows.output == 1 => window.columns,
            _ => return None,
        };
        Some((Self { first: -(padding as isize), stride, dilation, filter }, output))
    }

    /// The node's operator for an output of `shape`, with `count` rows. Its inputs have `rows` in the
    /// node, and are now cut to those under the taps, but for the `padding` before and after.
    pub fn operator(
        self,
        site: Site<'_>,
        rows: usize,
        padding: [usize; 2],
        count: usize,
        shape: &Shape,
    ) -> Op {
        let (mut op, axis) = (site.node.op.clone(), time_axis(site.input(0)));
        let Self { stride, dilation, .. } = self;
        let sliding =
            Sliding { padding: Padding::Explicit(padding[0], padding[1]), stride, dilation };
        match &mut op {
            Op::Conv(conv) => {
                *(if axis == 1 { &mut conv.rows } else { &mut conv.columns }) = sliding
            }
            Op::Pool(pool) => {
                *(if axis == 1 { &mut pool.rows } else { &mut pool.columns }) = sliding
            }
            Op::Pad(Pad { margins }) => margins[axis] = padding,
            Op::Reshape(Reshape { shape: own }) | Op::Table(Table { shape: own, .. }) => {
                own.clone_from(shape)
            }
            Op::Dense(Dense { rows, .. }) => *rows = shape[..shape.len() - 1].to_vec(),
            Op::Rearrange(Rearrange { pieces }) => {
                let (row, layout) = (site.input(0).elements() / rows, &pieces[0].layout);
                let parts = layout.elements() / (volume(shape) / count);
                let (.., part) = layout.by_rows(parts, row).expect("`of` has found its rows");
                pieces[0] =
                    Piece { shape: shape.clone(), layout: part.nested(count, stride * row) };
            }
            _ => {}
        }
        op
    }
}

/// The outermost axis that is longer than one, or else the first.
pub fn time_axis(tensor: &Tensor) -> usize {
    tensor.shape.iter().position(|&length| length > 1).unwrap_or(0)
}

/// Rings hold noise at first, and a fault on that would leave later ones unfilled.
fn can_fault(site: Site<'_>) -> bool {
    let is_partial = matches!(
        site.node.op,
        Op::Unary(Unary::Log | Unary::Rsqrt | Unary::Sqrt)
            | Op::Binary(
                Binary::Arithmetic(Arithmetic::Divide, _)
                    | Binary::FloorDivide
                    | Binary::FloorModulo
                    | Binary::Power
            )
    );
    is_partial && site.input(0).dtype.integer_range().is_some()
}
