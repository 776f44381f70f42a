//! Runs a model on the host, with the results in the same form as QEMU's.

use std::ops::Range;

use anyhow::{Context, Result};
use dunnock_compiler::tooling::{AlignedBytes, Event, Executor, LayerInfo, Program};
use dunnock_core::{DType, Fault};
use dunnock_kernels::schedule::{self, Call, Group, Memory};

use super::records::stopped_on;
use super::{Band, Sample};

/// The outputs for each sample, run in order on one fresh model. A stream's warm-ups give none.
pub fn run(program: &Program, samples: &[Sample]) -> Result<Vec<Sample>> {
    run_each(program, samples, |executor, schedule, inputs| match program.stream {
        Some(_) => schedule::run_fixed(schedule, &mut executor.load(inputs)?),
        None => executor.walk(schedule, inputs, |event, memory| event.run(memory)),
    })
}

/// Runs like [`run`], but moves one in eight of the integers that layers with weights give by a
/// step, as a different rounding would.
pub fn run_misrounded(program: &Program, samples: &[Sample], seed: u64) -> Result<Vec<Sample>> {
    let mut random = fastrand::Rng::with_seed(seed);
    run_each(program, samples, |executor, schedule, inputs| {
        executor.walk(schedule, inputs, |event, memory| {
            let Event::Call(call) = event else { return Ok(()) };
            call.run(memory)?;
            let LayerInfo { dtype, macs, .. } = program.layers[call.layer];
            let rounds = call.step.result.is_some() && macs > 0 && dtype.integer_range().is_some();
            let Some(output) = call.step.outputs.first().filter(|_| rounds) else { return Ok(()) };
            let Some(span) = span_in_arena(memory, memory.read(call, output)?) else {
                return Ok(());
            };
            for low_byte in memory.arena[span].iter_mut().step_by(dtype.bytes(1)) {
                // What a ReLU cut off stays cut off.
                let clamped = dtype == DType::Int8 && low_byte.cast_signed() == i8::MIN;
                *low_byte ^= u8::from(!clamped && random.u8(..8) == 0);
            }
            Ok(())
        })
    })
}

/// Where `part` lies, unless it is state.
fn span_in_arena(memory: &Memory<'_>, part: &[u8]) -> Option<Range<usize>> {
    let start = memory.arena.element_offset(part.first()?)?;
    Some(start..start + part.len())
}

/// What one call of a kernel wrote on the host.
#[derive(Clone, Debug)]
pub struct HostBand {
    /// Its whole output operand.
    pub band: Band,
    /// For each byte, whether it may be a leftover that no result has replaced. A kernel can write
    /// only a part of its operand, and assembly leaves other things in scratch than its twin does.
    pub leftover: Vec<bool>,
}

/// Runs like [`run`], and gives the bands of each sample.
pub fn record(program: &Program, samples: &[Sample]) -> Result<Vec<Vec<HostBand>>> {
    let mut recorded = Vec::new();
    run_each(program, samples, |executor, schedule, inputs| {
        let mut leftover = vec![true; program.plan.arena_bytes];
        program.inputs.iter().for_each(|port| leftover[port.span.clone()].fill(false));
        let bands = recorded.push_mut(Vec::new());
        executor.walk(schedule, inputs, |event, memory| {
            match event {
                Event::Rows(span) => leftover[span].fill(false),
                Event::Call(call) => bands.push(record_call(call, memory, &mut leftover)?),
            }
            Ok(())
        })
    })?;
    Ok(recorded.split_off(program.warm_ups().min(recorded.len())))
}

/// Runs `call`, and keeps up to date which bytes of the arena are `leftover`.
fn record_call(
    call: &Call<'_>,
    memory: &mut Memory<'_>,
    leftover: &mut [bool],
) -> Result<HostBand, Fault> {
    let result = |memory: &Memory<'_>| {
        let bytes = call.step.outputs.first().map(|output| memory.read(call, output));
        Ok(bytes.transpose()?.unwrap_or_default().to_vec())
    };
    let mut spans = Vec::new();
    for output in call.step.outputs {
        spans.push(span_in_arena(memory, memory.read(call, output)?).unwrap_or_default());
    }
    let first = spans.first().cloned().unwrap_or_default();

    // A second run with the output's leftovers inverted shows where they end up: in place if the
    // kernel skips them, or further forward if it slides a line buffer.
    let mut inverted = None;
    if leftover[first.clone()].contains(&true) {
        let (mut arena, mut state) =
            (AlignedBytes::new(memory.arena), AlignedBytes::new(memory.state));
        let mut copy = Memory { arena: arena.bytes_mut(), state: state.bytes_mut() };
        first.clone().filter(|&at| leftover[at]).for_each(|at| copy.arena[at] ^= 0xFF);
        inverted = Some(call.run(&mut copy).and_then(|()| result(&copy)));
    }
    call.run(memory)?;
    let bytes = result(memory)?;

    let own = match inverted {
        None => vec![false; bytes.len()],
        Some(Ok(inverted)) => {
            bytes.iter().zip(inverted).map(|(&ours, other)| ours != other).collect()
        }
        // A kernel that works in place may refuse the inverted values.
        Some(Err(_)) => leftover[first.clone()].to_vec(),
    };
    leftover[first.clone()].copy_from_slice(&own[..first.len()]);
    spans.into_iter().skip(1).for_each(|scratch| leftover[scratch].fill(true));
    Ok(HostBand { band: Band { layer: call.layer, bytes }, leftover: own })
}

fn run_each(
    program: &Program,
    samples: &[Sample],
    mut infer: impl FnMut(&mut Executor<'_>, &[Group<'_>], &[&[u8]]) -> Result<(), Fault>,
) -> Result<Vec<Sample>> {
    let mut executor = Executor::new(program);
    program.plan.with_schedule(|schedule| {
        let mut results = Vec::new();
        for (index, sample) in samples.iter().enumerate() {
            let inputs: Vec<_> = sample.iter().map(Vec::as_slice).collect();
            let result = infer(&mut executor, schedule, &inputs);
            if index >= program.warm_ups() {
                result.with_context(|| stopped_on(results.len()))?;
                results.push(executor.outputs());
            }
        }
        Ok(results)
    })
}
