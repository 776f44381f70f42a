use std::rc::Rc;

use dunnock_kernels::tuned::scalar::loops::Gemv;
use dunnock_kernels::tuned::scalar::loops::gemv_s8::STEP_BIAS;
use dunnock_kernels::tuned::scalar::{Dense, PerTensorDense};

use super::{Timing, biased, bytes, requantize};
use crate::select::{Candidate, Filters, Units};
use crate::task::{Cost, Kernel, literal};

literal!(tuned::scalar::Dense { output });
literal!(tuned::scalar::PerTensorDense { output });

/// The loop takes its inputs in twos, so a layer of one has no candidate.
pub fn candidate(filters: &Filters, timing: &Timing) -> Option<Candidate> {
    let (depth, channels) = (filters.depth(), filters.channels.len());
    Gemv { steps: depth / 2, pairs: Dense::GROUP / 2 }.reach()?;
    let excess = STEP_BIAS.wrapping_mul(depth.div_ceil(2) as i32);
    // The last group is only as large as it must be, in twos.
    let ([load, product], groups) = (timing.gemv, channels.div_ceil(Dense::GROUP));
    let per_output = product * depth as f64 + timing.requantize + timing.channel / 4.0;
    let mean_group = channels.next_multiple_of(2) as f64 / groups as f64;
    let per_unit = per_output * mean_group + load * depth as f64 + 1.8 * timing.call;
    let (output, mut constants) = (filters.output, vec![weights(filters)]);
    let kernel: Rc<dyn Kernel> = match requantize::shared(filters) {
        Some(scale) => {
            let bias = |channel| filters.folded_bias(channel).wrapping_sub(excess).cast_unsigned();
            constants.extend([bytemuck::bytes_of(&scale).to_vec(), bytes((0..channels).map(bias))]);
            Rc::new(PerTensorDense { output })
        }
        None => {
            constants.push(requantize::pack(filters, 0..channels, excess));
            Rc::new(Dense { output })
        }
    };
    Some(Candidate {
        kernel,
        units: Units::Runs(Dense::GROUP),
        cost: Cost { per_band: timing.band, per_unit, granule: 1 },
        constants,
        scratch_bytes: 0,
    })
}

/// For each group, each two inputs and each of its channels, two weights. An odd input or channel
/// out is joined by zeros.
fn weights(filters: &Filters) -> Vec<u8> {
    let depth = filters.depth();
    let mut packed = Vec::with_capacity(filters.weights.len());
    for group in filters.weights.chunks(Dense::GROUP * depth) {
        let (start, channels) = (packed.len(), (group.len() / depth).next_multiple_of(2));
        packed.resize(start + channels * depth.next_multiple_of(2), biased(0));
        for (channel, row) in group.chunks(depth).enumerate() {
            for (input, &weight) in row.iter().enumerate() {
                packed[start + (input / 2 * channels + channel) * 2 + input % 2] = biased(weight);
            }
        }
    }
    packed
}
