//! Softmax and the other operators that work along the last axis.

use std::marker::PhantomData;

use dunnock_core::DType::{Int8, Int16};
use dunnock_core::{Affine, Multiplier};
use dunnock_kernels::general::normalize::{self as kernels, Computed, Exponentials, Tabulated};

use super::elementwise::{Mapping, exp, samples, with_type};
use crate::ir::normalize::Normalize;
use crate::ir::{Check, Site, Tensor};
use crate::task::{Kernel, Literal, Lowering, View, literal};

literal!(general::normalize::Tabulated {});
literal!(general::normalize::Computed { multiplier, radius });
literal!(general::normalize::Softmax<O, E: Literal> { length, exponentials, ..types });
literal!(general::normalize::LongSoftmax { length });
literal!(general::normalize::Softmax16 { length, multiplier, radius });
literal!(general::normalize::LogSoftmax { length, exponents, inverse });
literal!(general::normalize::L2Normalization { length, zero_point });
literal!(general::normalize::FloatSoftmax { length, beta });
literal!(general::normalize::FloatLogSoftmax { length });
literal!(general::normalize::FloatL2Normalization { length });

pub fn lower(op: Normalize, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    let length = input.shape[input.axis(-1)?];
    let mut rows =
        Rows { mapping: Mapping::of(site, lowering), length, count: input.elements() / length };
    match (op, input.dtype) {
        (Normalize::Softmax { beta }, Int8) => return softmax(input, output, beta, &mut rows),
        (Normalize::Softmax { beta }, Int16) => return softmax16(input, beta, &mut rows),
        (Normalize::Softmax { beta }, _) => {
            rows.run(kernels::FloatSoftmax { length, beta }, 150.0, &[])
        }
        (Normalize::LogSoftmax, Int8) => {
            let exponents = exponents(input.scale()?);
            let (fraction, shift) = (exponents.multiplier.bits(), exponents.multiplier.shift());
            let inverse = libm::scalbn(1.0 / f64::from(fraction), 31 - shift);
            let inverse = input.multiplier(inverse, 0)?;
            let table = rows.mapping.lowering.constant(&table(exponents));
            rows.run(kernels::LogSoftmax { length, exponents, inverse }, 60.0, &[table]);
        }
        (Normalize::LogSoftmax, _) => rows.run(kernels::FloatLogSoftmax { length }, 150.0, &[]),
        (Normalize::L2, Int8) => {
            rows.run(
                kernels::L2Normalization { length, zero_point: input.zero_point()? },
                35.0,
                &[],
            );
        }
        (Normalize::L2, _) => rows.run(kernels::FloatL2Normalization { length }, 30.0, &[]),
    }
    Ok(())
}

struct Rows<'a> {
    mapping: Mapping<'a>,
    length: usize,
    count: usize,
}

impl Rows<'_> {
    /// Runs a kernel that takes about `cycles` for each element.
    fn run(&mut self, kernel: impl Kernel, cycles: f64, constants: &[View]) {
        self.mapping.run(kernel, self.count, 120.0 + cycles * self.length as f64, constants);
    }
}

fn softmax(input: &Tensor, output: &Tensor, beta: f32, rows: &mut Rows<'_>) -> Check {
    /// The flash that the code for an exponential takes, and the time that a table saves an element.
    const CODE_BYTES: f64 = 450.0;
    const CYCLES_SAVED: f64 = 330.0;
    /// The elements that repay a whole table and unrolled loops.
    const LONG: usize = 256;

    let (length, types) = (rows.length, PhantomData);
    let computed = exponents(f64::from(beta) * input.scale()?);
    let mut table = table(computed);
    let price = rows.mapping.lowering.goal.cycles_per_flash_byte;
    let pays =
        (4.0 * table.len() as f64 - CODE_BYTES) * price < CYCLES_SAVED * input.elements() as f64;
    if output.dtype == Int8 && !pays {
        let kernel = kernels::Softmax::<i8, _> { length, exponentials: computed, types };
        rows.run(kernel, 45.0 + CYCLES_SAVED, &[]);
        return Ok(());
    }
    if output.dtype == Int8
        && length <= kernels::LongSoftmax::MAX_LENGTH
        && input.elements() >= LONG
        && price < 1.0
    {
        table.resize(256, 0);
        let table = rows.mapping.lowering.constant(&table);
        rows.run(kernels::LongSoftmax { length }, 25.0, &[table]);
        return Ok(());
    }
    let table = rows.mapping.lowering.constant(&table);
    with_type!(output, O in [Int8: i8, Int16: i16], {
        let kernel = kernels::Softmax::<O, _> { length, exponentials: Tabulated {}, types: PhantomData };
        rows.run(kernel, 45.0, &[table])
    })
}

/// The exponents of int8 inputs whose step is `scale`.
fn exponents(scale: f64) -> Computed {
    Computed::new(Multiplier::from_real(scale * f64::from(1 << 26)))
}

/// The exponentials, as far as they reach a row's sum, which has 12 fraction bits fewer.
fn table(exponents: Computed) -> Vec<i32> {
    let all = (0..=u8::MAX).map(|gap| exponents.get(&[], gap).to_bits());
    all.take_while(|&bits| bits >= 1 << 11).collect()
}

fn softmax16(input: &Tensor, beta: f32, rows: &mut Rows<'_>) -> Check {
    let real = input.scale()? * f64::from(beta) / (10.0 / 65535.0);
    let multiplier = Multiplier::from_real(real.min(65536.0));
    let radius = (65536.0 / real + 1.0).min(65536.0) as i32;
    let tables = [
        samples(Affine::new(10.0 / 65535.0, 32767), 2.0 / 65535.0, exp),
        samples(Affine::new(1.0 / 65535.0, -32768), 2.0 / 65535.0, |x| 1.0 / (1.0 + x)),
    ];
    let tables = tables.map(|table| rows.mapping.lowering.constant(&table));
    rows.run(kernels::Softmax16 { length: rows.length, multiplier, radius }, 65.0, &tables);
    Ok(())
}
