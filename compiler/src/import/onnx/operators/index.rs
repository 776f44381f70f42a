//! The operators that read or write where a tensor says, and those that give such places.

use dunnock_core::DType;

use super::{Operator, one, several};
use crate::base::Problem;
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::length;
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::elementwise::Arithmetic::Subtract;
use crate::ir::elementwise::{Binary, Comparison};
use crate::ir::movement::{Gather, Scatter};
use crate::ir::reduce::{Arg, CumulativeSum, TopK};
use crate::ir::{Tensor, volume};

pub const OPERATORS: &[Operator] = &[
    one("Gather", "axis", |it| {
        let (value, indices) = (it.passing(0)?, it.input(1)?);
        it.net.gather(&value, value.axis(it.int("axis", 0)?)?, &indices)
    }),
    one("GatherND", "batch_dims", gather_tuples),
    one("ScatterND", "reduction", scatter),
    one("ArgMax", "axis keepdims select_last_index", |it| arg(it, true)),
    one("ArgMin", "axis keepdims select_last_index", |it| arg(it, false)),
    several("TopK", "axis largest sorted", top),
    one("CumSum", "exclusive reverse", cumulative_sum),
];

impl Net {
    /// Indices with those that count from the end brought into `0..lengths`, which repeat.
    fn counted_forwards(&mut self, indices: &Value, lengths: &[usize]) -> Outcome {
        let indices = self.cast(indices, DType::Int32)?;
        let (zero, lengths) =
            (self.constant(&[], &[0])?, Vec::from_iter(lengths.iter().map(|&it| it as i32)));
        let lengths =
            self.constant(&Vec::from_iter(Some(lengths.len()).filter(|&it| it > 1)), &lengths)?;
        let is_negative = self.binary(Binary::Compare(Comparison::Less), &indices, &zero)?;
        self.cast(&is_negative, DType::Int32)
            .and_then(|it| self.affine(&it, &lengths, Some(&indices)))
    }

    /// The value at each of `indices` along an axis.
    pub fn pick(&mut self, value: &Value, axis: usize, indices: Vec<i64>) -> Outcome {
        if indices.iter().copied().eq(0..value.shape[axis] as i64) {
            return Ok(value.clone());
        }
        self.constant(&[indices.len()], &indices)
            .and_then(|indices| self.gather(value, axis, &indices))
    }

    pub fn gather(&mut self, value: &Value, axis: usize, indices: &Value) -> Outcome {
        self.tensor(indices).expect_type(&[DType::Int32, DType::Int64])?;
        let list = self.counted_forwards(indices, &[value.shape[axis]])?;
        let list = self.plain(&list).and_then(|it| self.reshaped(it, &[volume(&indices.shape)]))?;
        let (input, gather) =
            (self.as_stored(value)?, Gather::Along { axis: value.place(axis), batch_axes: 0 });
        let picked =
            self.apply(gather, &[input, list]).map(|it| self.value(it, value.order.clone()))?;
        let shape = [&value.shape[..axis], &indices.shape, &value.shape[axis + 1..]].concat();
        self.reshape(&Value { integers: value.integers, ..picked }, shape)
    }

    /// The axis stays, with length one.
    pub fn arg(&mut self, value: &Value, axis: usize, greatest: bool) -> Outcome {
        let input = self.as_stored(value)?;
        let tensor =
            self.apply_as(Arg { axis: value.place(axis), greatest }, &[input], DType::Int64)?;
        let mut result = Value { tensor, integers: None, scales: None, ..value.clone() };
        result.shape[axis] = 1;
        Ok(result)
    }
}

/// The values and the tuples of indices into them.
fn tuples(call: &mut Call<'_>) -> Outcome<[usize; 2]> {
    let (value, indices) = (call.input(0)?, call.input(1)?);
    let indexed = indices
        .shape
        .last()
        .and_then(|&depth| value.shape.get(..depth))
        .filter(|it| !it.is_empty());
    let indexed = indexed.ok_or_else(|| {
        Problem::malformed(format!("{:?} cannot index {:?}", indices.shape, value.shape))
    })?;
    let indices = call.net.counted_forwards(&indices, indexed)?;
    Ok([call.net.plain(&value)?, call.net.plain(&indices)?])
}

fn gather_tuples(call: &mut Call<'_>) -> Outcome {
    let inputs = call.expect_int("batch_dims", 0).and_then(|()| tuples(call))?;
    call.net.apply(Gather::Tuples, &inputs).map(|tensor| call.net.plain_value(tensor))
}

fn scatter(call: &mut Call<'_>) -> Outcome {
    let (adds, [base, indices], updates) =
        (call.choice("reduction", &["none", "add"])? == "add", tuples(call)?, call.input(2)?);
    let updates = call.net.plain(&updates)?;
    let shape = call.net.builder.graph[base].shape.clone();
    call.net
        .apply(Scatter { shape, adds }, &[updates, indices, base])
        .map(|tensor| call.net.plain_value(tensor))
}

fn arg(call: &mut Call<'_>, greatest: bool) -> Outcome {
    let value = call.input(0)?;
    let (axis, takes_last, net) =
        (value.axis(call.int("axis", 0)?)?, call.flag("select_last_index", false)?, &mut *call.net);
    let last = value.shape[axis].saturating_sub(1);
    let found = if takes_last {
        let backwards = net
            .slice(&value, axis, last, value.shape[axis], -1)
            .and_then(|it| net.arg(&it, axis, greatest))?;
        net.constant(&[], &[last as i64])
            .and_then(|last| net.compute(&last, Subtract, &backwards))?
    } else {
        net.arg(&value, axis, greatest)?
    };
    call.kept(found, &[axis])
}

fn top(call: &mut Call<'_>) -> Outcome<Vec<Value>> {
    let (value, counts) = (call.input(0)?, call.required_list("k", 1)?);
    let (axis, &[count]) = (value.axis(call.int("axis", -1)?)?, &counts[..]) else {
        return Err(unsupported("K", counts));
    };
    // Sorted values serve where any order would.
    call.expect_int("largest", 1)?;
    let order = Vec::from_iter(value.order.iter().copied().filter(|&it| it != axis).chain([axis]));
    let input = call.net.stored(&value, &order)?;
    let outputs = [call.net.dtype(&value), DType::Int32]
        .map(|dtype| Tensor::new(&call.net.name, dtype, Vec::new()));
    let outputs = call.net.node(TopK { count: length(count)? }, &[input], outputs.into())?;
    let indices = call.net.cast(&call.net.value(outputs[1], order.clone()), DType::Int64)?;
    Ok(vec![call.net.value(outputs[0], order), indices])
}

fn cumulative_sum(call: &mut Call<'_>) -> Outcome {
    let (value, axes) = (call.input(0)?, call.required_list("axis", 1)?);
    let [axis] = Call::axes(&axes, value.rank())?[..] else {
        return Err(unsupported("axis", axes));
    };
    let sum = CumulativeSum {
        axis: value.place(axis),
        exclusive: call.flag("exclusive", false)?,
        reverse: call.flag("reverse", false)?,
    };
    let input = call.net.as_stored(&value)?;
    call.net.apply(sum, &[input]).map(|tensor| call.net.value(tensor, value.order))
}
