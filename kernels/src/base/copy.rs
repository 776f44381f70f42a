//! Plain copies and fills.

use core::ops::Range;

use dunnock_core::Fault;

use super::{Copying, Layer, Operands, copy_u8};

/// Copies input 0 to output 0. Units are bytes, and it can run in place.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {}

impl Copying for Transfer {
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        match operands.input_unless_in_place(0)? {
            Some(input) => copy::<ALIGNED>(input, operands.output(0)?),
            None => Ok(()),
        }
    }
}

/// Moves the bytes of output 0 towards its front, as a line buffer's rows move on.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    /// How far they move. The first so many are dropped.
    pub distance: usize,
}

impl Copying for Slide {
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        copy_u8::slide::<ALIGNED>(operands.output(0)?, self.distance);
        Ok(())
    }
}

/// Repeats input 0, one element of any type, over output 0. Units are elements.
#[derive(Clone, Copy, Debug)]
pub struct Fill {}

impl Copying for Fill {
    fn run_with<const ALIGNED: bool>(
        &self,
        _: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        fill::<ALIGNED>(operands.input(0)?, operands.output(0)?)
    }
}

/// Stands for the caller, who writes a band of an input's rows to output 0. Units are rows.
///
/// A schedule can have one, as the first step of its first group. Whoever walks the schedule skips it.
#[derive(Clone, Copy, Debug)]
pub struct Receive {}

impl Layer for Receive {
    fn run(&self, _: Range<usize>, _: &mut Operands<'_>) -> Result<(), Fault> {
        Err(Fault::Sequence)
    }
}

/// Copies between slices of one length.
#[inline]
pub fn copy<const ALIGNED: bool>(from: &[u8], to: &mut [u8]) -> Result<(), Fault> {
    if from.len() != to.len() {
        return Err(Fault::Buffer);
    }
    copy_u8::run::<ALIGNED>(from, to);
    Ok(())
}

/// Repeats `element` over `to`, by doubling the part that is done.
pub fn fill<const ALIGNED: bool>(element: &[u8], to: &mut [u8]) -> Result<(), Fault> {
    if element.is_empty() {
        return Err(Fault::Buffer);
    }
    copy_u8::run::<ALIGNED>(element, to);
    let mut filled = element.len();
    while let Some((done, rest @ [_, ..])) = to.split_at_mut_checked(filled) {
        copy_u8::run::<ALIGNED>(done, rest);
        filled = filled.saturating_mul(2);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_covers_every_length_and_no_more() {
        for elements in 0..12 {
            let mut bytes = [9; 26];
            fill::<false>(&[1, 2], &mut bytes[..2 * elements]).unwrap();
            let (filled, rest) = bytes.split_at(2 * elements);
            assert!(filled.chunks(2).all(|pair| pair == [1, 2]), "{elements}");
            assert!(rest.iter().all(|&byte| byte == 9), "{elements}");
        }
    }

    #[test]
    fn mismatched_buffers_fault() {
        assert_eq!(copy::<false>(&[1, 2], &mut [0; 3]), Err(Fault::Buffer));
        assert_eq!(fill::<false>(&[], &mut [0; 3]), Err(Fault::Buffer));
    }
}
