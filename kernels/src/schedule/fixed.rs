//! Runs a schedule of many short calls, such as a stream's. Those are fixed, and bind in a quicker way.

use core::ops::Range;

use dunnock_core::Fault;

use super::memory::{back, cut};
use super::{Group, Memory, Operand, Place, Step};
use crate::base::Operands;

/// Makes the same calls as [`run`](super::run).
#[inline(never)]
pub fn run_fixed(schedule: &[Group<'_>], memory: &mut Memory<'_>) -> Result<(), Fault> {
    for group in schedule {
        if group.is_skipped(memory.arena) {
            continue;
        }
        for tick in 0..group.ticks {
            for step in group.steps {
                if step.pace.is_fixed() {
                    call_fixed(step, memory)
                } else {
                    call_band(group, step, tick, memory)
                }?;
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn call_band<'a>(
    group: &Group<'a>,
    step: &'a Step<'a>,
    tick: usize,
    memory: &mut Memory<'_>,
) -> Result<(), Fault> {
    let call = group.call(step, tick);
    if call.band.is_empty() { Ok(()) } else { call.run(memory) }
}

#[inline(always)]
fn call_fixed(step: &Step<'_>, memory: &mut Memory<'_>) -> Result<(), Fault> {
    let mut operands = Operands::default();
    bind(step, memory, &mut operands).ok_or(Fault::Buffer)?;
    step.layer.run(0..step.bands.units, &mut operands)
}

#[inline(always)]
fn span(start: usize, operand: &Operand<'_>) -> Range<usize> {
    start..start.wrapping_add(operand.access.extent)
}

#[inline(always)]
fn bind<'a>(
    step: &Step<'a>,
    memory: &'a mut Memory<'_>,
    operands: &mut Operands<'a>,
) -> Option<()> {
    let (result, scratch) = match step.outputs {
        [result] => (result, 0..0),
        [result, scratch @ Operand { place: Place::Arena { origin, .. }, .. }] => {
            (result, span(*origin as usize, scratch))
        }
        _ => return None,
    };
    let (low, high);
    (low, operands.outputs[1], high) = cut(memory.arena, &scratch)?;
    // The result cuts one of those two or the state in two. Inputs lie in the pieces that are left.
    let (written, in_state);
    let mut divide = |bytes: &'a mut [u8], span: &Range<usize>| {
        let (before, result, after) = cut(bytes, span)?;
        operands.outputs[0] = result;
        Some((&*before, &*after))
    };
    let (arena, state): ([(&[u8], usize); 3], _) = match result.place {
        Place::State(offset) => {
            (written, in_state) = (span(offset, result), true);
            ([(high, scratch.end), (low, 0), (&[], 0)], divide(memory.state, &written)?)
        }
        Place::Arena { origin, .. } => {
            (written, in_state) = (span(origin as usize, result), false);
            let arena = if written.start >= scratch.end {
                let (before, after) = divide(high, &back(&written, scratch.end))?;
                [(after, written.end), (before, scratch.end), (&*low, 0)]
            } else {
                let (before, after) = divide(low, &written)?;
                [(after, written.end), (before, 0), (&*high, scratch.end)]
            };
            (arena, (&*memory.state, &[][..]))
        }
        Place::Constant(_) => return None,
    };
    for (operand, input) in step.inputs.iter().zip(&mut operands.inputs) {
        let (span, bytes, is_state) = match operand.place {
            Place::Constant(bytes) => {
                *input = Some(bytes.get(..operand.access.extent)?);
                continue;
            }
            Place::State(offset) => {
                let span = span(offset, operand);
                (
                    span.clone(),
                    state.0.get(span.clone()).or_else(|| state.1.get(back(&span, written.end))),
                    true,
                )
            }
            Place::Arena { origin, .. } => {
                let span = span(origin as usize, operand);
                (
                    span.clone(),
                    arena.iter().find_map(|&(piece, start)| piece.get(back(&span, start))),
                    false,
                )
            }
        };
        if bytes.is_none() && (span != written || is_state != in_state) {
            return None;
        }
        *input = bytes;
    }
    Some(())
}
