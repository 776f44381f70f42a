//! Filter banks.

use dunnock_core::Fault;

use crate::base::{keep_rolled, part};

/// The bins that one channel sums.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Filter {
    /// The first.
    pub first: u16,
    /// Their number.
    pub bins: u16,
}

dunnock_core::pod!(Filter { first, bins });

/// A bank without its zeros.
#[derive(Clone, Copy, Debug)]
pub struct Filters<'a, W> {
    /// One for each channel.
    pub channels: &'a [Filter],
    /// Those of one channel after another.
    pub weights: &'a [W],
}

impl<W> Filters<'_, W> {
    /// Gives each channel's bins, their weights and its output to `each`.
    #[inline(always)]
    pub fn run<B, O>(
        &self,
        bins: &[B],
        outputs: &mut [O],
        mut each: impl FnMut(&[B], &[W], &mut O),
    ) -> Result<(), Fault> {
        let mut rest = self.weights;
        for (filter, output) in self.channels.iter().zip(outputs) {
            let weights = rest.split_off(..usize::from(filter.bins)).ok_or(Fault::Buffer)?;
            each(part(bins, filter.first.into(), weights.len())?, weights, output);
        }
        Ok(())
    }
}

/// The sum of one channel's powers, with their weights.
#[inline(always)]
pub(super) fn weighted_sum(powers: &[u32], weights: &[u16]) -> u64 {
    let ((power_fours, powers), (weight_fours, weights)) =
        (powers.as_chunks::<4>(), weights.as_chunks::<4>());
    let add =
        |sum: u64, (&power, &weight): (&u32, &u16)| sum.wrapping_add(long_product(power, weight));
    let mut sum = 0;
    for (powers, weights) in power_fours.iter().zip(weight_fours) {
        keep_rolled();
        sum = powers.iter().zip(weights).fold(sum, add);
    }
    powers.iter().zip(weights).fold(sum, add)
}

/// Without long multiplications, two short ones are quicker than the library's call.
#[inline(always)]
pub(super) fn long_product(value: u32, weight: u16) -> u64 {
    if cfg!(all(thumb1, not(thumb2))) {
        let product = |half: u32| u64::from(half.wrapping_mul(weight.into()));
        return (product(value >> 16) << 16) + product(value & 0xFFFF);
    }
    u64::from(value) * u64::from(weight)
}
