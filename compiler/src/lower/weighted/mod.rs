//! Describes each weighted layer as a [`Spec`], for which `select` has the kernels.

pub mod transposed;

use dunnock_core::DType;
use dunnock_kernels::base::Window;
use dunnock_kernels::general::weighted::WideChannel;
use dunnock_kernels::schedule::Access;

use super::movement::join::concatenate;
use super::movement::strided::dense_copy;
use crate::base::Problem;
use crate::ir::elementwise::common_shape;
use crate::ir::movement::Layout;
use crate::ir::weighted::{Conv, Conv3d, Dense, MatMul, Weighted};
use crate::ir::{Check, Site, Tensor, volume};
use crate::select::{
    Arithmetic, Candidates, Conv3dSpec, ConvSpec, DepthwiseSpec, MatMulSpec, Numbers, Operands,
    Spec, Stored, channels,
};
use crate::task::{Lowering, View};

pub fn conv(op: &Conv, site: Site<'_>, candidates: &Candidates, lowering: &mut Lowering) -> Check {
    let (layer, window) = (op.layer(site), op.window(site)?);
    let [batch, .., input_channels] = layer.input.dimensions::<4>()?;
    let (filters, operands) = numbers(&layer, lowering)?;
    let spec = if op.depthwise {
        let multiplier = layer.channel_count() / input_channels;
        Spec::Depthwise(DepthwiseSpec { window, input_channels, multiplier, filters })
    } else {
        let groups = input_channels / layer.weights.shape[3];
        Spec::Conv(ConvSpec { window, input_channels, groups, filters })
    };
    candidates.lower(spec, Operands { batch, ..operands }, lowering);
    Ok(())
}

pub fn dense(
    op: &Dense,
    site: Site<'_>,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let (numbers, operands) = numbers(&op.layer(site), lowering)?;
    candidates.lower(
        Spec::Dense(numbers),
        Operands { batch: volume(&op.rows), ..operands },
        lowering,
    );
    Ok(())
}

pub fn conv3d(
    op: &Conv3d,
    site: Site<'_>,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let (layer, [planes, rows, columns]) = (op.layer(site), op.axes(site)?);
    let [batch, .., input_channels] = layer.input.dimensions::<5>()?;
    let by_output = Layout::dense(&layer.weights.shape).permuted([4, 0, 1, 2, 3]);
    let (weights, input) =
        (dense_copy(layer.weights, &by_output, lowering), lowering.view(layer.input));
    let (numbers, operands) = stored(&layer, [input, weights], depth(&layer), lowering)?;
    let spec = Conv3dSpec { planes, window: Window { rows, columns }, input_channels, numbers };
    candidates.lower(Spec::Conv3d(spec), Operands { batch, ..operands }, lowering);
    Ok(())
}

pub fn matmul(
    op: &MatMul,
    site: Site<'_>,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let (layer, [left, right]) = (op.layer(site), op.sides(site)?);
    let batch = common_shape([&left.batch, &right.batch])?;
    let rows = layer.output.elements() / right.rows;
    let input = dense_copy(layer.input, &left.repeated(&batch)?, lowering);
    let shared = right.batch.elements() == 1;
    if shared && let Some(numbers) = Numbers::of(&layer) {
        let operands = Operands { batch: rows, ..operands(&layer, input, left.depth, lowering) };
        candidates.lower(Spec::Dense(numbers), operands, lowering);
        return Ok(());
    }
    let batch = if shared { &right.batch.shape } else { &batch };
    let (weights, matrices) =
        (dense_copy(layer.weights, &right.repeated(batch)?, lowering), volume(batch));
    let (numbers, mut operands) = stored(&layer, [input, weights], left.depth, lowering)?;
    if matrices == 1 {
        candidates.lower(Spec::Dense(numbers), Operands { batch: rows, ..operands }, lowering);
    } else {
        let each = Access::linear(weights.bytes, weights.bytes / matrices);
        operands.stored[0] = weights.with(Access { units_per_row: rows / matrices, ..each });
        candidates.lower(Spec::MatMul(MatMulSpec { rows, matrices, numbers }), operands, lowering);
    }
    Ok(())
}

/// The weights of one output channel.
fn depth(layer: &Weighted<'_>) -> usize {
    layer.weights.elements() / layer.channel_count()
}

/// The operands of a layer that sums `depth` products for each output.
fn operands(layer: &Weighted<'_>, input: View, depth: usize, lowering: &mut Lowering) -> Operands {
    let macs = layer.output.elements() as u64 * depth as u64;
    Operands { macs, ..Operands::new(&[input], lowering.view(layer.output)) }
}

/// The numbers of a layer whose weights are in the order of its general kernel.
fn numbers(layer: &Weighted<'_>, lowering: &mut Lowering) -> Result<(Numbers, Operands), Problem> {
    let input = lowering.view(layer.input);
    match Numbers::of(layer) {
        Some(numbers) => Ok((numbers, operands(layer, input, depth(layer), lowering))),
        None => stored(layer, [input, lowering.view(layer.weights)], depth(layer), lowering),
    }
}

fn stored(
    layer: &Weighted<'_>,
    [input, weights]: [View; 2],
    depth: usize,
    lowering: &mut Lowering,
) -> Result<(Numbers, Operands), Problem> {
    let operands = operands(layer, input, depth, lowering);
    let multipliers = layer.multipliers().ok().filter(|_| layer.bias.is_none()).unwrap_or_default();
    let uniform =
        multipliers.first().copied().filter(|first| multipliers.iter().all(|it| it == first));
    let numbers = Stored {
        arithmetic: Arithmetic::of(layer)?,
        outputs: layer.channel_count(),
        depth,
        uniform,
    };
    let stored = vec![weights.whole(), channel_constants(layer, lowering)?.whole()];
    Ok((Numbers::Stored(numbers), Operands { stored, ..operands }))
}

/// Each output channel's bias, followed in an integer layer by its multiplier.
fn channel_constants(layer: &Weighted<'_>, lowering: &mut Lowering) -> Result<View, Problem> {
    let count = layer.channel_count();
    Ok(match (layer.input.dtype, layer.bias, layer.biases()) {
        (_, bias, _) if layer.is_hybrid() => {
            let biases = bias.map_or(Ok(vec![0f32; count]), Tensor::values)?;
            let pairs = biases.into_iter().zip(layer.weights.channel_affines(layer.axis)?);
            lowering.constant(&Vec::from_iter(pairs.map(|(bias, affine)| [bias, affine.scale])))
        }
        (DType::Float32, Some(bias), _) => lowering.view(bias),
        (DType::Float32, None, _) => lowering.constant(&vec![0f32; count]),
        (_, Some(bias), None) => {
            let parts = [lowering.view(bias), lowering.constant(&layer.multipliers()?)];
            let joined = lowering.temporary(parts[0].bytes + parts[1].bytes, 4);
            concatenate(&parts, count, joined, lowering);
            joined
        }
        (.., biases) if layer.is_wide() => {
            let pairs = biases.into_iter().flatten().zip(layer.multipliers()?);
            let wide = pairs
                .map(|(bias, multiplier)| WideChannel { bias: bias.to_le_bytes(), multiplier });
            lowering.constant(&wide.collect::<Vec<_>>())
        }
        (.., biases) => {
            lowering.constant(&channels(biases.unwrap_or_default(), layer.multipliers()?))
        }
    })
}
