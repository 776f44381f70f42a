//! An LSTM as plain numbers, and the packer that all instruction sets' loops share.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_kernels::general::recurrent::{
    CellUpdate, Cells, Finish, GATES, GateRescale, GateSums, Lstm, Rescale, RescaleOnce, Tuned,
};

use super::{Candidate, Units};
use crate::ir::recurrent::{LstmScaling, LstmSizes};
use crate::task::{Cost, Kernel, Literal, TypePath, literal};

literal!(general::recurrent::Lstm<C: Literal> { inputs, cells, batch, run, arithmetic });
literal!(general::recurrent::CellUpdate<R: Literal> { to_memory, to_hidden, max, min, factor, half, shift });
literal!(general::recurrent::Tuned<S, R: Literal> { finish, ..sums });
literal!(general::recurrent::Finish<R: Literal> { rescales, update, zero_point });
literal!(general::recurrent::RescaleOnce { factor, offset, shift });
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

/// The cycles of a band, of a cell and of a multiply-accumulate.
pub type Cycles = [f64; 3];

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

    /// The layer with the loops `S`, if they are exact for it, given their costs for int8 and int16.
    pub(super) fn tuned<S>(&self, [int8, int16]: [Cycles; 2]) -> Option<Candidate>
    where
        S: GateSums<Rescale> + GateSums<RescaleOnce> + TypePath + 'static,
    {
        match &self.numbers {
            LstmNumbers::Int8(scaling, biases) => self.packed::<S, Rescale>(scaling, biases, int8),
            LstmNumbers::Int16(scaling, biases) => {
                self.packed::<S, RescaleOnce>(scaling, biases, int16)
            }
            LstmNumbers::Float32 { .. } => None,
        }
    }

    fn packed<
        S: GateSums<R> + TypePath + 'static,
        R: GateRescale + Literal + TypePath + 'static,
    >(
        &self,
        scaling: &LstmScaling,
        biases: &[i64],
        [per_band, per_cell, per_mac]: Cycles,
    ) -> Option<Candidate> {
        let LstmSizes { inputs, cells, .. } = self.sizes;
        let (forward, from_input) = self.side::<S, R>(0, scaling, biases)?;
        let (back, from_hidden) = self.side::<S, R>(1, scaling, &[])?;
        let finish = Finish {
            rescales: std::array::from_fn(|gate| [from_input[gate], from_hidden[gate]]),
            update: branchless(scaling)?,
            zero_point: scaling.zero_points[1],
        };
        let per_unit = per_cell + per_mac * self.macs() as f64;
        Some(Candidate {
            kernel: self.kernel(Tuned { finish, sums: PhantomData::<S> }),
            units: Units::Runs(size_of::<R::Value>()),
            cost: Cost { per_band, per_unit, granule: 1 },
            constants: [forward, back].map(|words| bytemuck::cast_slice(&words).to_vec()).into(),
            scratch_bytes: 4 * Tuned::<S, R>::scratch_words(inputs, cells),
        })
    }

    /// The streams and the rescaling for the input (0) or the hidden state (1).
    fn side<S: GateSums<R>, R: GateRescale>(
        &self,
        side: usize,
        scaling: &LstmScaling,
        biases: &[i64],
    ) -> Option<(Vec<u32>, Vec<R>)> {
        let LstmSizes { inputs, cells, .. } = self.sizes;
        let (depth, zero_point) = ([inputs, cells][side], scaling.zero_points[side]);
        let (mut streams, mut greatest) = (Vec::new(), [0; GATES]);
        for cell in 0..cells {
            let rows =
                self.weights.each_ref().map(|matrices| &matrices[side][cell * depth..][..depth]);
            let biases =
                std::array::from_fn(|gate| biases.get(cell * GATES + gate).copied().unwrap_or(0));
            let magnitudes = pack_stream::<S, R>(rows, biases, zero_point, &mut streams)?;
            greatest = std::array::from_fn(|gate| magnitudes[gate].max(greatest[gate]));
        }
        let rescale = |gate: usize| R::new(scaling.multipliers[gate][side], greatest[gate]);
        Some((streams, (0..GATES).map(rescale).collect::<Option<_>>()?))
    }
}

/// Appends the stream of four `rows` of weights, and returns the greatest magnitude of each one's sum.
pub(super) fn pack_stream<S: GateSums<R>, R: GateRescale>(
    rows: [&[u8]; GATES],
    biases: [i64; GATES],
    zero_point: i32,
    streams: &mut Vec<u32>,
) -> Option<[u64; GATES]> {
    let mut taps = vec![[0; GATES]; S::stream_words(rows[0].len()) - GATES];
    let (mut starts, mut magnitudes) = ([0; GATES], [0; GATES]);
    for (gate, row) in rows.into_iter().enumerate() {
        let (mut total, mut size) = (0, 0);
        for (tap, &byte) in taps.iter_mut().zip(row) {
            tap[gate] = byte as i8;
            total += i64::from(tap[gate]);
            size += u64::from(tap[gate].unsigned_abs());
        }
        // The loops multiply raw values, so the zero point goes into the start value.
        let start = biases[gate] - total * i64::from(zero_point);
        starts[gate] = start as i32;
        magnitudes[gate] = start.unsigned_abs() + (size << (8 * size_of::<R::Value>() - 1));
    }
    streams.extend(S::pack_starts(starts, magnitudes)?);
    for taps in taps.chunks(S::BLOCK) {
        let mut block = vec![0; S::BLOCK];
        S::pack_block(taps, &mut block)?;
        streams.extend(block);
    }
    Some(magnitudes)
}

/// The end of a cell with rescalings that need no branch, if those are exact.
fn branchless(scaling: &LstmScaling) -> Option<CellUpdate<Rescale>> {
    let CellUpdate { to_memory, to_hidden, max, min, factor, half, shift } = scaling.update;
    let of_product = |factor| Rescale::new(factor, ACTIVATION_PRODUCT).filter(|it| it.right > 0);
    let (to_memory, to_hidden) = (of_product(to_memory)?, of_product(to_hidden)?);
    Some(CellUpdate { to_memory, to_hidden, max, min, factor, half, shift })
}
