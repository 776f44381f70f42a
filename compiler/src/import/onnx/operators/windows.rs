//! How ONNX places a window on an image of one to three axes, and its pools.

use dunnock_core::DType;

use super::{Operator, one};
use crate::base::{Problem, limits};
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::lengths;
use crate::import::onnx::value::{Net, Outcome, Value, channels_last};
use crate::ir::movement::Margins;
use crate::ir::reduce::{Combine, Pool, Pooling};
use crate::ir::{Activation, Padding, Shape, Sliding, TensorId, volume};

pub const OPERATORS: &[Operator] = &[
    // The order is that of the indices, which are refused.
    one("MaxPool", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides", |it| {
        pool(it, Pooling::Max)
    }),
    one(
        "AveragePool",
        "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
        average,
    ),
];

/// A window along one axis.
#[derive(Clone, Copy)]
pub struct Axis {
    pub filter: usize,
    pub stride: usize,
    pub dilation: usize,
    pub margins: Margins,
}

impl Axis {
    pub const POINT: Self = Self { filter: 1, stride: 1, dilation: 1, margins: [0; 2] };

    pub fn extent(self) -> usize {
        (self.filter - 1) * self.dilation + 1
    }

    pub fn sliding(self) -> Sliding {
        Sliding {
            padding: Padding::Explicit(self.margins[0], self.margins[1]),
            stride: self.stride,
            dilation: self.dilation,
        }
    }
}

