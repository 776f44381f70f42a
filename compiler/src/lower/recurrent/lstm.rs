//! An LSTM, as one task whose bands run in order.

use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::schedule::Access;

use crate::base::Problem;
use crate::ir::recurrent::{Gate, Lstm, LstmSizes};
use crate::ir::{Check, Site, Tensor};
use crate::select::{Candidates, LstmNumbers, LstmSpec, Operands, Spec};
use crate::task::{Lowering, Task};

pub fn lower(op: &Lstm, site: Site<'_>, candidates: &Candidates, lowering: &mut Lowering) -> Check {
    let (sizes @ LstmSizes { inputs, cells, batch, steps }, gates) =
        (op.sizes(site)?, Lstm::gates(site));
    let numbers = match site.input(0).dtype {
        DType::Int8 => LstmNumbers::Int8(op.scaling(site)?, biases(&gates, Tensor::integers)?),
        DType::Int16 => LstmNumbers::Int16(op.scaling(site)?, biases(&gates, Tensor::integers)?),
        _ => LstmNumbers::Float32 {
            clip: op.clip.unwrap_or(f32::INFINITY),
            biases: biases(&gates, Tensor::values)?,
        },
    };
    let weights = gates
        .map(|gate| gate.weights.map(|matrix| matrix.data().map_or_else(Rc::default, Rc::clone)));
    let spec = LstmSpec { sizes, time_major: op.time_major, weights, numbers };

    let (units, size) = (batch * steps * cells, site.output(0).dtype.bytes(1));
    let (input, output, macs) =
        (lowering.view(site.input(0)), lowering.view(site.output(0)), spec.macs());
    let (candidate, general) =
        candidates.choose(&Spec::Lstm(spec.into()), &Operands::new(&[input], output), lowering);
    let rows = Access { units_per_row: cells, ..Access::linear(input.bytes, inputs * size) };
    let mut task = Task::shared(candidate.kernel.clone(), units, candidate.cost)
        .ordered()
        .macs(units as u64 * macs as u64)
        .read(input.with(rows))
        .write(output.linear(size))
        .write(lowering.view(site.input(Lstm::HIDDEN)).whole())
        .write(lowering.view(site.input(Lstm::CELL)).whole())
        .write(lowering.temporary(cells * size, size).whole());
    task.inputs.extend(candidate.constants.iter().map(|bytes| lowering.constant(bytes).whole()));
    if candidate.scratch_bytes > 0 {
        task.outputs.push(lowering.scratch(candidate.scratch_bytes).whole());
    }
    lowering.push(Task { general, ..task });
    Ok(())
}

/// The biases as `[cell][gate]`.
fn biases<T: Copy>(
    gates: &[Gate<'_>],
    read: fn(&Tensor) -> Result<Vec<T>, Problem>,
) -> Result<Vec<T>, Problem> {
    let biases: Vec<_> = gates.iter().map(|gate| read(gate.bias)).collect::<Result<_, _>>()?;
    Ok((0..biases[0].len()).flat_map(|cell| biases.iter().map(move |gate| gate[cell])).collect())
}
