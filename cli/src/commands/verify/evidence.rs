//! What can be known about a gap between a model's outputs and saved ones.
//!
//! No fixed number of steps rules rounding in or out: a softmax turns one step in its logits into
//! dozens, or into none. So the model runs again with some of its results rounded the other way.

use std::fmt;

use anyhow::Result;
use dunnock_cli::harness::{Sample, host};
use dunnock_compiler::tooling::Program;

use super::compare::{self, Gap};
use crate::input::Series;
use crate::input::array::Encoding;

/// How many misrounded inferences are enough.
const TRIALS: usize = 32;
/// A few trials do not reach the worst case.
const MARGIN: f64 = 2.0;
/// The 8-bit steps that rounding may always account for.
const STEPS: f64 = 3.0;

/// A fact about a gap, which is never its cause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// The expected values are none that the quantized output can have.
    BetweenSteps,
    /// Other rounding can move the output this far.
    WithinRounding,
    BeyondRounding,
}

impl Evidence {
    pub fn could_be_rounding(self) -> bool {
        self == Self::WithinRounding
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BetweenSteps => {
                "This output is quantized, and the file has values between its steps, which this model\n\
                 cannot give. If they are a float model's, the gap includes the error of quantizing it."
            }
            Self::WithinRounding => {
                "The cause is not known. Other rounding can move this output as far, and so can another\n\
                 model or input."
            }
            Self::BeyondRounding => "The cause is not known. That is further than other rounding moved it in trials.",
        })
    }
}

/// Each of `gaps` from the `expected` series, with its evidence. `outputs` are those of `samples`.
pub fn gather(
    program: &Program,
    samples: &[Sample],
    outputs: &[Sample],
    expected: &[Series],
    gaps: Vec<Gap>,
) -> Result<Vec<(Gap, Evidence)>> {
    let mut found = Vec::new();
    for gap in gaps {
        let evidence = match expected[gap.output].between_steps {
            true => Evidence::BetweenSteps,
            false if gap.largest <= STEPS * step(program, &gap)? => Evidence::WithinRounding,
            false => Evidence::BeyondRounding,
        };
        found.push((gap, evidence));
    }
    for seed in 0..TRIALS.div_ceil(samples.len()) as u64 {
        let open = found.iter_mut().filter(|(_, evidence)| *evidence == Evidence::BeyondRounding);
        let open = Vec::from_iter(open);
        if open.is_empty() {
            break;
        }
        // A trial that faults shows nothing about the outputs.
        let Ok(misrounded) = host::run_misrounded(program, samples, seed) else { continue };
        let moves = compare::gaps(&program.outputs, &misrounded, outputs, &|_| 0.0)?;
        for (gap, evidence) in open {
            if moves
                .iter()
                .any(|moved| gap.output == moved.output && gap.largest <= MARGIN * moved.largest)
            {
                *evidence = Evidence::WithinRounding;
            }
        }
    }
    Ok(found)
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
    use crate::input::SampleAxis;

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
            let bytes = other[0][0].clone();
            let series = Series { bytes, samples: 1, axis: SampleAxis::None, between_steps: false };
            gather(&program, &samples, &outputs, &[series], gaps).unwrap()[0].1.could_be_rounding()
        };
        let (clear_zero, even_grey) = (&read("digits_samples.bin")[..64], &[0; 64]);
        assert!(!explains_ten_steps(clear_zero));
        assert!(explains_ten_steps(even_grey));
    }
}
