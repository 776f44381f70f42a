//! Holds a model against its float twin, layer by layer.

use anyhow::{Result, ensure};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{Port, Program};
use dunnock_core::DType;
use serde::Serialize;

use super::Subject;
use super::score::class;
use crate::input::reals;
use crate::text::position;

/// Inputs with more noise than this share of their power are not the same inputs.
const OTHER_INPUTS: f64 = 0.25;

#[derive(Serialize)]
pub struct Comparison {
    /// The share of samples for which the first output gives the same class.
    pub agreement: f64,
    pub outputs: Vec<Likeness>,
    pub layers: Vec<Likeness>,
}

#[derive(Serialize)]
pub struct Likeness {
    pub position: String,
    pub operator: String,
    pub name: String,
    /// `None` if there is no noise.
    pub snr_db: Option<f64>,
    /// The share of values that lie at an end of the tensor's range, other than zero.
    pub clipped: f64,
    #[serde(skip)]
    pub noise: f64,
}

/// An output of each model.
struct Pair {
    ports: [usize; 2],
    /// For each channel, the sums of the squares of each model's values, and of their products.
    sums: Vec<[f64; 3]>,
    /// The values that were clipped, and all values.
    counts: [usize; 2],
}

pub struct Comparer<'a> {
    program: &'a Program,
    float: Subject<'a>,
    outputs: Vec<Pair>,
    layers: Vec<Pair>,
    agreed: usize,
}

fn length(port: &Port) -> usize {
    port.shape.iter().product()
}

fn first_tap(program: &Program) -> usize {
    program.outputs.len() - program.taps.len()
}

/// The layers of both that have the same size and name, or else the same size and kind, in order.
fn match_layers(own: &Program, float: &Program) -> Vec<[usize; 2]> {
    fn ports(program: &Program) -> &[Port] {
        &program.outputs[first_tap(program)..]
    }
    let (mut pairs, mut next) = (Vec::new(), 0);
    for (index, (tap, port)) in own.taps.iter().zip(ports(own)).enumerate() {
        let candidates =
            (next..float.taps.len()).filter(|&other| length(&ports(float)[other]) == length(port));
        let is_named = |&other: &usize| ports(float)[other].name == port.name;
        let is_alike = |&other: &usize| float.taps[other].kind == tap.kind;
        let found = candidates
            .clone()
            .filter(is_named)
            .find(is_alike)
            .or(candidates.clone().find(|it| is_named(it) && tap.kind == "Reduction"));
        // Without names, only the very next layer of its kind will do.
        let found = found.or((next..float.taps.len())
            .find(is_alike)
            .filter(|it| candidates.clone().next() == Some(*it)));
        if let Some(other) = found {
            pairs.push([first_tap(own) + index, first_tap(float) + other]);
            next = other + 1;
        }
    }
    pairs
}

impl<'a> Comparer<'a> {
    pub fn new(program: &'a Program, float: Subject<'a>) -> Result<Self> {
        let ends = |program: &Program| {
            [&program.inputs[..], &program.outputs[..first_tap(program)]]
                .map(|ports| Vec::from_iter(ports.iter().map(length)))
        };
        let (own, other) = (ends(program), ends(float.program));
        ensure!(
            own == other,
            "the inputs and outputs of the reference have {other:?} values, and the model's have {own:?}; give the model that it was made from"
        );
        let pair = |ports: [usize; 2], channels: usize| Pair {
            ports,
            sums: vec![[0.0; 3]; channels],
            counts: [0; 2],
        };
        let outputs = (0..first_tap(program)).map(|index| pair([index; 2], 1)).collect();
        let by_channel = |ports: [usize; 2]| {
            pair(ports, program.outputs[ports[0]].shape.last().copied().unwrap_or(1))
        };
        let layers = match_layers(program, float.program).into_iter().map(by_channel).collect();
        Ok(Self { program, float, outputs, layers, agreed: 0 })
    }