impl Call<'_> {
    /// A list of `count` lengths from `least` on, which are all that by default.
    pub fn cells(&self, name: &str, count: usize, least: usize) -> Outcome<Shape> {
        let cells = self.ints(name)?.map_or(Ok(vec![least; count]), |it| lengths(&it))?;
        let fits =
            cells.len() == count && cells.iter().all(|it| (least..=limits::WINDOW).contains(it));
        if fits { Ok(cells) } else { Err(unsupported(name, cells)) }
    }

    /// The window of a `filter` over an image. For automatic padding, `total` gives that of each axis.
    pub fn axes_with(
        &self,
        image: &Value,
        filter: &[usize],
        total: impl Fn(usize, Axis) -> usize,
    ) -> Outcome<Vec<Axis>> {
        let count = filter.len();
        if !(1..=3).contains(&count)
            || image.rank() != count + 2
            || filter.contains(&0)
            || image.shape.contains(&0)
        {
            return Err(Problem::malformed(format!(
                "a filter of {filter:?} does not fit its shape {:?}",
                image.shape
            )));
        }
        if self.has("kernel_shape") && self.cells("kernel_shape", count, 1)? != filter {
            return Err(Problem::malformed("its kernel_shape is not that of its weights"));
        }
        let (strides, dilations, pads) = (
            self.cells("strides", count, 1)?,
            self.cells("dilations", count, 1)?,
            self.cells("pads", 2 * count, 0)?,
        );
        let mode = self.choice("auto_pad", &["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])?;
        let axis = |at: usize| {
            let axis = Axis {
                filter: filter[at],
                stride: strides[at],
                dilation: dilations[at],
                margins: [pads[at], pads[at + count]],
            };
            limits::check(axis.extent(), limits::WINDOW, "cells under the filter")?;
            let total = total(at, axis);
            let margins = match mode {
                "NOTSET" if !self.has("output_shape") => axis.margins,
                "VALID" => [0; 2],
                "SAME_UPPER" => [total / 2, total - total / 2],
                _ => [total - total / 2, total / 2],
            };
            Ok(Axis { margins, ..axis })
        };
        (0..count).map(axis).collect()
    }

    /// The same, where automatic padding gives an output at every stride.
    pub fn window(&self, image: &Value, filter: &[usize]) -> Outcome<Vec<Axis>> {
        self.axes_with(image, filter, |at, axis| {
            let length = image.shape[2 + at];
            ((length.div_ceil(axis.stride) - 1) * axis.stride + axis.extent())
                .saturating_sub(length)
        })
    }
}

impl Net {
    /// An image with its channels last. A line becomes one row.
    pub fn image(&mut self, value: &Value) -> Outcome<TensorId> {
        let order = channels_last(value.rank());
        let (tensor, mut shape) = (self.bytes_in(value, &order)?, value.shape_in(&order));
        if value.rank() == 3 {
            shape.insert(1, 1);
        }
        self.reshaped(tensor, &shape)
    }

    /// The reverse, for a value of this `rank`.
    pub fn of_image(&self, tensor: TensorId, rank: usize) -> Value {
        let stored = &self.builder.graph[tensor].shape;
        let shape = [
            &[stored[0], stored[stored.len() - 1]],
            &stored[stored.len() + 1 - rank..stored.len() - 1],
        ]
        .concat();
        Value { tensor, shape, order: channels_last(rank), integers: None, scales: None }
    }

    /// Pads an image with zeros by the margins of its window, which then has none.
    pub fn pad_for(&mut self, value: &Value, axes: &mut [Axis]) -> Outcome {
        let margins = [[0; 2]; 2]
            .into_iter()
            .chain(axes.iter_mut().map(|axis| std::mem::take(&mut axis.margins)));
        self.pad(value, &Vec::from_iter(margins), None)
    }

    fn pool(&mut self, pooling: Pooling, value: &Value, axes: &[Axis]) -> Outcome {
        let [rows, columns] = match *axes {
            [only] => [Axis::POINT, only],
            [rows, columns] => [rows, columns],
            _ => {
                // Both kinds can go through one axis after another.
                let (shape, flat) = (&value.shape, value.transposed(&[0, 2, 1, 3, 4]));
                let planes =
                    self.reshape(&flat, [&[shape[0] * shape[2], shape[1]], &shape[3..]].concat())?;
                let planes = self.pool(pooling, &planes, &axes[1..])?;
                let lines = self.reshape(
                    &planes,
                    vec![shape[0], shape[2], shape[1], volume(&planes.shape[2..])],
                )?;
                let lines =
                    self.pool(pooling, &lines.transposed(&[0, 2, 1, 3]), &[axes[0], Axis::POINT])?;
                return self.reshape(&lines, [&lines.shape[..3], &planes.shape[2..]].concat());
            }
        };
        let pool = Pool {
            pooling,
            rows: rows.sliding(),
            columns: columns.sliding(),
            filter: [rows.filter, columns.filter],
            activation: Activation::None,
        };
        let image = self.image(value)?;
        self.apply(pool, &[image])
            .map(|tensor| Value { integers: value.integers, ..self.of_image(tensor, value.rank()) })
    }
}

pub fn average(call: &mut Call<'_>) -> Outcome {
    pool(call, Pooling::Average)
}

fn pool(call: &mut Call<'_>, pooling: Pooling) -> Outcome {
    let mut value = if pooling == Pooling::Max { call.passing(0)? } else { call.input(0)? };
    let mut axes =
        call.window(&value, &call.cells("kernel_shape", value.rank().saturating_sub(2), 1)?)?;
    if axes.iter().any(|axis| axis.dilation > 1 && axis.filter > 1) {
        return Err(unsupported("dilations", call.ints("dilations")?.unwrap_or_default()));
    }
    let rounds_up = call.flag("ceil_mode", false)? && call.choice("auto_pad", &["NOTSET"]).is_ok();
    // The cells that a last window reaches past the padding never count.
    let overhangs = Vec::from_iter(axes.iter().zip(&value.shape[2..]).map(
        |(&Axis { filter, stride, margins: [before, after], .. }, length)| {
            let padded = before + length + after;
            let last = padded.saturating_sub(filter).next_multiple_of(stride);
            if rounds_up && last < before + length { last + filter - padded } else { 0 }
        },
    ));
    if call.flag("count_include_pad", false)? {
        value = call.net.pad_for(&value, &mut axes)?;
    } else if axes.iter().any(|axis| axis.margins.iter().any(|&it| it >= axis.filter)) {
        return Err(unsupported("pads", call.ints("pads")?.unwrap_or_default()));
    }
    axes.iter_mut().zip(overhangs).for_each(|(axis, overhang)| axis.margins[1] += overhang);
    let is_whole = axes
        .iter()
        .zip(&value.shape[2..])
        .all(|(axis, &length)| (axis.filter, axis.margins) == (length, [0; 2]));
    if is_whole && pooling == Pooling::Average {
        return call.net.reduce(Combine::Mean, &value, &Vec::from_iter(2..value.rank()));
    }
    // Bytes without a scale are plain numbers.
    call.net.tensor(&value).expect_type(&[DType::Float32, DType::Int8, DType::Uint8])?;
    let own = call.net.dtype(&value);
    let real = call.net.cast(&value, DType::Float32)?;
    call.net.pool(pooling, &real, &axes).and_then(|it| call.net.cast(&it, own))
}
