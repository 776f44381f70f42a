//! The loops that have no shape.

use dunnock_kernels::general::recurrent::{GATES, Rescale, RescaleOnce};
use dunnock_kernels::tuned::LinearForm;
use dunnock_kernels::tuned::dsp::loops::lstm_finish_s8::Assembled;
use dunnock_kernels::tuned::helium::loops::{
    add_s8, dot_s8, lookup_u8, lstm_s8, sums_s8, transpose_u8,
};

use crate::{Suite, call};

/// On both sides of each length of a vector.
const LENGTHS: [usize; 10] = [1, 3, 4, 5, 8, 9, 15, 16, 17, 50];

pub fn cases(suite: &mut Suite<'_>) {
    add(suite);
    lstm::<Rescale>(suite);
    lstm::<RescaleOnce>(suite);
    for (length, count) in LENGTHS.into_iter().zip([1, 2, 7].into_iter().cycle()) {
        suite.check("dot_s8", &length, &|trial| {
            let (values, rows) =
                (trial.any_length().input(length), trial.input(4 * count * length));
            let sums = trial.output(4 * count);
            call!(trial, dot_s8(values, rows, sums))
        });
        suite.check("lookup_u8", &length, &|trial| {
            let (table, input) = (trial.input(256), (count > 1).then(|| trial.input(length)));
            let output = trial.any_length().output(length);
            call!(trial, lookup_u8(table, input, output))
        });
        let pixels = if count > 2 { sums_s8::MAX_PIXELS } else { count };
        suite.check("sums_s8", &length, &|trial| {
            let (input, sums) = (trial.input(pixels * length), trial.any_length().output(length));
            call!(trial, sums_s8(input, pixels, sums))
        });
        let pitch = if length == 4 { transpose_u8::MAX_PITCH } else { count + 2 };
        suite.check("transpose_u8", &length, &|trial| {
            let (input, output) =
                (trial.input((length - 1) * pitch + count), trial.output(length * count));
            call!(trial, transpose_u8(input, output, [length, pitch, count]))
        });
    }
}

fn add(suite: &mut Suite<'_>) {
    let form = LinearForm {
        slopes: [2_500_000, 1_900_000],
        offset: 9 << 20,
        shift: 22,
        min: -100,
        max: 90,
    };
    for length in [1, 3, 4, 33] {
        for apart in [[true, true], [true, false], [false, true], [false, false]] {
            suite.check("add_s8", &(length, apart), &|trial| {
                let inputs = apart.map(|apart| apart.then(|| trial.input(length)));
                if apart == [false; 2] {
                    trial.any_length();
                }
                let output = trial.output(length);
                call!(trial, add_s8(&form, inputs, output))
            });
        }
    }
}

fn lstm<R: Assembled>(suite: &mut Suite<'_>) {
    for (blocks, cells) in [(1, 1), (1, 3), (5, 2)] {
        suite.check("lstm_s8", &(blocks, cells), &|trial| {
            let streams = trial.input(cells * (GATES + 16 / size_of::<R::Value>() * blocks));
            let (prepared, sums) = (trial.input(4 * blocks), trial.output(cells));
            let run = if trial.wants_twin() { lstm_s8::twin::<R> } else { lstm_s8::run::<R> };
            run(streams, prepared, sums)
        });
    }
}
