//! Pools.

use dunnock_core::DType::{Float32, Int8};
use dunnock_kernels::base::{Axis, OutputRange};
use dunnock_kernels::general::elementwise::{Clamped, Identity};
use dunnock_kernels::general::reduce::{Average, Greatest, Sum};

use super::folding::Folding;
use crate::ir::reduce::{Pool, Pooling};
use crate::ir::{Check, Site};
use crate::lower::elementwise::with_type;
use crate::select::{Candidates, Operands, PoolSpec, Spec, WidePoolSpec, WideRange};
use crate::task::Lowering;

pub fn lower(op: &Pool, site: Site<'_>, candidates: &Candidates, lowering: &mut Lowering) -> Check {
    let (input, output, window, pooling) =
        (site.input(0), site.output(0), op.window(site)?, op.pooling);
    let is_whole = |axis: Axis| axis.output == 1 && axis.covered(0).len() == axis.input;
    if is_whole(window.rows)
        && is_whole(window.columns)
        && pooling != Pooling::L2
        && lowering.goal.streaming
    {
        return lower_streaming(op, site, lowering);
    }
    let [batch, _, _, channels] = input.dimensions()?;
    let wide = |range| Spec::WidePool(WidePoolSpec { window, channels, pooling, range });
    let spec = if input.dtype == Float32 {
        let (min, max) = op.activation.float_range();
        wide(WideRange::Float32(min, max))
    } else {
        let OutputRange { min, max, .. } = op.activation.output_range(output)?;
        match input.dtype {
            Int8 => Spec::Pool(PoolSpec {
                window,
                channels,
                average: pooling == Pooling::Average,
                min,
                max,
            }),
            _ => wide(WideRange::Int16(min as i16, max as i16)),
        }
    };
    let operands = Operands::new(&[lowering.view(input)], lowering.view(output));
    candidates.lower(spec, Operands { batch, ..operands }, lowering);
    Ok(())
}

/// Lowers a pool over the whole image as a reduction, which needs no more than a band of it.
fn lower_streaming(op: &Pool, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, output) = (site.input(0), site.output(0));
    let folding = Folding::of(site, &output.shape, lowering)?;
    let average = Average { count: folding.count() };
    if input.dtype == Float32 {
        let ((min, max), folding) = (op.activation.float_range(), folding.apart(4));
        let (mut finish, function) = match op.pooling {
            Pooling::Max => (folding.fold::<f32, f32>(min, Greatest {}), Average { count: 1 }),
            _ => (folding.fold::<f32, f32>(0.0, Sum {}), average),
        };
        finish.map::<f32, f32>(Clamped { function, min, max }, 30.0);
        return Ok(());
    }
    let range = op.activation.output_range(output)?;
    with_type!(input, T in [Int8: i8, Int16: i16], {
        let (min, max) = (range.min as T, range.max as T);
        match op.pooling {
            Pooling::Max => (folding.apart(size_of::<T>()).fold::<T, T>(min, Greatest {}))
                .map::<T, T>(Clamped { function: Identity {}, min, max }, 10.0),
            _ => (folding.sum_quantized(input))
                .map::<i32, T>(Clamped { function: average, min, max }, 25.0),
        }
    })
}