    /// Takes the model's next samples with their outputs, of which the first is the data's `first`.
    pub fn add(&mut self, inputs: &[Sample], outputs: &[Sample], first: usize) -> Result<()> {
        let own_inputs = self.float.data.next_batch()?;
        if first == 0 {
            self.expect_alike(inputs, &own_inputs)?;
        }
        let programs = [self.program, self.float.program];
        for both in outputs.iter().zip(&self.float.run(&own_inputs, first)?).map(<[_; 2]>::from) {
            for (index, pair) in self.outputs.iter_mut().chain(&mut self.layers).enumerate() {
                let ports = [0, 1].map(|side| &programs[side].outputs[pair.ports[side]]);
                let [found, exact] =
                    [0, 1].map(|side| reals(ports[side], &both[side][pair.ports[side]]));
                let (found, exact) = (found?, exact?);
                self.agreed +=
                    usize::from(index == 0 && class(ports[0], &found) == class(ports[1], &exact));
                pair.add(ports[0], &found, &exact);
            }
        }
        Ok(())
    }

    /// A file of quantized values means other numbers to a float model.
    fn expect_alike(&self, inputs: &[Sample], others: &[Sample]) -> Result<()> {
        let (mut noise, mut power) = (0.0, 0.0);
        for (sample, other) in inputs.iter().zip(others) {
            for (index, (port, float)) in
                self.program.inputs.iter().zip(&self.float.program.inputs).enumerate()
            {
                for (found, exact) in
                    reals(port, &sample[index])?.into_iter().zip(reals(float, &other[index])?)
                {
                    (noise, power) = (noise + (found - exact).powi(2), power + exact * exact);
                }
            }
        }
        ensure!(
            noise <= OTHER_INPUTS * power,
            "the two models would get very different inputs from this data; give real values, in the range that they were trained on"
        );
        Ok(())
    }

    pub fn finish(self) -> Comparison {
        let describe = |pair: &Pair, noise: f64| {
            let tap = pair.ports[0]
                .checked_sub(first_tap(self.program))
                .map(|tap| &self.program.taps[tap].origin);
            Likeness {
                position: tap.map(position).unwrap_or_default(),
                operator: tap.map_or("OUTPUT".into(), |origin| origin.operator.clone()),
                name: self.program.outputs[pair.ports[0]].name.clone(),
                snr_db: (noise > 0.0).then(|| -10.0 * noise.log10()),
                clipped: pair.counts[0] as f64 / pair.counts[1].max(1) as f64,
                noise,
            }
        };
        Comparison {
            agreement: self.agreed as f64 / self.float.data.samples as f64,
            outputs: self
                .outputs
                .iter()
                .map(|pair| {
                    describe(pair, pair.noise(|[own, exact, product]| own + exact - 2.0 * product))
                })
                .collect(),
            // A quantizer may have multiplied each channel by a factor, which is no noise.
            layers: self
                .layers
                .iter()
                .map(|pair| {
                    describe(
                        pair,
                        pair.noise(|[own, exact, product]| {
                            exact - product * product / own.max(f64::MIN_POSITIVE)
                        }),
                    )
                })
                .collect(),
        }
    }
}

impl Pair {
    fn add(&mut self, port: &Port, found: &[f64], exact: &[f64]) {
        let channels = self.sums.len();
        for (at, (found, exact)) in found.iter().zip(exact).enumerate() {
            let sums = &mut self.sums[at % channels];
            *sums = [sums[0] + found * found, sums[1] + exact * exact, sums[2] + found * exact];
        }
        // An end of the range that stands for zero is a ReLU's doing.
        let ends = port
            .quantization
            .zip(port.dtype.integer_range().filter(|_| port.dtype != DType::Int32))
            .map(|(affine, (least, greatest))| {
                [least, greatest].map(|end| {
                    (end - i64::from(affine.zero_point)) as f64 * f64::from(affine.scale)
                })
            });
        let clipped = found
            .iter()
            .filter(|&value| *value != 0.0 && ends.is_some_and(|ends| ends.contains(value)))
            .count();
        self.counts = [self.counts[0] + clipped, self.counts[1] + found.len()];
    }

    /// As a share of the float model's power, from that of each channel.
    fn noise(&self, of_channel: impl Fn([f64; 3]) -> f64) -> f64 {
        let power: f64 = self.sums.iter().map(|sums| sums[1]).sum();
        self.sums.iter().map(|&sums| of_channel(sums).max(0.0)).sum::<f64>()
            / power.max(f64::MIN_POSITIVE)
    }
}
