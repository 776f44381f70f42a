use core::mem::take;
use core::ops::Range;

use dunnock_core::Fault;

use super::{Call, Operand, Place};
use crate::base::{MAX_OUTPUTS, Operands};

/// The writable memory of a running model.
pub struct Memory<'a> {
    /// Working memory, which holds nothing between runs.
    pub arena: &'a mut [u8],
    /// What the model keeps between runs.
    pub state: &'a mut [u8],
}

impl Memory<'_> {
    /// The bytes of `operand` that `call` touches, for looking at a layer's result.
    pub fn read<'a>(&'a self, call: &Call<'_>, operand: &Operand<'a>) -> Result<&'a [u8], Fault> {
        let region = match operand.place {
            Place::Arena { .. } => &*self.arena,
            Place::State(_) => &*self.state,
            Place::Constant(bytes) => bytes,
        };
        match call.span(operand) {
            span if span.is_empty() => Ok(&[]),
            span => region.get(span).ok_or(Fault::Buffer),
        }
    }

    /// Splits the memory into the operands of `call`. An output that overlaps another operand is a
    /// fault, except that an input may be exactly output 0.
    // Thumb-1 spills much of this, and inlined spills would stay on the stack under every kernel.
    #[cfg_attr(any(thumb2, not(thumb1)), inline(always))]
    #[cfg_attr(all(thumb1, not(thumb2)), inline(never))]
    pub(super) fn bind<'a, const PLAIN: bool>(
        &'a mut self,
        call: &Call<'a>,
        operands: &mut Operands<'a>,
    ) -> Result<(), Fault> {
        let in_arena = |operand: &Operand<'_>| match operand.place {
            Place::Arena { .. } => Some(call.span(operand)).filter(|span| !span.is_empty()),
            _ => None,
        };
        let usual = match call.step.outputs {
            [result] => in_arena(result).zip(Some(None)),
            [result, scratch] => in_arena(result).zip(in_arena(scratch).map(Some)),
            _ => None,
        };
        let bound = match usual {
            Some((written, scratch)) => self.bind_two(call, written, scratch, operands),
            None if PLAIN => None,
            None => self.bind_any(call, operands),
        };
        bound.ok_or(Fault::Buffer)
    }

    /// Binds a step that writes at most two places, both in the arena. Nearly every step does, and a
    /// model makes hundreds of calls, so this keeps the pieces in registers.
    #[inline(always)]
    fn bind_two<'a>(
        &'a mut self,
        call: &Call<'a>,
        written: Range<usize>,
        scratch: Option<Range<usize>>,
        operands: &mut Operands<'a>,
    ) -> Option<()> {
        let (before, result, after) = cut(self.arena, &written)?;
        let (low, middle, middle_start, high);
        let mut high_start = written.end;
        match scratch {
            Some(span) if span.start >= written.end => {
                (middle, operands.outputs[1], high) = cut(after, &back(&span, written.end))?;
                (low, middle_start, high_start) = (before, written.end, span.end);
            }
            Some(span) => {
                (low, operands.outputs[1], middle) = cut(before, &span)?;
                (high, middle_start) = (after, span.end);
            }
            None => (low, middle, middle_start, high) = (before, &mut [], 0, after),
        }
        operands.outputs[0] = result;
        let (low, middle, high, state) = (&*low, &*middle, &*high, &*self.state);

        for (operand, input) in call.step.inputs.iter().zip(&mut operands.inputs) {
            *input = match operand.place {
                Place::Constant(bytes) if operand.access.stride == 0 => {
                    Some(bytes.get(..operand.access.extent)?)
                }
                Place::Constant(bytes) => Some(bytes.get(call.span(operand))?),
                Place::State(_) => Some(state.get(call.span(operand))?),
                Place::Arena { .. } => match call.span(operand) {
                    span if span.start == span.end => Some(&[]),
                    span if span.start >= high_start => Some(high.get(back(&span, high_start))?),
                    span if span.end <= low.len() => Some(low.get(span)?),
                    span if span == written => None,
                    span => Some(middle.get(back(&span, middle_start))?),
                },
            };
        }
        Some(())
    }

    /// Binds any step.
    #[cold]
    #[inline(never)]
    fn bind_any<'a>(&'a mut self, call: &Call<'a>, operands: &mut Operands<'a>) -> Option<()> {
        let arena_bytes = self.arena.len();
        let locate = |operand| locate(call, operand, arena_bytes);

        // What no output has taken, each piece with its position. An output cuts one in two.
        let mut pieces: [(usize, &mut [u8]); MAX_OUTPUTS + 2] = Default::default();
        (pieces[0].1, pieces[1]) = (&mut *self.arena, (arena_bytes, &mut *self.state));
        for (index, operand) in call.step.outputs.iter().enumerate() {
            let span = locate(operand);
            if span.start != span.end {
                let holds =
                    |(start, piece): &&mut (_, &mut [u8])| piece.get(back(&span, *start)).is_some();
                let (start, piece) = pieces.iter_mut().find(holds)?;
                let after;
                (*piece, *operands.outputs.get_mut(index)?, after) =
                    cut(take(piece), &back(&span, *start))?;
                *pieces.get_mut(index.wrapping_add(2))? = (span.end, after);
            }
        }

        let mut shared: [(usize, &[u8]); MAX_OUTPUTS + 2] = Default::default();
        for (shared, (start, piece)) in shared.iter_mut().zip(&mut pieces) {
            *shared = (*start, &*take::<&mut [u8]>(piece));
        }
        let written = call.step.outputs.first().map(locate);
        for (operand, input) in call.step.inputs.iter().zip(&mut operands.inputs) {
            *input = match (operand.place, locate(operand)) {
                (_, span) if span.start == span.end => Some(&[]),
                (Place::Constant(bytes), span) => Some(bytes.get(span)?),
                (_, span) if written.as_ref() == Some(&span) => None,
                (_, span) => {
                    Some(shared.iter().find_map(|&(start, piece)| piece.get(back(&span, start)))?)
                }
            };
        }
        Some(())
    }
}

