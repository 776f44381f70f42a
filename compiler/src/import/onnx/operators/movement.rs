//! The operators that give values another shape or order, and those that are known at build time.

use dunnock_core::DType;

use super::{Operator, one, several};
use crate::base::{Problem, limits};
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::{length, lengths};
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::elementwise::common_shape;
use crate::ir::movement::{Layout, Margins, MirrorPad, Pad};
use crate::ir::{Tensor, volume};

pub const OPERATORS: &[Operator] = &[
    one("Constant", "value value_float value_floats value_int value_ints", constant),
    one("ConstantOfShape", "value", filled),
    one("Shape", "start end", shape),
    one("Size", "", |it| {
        it.passing(0).and_then(|value| it.net.constant(&[], &[volume(&value.shape) as i64]))
    }),
    one("Range", "", range),
    one("Reshape", "allowzero", reshape),
    one("Flatten", "axis", flatten),
    one("Squeeze", "axes", squeeze),
    one("Unsqueeze", "axes", unsqueeze),
    one("Transpose", "perm", transpose),
    one("Expand", "", expand),
    one("Tile", "", tile),
    one("Slice", "starts ends axes", slice),
    several("Split", "axis split num_outputs", split),
    one("Concat", "axis", concatenate),
    one("Pad", "mode pads value", pad),
    one("DepthToSpace", "blocksize mode", depth_to_space),
    one("SpaceToDepth", "blocksize mode", space_to_depth),
];

impl Net {
    /// Broadcasts a value and a shape together.
    pub fn expand(&mut self, value: &Value, shape: &[usize]) -> Outcome {
        limits::check(shape.len(), limits::RANK, "axes")?;
        let shape = common_shape(
            &[&value.shape[..], shape].map(|it| Tensor::new(&self.name, DType::Bool, it.to_vec())),
        )?;
        let value = value.raised(shape.len());
        let stored = Vec::from_iter(value.order.iter().map(|&axis| shape[axis]));
        self.view(&value, shape, |layout| {
            layout.broadcast(&stored).expect("the shape is common to both")
        })
    }

    /// The new cells hold `fill`, or else zero.
    pub fn pad(&mut self, value: &Value, margins: &[Margins], fill: Option<&Value>) -> Outcome {
        if margins.iter().all(|it| *it == [0, 0]) {
            return Ok(value.clone());
        }
        let (input, margins) =
            (self.as_stored(value)?, value.order.iter().map(|&axis| margins[axis]).collect());
        let fill = fill.filter(|it| {
            !self.tensor(it).data().is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0))
        });
        let inputs = Vec::from_iter([input].into_iter().chain(fill.map(|it| it.tensor)));
        self.apply(Pad { margins }, &inputs).map(|tensor| self.value(tensor, value.order.clone()))
    }
}

fn constant(call: &mut Call<'_>) -> Outcome {
    match (call.tensor("value")?, call.floats("value_floats")?, call.ints("value_ints")?) {
        (Some(value), ..) => Ok(value),
        (_, Some(floats), _) => call.net.constant(&[floats.len()], &floats),
        (.., Some(ints)) => call.net.constant(&[ints.len()], &ints),
        _ if call.has("value_int") => call.net.constant(&[], &[call.int("value_int", 0)?]),
        _ if call.has("value_float") => call.net.scalar(call.float("value_float", 0.0)?),
        _ => Err(Problem::malformed("it has no value")),
    }
}

fn filled(call: &mut Call<'_>) -> Outcome {
    let (shape, value) = (
        lengths(&call.required_list("lengths", 0)?)?,
        call.tensor("value")?.map_or_else(|| call.net.scalar(0.0), Ok)?,
    );
    call.net.reshape(&value, Vec::new()).and_then(|value| call.net.expand(&value, &shape))
}

