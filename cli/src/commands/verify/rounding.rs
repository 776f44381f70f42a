//! Tells whether another interpreter's rounding could explain a gap.
//!
//! No fixed number of steps can: a softmax turns one step in its logits into dozens, or into none.
//! So the model runs again with some of its results rounded the other way.

use anyhow::Result;
use dunnock_cli::harness::{Sample, host};
use dunnock_compiler::tooling::Program;

use super::compare::{self, Gap};
use crate::input::array::Encoding;

/// How many misrounded inferences are enough.
const TRIALS: usize = 32;
/// A few trials do not reach the worst case.
const MARGIN: f64 = 2.0;
/// The 8-bit steps that rounding may always account for.
const STEPS: f64 = 3.0;

/// Whether each of `gaps` is within what rounding does to `outputs`, which are those of `samples`.
pub fn explains(
    program: &Program,
    samples: &[Sample],
    outputs: &[Sample],
    gaps: &[Gap],
) -> Result<Vec<bool>> {
    let least = gaps.iter().map(|gap| Ok(gap.largest <= STEPS * step(program, gap)?));
    let mut explained = least.collect::<Result<Vec<_>>>()?;
    for seed in 0..TRIALS.div_ceil(samples.len()) as u64 {
        if !explained.contains(&false) {
            break;
        }
        // A trial that faults shows nothing about the outputs.
        let Ok(misrounded) = host::run_misrounded(program, samples, seed) else { continue };
        for moved in compare::gaps(&program.outputs, &misrounded, outputs, &|_| 0.0)? {
            for (gap, explained) in gaps.iter().zip(&mut explained) {
                *explained |= gap.output == moved.output && gap.largest <= MARGIN * moved.largest;
            }
        }
    }
    Ok(explained)
}

/// The size of one rounding in the gap's output.
fn step(program: &Program, gap: &Gap) -> Result<f64> {
    let port = &program.outputs[gap.output];
    let quantizes = program.layers.iter().any(|layer| layer.dtype.bits() == 8);
    let magnitude = gap.expected.real().abs().clamp(1.0, f32::MAX.into());
    Ok(match (Encoding::of(port.dtype)?.is_float(), port.quantization) {
        (true, _) if quantizes => magnitude / 256.0,
        (true, _) => magnitude * 1e-4,
        (false, Some(_)) if port.dtype.bits() > 8 => 256.0,
        (false, Some(_)) => 1.0,
        (false, None) => 0.0,
    })
}

#[cfg(test)]
mod tests {
    use dunnock_compiler::tooling::{Isa, Options, compile};

    use super::*;

    #[test]
    fn a_gap_is_rounding_only_where_the_model_is_unsure() {
        let models = concat!(env!("CARGO_MANIFEST_DIR"), "/../board-examples/models");
        let read = |name| std::fs::read(format!("{models}/{name}")).unwrap();
        let program = compile(&read("digits.tflite"), &Options::new(Isa::Portable)).unwrap();
        let explains_ten_steps = |image: &[u8]| {
            let samples = [vec![image.to_vec()]];
            let outputs = host::run(&program, &samples).unwrap();
            let mut other = outputs.clone();
            other[0][0][0] ^= 0b1010;
            let gaps = compare::gaps(&program.outputs, &outputs, &other, &|_| 0.0).unwrap();
            explains(&program, &samples, &outputs, &gaps).unwrap() == [true]
        };
        let (clear_zero, even_grey) = (&read("digits_samples.bin")[..64], &[0; 64]);
        assert!(!explains_ten_steps(clear_zero));
        assert!(explains_ten_steps(even_grey));
    }
}
