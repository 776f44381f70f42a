//! The loops of `tuned::helium`, in shapes on both sides of each condition in their assembly.

mod products;
mod shapeless;

use bytemuck::cast_slice_mut;
use dunnock_kernels::tuned::helium::Form::{General, HighWord, Rectified, Signed, Wide};
use dunnock_kernels::tuned::helium::loops::pool_s8::Windows;
use dunnock_kernels::tuned::helium::loops::{Dw, Im2col, Lanes, Pool, Reduction, Zip};
use dunnock_kernels::tuned::helium::{Form, Limits, Types, Walk};
use dunnock_kernels::tuned::zip::Operation::{Difference, Product, SquaredDifference, Sum};
use dunnock_kernels::tuned::zip::Side::{Column, Full, Row};
use fastrand::Rng;

use crate::{Suite, call, routines, zip};

pub fn cases(suite: &mut Suite<'_>) {
    products::cases(suite);
    shapeless::cases(suite);
    im2col(suite);
    dw(suite);
    pool(suite);
    zip(suite);
}

fn limits(types: Types, form: Form) -> Limits {
    match types {
        Types::Int16 => Limits { zero_point: 0, min: -20_000, max: 30_000 },
        _ if form == Rectified => Limits { zero_point: -128, min: -128, max: 127 },
        _ => Limits { zero_point: -5, min: -100, max: 90 },
    }
}

/// Fills vectors of scales that bring most sums of `depth` random products within the output's type.
fn fill_scales(scales: &mut [i32], form: Form, depth: usize, rng: &mut Rng) {
    let right = 7 + depth.ilog2() as i32 / 2;
    for (index, scale) in scales.iter_mut().enumerate() {
        *scale = match index / 4 % form.vectors() {
            0 if form == HighWord => rng.i32(1 << 30..) >> (right - 1),
            0 => rng.i32(1 << 30..),
            1 => -rng.i32(right - 1..=right + 1),
            _ => rng.i32(0..=1),
        };
    }
}

/// Gives each group of `stream`, which may be cut short, fitting biases and scales. The `weights` lie
/// between the two, and are counted in words.
fn fill_stream(
    stream: &mut [i32],
    [group, width, weights, depth]: [usize; 4],
    form: Form,
    rng: &mut Rng,
) {
    for group in stream.chunks_exact_mut(group) {
        group[..width].fill_with(|| rng.i32(-3000..3000));
        fill_scales(&mut group[width + weights..], form, depth, rng);
    }
}

/// A walk, with the bytes of its whole input and its output pixels.
#[derive(Clone, Copy, Debug)]
struct Image {
    walk: Walk,
    bytes: usize,
    pixels: usize,
}

impl Image {
    /// An image a little larger than a window of `rows` by `columns` pixels of `channels`, with
    /// enough padding on every side for the outermost windows to lie wholly in it.
    fn padded([rows, columns]: [usize; 2], channels: usize) -> Self {
        let (height, width) = (rows + 1, (columns + 2).next_multiple_of(2));
        let row_bytes = width * channels;
        let walk = Walk {
            flat: false,
            columns: width + columns + 1,
            row_bytes,
            column_step: channels,
            row_step: row_bytes,
            pixel_step: channels,
            line_step: row_bytes * rows.div_ceil(3),
            left: columns * channels,
            top: rows * row_bytes,
            zero_point: 77,
        };
        let lines = (height + rows).div_ceil(rows.div_ceil(3)) + 1;
        Self { walk, bytes: height * row_bytes, pixels: lines * walk.columns }
    }

    /// The same with no padding, so that the last window ends with the input.
    fn exact([rows, columns]: [usize; 2], channels: usize) -> Self {
        let Self { walk, bytes, .. } = Self::padded([rows, columns], channels);
        let across = walk.row_bytes / channels + 1 - columns;
        let walk = Walk { columns: across, line_step: walk.row_bytes, left: 0, top: 0, ..walk };
        Self { walk, bytes, pixels: 2 * across }
    }

    /// The same input, taken `pixels` neighbours at a time.
    fn in_steps(self, pixels: usize) -> Self {
        let Walk { columns, pixel_step, .. } = self.walk;
        let walk = Walk { columns: columns / pixels, pixel_step: pixels * pixel_step, ..self.walk };
        Self { walk, pixels: self.pixels / columns * walk.columns, ..self }
    }
}

