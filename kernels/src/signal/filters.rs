//! Filter banks.

use dunnock_core::Fault;

use crate::base::part;

/// The bins that one channel sums.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    /// The first.
    pub first: u16,
    /// Their number.
    pub bins: u16,
}

/// A bank without its zeros.
#[derive(Clone, Copy, Debug)]
pub struct Filters<'a, W> {
    /// One for each channel.
    pub channels: &'a [Filter],
    /// Those of one channel after another.
    pub weights: &'a [W],
    /// The bin after the last that they read.
    pub end: usize,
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
