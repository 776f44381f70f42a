use dunnock_core::DType;
use dunnock_kernels::base::Axis;

use super::filters::Weighted;
use crate::ops::conv::{Conv, FullyConnected};
use crate::ops::reduce::{axes, pool};
use crate::ops::{Activation, Reshape, Site};

/// What a node does with the channels of its first input.
pub enum Role {
    /// Each output channel is a weighted sum of all of them.
    Mixes(Weighted),
    /// Each output channel is a weighted sum of its own.
    Depthwise(Weighted),
    /// A constant channel keeps its value.
    Passes,
    /// A channel that is always the input's zero point becomes the output's.
    Averages { zero_points: [i8; 2] },
}

impl Role {
    pub fn of(site: Site<'_>) -> Option<Self> {
        let (node, input) = (site.node, site.optional(0)?);
        if input.dtype != DType::Int8 || site.has_effects() {
            return None;
        }
        let filters_fit =
            || site.input(1).dtype == DType::Int8 && site.output(0).dtype == DType::Int8;
        if let Some(conv) = node.operator_as::<Conv>().filter(|_| filters_fit()) {
            let window = conv.window(site).ok()?;
            let weighted = Weighted {
                filters: conv.filters(site)?,
                padded: is_padded(window.rows) || is_padded(window.columns),
            };
            let ungrouped = site.input(1).shape.last() == input.shape.last();
            return ungrouped.then_some(if conv.depthwise {
                Self::Depthwise(weighted)
            } else {
                Self::Mixes(weighted)
            });
        }
        if let Some(dense) = node.operator_as::<FullyConnected>().filter(|_| filters_fit()) {
            return Some(Self::Mixes(Weighted { filters: dense.filters(site)?, padded: false }));
        }
        if let Some(pool) = node.operator_as::<pool::Pool>() {
            return (pool.activation == Activation::None).then_some(Self::Passes);
        }
        if node.operator_as::<axes::Reduction>().is_some_and(|mean| mean.kind == axes::Kind::Mean) {
            let axes = site.input(1).integers().ok()?;
            let spares_channels =
                axes.iter().all(|&axis| input.axis(axis).is_ok_and(|axis| axis + 1 < input.rank()));
            let zero_points = [input.per_tensor()?, site.output(0).per_tensor()?]
                .map(|affine| affine.zero_point as i8);
            return spares_channels.then_some(Self::Averages { zero_points });
        }
        node.operator_as::<Reshape>().map(|_| Self::Passes)
    }

    /// Whether the node can follow its input if that repeats `channels` channels and loses some.
    pub fn takes(&self, site: Site<'_>, channels: usize) -> bool {
        let last = |shape: &[usize]| shape.last().copied().unwrap_or(1);
        let (input, output) = (last(&site.input(0).shape), last(&site.output(0).shape));
        match self {
            Self::Mixes(_) => last(&site.input(1).shape).is_multiple_of(channels),
            Self::Depthwise(_) => input == channels,
            Self::Passes | Self::Averages { .. } => output.is_multiple_of(channels),
        }
    }
}

fn is_padded(axis: Axis) -> bool {
    axis.padding > 0 || (axis.output - 1) * axis.stride + axis.extent() > axis.input
}
