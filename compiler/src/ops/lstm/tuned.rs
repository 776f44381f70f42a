//! Packs an int8 LSTM for the fastest loop that is exact for it.

use std::marker::PhantomData;

use dunnock_kernels::general::recurrent::{CellUpdate, Finish, GATES, GateSums, Rescale, Tuned};
use dunnock_kernels::tuned::{dsp, helium, scalar};

use super::integer::{self, Scaling};
use super::{Choice, Layer};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::Check;
use crate::target::Isa;
use crate::task::{Cost, TypePath, literal};

literal!(general::recurrent::Tuned<S> { finish, ..sums });
literal!(general::recurrent::Finish { rescales, update, zero_point });
literal!(general::recurrent::Rescale { left, fraction, minus_half, right });
literal!(tuned::scalar::Lstm {});
literal!(tuned::dsp::Lstm {});
literal!(tuned::helium::Lstm {});

/// The greatest product of two Q0.15 activations.
const ACTIVATION_PRODUCT: u64 = 32767 * 32768;

pub fn lower(layer: &Layer<'_>, lowering: &mut Lowering) -> Check {
    let biases = layer.by_cell(Tensor::values::<i32>)?;
    let packer = Packer { layer, scaling: Scaling::of(layer)?, biases };
    let isa = lowering.target().isa;
    let tuned = match isa {
        Isa::Portable => None,
        Isa::Thumb1 => packer.lower::<scalar::Lstm>(lowering, 7.0, false),
        Isa::Thumb2 => packer.lower::<scalar::Lstm>(lowering, 4.5, false),
        Isa::Dsp => (packer.lower::<dsp::Lstm>(lowering, 1.2, false))
            .or_else(|| packer.lower::<scalar::Lstm>(lowering, 3.5, true)),
        Isa::Helium => packer.lower::<helium::Lstm>(lowering, 0.16, false),
    };
    tuned.map_or_else(|| integer::lower::<i8>(layer, lowering), Ok)
}

struct Packer<'a> {
    layer: &'a Layer<'a>,
    scaling: Scaling,
    biases: Vec<i32>,
}

impl Packer<'_> {
    /// Pushes the layer with the loop `S`, unless that declines it.
    fn lower<S: GateSums + TypePath + 'static>(
        &self,
        lowering: &mut Lowering,
        cycles_per_mac: f64,
        slow: bool,
    ) -> Option<()> {
        let Layer { inputs, cells, .. } = *self.layer;
        let [(forward, from_input), (back, from_hidden)] = [self.side::<S>(0)?, self.side::<S>(1)?];
        let CellUpdate { to_memory, to_hidden, max, min, factor, half, shift } =
            self.scaling.update;
        let of_product =
            |factor| Rescale::new(factor, ACTIVATION_PRODUCT).filter(|it| it.right > 0);
        let (to_memory, to_hidden) = (of_product(to_memory)?, of_product(to_hidden)?);
        let finish = Finish {
            rescales: std::array::from_fn(|gate| [from_input[gate], from_hidden[gate]]),
            update: CellUpdate { to_memory, to_hidden, max, min, factor, half, shift },
            zero_point: self.scaling.zero_points[1],
        };
        let per_unit = 260.0 + cycles_per_mac * self.layer.macs() as f64;
        let choice = Choice {
            arithmetic: Tuned { finish, sums: PhantomData::<S> },
            constants: [forward, back].map(|words| bytemuck::cast_slice(&words).to_vec()),
            scratch_bytes: 4 * Tuned::<S>::scratch_words(inputs, cells),
            cost: Cost { per_band: (500 + 4 * (inputs + cells)) as f64, per_unit, granule: 1 },
            slow,
        };
        self.layer.push(choice, lowering);
        Some(())
    }

    /// The streams and the rescaling for the input (0) or the hidden state (1).
    fn side<S: GateSums>(&self, side: usize) -> Option<(Vec<u32>, Vec<Rescale>)> {
        let matrices = self.layer.gates.map(|gate| gate.weights[side]);
        let (depth, zero_point) = (matrices[0].shape[1], self.scaling.zero_points[side]);
        let words = S::stream_words(depth);
        let (mut streams, mut greatest) = (vec![0; words * self.layer.cells], [0; GATES]);
        let mut taps = vec![[0; GATES]; words - GATES];
        for (cell, stream) in streams.chunks_mut(words).enumerate() {
            let (mut starts, mut magnitudes) = ([0; GATES], [0; GATES]);
            for (gate, matrix) in matrices.iter().enumerate() {
                let (mut total, mut size) = (0, 0);
                for (tap, &byte) in taps.iter_mut().zip(&matrix.data()?[cell * depth..][..depth]) {
                    tap[gate] = byte as i8;
                    total += i64::from(tap[gate]);
                    size += u64::from(tap[gate].unsigned_abs());
                }
                // The loops multiply raw bytes, so the zero point goes into the start value.
                let bias = if side == 0 { self.biases[cell * GATES + gate] } else { 0 };
                let start = i64::from(bias) - total * i64::from(zero_point);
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
        let rescale =
            |gate: usize| Rescale::new(self.scaling.multipliers[gate][side], greatest[gate]);
        Some((streams, (0..GATES).map(rescale).collect::<Option<_>>()?))
    }
}
