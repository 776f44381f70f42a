//! Dense layers of int16 values or int4 weights, around any instruction set's dot products.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::{Pod, try_cast_slice};
use dunnock_core::Fault;

use super::rescale::{Line, Rescaler};
use crate::base::{Layer, Operands, OutputRange, from};
use crate::general::recurrent::{GATES, Projection};

/// The channels that are summed together.
pub const GROUP: usize = 4;

/// An input or output of these layers.
pub trait Value: Pod + Into<i32> + Sync {
    /// The low bits of `value`.
    fn wrap(value: i32) -> Self;
}

impl Value for i8 {
    #[inline(always)]
    fn wrap(value: i32) -> Self {
        value as i8
    }
}

impl Value for i16 {
    #[inline(always)]
    fn wrap(value: i32) -> Self {
        value as i16
    }
}

/// A loop that multiplies one vector by the weights of a group of channels.
pub trait Dots: Sync {
    /// An element of the vector.
    type Value: Value;
    /// The inputs of a *block*, to which a group's weights are padded with zeros.
    const BLOCK: usize;
    /// The words of a block's weights.
    const WORDS: usize;

    /// Packs the channels' weights for each input of a block, unless the loop cannot take them.
    fn pack(weights: &[[i8; GROUP]], words: &mut [u32]) -> Option<()>;

    /// The sums for a group whose weights start `words`.
    fn sums(values: &[Self::Value], words: &[u32]) -> Result<[i64; GROUP], Fault>;

    /// The words of a group's weights.
    #[inline(always)]
    fn group_words(depth: usize) -> usize {
        depth.div_ceil(Self::BLOCK).wrapping_mul(Self::WORDS)
    }
}

/// One vector times a matrix. Its inputs are the values, the weights, and an `R` for each channel.
/// Its units are groups of outputs.
#[derive(Clone, Copy, Debug)]
pub struct Dense<D, R> {
    /// The output's zero point and clamp.
    pub output: OutputRange,
    /// The loop, and how its sums are rescaled.
    pub types: PhantomData<(D, R)>,
}

impl<D: Dots, R: Rescaler> Layer for Dense<D, R> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let constants = (operands.input(1)?, operands.input::<R>(2)?);
        let (values, output) = (operands.input(0)?, operands.output(0)?);
        multiply::<D, R>(band.start, values, constants, output, |value| self.output.apply(value))
    }
}

/// One side of an int16 LSTM's gates. The constants are a [`Line`] for each, then the weights.
#[derive(Clone, Copy, Debug)]
pub struct Gates<D> {
    /// The words of the lines.
    pub lines: usize,
    /// The loop.
    pub dots: PhantomData<D>,
}

impl<D: Dots<Value = i16>> Projection for Gates<D> {
    #[inline(never)]
    fn project(
        &self,
        first: usize,
        values: &[i16],
        constants: &[u32],
        gates: &mut [[i16; GATES]],
    ) -> Result<(), Fault> {
        let (lines, weights) = constants.split_at_checked(self.lines).ok_or(Fault::Buffer)?;
        let constants = (weights, try_cast_slice(lines).map_err(|_| Fault::Buffer)?);
        let saturate = |value: i32| value.max(i16::MIN.into()).min(i16::MAX.into());
        multiply::<D, Line>(first, values, constants, gates.as_flattened_mut(), saturate)
    }
}

/// Fills `output` with the channels from group `first` on.
#[inline(always)]
fn multiply<D: Dots, R: Rescaler>(
    first: usize,
    values: &[D::Value],
    (weights, rescalers): (&[u32], &[R]),
    output: &mut [D::Value],
    limit: impl Fn(i32) -> i32,
) -> Result<(), Fault> {
    let words = D::group_words(values.len());
    let mut weights = from(weights, first.wrapping_mul(words))?;
    let mut rescalers = from(rescalers, first.wrapping_mul(GROUP))?;
    for outputs in output.chunks_mut(GROUP) {
        let sums = D::sums(values, weights.split_off(..words).ok_or(Fault::Buffer)?)?;
        let own = rescalers.split_off(..outputs.len()).ok_or(Fault::Buffer)?;
        for ((output, rescaler), sum) in outputs.iter_mut().zip(own).zip(sums) {
            *output = Value::wrap(limit(rescaler.apply(sum)));
        }
    }
    Ok(())
}