/// A walk that no compiler would make, with distances near zero and near where they wrap.
fn any_walk(rng: &mut Rng) -> Walk {
    let (flat, columns) = (rng.u8(..4) == 0, rng.usize(..5));
    let mut distance = || {
        let origin = [0usize, 0, 0, 0, 1 << 31, usize::MAX / 2][rng.usize(..6)];
        origin.wrapping_add_signed(rng.isize(-20..100))
    };
    Walk {
        flat,
        columns,
        row_bytes: distance(),
        column_step: distance(),
        row_step: distance(),
        pixel_step: distance(),
        line_step: distance(),
        left: distance(),
        top: distance(),
        zero_point: 0,
    }
}

/// The walks that each shape must survive. What it computes from them is of no interest.
const ANY_WALKS: usize = 40;

fn im2col(suite: &mut Suite<'_>) {
    let routines = routines![Im2col:
        Im2col { rows: 1, columns: 1, run: 3 }, Im2col { rows: 3, columns: 1, run: 9 },
        Im2col { rows: 2, columns: 3, run: 15 }, Im2col { rows: 11, columns: 1, run: 3 },
        Im2col { rows: 3, columns: 1, run: 48 }, Im2col { rows: 4, columns: 2, run: 18 },
        Im2col { rows: 5, columns: 1, run: 66 }, Im2col { rows: 2, columns: 1, run: 210 },
    ];
    for im2col in routines {
        let shape @ Im2col { rows, columns, run } = *im2col.shape();
        let reach = shape.reach().unwrap();
        // A run is one pixel or, where there is one column of them, three.
        let (window, channels) =
            if columns > 1 { ([rows, columns], run) } else { ([rows, 3], run / 3) };
        for Image { walk, bytes, pixels } in
            [Image::padded(window, channels), Image::exact(window, channels)]
        {
            suite.check("im2col_s8", &(shape, walk), &|trial| {
                let input = trial.any_length().input(bytes);
                let scratch = trial.output(reach.scratch(pixels));
                // In two tiles, so that the second starts from what the first left of the scan.
                let mut windows = im2col.start(&walk, input, (0, 0));
                call!(trial, windows.(2, scratch))?;
                call!(trial, windows.(pixels - 2, &mut scratch[2 * reach.depth..]))?;
                scratch[pixels * reach.depth..].fill(0);
                Ok(())
            });
        }
        suite.check("im2col_s8", &(shape, "any walk"), &|trial| {
            let (input, scratch) = (trial.any_length().input(300), trial.scratch(reach.scratch(5)));
            (0..ANY_WALKS).try_for_each(|index| {
                let mut windows =
                    im2col.start(&any_walk(&mut trial.rng), input, (index % 7, index % 3));
                call!(trial, windows.(5, scratch))
            })
        });
    }
}

fn dw(suite: &mut Suite<'_>) {
    const fn filter([rows, columns]: [usize; 2], lanes: Lanes, overlap: usize, form: Form) -> Dw {
        Dw { rows, columns, lanes, overlap, paired: true, form }
    }
    use Lanes::{Doubled, Eight, Halfwords, Quadrupled, Sixteen, TwoPixels};
    let routines = routines![Dw:
        // Odd and even numbers of taps in registers, then in a table, then in a loop.
        filter([1, 1], Sixteen, 0, Rectified), filter([2, 2], Sixteen, 15, Signed),
        filter([3, 3], Sixteen, 2, General), filter([9, 1], Sixteen, 0, Signed),
        filter([2, 5], Sixteen, 7, Rectified), filter([2, 9], Sixteen, 0, General),
        filter([1, 1], Eight, 0, General), filter([3, 3], Eight, 5, Rectified),
        filter([3, 6], Eight, 1, Signed),
        filter([3, 3], TwoPixels, 0, Rectified), filter([2, 6], TwoPixels, 10, Signed),
        filter([3, 3], Doubled, 6, Signed), filter([1, 4], Quadrupled, 4, General),
        Dw { paired: false, ..filter([3, 3], Halfwords, 0, HighWord) },
        Dw { paired: false, ..filter([1, 4], Halfwords, 6, Wide) },
        Dw { paired: false, ..filter([5, 5], Halfwords, 2, General) },
        Dw { paired: false, ..filter([3, 3], Sixteen, 0, Signed) },
        Dw { paired: false, ..filter([2, 2], Eight, 0, Rectified) },
        Dw { paired: false, ..filter([3, 4], Doubled, 0, General) },
    ];
    for (index, dw) in routines.into_iter().enumerate() {
        let shape @ Dw { rows, columns, lanes, paired, form, .. } = *dw.shape();
        let groups = 1 + index as u16 % 2;
        let (lengths, width) = (shape.reach().unwrap().lengths(groups), lanes.outputs());
        let group = lengths.stream / lengths.outputs.div_ceil(width);
        let parts = [group, lanes.channels(), width / 4 * shape.taps(), shape.taps()];
        let limits = limits(lanes.types(), form);
        let together = if lanes == TwoPixels { 2 } else { 1 };
        for image in [Image::padded, Image::exact] {
            let Image { walk, bytes, pixels } =
                image([rows, columns], lengths.inputs / together).in_steps(together);
            suite.check("dw_s8", &(shape, walk), &|trial| {
                let (input, stream) =
                    (trial.any_length().input(bytes), trial.output(lengths.stream));
                for weight in cast_slice_mut::<i32, i8>(stream) {
                    *weight =
                        if paired { (*weight).max(-127) } else { (*weight).saturating_mul(2) };
                }
                if lanes == Halfwords {
                    cast_slice_mut::<i32, i16>(stream).iter_mut().for_each(|weight| *weight >>= 8);
                }
                fill_stream(stream, parts, form, &mut trial.rng);
                let output = trial.output(pixels * lengths.outputs);
                let scratch = trial.scratch(lengths.scratch);
                // In two tiles, so that the second starts from what the first left of the scan.
                let (first, second) = output.split_at_mut(lengths.outputs);
                let mut windows = dw.start(groups, &walk, input, 0);
                call!(trial, windows.((1, first), stream, scratch, limits))?;
                call!(trial, windows.((pixels - 1, second), stream, scratch, limits))
            });
        }
        suite.check("dw_s8", &(shape, "any walk"), &|trial| {
            let (input, stream) = (trial.any_length().input(300), trial.output(lengths.stream));
            fill_stream(stream, parts, form, &mut trial.rng);
            let (output, scratch) =
                (trial.scratch(2 * lengths.outputs), trial.scratch(lengths.scratch));
            (0..ANY_WALKS).try_for_each(|pixel| {
                let mut windows = dw.start(groups, &any_walk(&mut trial.rng), input, pixel % 7);
                call!(trial, windows.((2, output), stream, scratch, limits))
            })
        });
    }
}

