//! MEAN, SUM and the REDUCE operators.

use std::rc::Rc;

use dunnock_core::DType::{self, Bool, Float32, Int8, Int16, Int32, Int64, Uint8};
use dunnock_core::Multiplier;
use dunnock_kernels::cast::Convert;
use dunnock_kernels::general::elementwise::{Rescale, Unary};
use dunnock_kernels::general::reduce::{Average, Greatest, Least, Product, QuantizedProduct, Sum};

use super::folding::Folding;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::elementwise::{full_range, rescale, with_type};
use crate::ops::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::tflite::FileOperator;

const SIGNED: &[DType] = &[Int8, Int16, Int32, Int64, Float32];
const ORDERED: &[DType] = &[Int8, Int16, Int32, Int64, Uint8, Float32];

pub const OPERATORS: &[Registration] = &[
    reduction("MEAN", &[Int8, Int16, Float32], |source| Kind::Mean.import(source)),
    reduction("SUM", SIGNED, |source| Kind::Sum.import(source)),
    reduction("REDUCE_PROD", SIGNED, |source| Kind::Product.import(source)),
    reduction("REDUCE_MAX", ORDERED, |source| Kind::Greatest.import(source)),
    reduction("REDUCE_MIN", ORDERED, |source| Kind::Least.import(source)),
    reduction("REDUCE_ANY", &[Bool], |source| Kind::Greatest.import(source)),
    reduction("REDUCE_ALL", &[Bool], |source| Kind::Least.import(source)),
];

const fn reduction(
    name: &'static str,
    types: &'static [DType],
    import: fn(&FileOperator<'_>) -> Imported,
) -> Registration {
    Registration::new(name, types, import).inputs(2, 2).note("Constant axes")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Mean,
    Sum,
    Product,
    Greatest,
    Least,
}

impl Kind {
    fn import(self, source: &FileOperator<'_>) -> Imported {
        Ok(Rc::new(Reduction { kind: self, keeps_axes: source.options(27)?.flag(0)? }))
    }
}

pub struct Reduction {
    pub kind: Kind,
    /// Whether the reduced axes stay, with length one.
    pub keeps_axes: bool,
}

/// The result's shape. An axis may be listed twice, and a scalar takes any.
fn reduced_shape(site: Site<'_>, keeps_axes: bool) -> Result<Shape, Problem> {
    let input = site.input(0);
    let mut lengths: Vec<_> = input.shape.iter().copied().map(Some).collect();
    for axis in site.input(1).integers()?.into_iter().filter(|_| input.rank() > 0) {
        lengths[input.axis(axis)?] = keeps_axes.then_some(1);
    }
    Ok(lengths.into_iter().flatten().collect())
}

impl Operator for Reduction {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![reduced_shape(site, self.keeps_axes)?])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, output) = (site.input(0), site.output(0));
        let mut checks = match self.kind {
            Kind::Greatest | Kind::Least => vec![output.expect_like(input)],
            _ => vec![
                input.expect_arithmetic(),
                output.expect_type(&[input.dtype]).and(output.expect_arithmetic()),
            ],
        };
        if input.elements() == 0 && output.elements() > 0 && self.of_nothing(output).is_none() {
            checks.push(Err(Problem::malformed("it is empty along a reduced axis").on(input)));
        }
        checks
    }

    fn fold(&self, site: Site<'_>) -> Option<Vec<Vec<u8>>> {
        let output = site.output(0);
        let element = self.of_nothing(output).filter(|_| site.input(0).elements() == 0)?;
        Some(vec![element.repeat(output.elements())])
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (input, output) = (site.input(0), site.output(0));
        let folding = Folding::of(site, &reduced_shape(site, true)?, lowering)?;
        let count = folding.count();
        match self.kind {
            Kind::Greatest | Kind::Least => with_type!(
                input,
                T in [Bool: u8, Uint8: u8, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Float32: f32],
                match self.kind {
                    Kind::Greatest => _ = folding.fold::<T, T>(T::MIN, Greatest {}),
                    _ => _ = folding.fold::<T, T>(T::MAX, Least {}),
                }
            ),
            Kind::Product if input.needs_scale() => {
                let real = input.scale()? / libm::pow(output.scale()?, 1.0 / count as f64);
                let (zero_point, multiplier) = (input.zero_point()?, output.multiplier(real, 7)?);
                let product =
                    QuantizedProduct { zero_point, multiplier, output: full_range(output)? };
                with_type!(input, T in [Int8: i8, Int16: i16], {
                    let mut finish = folding.apart(4).fold::<T, i32>(QuantizedProduct::EMPTY, product);
                    finish.map::<i32, T>(product, 30.0)
                })
            }
            _ if input.needs_scale() => {
                let function = self.finish(rescale(input, output)?, count);
                let mut finish = folding.sum_quantized(input);
                with_type!(input, T in [Int8: i8, Int16: i16], finish.map::<i32, T>(function, 25.0))
            }
            Kind::Mean => {
                folding
                    .apart(4)
                    .fold::<f32, f32>(0.0, Sum {})
                    .map::<f32, f32>(Average { count }, 22.0);
                Ok(())
            }
            kind => with_type!(input, T in [Int32: i32, Int64: i64, Float32: f32], match kind {
                Kind::Sum => _ = folding.fold::<T, T>(T::default(), Sum {}),
                _ => _ = folding.fold::<T, T>(Convert {}.apply(1u8), Product {}),
            }),
        }
    }
}

impl Reduction {
    /// From the sum of `count` raw values to the output. TFLM divides a mean's multiplier and not
    /// its sum, after shifting the multiplier up as far as is safe.
    fn finish(
        &self,
        Rescale { zero_point, mut multiplier, output }: Rescale,
        count: usize,
    ) -> Rescale {
        if self.kind == Kind::Mean {
            let up = (count.ilog2() as i32).min(31 + multiplier.shift());
            let fraction = (i64::from(multiplier.bits()) << up) / count as i64;
            multiplier = Multiplier::from_bits(fraction as i32, multiplier.shift() - up);
        }
        Rescale { zero_point: zero_point.wrapping_mul(count as i32), multiplier, output }
    }

    /// The bytes of the result over no elements, where shape arithmetic or logic has a use for it.
    fn of_nothing(&self, output: &Tensor) -> Option<Vec<u8>> {
        let value: i64 = match (self.kind, output.dtype) {
            (Kind::Sum, Int32 | Int64 | Float32) | (Kind::Greatest, Bool) => 0,
            (Kind::Product, Int32 | Int64) | (Kind::Least, Bool) => 1,
            _ => return None,
        };
        Some(value.to_le_bytes()[..output.dtype.bytes(1)].to_vec())
    }
}
