//! The loops of `tuned::scalar`, in shapes on both sides of each condition in their assembly, and
//! the byte copies that every set shares.

mod int16;

use dunnock_core::Fault;
use dunnock_core::Multiplier;
use dunnock_kernels::base::{CopyRuns, OutputRange, copy_u8};
use dunnock_kernels::tuned::LinearForm;
use dunnock_kernels::tuned::scalar::loops::im2col_s8::{OUTSIDE, Source};
use dunnock_kernels::tuned::scalar::loops::pick_s8::Step;
use dunnock_kernels::tuned::scalar::loops::pool_s8::{Fold, Windows};
use dunnock_kernels::tuned::scalar::loops::{
    Dw, Dw3x3, Gemm, Gemv, Im2col, Pick, Pool, Requantize, add_s8, dw_s8, pick_s8,
};
use dunnock_kernels::tuned::scalar::{Corner, Scale};

use crate::{Suite, call};

pub fn cases(suite: &mut Suite<'_>) {
    gemm(suite);
    gemv(suite);
    im2col(suite);
    pick(suite);
    dw(suite);
    dw3x3(suite);
    requantize(suite);
    int16::cases(suite);
    pool(suite);
    add(suite);
    copies::<false>(suite);
    copies::<true>(suite);
}

/// Every entry into each unrolled loop, and a second pass.
fn gemm(suite: &mut Suite<'_>) {
    for (pairs, longest) in [(1, 9), (2, 10), (3, 18)] {
        for steps in 1..=longest {
            let channels = 1 + steps % 3;
            let gemm = Gemm { steps, pairs, channels };
            suite.check("gemm_s8", &gemm, &|trial| {
                let patches = trial.input(2 * pairs * steps);
                let weights = trial.input(steps.div_ceil(2) * channels);
                let sums = trial.output(2 * pairs * channels);
                call!(trial, gemm.(patches, weights, sums))
            });
        }
    }
}

fn gemv(suite: &mut Suite<'_>) {
    for (pairs, longest) in [(1, 5), (2, 6), (3, 10)] {
        for steps in 1..=longest {
            let gemv = Gemv { steps, pairs };
            suite.check("gemv_s8", &gemv, &|trial| {
                let (input, weights) = (trial.input(steps), trial.input(steps * pairs));
                let sums = trial.output(pairs);
                call!(trial, gemv.(input, weights, sums))
            });
        }
    }
}

fn im2col(suite: &mut Suite<'_>) {
    for (run, pitch) in
        [1usize, 2, 3, 4, 6, 7, 8, 9, 12, 16, 19].into_iter().zip([2, 4, 6].into_iter().cycle())
    {
        let (rows, down, advance) = (1 + run % 3, run + 2, run.div_ceil(2) * pitch);
        let im2col = Im2col { run, rows, down, pitch, advance };
        // Runs that touch each end of the input, then that pass it by a byte, then far outside.
        for starts in [[0, 1], [usize::MAX, 2], [OUTSIDE, 0]] {
            suite.check("im2col_s8", &(im2col, starts), &|trial| {
                let input = trial.any_length().input((rows - 1) * down + run + 1);
                let source = Source { input, padding: trial.input(run), starts };
                let patches = trial.output(rows * advance - pitch + 2);
                call!(trial, im2col.(&source, patches))
            });
        }
    }
}

fn pick(suite: &mut Suite<'_>) {
    const ROW: u32 = 10;
    let corner = |offset: isize, column: isize| Corner { offset: offset as _, column: column as _ };
    // Windows of two rows of four in an input of three rows: inside, and over each edge.
    let inside = [corner(0, 0), corner(16, 6)];
    let places = [inside, [corner(-10, 0), corner(17, 7)], [corner(9, -1), corner(22, 2)]];
    for (steps, pitch) in [(1, 2), (2, 6), (3, 4), (4, 2)] {
        let pick = Pick { steps, pitch, row_bytes: ROW as usize, zero_point: -7 };
        // A table of noise must keep the loop inside its input too.
        for (corners, is_noise) in places.map(|it| (it, false)).into_iter().chain([(inside, true)])
        {
            suite.check("pick_s8", &(pick, corners, is_noise), &|trial| {
                let input = trial.any_length().input(3 * ROW as usize);
                let table = trial.output::<Step>(steps);
                for (first, step) in (0..).zip(&mut *table).filter(|_| !is_noise) {
                    *step = Step { offsets: [first, ROW + 3 - first], columns: [first, 3 - first] };
                }
                let patches = trial.output((steps - 1) * pitch + 2);
                call!(trial, pick.(&pick_s8::Table::new(input, table), corners, patches))
            });
        }
    }
}

fn dw(suite: &mut Suite<'_>) {
    for pairs in 1..=3 {
        for (taps, first, channels) in [(1, 0, 1), (2, 0, 3), (5, 2, 2)] {
            let (dw, pixel) = (Dw { taps, pairs, first, channels }, first + channels);
            suite.check("dw_s8", &dw, &|trial| {
                let (input, padding) = (trial.any_length().input(3 * pixel), trial.input(pixel));
                let entries = trial.scratch(2 * pairs * (taps - 1) + 6);
                let mut table = dw_s8::Table::new(input, padding, entries);
                let offsets = [0, 2 * pixel, 2 * pixel + 1, OUTSIDE, usize::MAX, pixel];
                table.push(&offsets, 2 * pairs, [taps, pixel])?;
                let weights = trial.input(taps * channels);
                let sums = trial.output(2 * pairs * channels);
                call!(trial, dw.(&table, weights, sums))
            });
        }
    }
}