fn pool(suite: &mut Suite<'_>) {
    const fn looped(channels: usize, reduction: Reduction) -> Pool {
        Pool { channels, reduction, unrolled: None }
    }
    const fn unrolled(channels: usize, reduction: Reduction, window: [usize; 2]) -> Pool {
        Pool { channels, reduction, unrolled: Some(window) }
    }
    use Reduction::{Max, Mean, WideMean};
    let routines = routines![Pool:
        looped(1, Max), looped(16, Max), looped(129, Max), unrolled(35, Max, [2, 2]),
        looped(15, Mean), looped(128, Mean), unrolled(17, Mean, [1, 3]),
        looped(3, WideMean), looped(8, WideMean), unrolled(9, WideMean, [3, 1]),
    ];
    for pool in routines {
        let Pool { channels, unrolled, .. } = *pool.shape();
        for (count, window) in [(1, [1, 1]), (3, [3, 5])] {
            let [rows, columns] = unrolled.unwrap_or(window);
            let (step, row_bytes) = (2 * channels, (2 * count + columns) * channels);
            let reciprocal = (i32::MAX / (rows * columns) as i32).saturating_add(1);
            let windows =
                Windows { count, rows, columns, row_bytes, step, reciprocal, min: -30, max: 120 };
            suite.check("pool_s8", &(pool.shape(), windows), &|trial| {
                let input =
                    trial.input((count - 1) * step + (rows - 1) * row_bytes + columns * channels);
                let output = trial.output(count * channels);
                call!(trial, pool.(&windows, input, output))
            });
        }
    }
}

fn zip(suite: &mut Suite<'_>) {
    let routines = routines![Zip:
        Zip { operation: Sum, sides: [Full, Full], size: 1 },
        Zip { operation: Sum, sides: [Column, Row], size: 2 },
        Zip { operation: Sum, sides: [Row, Column], size: 1 },
        Zip { operation: Product, sides: [Full, Column], size: 1 },
        Zip { operation: Product, sides: [Column, Full], size: 2 },
        Zip { operation: SquaredDifference, sides: [Full, Column], size: 1 },
        Zip { operation: SquaredDifference, sides: [Row, Full], size: 1 },
        Zip { operation: Difference, sides: [Full, Full], size: 1 },
    ];
    for routine in routines {
        let shape @ Zip { operation, sides, size } = *routine.shape();
        for counts in zip::COUNTS {
            suite.check("zip_s8", &(shape, counts), &|trial| {
                let (terms, job) = zip::quantized(trial, (operation, sides, size), counts);
                call!(trial, routine.(&terms, job))
            });
        }
    }
}
