//! Which layers are slow: those that matter to a model's time, and take far longer than their work needs.

use dunnock_core::DType;

use crate::program::LayerInfo;
use crate::target::{Isa, Target};

/// The least share of the model's time, for all of an operator's layers together.
const SHARE: f64 = 0.03;
/// How many times the usual cycles count as slow.
const FACTOR: f64 = 2.0;
/// The cycles that any layer may take to start.
const START_CYCLES: f64 = 400.0;

/// The cycles that tuned kernels take for a multiply-add, and for an element that they read or write.
fn usual_cycles(dtype: DType, target: Target) -> (f64, f64) {
    let (product, element) = match target.isa {
        Isa::Helium => (0.25, 4.0),
        Isa::Dsp => (1.1, 12.0),
        _ => (3.2, 20.0),
    };
    match dtype {
        DType::Float32 if target.vector_float => (1.2, element),
        DType::Float32 if target.fpu => (3.0, element),
        DType::Int16 => (2.0 * product, 2.0 * element),
        _ => (product, element),
    }
}

/// What a hybrid model would save with int8 throughout, by the usual cost of its work.
pub fn int8_saving(
    layers: &[LayerInfo],
    elements: impl Fn(usize) -> usize,
    target: Target,
) -> String {
    let (product, element) = usual_cycles(DType::Int8, target);
    let usual = |(index, layer): (usize, &LayerInfo)| {
        START_CYCLES + product * layer.macs as f64 + element * elements(index) as f64
    };
    let own: f64 = layers.iter().map(|layer| layer.estimated_cycles).sum();
    format!(
        "This hybrid model has int8 weights and computes in float32. With int8 throughout it would be about {:.0} \
         times as fast, in about a quarter of the RAM.",
        (own / layers.iter().enumerate().map(usual).sum::<f64>()).max(1.0)
    )
}

/// Sets [`LayerInfo::slow`]. `elements` gives those of a layer's largest tensor that is no constant.
pub fn mark(layers: &mut [LayerInfo], elements: impl Fn(usize) -> usize, target: Target) {
    let mut by_operator = std::collections::HashMap::<_, f64>::new();
    for layer in &*layers {
        *by_operator.entry(layer.origin.clone()).or_default() += layer.estimated_cycles;
    }
    let total: f64 = layers.iter().map(|layer| layer.estimated_cycles).sum();
    for (index, layer) in layers.iter_mut().enumerate() {
        let (product, element) = usual_cycles(layer.dtype, target);
        let usual = START_CYCLES + product * layer.macs as f64 + element * elements(index) as f64;
        layer.slow = target.isa != Isa::Portable
            && layer.estimated_cycles > FACTOR * usual
            && by_operator[&layer.origin] >= SHARE * total;
    }
}
