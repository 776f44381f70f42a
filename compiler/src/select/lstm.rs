//! An LSTM as plain numbers, and the packer that all instruction sets' loops share.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_kernels::base::OutputRange;
use dunnock_kernels::general::recurrent::{
    CHUNK, CellUpdate, Cells, Finish, GATES, GateSums, Lstm, Projected, Projection, Rescale, Tuned,
};

use super::{Candidate, Int16Channel, Int16Filters, Rounding, Units};
use crate::ir::recurrent::{LstmScaling, LstmSizes};
use crate::task::{Cost, Kernel, Literal, TypePath, literal};

literal!(general::recurrent::Lstm<C: Literal> { inputs, cells, batch, run, arithmetic });
literal!(general::recurrent::CellUpdate<R: Literal> { to_memory, to_hidden, max, min, factor, half, shift });
literal!(general::recurrent::Tuned<S> { finish, ..sums });
literal!(general::recurrent::Projected<P: Literal> { projections, update });
literal!(general::recurrent::Finish { rescales, update, zero_point });
literal!(general::recurrent::Rescale { left, fraction, minus_half, right });

/// The greatest product of two Q0.15 activations.
const ACTIVATION_PRODUCT: u64 = 32767 * 32768;

/// A unit is one cell at one time step. A candidate has two constants.
#[derive(Clone, Debug)]
pub struct LstmSpec {
    pub sizes: LstmSizes,
    pub time_major: bool,
    /// Each gate's matrices, for the input and for the hidden state, with a row for each cell.
    pub weights: [[Rc<[u8]>; 2]; GATES],
    pub numbers: LstmNumbers,
}

/// The type of the values, with the biases as `[cell][gate]`.
#[derive(Clone, Debug)]
pub enum LstmNumbers {
    Int8(LstmScaling, Vec<i64>),
    Int16(LstmScaling, Vec<i64>),
    Float32 { clip: f32, biases: Vec<f32> },
}

/// One side of an int16 LSTM's gates, as an instruction set has packed it.
pub struct PackedProjection<P> {
    pub projection: P,
    pub constants: Vec<u8>,
    /// Of one call, whose units are cells.
    pub cost: Cost,
}

impl LstmSpec {
    /// The multiply-accumulates of one cell at one step.
    pub fn macs(&self) -> usize {
        GATES * (self.sizes.inputs + self.sizes.cells)
    }

    pub(super) fn kernel(
        &self,
        arithmetic: impl Cells + Literal + TypePath + 'static,
    ) -> Rc<dyn Kernel> {
        let LstmSizes { inputs, cells, batch, steps } = self.sizes;
        Rc::new(Lstm {
            inputs,
            cells,
            batch,
            run: if self.time_major { 1 } else { steps },
            arithmetic,
        })
    }

