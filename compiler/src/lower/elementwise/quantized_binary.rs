//! The binary operators in int8 and int16.

use dunnock_core::{DType, Multiplier};
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::cast::Convert;
use dunnock_kernels::general::elementwise::{
    self as kernels, CoarseLeft, CoarseRight, CommonScale, Compare, InputScale, Integer, LinearSum,
    Product, QuantizedPrelu, Quotient, Requantized, ScaledCompare, ShortProduct, ShortScale,
    Shrink, WideProduct,
};
use dunnock_kernels::tuned::zip::Operation;

use super::pairing::Pairing;
use super::{Mapping, with_type};
use crate::base::Problem;
use crate::ir::elementwise::{Arithmetic, Binary};
use crate::ir::{Activation, Check, Site};
use crate::select::{AddSpec, Candidates, Elementwise, LinearAdd, Operands, Spec, ZipSpec};
use crate::target::Isa;
use crate::task::{Function, Literal, Scalar};

/// The cycles of one rescaling.
const RESCALE: f64 = 20.0;

pub fn lower(
    op: Binary,
    site: Site<'_>,
    candidates: &Candidates,
    pairing: &mut Pairing<'_>,
) -> Check {
    let (left, right, result) = (site.input(0), site.input(1), site.output(0));
    let activation =
        if let Binary::Arithmetic(_, activation) = op { activation } else { Activation::None };
    let output = activation.output_range(result)?;
    let zero_points = [left.zero_point()?, right.zero_point()?];
    let (left_scale, right_scale, output_scale) = (left.scale()?, right.scale()?, result.scale()?);
    let is_int8 = left.dtype == DType::Int8;
    let product_scale = || result.multiplier(left_scale * right_scale / output_scale, 30);
    match op {
        Binary::Arithmetic(Arithmetic::Add, _) => {
            sum(kernels::Add {}, 1, site, output, candidates, pairing)
        }
        Binary::Arithmetic(Arithmetic::Subtract, _) => {
            sum(kernels::Subtract {}, -1, site, output, candidates, pairing)
        }
        Binary::Arithmetic(Arithmetic::Multiply, _) => {
            let multiplier = product_scale()?;
            let function = Requantized { function: Product { zero_points }, multiplier, output };
            match ShortProduct::new(zero_points, multiplier, output.zero_point) {
                _ if is_int8 && pairing.tabulate::<i8>(function) => {}
                _ if pairing.zip_rows(false, |sides, row, target| {
                    let (operation, size, fine) =
                        (Operation::Product, left.dtype.bytes(1), multiplier);
                    let spec = ZipSpec {
                        operation,
                        size,
                        sides,
                        row,
                        zero_points,
                        fine,
                        multiplier,
                        output,
                    };
                    Elementwise::zip(&spec, target)
                }) => {}
                Some(short) if is_int8 => pairing.zip_quickly(short, output, 18.0),
                _ if !is_int8 && let Some(wide) = wide_product(function) => {
                    pairing.zip_quickly(wide, output, 17.0)
                }
                _ => general(function, is_int8, pairing, RESCALE),
            }
            Ok(())
        }
        Binary::Arithmetic(Arithmetic::Divide, _) => {
            let multiplier = result.multiplier(left_scale / (right_scale * output_scale), 15)?;
            general(Quotient { zero_points, multiplier, output }, is_int8, pairing, 120.0);
            Ok(())
        }
        Binary::SquaredDifference => {
            let shift = if is_int8 { 7 } else { 0 };
            let (function, scale) = common_scale(kernels::SquaredDifference {}, shift, site)?;
            let multiplier = result.multiplier(scale * scale / output_scale, 30)?;
            let function = Requantized { function, multiplier, output };
            let is_lowered = is_int8
                && (pairing.tabulate::<i8>(function)
                    || on_tuned_loop(Operation::SquaredDifference, 1, function, pairing)
                    || branchless::<i8, _>(function, pairing));
            if !is_lowered {
                general(function, is_int8, pairing, 3.0 * RESCALE);
            }
            Ok(())
        }
        _ => {
            if right.dtype != left.dtype {
                widen_right(pairing);
            }
            let positive = result.multiplier(left_scale / output_scale, 30)?;
            let function =
                QuantizedPrelu { zero_points, positive, negative: product_scale()?, output };
            general(function, is_int8, pairing, RESCALE);
            Ok(())
        }
    }
}

