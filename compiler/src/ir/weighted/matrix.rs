//! Products of matrices.

use std::ops::RangeInclusive;

use dunnock_core::DType;

use super::{TYPES, Weighted};
use crate::base::Problem;
use crate::ir::elementwise::common_shape;
use crate::ir::movement::Layout;
use crate::ir::{Activation, Check, Rules, Shape, Site, Tensor, volume};

/// Its weights are `[output][input]`, and it takes its input as rows of that length.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    /// The output's axes before the last, which count the rows.
    pub rows: Shape,
    pub activation: Activation,
    /// Whether an int16 layer without a bias sums in 32 bits.
    pub narrow: bool,
}

impl Dense {
    pub fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        Weighted {
            narrow: self.narrow,
            asymmetric: true,
            ..Weighted::new(site, 0, self.activation)
        }
    }
}

impl Rules for Dense {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=3
    }

    fn types(&self) -> &'static [DType] {
        TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, [outputs, depth]) = (site.input(0), site.input(1).dimensions()?);
        if depth == 0 || volume(&self.rows).saturating_mul(depth) != input.elements() {
            let what = format!("its shape {:?} does not fit rows of {depth}", input.shape);
            return Err(Problem::malformed(what).on(input));
        }
        Ok(vec![[&self.rows[..], &[outputs]].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let layer = self.layer(site);
        [layer.verify_packed(), vec![layer.expect_bias_scale()]].concat()
    }
}

/// The product of two batches of matrices, which broadcast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatMul {
    /// Whether the left side's matrices are stored transposed.
    pub left_adjoint: bool,
    pub right_adjoint: bool,
}

/// One side of a [`MatMul`], seen as matrices whose rows run along the axis that is summed over.
pub struct Matrices {
    layout: Layout,
    /// The tensor with only its batch axes.
    pub batch: Tensor,
    pub rows: usize,
    pub depth: usize,
}

impl Matrices {
    fn new(tensor: &Tensor, transposed: bool) -> Result<Self, Problem> {
        tensor.expect_rank(tensor.rank().max(2))?;
        let count = tensor.rank() - 2;
        let matrix = if transposed { [count + 1, count] } else { [count, count + 1] };
        let layout = Layout::dense(&tensor.shape).permuted((0..count).chain(matrix));
        let [rows, depth] = matrix.map(|axis| tensor.shape[axis]);
        let batch = Tensor { shape: tensor.shape[..count].to_vec(), ..tensor.clone() };
        Ok(Self { layout, batch, rows, depth })
    }

    /// The layout with a matrix for each position of `batch`.
    pub fn repeated(&self, batch: &[usize]) -> Result<Layout, Problem> {
        let layout = self.layout.clone().broadcast(&[batch, &[self.rows, self.depth]].concat());
        layout.ok_or_else(|| Problem::malformed("its batch axes do not broadcast"))
    }
}

impl MatMul {
    pub fn sides(&self, site: Site<'_>) -> Result<[Matrices; 2], Problem> {
        Ok([
            Matrices::new(site.input(0), self.left_adjoint)?,
            Matrices::new(site.input(1), !self.right_adjoint)?,
        ])
    }

    pub fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        let axis = site.input(1).rank() - 1 - usize::from(self.right_adjoint);
        Weighted { asymmetric: true, ..Weighted::new(site, axis, Activation::None) }
    }
}

impl Rules for MatMul {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn types(&self) -> &'static [DType] {
        TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [left, right] = self.sides(site)?;
        if left.depth != right.depth {
            let what =
                format!("it multiplies rows of {} by columns of {}", left.depth, right.depth);
            return Err(Problem::malformed(what));
        }
        let batch = common_shape([&left.batch, &right.batch])?;
        for side in [&left, &right] {
            let shape = [&batch[..], &[side.rows, side.depth]].concat();
            Tensor::new("", site.input(0).dtype, shape).check_limits()?;
        }
        Ok(vec![[batch, vec![left.rows, right.rows]].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify(&[DType::Int8], &[DType::Int8, DType::Int16])
    }
}
