//! The loops of the int16 FFT, and the depthwise filter of a model that streams.

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::dsp::loops::{Column, powers_s16, radix4_s16, window_s16};
use dunnock_kernels::tuned::dsp::{Form, Scale};

use super::scale;
use crate::{Suite, Trial, call, routines};

pub fn cases(suite: &mut Suite<'_>) {
    columns(suite);
    for (length, groups) in [(1, 1), (1, 5), (2, 3), (16, 1)] {
        suite.check("radix4_s16", &(length, groups), &|trial| {
            let twiddles = if length == 1 { &[] } else { factors(trial, 3 * length) };
            let points = trial.output(4 * length * groups);
            call!(trial, radix4_s16(length, twiddles, points))
        });
    }
    for bins in [1usize, 2, 7, 64] {
        suite.check("powers_s16", &bins, &|trial| {
            let (inner, factors) =
                (trial.any_length().output(bins), factors(trial, bins.div_ceil(2)));
            call!(trial, powers_s16(inner, factors))
        });
        suite.check("window_s16", &bins, &|trial| {
            let (samples, weights, places) =
                (trial.any_length().input(bins), trial.input(bins), trial.input(bins));
            let points = trial.output(64);
            let bits =
                call!(trial, window_s16(window_s16::Job { samples, weights, places, points }))?;
            trial.any_length().output(1).fill(bits);
            Ok(())
        });
    }
}

/// Complex numbers in Q15, none of them longer than one.
fn factors<'a>(trial: &mut Trial<'a>, count: usize) -> &'a [[i16; 2]] {
    let factors = trial.output(count);
    factors.fill_with(|| [(); 2].map(|()| trial.rng.i16(-23170..=23170)));
    factors
}

fn columns(suite: &mut Suite<'_>) {
    let routines = routines![Column:
        Column { taps: 1, pitch: 4, channels: 4, form: Form::Signed },
        Column { taps: 2, pitch: 8, channels: 8, form: Form::Rectified },
        Column { taps: 5, pitch: 36, channels: 12, form: Form::General },
        Column { taps: Column::MAX_TAPS, pitch: 128, channels: 16, form: Form::Rectified },
    ];
    for column in routines {
        let shape @ Column { taps, pitch, channels, form } = *column.shape();
        let words = 4 * (1 + taps.div_ceil(2)) + size_of::<Scale>();
        suite.check("column_s8", &shape, &|trial| {
            let (input, records) = (
                trial.input((taps - 1) * pitch + channels),
                trial.output::<i32>(channels / 4 * words),
            );
            for record in records.chunks_exact_mut(words) {
                let (starts, rest) = record.split_at_mut(4);
                let (weights, scales) = rest.split_at_mut(4 * taps.div_ceil(2));
                starts.fill_with(|| trial.rng.i32(-5000..5000));
                for (at, weight) in cast_slice_mut::<_, i16>(weights).iter_mut().enumerate() {
                    *weight = if at / 8 * 2 + at % 2 < taps { trial.rng.i8(..).into() } else { 0 };
                }
                cast_slice_mut(scales).fill_with(|| scale(form, false, taps, &mut trial.rng));
            }
            let output = trial.output(channels);
            call!(trial, column.(input, records, output))
        });
    }
}