fn shape(call: &mut Call<'_>) -> Outcome {
    let lengths = Vec::from_iter(call.passing(0)?.shape.iter().map(|&length| length as i64));
    let rank = lengths.len() as i64;
    let end = |name, default| {
        call.int(name, default)
            .map(|it| (if it < 0 { it + rank } else { it }).clamp(0, rank) as usize)
    };
    let part = lengths.get(end("start", 0)?..end("end", rank)?).unwrap_or_default();
    call.net.constant(&[part.len()], part)
}

fn range(call: &mut Call<'_>) -> Outcome {
    let first = call.input(0)?;
    let (dtype, mut bounds) = (call.net.dtype(&first), [0.0; 3]);
    for (index, bound) in bounds.iter_mut().enumerate() {
        let value = call.input(index)?;
        call.net.tensor(&value).expect_elements(1)?;
        *bound = if dtype == DType::Float32 {
            call.net.floats(&value)?[0].into()
        } else {
            call.net.integers(&value)?[0] as f64
        };
    }
    let [start, limit, step] = bounds;
    let count = ((limit - start) / step).ceil().max(0.0) as usize;
    limits::check(count, limits::TENSOR_BYTES / 8, "values in the range")?;
    let values = (0..count).map(|index| start + index as f64 * step);
    if dtype == DType::Float32 {
        return call.net.constant(&[count], &Vec::from_iter(values.map(|it| it as f32)));
    }
    call.net
        .constant(&[count], &Vec::from_iter(values.map(|it| it as i64)))
        .and_then(|it| call.net.cast(&it, dtype))
}

fn reshape(call: &mut Call<'_>) -> Outcome {
    let (value, mut wanted) = (call.passing(0)?, call.required_list("lengths", 1)?);
    if !call.flag("allowzero", false)? {
        wanted
            .iter_mut()
            .zip(&value.shape)
            .filter(|(it, _)| **it == 0)
            .for_each(|(it, &own)| *it = own as i64);
    }
    if let Some(open) = wanted.iter().position(|&it| it == -1) {
        wanted[open] = 1;
        wanted[open] =
            volume(&value.shape).checked_div(volume(&lengths(&wanted)?)).unwrap_or(0) as i64;
    }
    call.net.reshape(&value, lengths(&wanted)?)
}

fn flatten(call: &mut Call<'_>) -> Outcome {
    let (value, axis) = (call.passing(0)?, call.int("axis", 1)?);
    let (outer, inner) = value.shape.split_at(if axis == value.rank() as i64 {
        value.rank()
    } else {
        value.axis(axis)?
    });
    call.net.reshape(&value, vec![volume(outer), volume(inner)])
}

fn squeeze(call: &mut Call<'_>) -> Outcome {
    let value = call.passing(0)?;
    let axes = call.list("axes", 1)?.map(|axes| Call::axes(&axes, value.rank())).transpose()?;
    let stays =
        |axis: &usize| axes.as_ref().map_or(value.shape[*axis] != 1, |axes| !axes.contains(axis));
    call.net.reshape(&value, value.shape_in(&Vec::from_iter((0..value.rank()).filter(stays))))
}

fn unsqueeze(call: &mut Call<'_>) -> Outcome {
    let (value, axes) = (call.passing(0)?, call.required_list("axes", 1)?);
    limits::check(value.rank() + axes.len(), limits::RANK, "axes")?;
    let (mut axes, mut shape) =
        (Call::axes(&axes, value.rank() + axes.len())?, value.shape.clone());
    axes.sort_unstable();
    axes.into_iter().for_each(|axis| shape.insert(axis, 1));
    call.net.reshape(&value, shape)
}

fn transpose(call: &mut Call<'_>) -> Outcome {
    let value = call.passing(0)?;
    let permutation =
        call.ints("perm")?.unwrap_or_else(|| (0..value.rank() as i64).rev().collect());
    if permutation.len() != value.rank() {
        return Err(Problem::malformed(format!(
            "{permutation:?} is no order of {} axes",
            value.rank()
        )));
    }
    Ok(value.transposed(&Call::axes(&permutation, value.rank())?))
}

