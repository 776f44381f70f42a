//! Packs layers for the kernels of cores without SIMD. Thumb-1 and Thumb-2 take the same kernels
//! and constants, and differ only in what each costs.

mod conv;
mod dense;
mod depthwise;
mod pool;
mod requantize;
mod timing;
mod wide;

use std::rc::Rc;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::general::elementwise::Shrink;
use dunnock_kernels::tuned::scalar::{Add, ByteDots, HalfwordDots, Lstm, NibbleDots};

use self::timing::Timing;
use super::{AddSpec, Candidate, ConvSpec, LinearAdd, Numbers, Spec, Units, dots, matmul};
use crate::target::{Isa, Target};
use crate::task::{Cost, literal};

literal!(tuned::scalar::Add { form });
literal!(tuned::scalar::ByteDots { output });
literal!(tuned::scalar::HalfwordDots {});
literal!(tuned::scalar::Lstm {});
literal!(tuned::scalar::NibbleDots {});

/// The most weights to a channel of a windowed layer, whose scratch grows with them.
const MAX_DEPTH: usize = (1 << 14) - 1;

pub fn offer(spec: &Spec, target: &Target) -> Vec<Candidate> {
    let timing = match target.isa {
        Isa::Thumb1 => &timing::CORTEX_M0PLUS,
        Isa::Thumb2 => &timing::CORTEX_M3,
        _ => &timing::CORTEX_M4,
    };
    match spec {
        Spec::Conv(spec) if let Some(spec) = &spec.int8() => conv::candidates(spec, false, timing),
        Spec::Conv(spec) if let Some(spec) = &spec.int4() => conv::candidates(spec, true, timing),
        Spec::Conv(spec) if let Some(spec) = &spec.int16() => {
            Vec::from_iter(wide::conv(spec, timing))
        }
        Spec::Depthwise(spec) if let Some(spec) = &spec.int16() => {
            Vec::from_iter(wide::depthwise(spec, timing))
        }
        Spec::Dense(Numbers::Int16(filters)) => {
            Vec::from_iter(dots::int16::<HalfwordDots>(filters, timing.dots[0]))
        }
        Spec::Dense(Numbers::Int4(filters)) => {
            Vec::from_iter(dots::int4::<NibbleDots>(filters, timing.dots[1]))
        }
        Spec::Depthwise(spec) if let Some(spec) = &spec.int8() => {
            depthwise::candidates(spec, timing)
        }
        Spec::Dense(Numbers::Int8(filters)) if filters.depth() > 1 => {
            Vec::from_iter(dense::candidate(filters, timing))
        }
        // The dense loop takes its inputs in twos.
        Spec::Dense(Numbers::Int8(filters)) => {
            let window = Window { rows: Axis::pointwise(1), columns: Axis::pointwise(1) };
            conv::candidates(
                &ConvSpec { window, input_channels: 1, groups: 1, filters: filters.clone() },
                false,
                timing,
            )
        }
        Spec::MatMul(spec) => {
            Vec::from_iter(matmul::candidate(spec, timing.matmul, |multiplier, output| {
                Some(ByteDots { output: Shrink::new(multiplier, output.zero_point)? })
            }))
        }
        Spec::Add(spec, _) => add(spec, timing),
        Spec::Pool(spec) => pool::candidate(spec, timing).into_iter().collect(),
        Spec::Lstm(spec) => Vec::from_iter(spec.tuned::<Lstm>(timing.lstm)),
        _ => Vec::new(),
    }
}

fn add(spec: &AddSpec, timing: &Timing) -> Vec<Candidate> {
    const RUN: usize = 16;
    let candidate = |sum: LinearAdd| Candidate {
        kernel: Rc::new(Add { form: sum.clamped(&spec.output) }),
        units: Units::Runs(RUN),
        cost: Cost { per_band: timing.band, per_unit: timing.add * RUN as f64, granule: 1 },
        constants: Vec::new(),
        scratch_bytes: 0,
    };
    LinearAdd::find(spec).map(candidate).into_iter().collect()
}

/// Whether a layer is no deeper than [`MAX_DEPTH`], and its windows stay so near the input that no
/// 32-bit offset in the padding can wrap back into it.
fn is_within_limits(window: &Window, input_channels: usize, depth: usize) -> bool {
    let reach = |axis: Axis| (axis.input + axis.extent() + axis.output * axis.stride) as f64;
    depth <= MAX_DEPTH
        && reach(window.rows) * reach(window.columns) * (input_channels as f64) < f64::from(1 << 30)
}

/// Words as the target stores them.
fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// A weight plus 128.
fn biased(weight: i8) -> u8 {
    weight as u8 ^ 0x80
}

/// Whether two products can overflow the 16-bit lane that they share.
fn overflows_lane(weights: [i8; 2]) -> bool {
    weights == [i8::MIN; 2]
}

/// The size of the even blocks that divide `channels` into as few as can be of at most `limit`.
fn even_blocks(channels: usize, limit: usize) -> usize {
    channels.div_ceil(channels.div_ceil(limit.max(1)))
}