fn dw3x3(suite: &mut Suite<'_>) {
    for (stride, outputs) in [1, 2].into_iter().flat_map(|it| (1..=4).map(move |n| (it, n))) {
        for padded in [[false, false], [true, false], [false, true], [true, true]] {
            let (pixel_stride, channels) = (3, 1 + outputs % 3);
            let dw = Dw3x3 { outputs, stride, pixel_stride, channels, padded, zero_point: -128 };
            let columns = (outputs - 1) * stride + 3 - padded.iter().filter(|&&it| it).count();
            suite.check("dw3x3_s8", &dw, &|trial| {
                let rows = [(); 3].map(|()| trial.input((columns - 1) * pixel_stride + channels));
                let (weights, sums) = (trial.input(channels), trial.output(outputs * channels));
                call!(trial, dw.(&rows, weights, sums))
            });
        }
    }
}

fn requantize(suite: &mut Suite<'_>) {
    const SPAN: u32 = 9001;
    for (zero_point, drop) in [(-100, 0), (5, 21)] {
        let range = OutputRange { zero_point, min: -100, max: 90 };
        let slope = (190 << (Scale::FRACTION_BITS + Scale::FINE_BITS)) / u64::from(SPAN);
        let intercept = (2 * range.min + 1) << (Scale::FRACTION_BITS - 1);
        for pixels in 1..=Requantize::PIXELS {
            // The channel without a line comes first, in the middle, last, or not at all.
            let (channels, general, pitch) = (3, pixels % 4, pixels + pixels % 2);
            let shape = Requantize { pixels, pitch, pixel_stride: 7, channel_stride: 2 };
            suite.check("requantize_s8", &(shape, range), &|trial| {
                let scales = trial.any_length().output::<Scale>(channels);
                for (channel, scale) in scales.iter_mut().enumerate() {
                    let bias = trial.rng.i32(4000..5000);
                    *scale = match channel == general {
                        true => Scale::general(bias, Multiplier::from_bits(1 << 30, -6)),
                        false => Scale::line(bias, SPAN, slope, intercept, drop),
                    };
                }
                let sums = trial.output(2 * pitch + pixels);
                sums.fill_with(|| trial.rng.i32(-6000..6000));
                let output = trial.output(7 * (pixels - 1) + 5);
                call!(trial, shape.(scales, &range, sums, output))
            });
        }
    }
}

fn pool(suite: &mut Suite<'_>) {
    for (windows, step, channels) in [(1, 0, 1), (3, 4, 2), (2, 9, 9)] {
        let (shape, taps) = (Pool { windows, step, channels }, [11, 0, 5, 8]);
        let input = (windows - 1) * step + channels + 11;
        for again in [false, true] {
            suite.check("pool_s8", &(shape, again), &|trial| {
                let run = Windows::new(shape, trial.input(input)).ok_or(Fault::Buffer)?;
                let output = trial.output(windows * channels);
                call!(trial, run.(&taps, Fold::Max { again, clamp: [40, 100], output }))
            });
        }
        for count in 1..=4 {
            suite.check("pool_s8", &(shape, count), &|trial| {
                let run = Windows::new(shape, trial.input(input)).ok_or(Fault::Buffer)?;
                let sums = trial.output(windows * channels);
                call!(trial, run.(&taps, Fold::Sum { count, sums }))
            });
        }
    }
}

fn add(suite: &mut Suite<'_>) {
    // Thumb-2 finishes only the first with SSAT.
    let slopes = [5_000_000, 3_000_000];
    let plain = LinearForm { slopes, offset: 77_777, shift: 22, min: -128, max: 127 };
    for form in [plain, LinearForm { shift: 21, ..plain }, LinearForm { min: -9, max: 60, ..plain }]
    {
        for length in [1, 2, 3, 15, 16, 17, 34] {
            for in_place in [[false, false], [true, false], [false, true]] {
                suite.check("add_s8", &(form, length, in_place), &|trial| {
                    let inputs = in_place.map(|in_place| (!in_place).then(|| trial.input(length)));
                    let output = trial.output(length);
                    call!(trial, add_s8(&form, inputs, output))
                });
            }
        }
    }
}

/// An operand that ends its room starts wherever its length puts it, so these meet each alignment.
fn copies<const ALIGNED: bool>(suite: &mut Suite<'_>) {
    for length in [1, 2, 3, 4, 7, 15, 16, 22, 36] {
        suite.check("copy_u8", &(ALIGNED, length), &|trial| {
            let (from, to) = (trial.any_length().input(length), trial.any_length().output(length));
            match trial.wants_twin() {
                true => copy_u8::twin(from, to),
                false => copy_u8::run::<ALIGNED>(from, to),
            }
            Ok(())
        });
    }
    for (bytes, backwards) in
        [2, 3, 4, 5, 8, 11, 12, 31, 32].into_iter().zip([false, true].into_iter().cycle())
    {
        let (step, to_stride) = (bytes + 3usize, bytes + 1);
        let (source, from_stride) =
            if backwards { (2 * step, step.wrapping_neg()) } else { (0, step) };
        let runs = CopyRuns { bytes, from_stride, to_stride };
        suite.check("copy_runs_u8", &(ALIGNED, runs), &|trial| {
            let (from, to) = (trial.input(2 * step + bytes), trial.output(2 * to_stride + bytes));
            match trial.wants_twin() {
                true => runs.twin(from, source, to),
                false => runs.run::<ALIGNED>(from, source, to),
            }
        });
    }
}