/// The operand's span, with the state numbered on from the arena's end so that one search serves both.
#[inline(never)]
fn locate(call: &Call<'_>, operand: &Operand<'_>, arena_bytes: usize) -> Range<usize> {
    let origin = if let Place::State(_) = operand.place { arena_bytes.wrapping_neg() } else { 0 };
    back(&call.span(operand), origin)
}

/// `span` as seen from `origin`.
#[inline(always)]
pub(super) fn back(span: &Range<usize>, origin: usize) -> Range<usize> {
    span.start.wrapping_sub(origin)..span.end.wrapping_sub(origin)
}

/// The bytes before `span`, in it and after it.
#[inline(always)]
pub(super) fn cut<'a>(
    bytes: &'a mut [u8],
    span: &Range<usize>,
) -> Option<(&'a mut [u8], &'a mut [u8], &'a mut [u8])> {
    let (head, after) = bytes.split_at_mut_checked(span.end)?;
    let (before, inside) = head.split_at_mut_checked(span.start)?;
    Some((before, inside, after))
}

#[cfg(test)]
mod tests {
    use super::super::{Access, Bands, Pace, Step};
    use super::*;
    use crate::base::copy::Transfer;

    const FOUR: &Access = &Access::whole(4);

    fn transfer(from: Operand<'_>, to: Operand<'_>) -> Result<([u8; 12], [u8; 4]), Fault> {
        let (mut arena, mut state) = (core::array::from_fn(|index| index as u8), [99; 4]);
        let (bands, pace) = (Bands::all(1), Pace { work: 1, granule: 1 });
        let (inputs, outputs) = (&[from], &[to]);
        let step =
            &Step { index: 0, layer: &Transfer {}, bands, pace, inputs, outputs, result: None };
        Call { step, layer: 0, tick: 0, band: 0..1 }
            .run(&mut Memory { arena: &mut arena, state: &mut state })?;
        Ok((arena, state))
    }

    #[test]
    fn operands_bind_on_either_side_and_across_regions() {
        let arena = |offset| Operand::arena(offset, FOUR);
        assert_eq!(transfer(arena(8), arena(0)).unwrap().0[..5], [8, 9, 10, 11, 4]);
        assert_eq!(transfer(arena(0), arena(8)).unwrap().0[7..], [7, 0, 1, 2, 3]);
        assert_eq!(transfer(arena(4), Operand::state(0, FOUR)).unwrap().1, [4, 5, 6, 7]);
        assert_eq!(transfer(Operand::state(0, FOUR), arena(8)).unwrap().0[8..], [99; 4]);
        assert_eq!(transfer(arena(4), arena(4)).unwrap().0[4..8], [4, 5, 6, 7]);
    }

    #[test]
    fn overlapping_or_stray_operands_fault() {
        for (from, to) in [(0, 3), (3, 0), (9, 0), (0, 9), (-1, 4), (4, -1)] {
            let result = transfer(Operand::arena(from, FOUR), Operand::arena(to, FOUR));
            assert_eq!(result, Err(Fault::Buffer), "{from} to {to}");
        }
    }

    /// Each operand's offset in the arena and its length, or `None` if binding faults.
    fn placements(
        spans: [(isize, usize); 3],
        general: bool,
    ) -> Option<[Option<(usize, usize)>; 3]> {
        let spans = spans.map(|(at, bytes)| (at, Access::whole(bytes)));
        let [input, outputs @ ..] =
            spans.each_ref().map(|(at, access)| Operand::arena(*at, access));
        let (bands, pace) = (Bands::all(1), Pace { work: 1, granule: 1 });
        let (inputs, outputs) = (&[input], &outputs);
        let step =
            &Step { index: 0, layer: &Transfer {}, bands, pace, inputs, outputs, result: None };
        let (call, mut arena) = (Call { step, layer: 0, tick: 0, band: 0..1 }, [0; 6]);
        let base = arena.as_ptr().addr();
        let mut memory = Memory { arena: &mut arena, state: &mut [] };
        let mut operands = Operands::default();
        if general {
            memory.bind_any(&call, &mut operands)?;
        } else {
            memory.bind::<false>(&call, &mut operands).ok()?;
        }
        let place =
            |bytes: &[u8]| (bytes.first().map_or(0, |_| bytes.as_ptr().addr() - base), bytes.len());
        Some(
            [operands.inputs[0], Some(operands.outputs[0]), Some(operands.outputs[1])]
                .map(|bytes| bytes.map(place)),
        )
    }

    #[test]
    fn the_usual_case_binds_as_the_general_one_in_every_layout() {
        let spans = || (-1..7).flat_map(|at| (0..3).map(move |bytes| (at, bytes)));
        let mut bound = 0;
        for input in spans() {
            for result in spans() {
                for layout in spans().map(|scratch| [input, result, scratch]) {
                    assert_eq!(placements(layout, false), placements(layout, true), "{layout:?}");
                    bound += usize::from(placements(layout, false).is_some());
                }
            }
        }
        assert!(bound > 1000);
    }
}
