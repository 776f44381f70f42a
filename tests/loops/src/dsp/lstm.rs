//! An LSTM's sums and the rest of its cells, for int8 and int16 values.

use dunnock_core::Multiplier;
use dunnock_kernels::general::recurrent::{
    CHUNK, CellUpdate, Finish, GATES, GateRescale, Rescale, RescaleOnce,
};
use dunnock_kernels::tuned::dsp::loops::lstm_finish_s8::{self, Assembled};
use dunnock_kernels::tuned::dsp::loops::lstm_s8;
use fastrand::Rng;

use crate::{Suite, call};

pub fn cases(suite: &mut Suite<'_>) {
    sums::<false>(suite);
    sums::<true>(suite);
    finish::<Rescale>(suite, 0, -22);
    finish::<RescaleOnce>(suite, 12, -14);
}

/// Each way into the unrolled loop, and a second and a third pass.
fn sums<const WIDE: bool>(suite: &mut Suite<'_>) {
    for (blocks, cells) in (1..=14).chain([30]).zip([1, 3].into_iter().cycle()) {
        suite.check("lstm_s8", &(WIDE, blocks, cells), &|trial| {
            let sums = trial.output(cells);
            let values = trial.input(blocks * lstm_s8::BLOCK / 2);
            let streams = trial.input(cells * (GATES + blocks * lstm_s8::BLOCK));
            let run = if trial.wants_twin() { lstm_s8::twin::<WIDE> } else { lstm_s8::run::<WIDE> };
            run(streams, values, sums)
        });
    }
}

/// The sums have `more_bits` than a gate has.
fn finish<R: Assembled>(suite: &mut Suite<'_>, more_bits: i32, hidden_shift: i32) {
    fn rescale<R: GateRescale>(shift: i32, rng: &mut Rng) -> R {
        R::new(Multiplier::from_bits(rng.i32(1 << 30..), shift), 1 << 15).unwrap()
    }
    let greatest = 1 << (15 + more_bits);
    for (cells, factor, shift) in [(1, 3, 0), (7, 3, 2), (CHUNK, 24, 0)] {
        suite.check("lstm_finish_s8", &(more_bits, cells), &|trial| {
            let (output, memory) = (trial.output(cells), trial.output(cells));
            let sums = trial.scratch::<[i32; GATES]>(cells + CHUNK);
            let rng = &mut trial.rng;
            sums.as_flattened_mut().fill_with(|| rng.i32(-greatest..=greatest));
            let constants = Finish::<R> {
                rescales: [[-1, 0], [1, -2], [-3, -1], [0, 2]]
                    .map(|shifts| shifts.map(|shift| rescale(shift - more_bits, rng))),
                update: CellUpdate {
                    to_memory: rescale(-17, rng),
                    to_hidden: rescale(hidden_shift, rng),
                    max: 12000,
                    min: -12000,
                    factor,
                    half: 1 << shift >> 1,
                    shift,
                },
                zero_point: -9,
            };
            call!(trial, lstm_finish_s8(&constants, sums, memory, output))
        });
    }
}