fn expand(call: &mut Call<'_>) -> Outcome {
    let (value, shape) = (call.passing(0)?, lengths(&call.required_list("lengths", 1)?)?);
    call.net.expand(&value, &shape)
}

fn tile(call: &mut Call<'_>) -> Outcome {
    let (value, counts) = (call.passing(0)?, lengths(&call.required_list("repeats", 1)?)?);
    if counts.len() != value.rank() {
        return Err(Problem::malformed(format!("it repeats {} axes by {counts:?}", value.rank())));
    }
    let repeat =
        |layout: Layout, (place, &axis): (usize, &usize)| layout.repeated(2 * place, counts[axis]);
    let shape = value.shape.iter().zip(&counts).map(|(length, count)| length * count).collect();
    call.net.view(&value, shape, |layout| value.order.iter().enumerate().fold(layout, repeat))
}

fn slice(call: &mut Call<'_>) -> Outcome {
    let (value, starts, ends) =
        (call.passing(0)?, call.required_list("starts", 1)?, call.required_list("ends", 2)?);
    let axes = Call::axes(
        &call.list("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect()),
        value.rank(),
    )?;
    let steps = call.integers(4)?.unwrap_or_else(|| vec![1; axes.len()]);
    if [starts.len(), ends.len(), steps.len()] != [axes.len(); 3] || steps.contains(&0) {
        return Err(Problem::malformed("its starts, ends, axes and steps do not fit each other"));
    }
    let (mut shape, mut cuts) = (value.shape.clone(), Vec::new());
    for (index, axis) in axes.into_iter().enumerate() {
        let length = shape[axis] as i64;
        let step = steps[index].clamp(-length - 1, length + 1);
        let [start, end] =
            [starts[index], ends[index]].map(|it| if it < 0 { it + length } else { it });
        let (start, end) = if step > 0 {
            (start.clamp(0, length), end.clamp(0, length))
        } else {
            (start.max(0).min(length - 1), end.clamp(-1, length - 1))
        };
        shape[axis] = (((end - start) * step.signum()).max(0) as usize)
            .div_ceil(step.unsigned_abs() as usize);
        cuts.push((value.place(axis), start.max(0) as usize, shape[axis], step as isize));
    }
    call.net.view(&value, shape, |all| {
        cuts.into_iter()
            .fold(all, |it, (axis, first, count, step)| it.sliced(axis, first, count, step))
    })
}

fn split(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    let value = call.passing(0)?;
    let (axis, count) = (value.axis(call.int("axis", 0)?)?, call.outputs.len().max(1));
    let (whole, each) = (value.shape[axis], value.shape[axis].div_ceil(count));
    call.expect_int("num_outputs", count as i64)?;
    let sizes = match call.list("split", 1)? {
        Some(sizes) => lengths(&sizes)?,
        None => (0..count).map(|part| each.min(whole.saturating_sub(part * each))).collect(),
    };
    if sizes.len() != count || sizes.iter().sum::<usize>() != whole {
        return Err(Problem::malformed(format!(
            "{whole} cells do not split into these {count} parts"
        )));
    }
    let starts = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
    starts.zip(&sizes).map(|(first, &size)| call.net.slice(&value, axis, first, size, 1)).collect()
}

fn concatenate(call: &mut Call<'_>) -> Outcome {
    let parts: Vec<_> =
        (0..call.inputs.len().max(1)).map(|index| call.passing(index)).collect::<Outcome<_>>()?;
    let (axis, integers) = (parts[0].axis(call.int("axis", 0)?)?, parts[0].integers);
    match parts.iter().all(|part| part.integers == integers) {
        true => Ok(Value { integers, ..call.net.concatenate(&parts, axis)? }),
        false => call.all_inputs().and_then(|parts| call.net.concatenate(&parts, axis)),
    }
}

fn pad(call: &mut Call<'_>) -> Outcome {
    let (mut value, pads) = (call.input(0)?, call.required_list("pads", 1)?);
    let axes = Call::axes(
        &call.integers(3)?.unwrap_or_else(|| (0..value.rank() as i64).collect()),
        value.rank(),
    )?;
    if pads.len() != 2 * axes.len() {
        return Err(Problem::malformed(format!("{pads:?} are no pads for {} axes", axes.len())));
    }
    let mut margins = vec![[0; 2]; value.rank()];
    for (index, &axis) in axes.iter().enumerate() {
        let ends = [pads[index], pads[index + axes.len()]];
        let (first, cropped) =
            (length(ends[0].min(0).saturating_neg())?, length(ends[1].min(0).saturating_neg())?);
        let count = value.shape[axis]
            .checked_sub(first + cropped)
            .ok_or_else(|| unsupported("pads", &pads))?;
        (value, margins[axis]) = (
            call.net.slice(&value, axis, first, count, 1)?,
            [length(ends[0].max(0))?, length(ends[1].max(0))?],
        );
    }
    match call.choice("mode", &["constant", "reflect", "edge", "wrap"])? {
        "constant" => {
            let fill = if call.has("value") {
                Some(call.net.scalar(call.float("value", 0.0)?)?)
            } else {
                call.optional(2)?
            };
            call.net.pad(&value, &margins, fill.as_ref())
        }
        "reflect" => {
            let (input, margins) = (
                call.net.as_stored(&value)?,
                value.order.iter().map(|&axis| margins[axis]).collect(),
            );
            call.net
                .apply(MirrorPad { margins, repeats_edge: false }, &[input])
                .map(|it| call.net.value(it, value.order))
        }
        mode => {
            margins.into_iter().enumerate().try_fold(value, |value, (axis, [before, after])| {
                let length = value.shape[axis] as i64;
                let source = |at: i64| {
                    if mode == "edge" {
                        at.min(length - 1).max(0)
                    } else {
                        at.rem_euclid(length.max(1))
                    }
                };
                call.net.pick(
                    &value,
                    axis,
                    (-(before as i64)..length + after as i64).map(source).collect(),
                )
            })
        }
    }
}

/// An image, the side of a block, and whether a block's cells are the outer part of the channels.
fn blocks(call: &mut Call<'_>) -> Outcome<(Value, [usize; 4], usize, bool)> {
    let (value, side) = (call.passing(0)?, call.int("blocksize", 0)?);
    match (value.shape[..].try_into(), usize::try_from(side)) {
        (Ok(shape), Ok(side @ 1..=limits::WINDOW)) => {
            Ok((value, shape, side, call.choice("mode", &["DCR", "CRD"])? == "DCR"))
        }
        _ => {
            Err(Problem::malformed(format!("its shape {:?} has no blocks of {side}", value.shape)))
        }
    }
}

fn depth_to_space(call: &mut Call<'_>) -> Outcome {
    let (value, [batch, channels, rows, columns], side, is_outer) = blocks(call)?;
    let depth = channels / side / side;
    let (split, order) = if is_outer {
        ([side, side, depth], [0, 3, 4, 1, 5, 2])
    } else {
        ([depth, side, side], [0, 1, 4, 2, 5, 3])
    };
    let parts = call.net.reshape(&value, [&[batch], &split[..], &[rows, columns]].concat())?;
    call.net.reshape(&parts.transposed(&order), vec![batch, depth, rows * side, columns * side])
}

fn space_to_depth(call: &mut Call<'_>) -> Outcome {
    let (value, [batch, depth, height, width], side, is_outer) = blocks(call)?;
    let parts =
        call.net.reshape(&value, vec![batch, depth, height / side, side, width / side, side])?;
    let order = if is_outer { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    call.net.reshape(
        &parts.transposed(&order),
        vec![batch, depth * side * side, height / side, width / side],
    )
}
