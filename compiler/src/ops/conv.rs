//! CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::base::{Axis, Window};

use super::weighted::{Geometry, TYPES, Weighted, narrow_bias};
use super::{Activation, Check, Imported, Operator, Problem, Registration, Shape, Site, Sliding};
use crate::lower::Lowering;
use crate::select::{ConvSpec, DepthwiseSpec, Filters, upright};
use crate::tflite::FileOperator;

const NOTE: &str = "int8 takes int8 or int4 weights, and int16 takes int8";

pub const OPERATORS: &[Registration] = &[
    Registration::new("CONV_2D", TYPES, |source| Conv::import(source, false))
        .inputs(2, 3)
        .note(NOTE),
    Registration::new("DEPTHWISE_CONV_2D", TYPES, |source| Conv::import(source, true))
        .inputs(2, 3)
        .note(NOTE),
    Registration::new("FULLY_CONNECTED", TYPES, FullyConnected::import).inputs(2, 3).note(NOTE),
];

#[derive(Clone, Copy)]
pub struct Conv {
    pub rows: Sliding,
    pub columns: Sliding,
    pub activation: Activation,
    pub depthwise: bool,
    narrow: bool,
}

impl Conv {
    fn import(source: &FileOperator<'_>, depthwise: bool) -> Imported {
        // The depthwise options have one more field before the activation.
        let (options, after) = (source.options(1 + u8::from(depthwise))?, usize::from(depthwise));
        Ok(Rc::new(Self {
            rows: Sliding::read(options, 2, Some(5 + after))?,
            columns: Sliding::read(options, 1, Some(4 + after))?,
            activation: Activation::read(options, 3 + after)?,
            depthwise,
            narrow: !depthwise && narrow_bias(options, 6)?,
        }))
    }

    pub fn window(&self, site: Site<'_>) -> Result<Window, Problem> {
        let ([_, height, width, _], [_, rows, columns, _]) =
            (site.input(0).dimensions()?, site.input(1).dimensions()?);
        Ok(Window {
            rows: self.rows.axis(height, rows)?,
            columns: self.columns.axis(width, columns)?,
        })
    }

    fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        let axis = if self.depthwise { 3 } else { 0 };
        Weighted { narrow: self.narrow, ..Weighted::new(site, axis, self.activation) }
    }

    /// The layer's numbers, if it is int8 with constant int8 weights.
    pub fn filters(&self, site: Site<'_>) -> Option<Filters> {
        self.layer(site).filters()
    }
}

impl Operator for Conv {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let Window { rows, columns } = self.window(site)?;
        let ([batch, .., inputs], [first, .., last]) =
            (site.input(0).dimensions::<4>()?, site.input(1).dimensions::<4>()?);
        let divides = |part: usize, whole: usize| whole > 0 && whole.is_multiple_of(part);
        let (outputs, fits) = match self.depthwise {
            true => (last, first == 1 && divides(inputs, last)),
            false => (first, divides(last, inputs) && divides(inputs / last, first)),
        };
        if !fits {
            let what =
                format!("its shape {:?} does not fit {inputs} channels", site.input(1).shape);
            return Err(Problem::malformed(what).on(site.input(1)));
        }
        Ok(vec![vec![batch, rows.output, columns.output, outputs]])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        self.layer(site).verify(&[DType::Int8])
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (layer, mut window) = (self.layer(site), self.window(site)?);
        let [mut batch, .., input_channels] = layer.input.dimensions::<4>()?;
        let groups = input_channels / layer.weights.shape[3];
        let (input, output) = (lowering.view(layer.input), lowering.view(layer.output));
        match self.filters(site) {
            Some(filters) if self.depthwise => {
                let multiplier = filters.channels.len() / input_channels;
                let spec = DepthwiseSpec { window, input_channels, multiplier, filters };
                lowering.depthwise(spec, input, output, batch);
            }
            Some(filters) => {
                lowering.conv(
                    ConvSpec { window, input_channels, groups, filters },
                    input,
                    output,
                    batch,
                );
            }
            None => {
                if window.rows == Axis::pointwise(window.rows.input) {
                    (window.rows, batch) = (Axis::pointwise(batch * window.rows.input), 1);
                }
                let geometry = match (upright(window), self.depthwise) {
                    (window, true) => Geometry::Depthwise { window, input_channels },
                    (window, false) => Geometry::Conv { window, input_channels, groups },
                };
                let weights = lowering.view(layer.weights);
                layer.lower_general(geometry, [input, weights], batch, lowering)?;
            }
        }
        Ok(())
    }
}

pub struct FullyConnected {
    pub activation: Activation,
    keep_axes: bool,
    narrow: bool,
}

impl FullyConnected {
    fn import(source: &FileOperator<'_>) -> Imported {
        let options = source.options(8)?;
        if options.get::<i8>(1)? != 0 {
            return Err(Problem::quantization("a shuffled weights_format is not supported"));
        }
        Ok(Rc::new(Self {
            activation: Activation::read(options, 0)?,
            keep_axes: options.flag(2)?,
            narrow: narrow_bias(options, 4)?,
        }))
    }

    fn layer<'a>(&self, site: Site<'a>) -> Weighted<'a> {
        Weighted {
            narrow: self.narrow,
            asymmetric: true,
            ..Weighted::new(site, 0, self.activation)
        }
    }

    /// The layer's numbers, if it is int8 with constant int8 weights.
    pub fn filters(&self, site: Site<'_>) -> Option<Filters> {
        self.layer(site).filters()
    }
}

impl Operator for FullyConnected {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, [outputs, depth]) = (site.input(0), site.input(1).dimensions()?);
        match input.shape.split_last() {
            Some((&last, leading)) if self.keep_axes && last == depth && depth > 0 => {
                Ok(vec![[leading, &[outputs]].concat()])
            }
            _ if !self.keep_axes && depth > 0 && input.elements().is_multiple_of(depth) => {
                // Old files keep leading axes without the option, and TFLM goes by the file.
                let (rows, declared) = (input.elements() / depth, site.output(0));
                let fits = declared.shape.last() == Some(&outputs)
                    && declared.elements() == rows * outputs;
                Ok(vec![if fits { declared.shape.clone() } else { vec![rows, outputs] }])
            }
            _ => {
                let what = format!("its shape {:?} does not fit rows of {depth}", input.shape);
                Err(Problem::malformed(what).on(input))
            }
        }
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let layer = self.layer(site);
        [layer.verify(&[DType::Int8]), vec![layer.expect_bias_scale()]].concat()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (layer, depth) = (self.layer(site), site.input(1).shape[1]);
        let rows = layer.input.elements() / depth;
        let (input, output) = (lowering.view(layer.input), lowering.view(layer.output));
        if let Some(filters) = self.filters(site) {
            lowering.dense(filters, input, output, rows);
            return Ok(());
        }
        let views = [input, lowering.view(layer.weights)];
        layer.lower_general(Geometry::Rows { rows, depth, matrices: 1 }, views, 1, lowering)
    }
}
