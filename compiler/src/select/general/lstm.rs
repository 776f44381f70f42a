//! The general cells of an LSTM.

use std::marker::PhantomData;

use bytemuck::Pod;
use dunnock_kernels::general::recurrent::{Cells, Float, General, Integer};

use super::bare;
use crate::ir::recurrent::LstmScaling;
use crate::select::{Candidate, LstmNumbers, LstmSpec, Units};
use crate::task::{Literal, TypePath, literal};

literal!(general::recurrent::General<P: Literal> { precision });
literal!(general::recurrent::Float { clip });
literal!(general::recurrent::Integer<V> { zero_points, multipliers, update, ..value });

pub fn candidate(spec: &LstmSpec) -> Candidate {
    match &spec.numbers {
        LstmNumbers::Int8(scaling, biases) => cells(spec, integer::<i8>(scaling), biases, 700.0),
        LstmNumbers::Int16(scaling, biases) => cells(spec, integer::<i16>(scaling), biases, 700.0),
        &LstmNumbers::Float32 { clip, ref biases } => cells(spec, Float { clip }, biases, 1200.0),
    }
}

fn integer<V>(&LstmScaling { zero_points, multipliers, update }: &LstmScaling) -> Integer<V> {
    Integer { zero_points, multipliers, update, value: PhantomData }
}

/// Each cell takes `cycles` beyond its products.
fn cells<P>(spec: &LstmSpec, precision: P, biases: &[impl Pod], cycles: f64) -> Candidate
where
    General<P>: Cells + Literal + TypePath + 'static,
{
    let mut weights = Vec::new();
    for cell in 0..spec.sizes.cells {
        for matrix in spec.weights.as_flattened() {
            let row_bytes = matrix.len() / spec.sizes.cells;
            weights.extend_from_slice(&matrix[cell * row_bytes..][..row_bytes]);
        }
    }
    let units = Units::Runs(size_of::<<General<P> as Cells>::Value>());
    let candidate =
        bare(spec.kernel(General { precision }), units, cycles + 9.0 * spec.macs() as f64);
    Candidate { constants: vec![weights, bytemuck::cast_slice(biases).to_vec()], ..candidate }
}
