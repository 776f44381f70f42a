//! Reductions along axes.

use dunnock_core::{DType, Multiplier};
use dunnock_kernels::cast::Convert;
use dunnock_kernels::general::elementwise::{Rescale, Unary};
use dunnock_kernels::general::reduce::{
    Average, Greatest, Least, Product, QuantizedProduct, Shrink, Sum,
};

use super::folding::Folding;
use crate::ir::reduce::{Combine, Reduction};
use crate::ir::{Check, Site};
use crate::lower::elementwise::{full_range, rescale, with_type};
use crate::task::Lowering;

pub fn lower(op: &Reduction, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    let folding = Folding::of(site, &op.kept_shape(input), lowering)?;
    let count = folding.count();
    match op.combine {
        Combine::Greatest | Combine::Least | Combine::Any | Combine::All => with_type!(
            input,
            T in [Bool: u8, Uint8: u8, Int8: i8, Int16: i16, Int32: i32, Int64: i64, Float32: f32],
            match op.combine {
                Combine::Greatest | Combine::Any => _ = folding.fold::<T, T>(T::MIN, Greatest {}),
                _ => _ = folding.fold::<T, T>(T::MAX, Least {}),
            }
        ),
        Combine::Product if input.needs_scale() => {
            let real = input.scale()? / libm::pow(output.scale()?, 1.0 / count as f64);
            let (zero_point, multiplier) = (input.zero_point()?, output.multiplier(real, 7)?);
            let product = QuantizedProduct { zero_point, multiplier, output: full_range(output)? };
            with_type!(input, T in [Int8: i8, Int16: i16], {
                let mut finish = folding.apart(4).fold::<T, i32>(QuantizedProduct::EMPTY, product);
                finish.map::<i32, T>(product, 30.0)
            })
        }
        _ if input.needs_scale() => {
            let function = finish(op.combine, rescale(input, output)?, count);
            let mut finish = folding.sum_quantized(input);
            if let (DType::Int8, ..0x40_0000, shift @ -30..0) =
                (input.dtype, count, function.multiplier.shift())
            {
                let Rescale { zero_point, multiplier, output } = function;
                let (bits, right, output_zero_point) =
                    (multiplier.bits(), shift.unsigned_abs(), output.zero_point);
                finish.map::<i32, i8>(Shrink { zero_point, bits, right, output_zero_point }, 18.0);
                return Ok(());
            }
            with_type!(input, T in [Int8: i8, Int16: i16], finish.map::<i32, T>(function, 25.0))
        }
        Combine::Mean => {
            folding.apart(4).fold::<f32, f32>(0.0, Sum {}).map::<f32, f32>(Average { count }, 22.0);
            Ok(())
        }
        combine => with_type!(input, T in [Int32: i32, Int64: i64, Float32: f32], match combine {
            Combine::Sum => _ = folding.fold::<T, T>(T::default(), Sum {}),
            _ => _ = folding.fold::<T, T>(Convert {}.apply(1u8), Product {}),
        }),
    }
}

/// From the sum of `count` raw values to the output. TFLM divides a mean's multiplier and not
/// its sum, after shifting the multiplier up as far as is safe.
fn finish(
    combine: Combine,
    Rescale { zero_point, mut multiplier, output }: Rescale,
    count: usize,
) -> Rescale {
    if combine == Combine::Mean {
        let up = (count.ilog2() as i32).min(31 + multiplier.shift());
        let fraction = (i64::from(multiplier.bits()) << up) / count as i64;
        multiplier = Multiplier::from_bits(fraction as i32, multiplier.shift() - up);
    }
    Rescale { zero_point: zero_point.wrapping_mul(count as i32), multiplier, output }
}
