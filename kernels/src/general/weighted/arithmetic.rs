use bytemuck::Pod;
use dunnock_core::{Fault, Multiplier};

use crate::base::{cut, keep_rolled, part};

/// How a weighted layer multiplies, sums and rescales in one combination of types.
pub trait Arithmetic: Sync {
    /// An input or output element.
    type Value: Pod;
    /// The unit in which weights are stored.
    type Weight: Pod;
    /// The constants of one output channel.
    type Channel: Pod;
    /// The accumulator.
    type Sum: Copy + Default;

    /// Adds to `sum` the product of `value` with weight `index`.
    fn product(
        &self,
        sum: Self::Sum,
        value: Self::Value,
        weights: &[Self::Weight],
        index: usize,
    ) -> Result<Self::Sum, Fault>;

    /// Adds to each of `sums`, at most eight, the products of `values` with its row of weights.
    fn dots(
        &self,
        sums: &mut [Self::Sum],
        values: &[Self::Value],
        rows: Rows<'_, Self::Weight>,
    ) -> Result<(), Fault>;

    /// Adds the bias, rescales and applies the activation.
    fn finish(&self, sum: Self::Sum, channel: &Self::Channel) -> Self::Value;
}

/// Evenly spaced rows of weights, one for each output channel.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, W> {
    /// All the layer's weights.
    pub weights: &'a [W],
    /// The index of the first row's first weight.
    pub first: usize,
    /// The weights from one row's start to the next.
    pub stride: usize,
}

impl<W: Copy> Rows<'_, W> {
    /// The same rows, without their first `count` weights.
    #[inline(always)]
    pub(super) fn skip(self, count: usize) -> Self {
        Self { first: self.first.wrapping_add(count), ..self }
    }

    /// Folds `values` and one row into each of `sums`, in order. Four rows at a time share the
    /// loads of the values and the loop, and still fit the registers.
    #[inline(always)]
    pub(super) fn fold<S: Copy, V: Copy>(
        mut self,
        sums: &mut [S],
        values: &[V],
        add: impl Fn(S, &V, W) -> S,
    ) -> Result<(), Fault> {
        let mut next_row = || {
            let row = part(self.weights, self.first, values.len());
            self = self.skip(self.stride);
            row
        };
        let (fours, rest) = sums.as_chunks_mut::<4>();
        for four in fours {
            let (row_a, row_b, row_c, row_d) = (next_row()?, next_row()?, next_row()?, next_row()?);
            let [mut a, mut b, mut c, mut d] = *four;
            // One index shows the optimizer at every level that the checks cannot fail.
            let mut index = 0;
            while let Some(value) = values.get(index) {
                let weight = |row: &[W]| row.get(index).copied().ok_or(Fault::Buffer);
                (a, b) = (add(a, value, weight(row_a)?), add(b, value, weight(row_b)?));
                (c, d) = (add(c, value, weight(row_c)?), add(d, value, weight(row_d)?));
                index = index.wrapping_add(1);
            }
            *four = [a, b, c, d];
        }
        for sum in rest {
            let pairs = values.iter().zip(next_row()?);
            *sum = pairs.fold(*sum, |sum, (value, &weight)| {
                // Unrolled, products of halfwords become SMLALD on words that may be unaligned.
                if size_of::<W>() == 2 {
                    keep_rolled();
                }
                add(sum, value, weight)
            });
        }
        Ok(())
    }
}

/// The most output channels that share one walk over a window.
pub(super) const BLOCK: usize = 8;

/// Writes one value for each of `channels` to the front of `output`. `accumulate` is given a block
/// of zeroed sums at a time, with the index of the block's first channel.
#[inline]
pub(super) fn in_blocks<A: Arithmetic>(
    arithmetic: &A,
    channels: &[A::Channel],
    output: &mut &mut [A::Value],
    mut accumulate: impl FnMut(usize, &mut [A::Sum]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut first = 0;
    while let Some(channels @ [_, ..]) = channels.get(first..) {
        let mut sums = [A::Sum::default(); BLOCK];
        let sums = sums.get_mut(..channels.len().min(BLOCK)).ok_or(Fault::Buffer)?;
        accumulate(first, sums)?;
        for ((value, &sum), channel) in
            cut(output, sums.len())?.iter_mut().zip(&*sums).zip(channels)
        {
            *value = arithmetic.finish(sum, channel);
        }
        first = first.wrapping_add(BLOCK);
    }
    Ok(())
}

/// The constants of one output channel with a 32-bit accumulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Channel {
    /// The bias, in the accumulator's scale.
    pub bias: i32,
    /// From the accumulator's scale to the output's.
    pub multiplier: Multiplier,
}
dunnock_core::pod!(Channel { bias, multiplier });
