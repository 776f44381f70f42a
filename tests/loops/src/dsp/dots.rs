//! The dot products that have no shape.

use dunnock_kernels::tuned::dsp::loops::{dot_s4, dot_s16};

use crate::{Suite, call};

pub fn cases(suite: &mut Suite<'_>) {
    for depth in (1..=18).chain([35, dot_s4::MOST_VALUES]) {
        suite.check("dot_s16", &depth, &|trial| {
            let (values, words) =
                (trial.any_length().input(depth), trial.input(depth.next_multiple_of(2)));
            let sums = call!(trial, dot_s16(values, words))?;
            trial.any_length().output(4).iter_mut().zip(sums).for_each(|(slot, sum)| *slot = sum);
            Ok(())
        });
        suite.check("dot_s4", &depth, &|trial| {
            let (values, words) =
                (trial.any_length().input(depth), trial.input(depth.div_ceil(4) * 2));
            let sums = trial.output(4).first_chunk_mut().ok_or(dunnock_core::Fault::Buffer)?;
            call!(trial, dot_s4(values, words, sums))
        });
    }
}