    /// The layer with the loop `S`, if it is int8 and that is exact for it, given the loop's costs.
    pub(super) fn tuned<S: GateSums + TypePath + 'static>(
        &self,
        [per_band, per_cell, per_mac]: [f64; 3],
    ) -> Option<Candidate> {
        let LstmNumbers::Int8(scaling, biases) = &self.numbers else { return None };
        let LstmSizes { inputs, cells, .. } = self.sizes;
        let (forward, from_input) = self.side::<S>(0, scaling, biases)?;
        let (back, from_hidden) = self.side::<S>(1, scaling, &[])?;
        let finish = Finish {
            rescales: std::array::from_fn(|gate| [from_input[gate], from_hidden[gate]]),
            update: branchless(scaling)?,
            zero_point: scaling.zero_points[1],
        };
        let per_unit = per_cell + per_mac * self.macs() as f64;
        Some(Candidate {
            kernel: self.kernel(Tuned { finish, sums: PhantomData::<S> }),
            units: Units::Runs(1),
            cost: Cost { per_band, per_unit, granule: 1 },
            constants: [forward, back].map(|words| bytemuck::cast_slice(&words).to_vec()).into(),
            scratch_bytes: 4 * Tuned::<S>::scratch_words(inputs, cells),
        })
    }

    /// The layer, if it is int16 and `pack` takes both sides. Each is a dense layer with an output for
    /// each gate of each cell. The costs are those beyond the two projections.
    pub(super) fn projected<P: Projection + Literal + TypePath + 'static>(
        &self,
        [per_band, per_cell]: [f64; 2],
        pack: impl Fn(&Int16Filters) -> Option<PackedProjection<P>>,
    ) -> Option<Candidate> {
        let LstmNumbers::Int16(scaling, biases) = &self.numbers else { return None };
        let (cells, update) = (self.sizes.cells, branchless(scaling)?);
        let forward = pack(&self.dense_side(0, scaling, biases)?)?;
        let back = pack(&self.dense_side(1, scaling, &[])?)?;
        let calls = (forward.cost.per_band + back.cost.per_band) / cells.min(CHUNK) as f64;
        let per_unit = per_cell + forward.cost.per_unit + back.cost.per_unit + calls;
        let projections = [forward.projection, back.projection];
        Some(Candidate {
            kernel: self.kernel(Projected { projections, update }),
            units: Units::Runs(2),
            cost: Cost { per_band, per_unit, granule: 1 },
            constants: vec![forward.constants, back.constants],
            scratch_bytes: 4 * Projected::<P>::scratch_words(cells),
        })
    }

    /// The int16 layer that takes the input (0) or the hidden state (1) to its part of the gates.
    fn dense_side(
        &self,
        side: usize,
        scaling: &LstmScaling,
        biases: &[i64],
    ) -> Option<Int16Filters> {
        let LstmSizes { inputs, cells, .. } = self.sizes;
        let depth = [inputs, cells][side];
        let row =
            |index: usize| &self.weights[index % GATES][side][index / GATES * depth..][..depth];
        let channel = |index: usize| Int16Channel {
            bias: biases.get(index).copied().unwrap_or(0),
            multiplier: scaling.multipliers[index % GATES][side],
        };
        (scaling.zero_points[side] == 0 && depth > 0).then(|| Int16Filters {
            weights: (0..GATES * cells).flat_map(row).map(|&byte| byte as i8).collect(),
            channels: (0..GATES * cells).map(channel).collect(),
            rounding: Rounding::Once,
            output: OutputRange { zero_point: 0, min: i16::MIN.into(), max: i16::MAX.into() },
        })
    }

    /// The streams and the rescaling for the input (0) or the hidden state (1).
    fn side<S: GateSums>(
        &self,
        side: usize,
        scaling: &LstmScaling,
        biases: &[i64],
    ) -> Option<(Vec<u32>, Vec<Rescale>)> {
        let LstmSizes { inputs, cells, .. } = self.sizes;
        let (depth, zero_point) = ([inputs, cells][side], scaling.zero_points[side]);
        let words = S::stream_words(depth);
        let (mut streams, mut greatest) = (vec![0; words * cells], [0; GATES]);
        let mut taps = vec![[0; GATES]; words - GATES];
        for (cell, stream) in streams.chunks_mut(words).enumerate() {
            let (mut starts, mut magnitudes) = ([0; GATES], [0; GATES]);
            for (gate, matrices) in self.weights.iter().enumerate() {
                let (mut total, mut size) = (0, 0);
                for (tap, &byte) in taps.iter_mut().zip(&matrices[side][cell * depth..][..depth]) {
                    tap[gate] = byte as i8;
                    total += i64::from(tap[gate]);
                    size += u64::from(tap[gate].unsigned_abs());
                }
                // The loops multiply raw bytes, so the zero point goes into the start value.
                let start =
                    biases.get(cell * GATES + gate).unwrap_or(&0) - total * i64::from(zero_point);
                (starts[gate], magnitudes[gate]) =
                    (start as i32, start.unsigned_abs() + 128 * size);
                greatest[gate] = magnitudes[gate].max(greatest[gate]);
            }
            let (head, blocks) = stream.split_at_mut(GATES);
            head.copy_from_slice(&S::pack_starts(starts, magnitudes)?);
            for (taps, block) in taps.chunks(S::BLOCK).zip(blocks.chunks_mut(S::BLOCK)) {
                S::pack_block(taps, block)?;
            }
        }
        let rescale = |gate: usize| Rescale::new(scaling.multipliers[gate][side], greatest[gate]);
        Some((streams, (0..GATES).map(rescale).collect::<Option<_>>()?))
    }
}

/// The end of a cell with rescalings that need no branch, if those are exact.
fn branchless(scaling: &LstmScaling) -> Option<CellUpdate<Rescale>> {
    let CellUpdate { to_memory, to_hidden, max, min, factor, half, shift } = scaling.update;
    let of_product = |factor| Rescale::new(factor, ACTIVATION_PRODUCT).filter(|it| it.right > 0);
    let (to_memory, to_hidden) = (of_product(to_memory)?, of_product(to_hidden)?);
    Some(CellUpdate { to_memory, to_hidden, max, min, factor, half, shift })
}
