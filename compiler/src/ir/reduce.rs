//! The operators that combine elements along axes or under a window.

use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64, Uint8};
use dunnock_kernels::base::Window;

use super::{Activation, Check, INDEX_TYPES, Rules, Shape, Site, Sliding, Tensor};
use crate::base::Problem;

/// How a [`Reduction`] combines its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    Mean,
    Sum,
    Product,
    Greatest,
    Least,
    Any,
    All,
}

impl Combine {
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Mean => &[Int8, Int16, Float32],
            Self::Sum | Self::Product => &[Int8, Int16, Int32, Int64, Float32],
            Self::Greatest | Self::Least => &[Int8, Int16, Int32, Int64, Uint8, Float32],
            Self::Any | Self::All => &[Bool],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub combine: Combine,
    pub axes: Vec<usize>,
    /// Whether the reduced axes stay, with length one.
    pub keeps_axes: bool,
}

impl Reduction {
    /// The result's shape if the reduced axes stay.
    pub fn kept_shape(&self, input: &Tensor) -> Shape {
        let length = |axis| if self.axes.contains(&axis) { 1 } else { input.shape[axis] };
        (0..input.rank()).map(length).collect()
    }

    /// The bytes of the result over no elements, where shape arithmetic or logic has a use for it.
    pub fn of_nothing(&self, dtype: DType) -> Option<Vec<u8>> {
        let value: i64 = match (self.combine, dtype) {
            (Combine::Sum, Int32 | Int64 | Float32) | (Combine::Any, Bool) => 0,
            (Combine::Product, Int32 | Int64) | (Combine::All, Bool) => 1,
            _ => return None,
        };
        Some(value.to_le_bytes()[..dtype.bytes(1)].to_vec())
    }
}

impl Rules for Reduction {
    fn types(&self) -> &'static [DType] {
        self.combine.types()
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        self.axes.iter().try_for_each(|&axis| site.input(0).expect_axis(axis))?;
        let lengths = self.kept_shape(site.input(0)).into_iter().enumerate();
        let stays = lengths.filter(|(axis, _)| self.keeps_axes || !self.axes.contains(axis));
        Ok(vec![stays.map(|(_, length)| length).collect()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        let mut checks = match self.combine {
            Combine::Mean | Combine::Sum | Combine::Product => scaled_freely(site),
            _ => vec![output.expect_like(input)],
        };
        if input.elements() == 0 && output.elements() > 0 && self.of_nothing(output.dtype).is_none()
        {
            checks.push(Err(Problem::malformed("it is empty along a reduced axis").on(input)));
        }
        checks
    }
}

/// The input and the output have one type, and may differ in their scales.
fn scaled_freely(site: Site<'_>) -> Vec<Check> {
    let (input, output) = (site.input(0), site.output(0));
    vec![
        input.expect_arithmetic(),
        output.expect_type(&[input.dtype]).and(output.expect_arithmetic()),
    ]
}

/// What a [`Pool`] makes of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Average,
    Max,
    L2,
}

impl Pooling {
    pub const fn types(self) -> &'static [DType] {
        match self {
            Self::Average | Self::Max => &[Int8, Int16, Float32],
            Self::L2 => &[Float32],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool {
    pub pooling: Pooling,
    pub rows: Sliding,
    pub columns: Sliding,
    /// The window's height and width.
    pub filter: [usize; 2],
    pub activation: Activation,
}

impl Pool {
    pub fn window(&self, site: Site<'_>) -> Result<Window, Problem> {
        let ([_, height, width, _], [rows, columns]) = (site.input(0).dimensions()?, self.filter);
        Ok(Window {
            rows: self.rows.axis(height, rows)?,
            columns: self.columns.axis(width, columns)?,
        })
    }
}

impl Rules for Pool {
    fn types(&self) -> &'static [DType] {
        self.pooling.types()
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let Window { rows, columns } = self.window(site)?;
        let [batch, _, _, channels] = site.input(0).dimensions()?;
        Ok(vec![vec![batch, rows.output, columns.output, channels]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        vec![input.expect_arithmetic(), output.expect_like(input).and(output.expect_arithmetic())]
    }
}

/// The index of the first greatest or least element along an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arg {
    pub axis: usize,
    pub greatest: bool,
}

impl Arg {
    pub const TYPES: &[DType] = &[Int8, Int16, Int32, Uint8, Float32];
}

impl Rules for Arg {
    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_axis(self.axis)?;
        let mut shape = site.input(0).shape.clone();
        match shape.remove(self.axis) {
            0 => Err(Problem::malformed("it is empty along the axis").on(site.input(0))),
            _ => Ok(vec![shape]),
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.input(0).port_affine().map(drop), site.output(0).expect_type(INDEX_TYPES)]
    }
}

/// The greatest elements along the last axis, from the greatest down, and their indices. Of equal ones the first
/// comes first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TopK {
    pub count: usize,
}

impl TopK {
    pub const TYPES: &[DType] = &[Int8, Int16, Int32, Int64, Uint8, Float32];
}

impl Rules for TopK {
    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, count) = (site.input(0), self.count);
        match input.shape.split_last() {
            Some((&length, outer)) if count <= length => Ok(vec![[outer, &[count]].concat(); 2]),
            _ => Err(Problem::malformed(format!(
                "its shape {:?} has no {count} greatest",
                input.shape
            ))
            .on(input)),
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![
            site.input(0).port_affine().map(drop),
            site.output(0).expect_like(site.input(0)),
            site.output(1).expect_type(&[Int32]),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CumulativeSum {
    pub axis: usize,
    /// Whether each sum leaves out the element at its own position.
    pub exclusive: bool,
    pub reverse: bool,
}

impl CumulativeSum {
    pub const TYPES: &[DType] = &[Int8, Int32, Int64, Float32];
}

impl Rules for CumulativeSum {
    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_axis(self.axis).map(|()| vec![site.input(0).shape.clone()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        scaled_freely(site)
    }
}
