//! The scales of an integer LSTM. Gates are Q3.12 before their activations, and Q0.15 after.

use std::marker::PhantomData;

use dunnock_core::{Affine, DType, Multiplier};
use dunnock_kernels::general::recurrent::{CellUpdate, GATES, Integer, Width};

use super::{CELL, HIDDEN, Layer};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Problem};
use crate::target::Isa;
use crate::task::{Literal, TypePath, literal};

literal!(general::recurrent::Integer<V> { zero_points, multipliers, update, ..value });
literal!(general::recurrent::CellUpdate<R: Literal> { to_memory, to_hidden, max, min, factor, half, shift });

/// The fields of [`Integer`], for either type.
pub struct Scaling {
    pub zero_points: [i32; 2],
    pub multipliers: [[Multiplier; 2]; GATES],
    pub update: CellUpdate<Multiplier>,
}

impl Scaling {
    pub fn of(layer: &Layer<'_>) -> Result<Self, Problem> {
        let values = [layer.site.input(0), layer.site.input(HIDDEN)];
        let wide = values[0].dtype == DType::Int16;
        if wide {
            values.into_iter().try_for_each(|tensor| tensor.symmetric_scale().map(drop))?;
        }
        let affines = [values[0].affine()?, values[1].affine()?];
        let mut multipliers = [[Multiplier::from_real(0.0); 2]; GATES];
        for (multipliers, gate) in multipliers.iter_mut().zip(layer.gates) {
            for (side, weights) in gate.weights.into_iter().enumerate() {
                let real = f64::from(affines[side].scale) * weights.symmetric_scale()? * 4096.0;
                multipliers[side] = weights.multiplier(real, if wide { 7 } else { 30 })?;
            }
        }
        let update = cell_update(layer, affines[1])?;
        Ok(Self { zero_points: affines.map(|affine| affine.zero_point), multipliers, update })
    }
}

fn cell_update(layer: &Layer<'_>, hidden: Affine) -> Result<CellUpdate<Multiplier>, Problem> {
    let cell = layer.site.input(CELL);
    let scale = cell.symmetric_scale()?;
    let power = libm::round(libm::log2(scale));
    if (libm::log2(scale) - power).abs() >= 1e-3 || !(-30.0..=0.0).contains(&power) {
        let what = format!("the cell state's scale is {scale}, and must be a power of two up to 1");
        return Err(Problem::quantization(what).on(cell));
    }
    let to_q3_12 = power as i32 + 12;
    let shift = to_q3_12.min(0).unsigned_abs();
    let clip = layer.options.clip.map(|clip| i32::from((f64::from(clip) / scale) as i16));
    let product = libm::exp2(-30.0);
    Ok(CellUpdate {
        to_memory: Multiplier::from_real(product / scale),
        to_hidden: layer.site.input(HIDDEN).multiplier(product / f64::from(hidden.scale), 30)?,
        max: clip.unwrap_or(i16::MAX.into()),
        min: clip.map_or(i16::MIN.into(), |clip| -clip),
        factor: 3 << to_q3_12.max(0),
        half: 1 << shift >> 1,
        shift,
    })
}

/// Lowers to the general cells.
pub fn lower<V: Width + TypePath>(layer: &Layer<'_>, lowering: &mut Lowering) -> Check {
    let Scaling { zero_points, multipliers, update } = Scaling::of(layer)?;
    let precision = Integer { zero_points, multipliers, update, value: PhantomData::<V> };
    let mut choice = layer.general(precision, &layer.by_cell(Tensor::integers)?, 700.0)?;
    choice.slow = size_of::<V>() == 1 && lowering.target().isa != Isa::Portable;
    layer.push(choice, lowering);
    Ok(())
}
