//! Dense layers of int16 values or int4 weights, around any instruction set's dot products.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use super::rescale::Rescaler;
use crate::base::{Layer, Operands, OutputRange, from};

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
        let (values, output) = (operands.input(0)?, operands.output(0)?);
        let first_word = band.start.wrapping_mul(D::group_words(values.len()));
        let weights = from(operands.input(1)?, first_word)?;
        let rescalers = from(operands.input::<R>(2)?, band.start.wrapping_mul(GROUP))?;
        multiply::<D, R>(values, weights, rescalers, output, &self.output)
    }
}

/// Fills `output` with the channels whose constants start `weights` and `rescalers`.
#[inline(always)]
pub(super) fn multiply<D: Dots, R: Rescaler>(
    values: &[D::Value],
    mut weights: &[u32],
    mut rescalers: &[R],
    output: &mut [D::Value],
    range: &OutputRange,
) -> Result<(), Fault> {
    let words = D::group_words(values.len());
    for outputs in output.chunks_mut(GROUP) {
        let own = weights.split_off(..words).ok_or(Fault::Buffer)?;
        let sums = D::sums(values, own)?;
        let own = rescalers.split_off(..outputs.len()).ok_or(Fault::Buffer)?;
        for ((output, rescaler), sum) in outputs.iter_mut().zip(own).zip(sums) {
            *output = Value::wrap(range.apply(rescaler.apply(sum)));
        }
    }
    Ok(())
}