fn general<F>(function: F, is_int8: bool, pairing: &mut Pairing<'_>, cycles: f64)
where
    F: kernels::Binary<i8> + kernels::Binary<i16> + Function,
{
    match is_int8 {
        true => pairing.zip_bytes::<i8>(function, cycles),
        false => pairing.zip::<i16, i16>(function, cycles),
    }
}

/// Lowers a function whose inputs can change places to the target's loop, and says whether it has one.
fn on_tuned_loop<F>(
    operation: Operation,
    size: usize,
    function: Requantized<CommonScale<F>>,
    pairing: &mut Pairing<'_>,
) -> bool {
    let Requantized { function: CommonScale { inputs, .. }, multiplier, output } = function;
    let swapped = inputs[0].multiplier != Multiplier::from_real(0.5);
    let [coarse, fine] = [usize::from(swapped), usize::from(!swapped)].map(|side| inputs[side]);
    let (zero_points, fine) = ([coarse.zero_point, fine.zero_point], fine.multiplier);
    pairing.zip_rows(swapped, |sides, row, target| {
        Elementwise::zip(
            &ZipSpec { operation, size, sides, row, zero_points, fine, multiplier, output },
            target,
        )
    })
}

/// The same for its form without branches, which any core can run.
fn branchless<T, F>(function: Requantized<CommonScale<F>>, pairing: &mut Pairing<'_>) -> bool
where
    T: Scalar + Integer + Literal,
    F: kernels::Binary<i32> + Function,
{
    let Requantized { function: CommonScale { inputs, function, .. }, multiplier, output: range } =
        function;
    let half = Multiplier::from_real(0.5);
    let form = |[coarse, fine]: [InputScale; 2]| {
        let has_zero_points = size_of::<T>() > 1 && [coarse.zero_point, fine.zero_point] != [0; 2];
        let (fine, output) =
            (ShortScale::new::<T>(fine)?, Shrink::new(multiplier, range.zero_point)?);
        (coarse.multiplier == half && !has_zero_points).then_some(CoarseLeft {
            zero_point: coarse.zero_point,
            fine,
            function,
            output,
        })
    };
    match (form(inputs), form([inputs[1], inputs[0]])) {
        (Some(form), _) => pairing.zip_quickly::<T, _>(form, range, 28.0),
        (_, Some(reversed)) => pairing.zip_quickly::<T, _>(CoarseRight { reversed }, range, 28.0),
        _ => return false,
    }
    true
}

/// The quick form of an int16 MUL, if that is exact.
fn wide_product(exact: Requantized<Product>) -> Option<WideProduct> {
    let quick = WideProduct { output: Shrink::new(exact.multiplier, exact.output.zero_point)? };
    let OutputRange { min, max, .. } = exact.output;
    let clamped = kernels::Clamped { function: quick, min: min as i16, max: max as i16 };
    let at_greatest = |function: &dyn kernels::Binary<i16>| function.apply(i16::MIN, i16::MIN);
    (exact.function.zero_points == [0; 2] && at_greatest(&clamped) == at_greatest(&exact))
        .then_some(quick)
}

/// An int16 PRELU has int8 slopes.
fn widen_right(pairing: &mut Pairing<'_>) {
    let input = pairing.inputs[1];
    let output = pairing.lowering.temporary(2 * input.bytes, 2);
    Mapping { lowering: pairing.lowering, input, output }.map::<i8, i16>(Convert {}, 6.0);
    pairing.inputs[1] = output;
}

/// `function` on inputs that have gained `shift` bits and share a scale, and that scale.
fn common_scale<F>(
    function: F,
    shift: u32,
    site: Site<'_>,
) -> Result<(CommonScale<F>, f64), Problem> {
    let twice_greatest = 2.0 * site.input(0).scale()?.max(site.input(1).scale()?);
    let inputs = [site.input(0).affine()?, site.input(1).affine()?].map(|affine| InputScale {
        zero_point: affine.zero_point,
        multiplier: Multiplier::from_real(f64::from(affine.scale) / twice_greatest),
    });
    Ok((CommonScale { shift, inputs, function }, twice_greatest / f64::from(1 << shift)))
}

/// ADD or SUB, as `sign` says.
fn sum<F>(
    combine: F,
    sign: i32,
    site: Site<'_>,
    output: OutputRange,
    candidates: &Candidates,
    pairing: &mut Pairing<'_>,
) -> Check
where
    F: kernels::Binary<i32> + Function,
{
    /// Fewer elements do not repay the search for a linear form.
    const FEWEST_FOR_SEARCH: usize = 64;

    let (result, elements) = (site.output(0), pairing.broadcast.elements());
    let is_int8 = result.dtype == DType::Int8;
    let (scaled, scale) =
        common_scale(combine, if is_int8 { AddSpec::HEADROOM } else { 15 }, site)?;
    let multiplier = result.multiplier(scale / result.scale()?, 0)?;
    let function = Requantized { function: scaled, multiplier, output };
    if is_int8 && pairing.tabulate::<i8>(function) {
        return Ok(());
    }

    // A linear form of two bytes is quicker than any loop that rescales but Helium's.
    let is_linear = is_int8
        && (pairing.broadcast.missing == [0, 0] || pairing.lowering.goal.target.isa < Isa::Helium);
    let size = result.dtype.bytes(1);
    if sign == 1
        && (!is_linear && on_tuned_loop(Operation::Sum, size, function, pairing)
            || !is_int8 && branchless::<i16, _>(function, pairing))
    {
        return Ok(());
    }

    let [left, right] = scaled.inputs;
    let signed = Multiplier::from_bits(sign * right.multiplier.bits(), right.multiplier.shift());
    let (zero_points, multipliers) =
        ([left.zero_point, right.zero_point], [left.multiplier, signed]);
    let spec = AddSpec { zero_points, multipliers, multiplier, output };
    if is_int8 && sign == 1 && pairing.broadcast.missing == [0, 0] {
        let operands = Operands::new(&pairing.inputs, pairing.output);
        candidates.lower(Spec::Add(spec, elements), operands, pairing.lowering);
        return Ok(());
    }
    let linear =
        (is_int8 && elements >= FEWEST_FOR_SEARCH).then(|| LinearAdd::find(&spec)).flatten();
    let linear =
        linear.map(|LinearAdd { slopes, offset, shift }| LinearSum { slopes, offset, shift });
    // A negated multiplier rounds its ties the other way, which very rarely reaches the output.
    match linear.filter(|linear| sign == 1 || agree(linear, &function, output)) {
        Some(linear) => pairing.zip_quickly(linear, output, 12.0),
        None => general(function, is_int8, pairing, 3.0 * RESCALE),
    }
    Ok(())
}

fn agree(linear: &LinearSum, exact: &dyn kernels::Binary<i8>, range: OutputRange) -> bool {
    let clamped =
        kernels::Clamped { function: *linear, min: range.min as i8, max: range.max as i8 };
    let mut pairs = (0..=u16::MAX).map(|pair| ((pair >> 8) as i8, pair as i8));
    pairs.all(|(left, right)| {
        kernels::Binary::apply(&clamped, left, right) == exact.apply(left, right)
    })
}

pub fn compare(compare: Compare, site: Site<'_>, pairing: &mut Pairing<'_>) -> Check {
    let (left, right) = (site.input(0), site.input(1));
    let function = ScaledCompare::new([left.affine()?, right.affine()?], compare);
    if left.dtype == DType::Int8 && pairing.tabulate::<u8>(function) {
        return Ok(());
    }
    with_type!(left, T in [Int8: i8, Int16: i16, Uint8: u8], pairing.zip::<T, u8>(function, RESCALE))
}
