//! What a node does with the channels of its first input.

use dunnock_core::DType;

use super::filters::Weighted;
use crate::ir::reduce::{Combine, Reduction};
use crate::ir::{Activation, Op, Site};
use crate::select::{Filters, is_padded};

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
        let input =
            site.optional(0).filter(|input| input.dtype == DType::Int8 && !site.has_effects())?;
        match &site.node.op {
            Op::Conv(conv) if site.input(1).shape.last() == input.shape.last() => {
                let window = conv.window(site).ok()?;
                let padded = is_padded(window.rows) || is_padded(window.columns);
                let weighted = Weighted { filters: Filters::of(&conv.layer(site))?, padded };
                Some(if conv.depthwise { Self::Depthwise(weighted) } else { Self::Mixes(weighted) })
            }
            Op::Dense(dense) => Some(Self::Mixes(Weighted {
                filters: Filters::of(&dense.layer(site))?,
                padded: false,
            })),
            Op::Pool(pool) if pool.activation == Activation::None => Some(Self::Passes),
            Op::Reduction(Reduction { combine: Combine::Mean, axes, .. })
                if axes.iter().all(|axis| axis + 1 < input.rank()) =>
            {
                let affines = [input.per_tensor()?, site.output(0).per_tensor()?];
                Some(Self::Averages { zero_points: affines.map(|affine| affine.zero_point as i8) })
            }
            Op::Reshape(_) => Some(Self::Passes),
            _ => None,
        }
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
