//! CONV_3D.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::base::{Axis, Window};

use super::{Geometry, Weighted};
use crate::lower::Lowering;
use crate::ops::movement::Layout;
use crate::ops::{
    Activation, Check, Imported, Operator, Problem, Registration, Shape, Site, Sliding,
};
use crate::tflite::FileOperator;

pub const OPERATORS: &[Registration] =
    &[Registration::new("CONV_3D", &[DType::Int8, DType::Float32], Conv3d::import).inputs(2, 3)];

/// Its weights are `[plane][row][column][input channel][output channel]`.
struct Conv3d {
    /// From plane to plane, row to row and column to column.
    sliding: [Sliding; 3],
    activation: Activation,
}

impl Conv3d {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(106)?;
        let along = |field: usize| Sliding::read(options, field, Some(field + 4));
        let sliding = [along(1)?, along(3)?, along(2)?];
        Ok(Rc::new(Self { sliding, activation: Activation::read(options, 4)? }))
    }

    fn axes(&self, site: Site<'_>) -> Result<[Axis; 3], Problem> {
        let (input, filter) = (site.input(0).dimensions::<5>()?, site.input(1).dimensions::<5>()?);
        if filter[3] != input[4] {
            let what = format!("its shape {filter:?} does not fit {} channels", input[4]);
            return Err(Problem::malformed(what).on(site.input(1)));
        }
        let along = |axis: usize| self.sliding[axis].axis(input[axis + 1], filter[axis]);
        Ok([along(0)?, along(1)?, along(2)?])
    }
}

impl Operator for Conv3d {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [planes, rows, columns] = self.axes(site)?.map(|axis| axis.output);
        Ok(vec![vec![site.input(0).shape[0], planes, rows, columns, site.input(1).shape[4]]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        Weighted::new(site, 4, self.activation).verify_unpacked(&[DType::Int8])
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let layer @ Weighted { input, weights, .. } = Weighted::new(site, 4, self.activation);
        let ([planes, rows, columns], [batch, .., input_channels]) =
            (self.axes(site)?, input.dimensions::<5>()?);
        let by_output =
            lowering.dense_copy(weights, &Layout::of(weights).permuted([4, 0, 1, 2, 3]));
        let geometry =
            Geometry::Conv3d { planes, window: Window { rows, columns }, input_channels };
        layer.lower_general(geometry, [lowering.view(input), by_output], batch, lowering)
    }
}
