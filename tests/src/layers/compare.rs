//! Runs layers under an instruction set, and compares them with the portable kernels.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{self, Isa, Program, Target};

use super::Layer;
use super::build::SAMPLES;
use crate::model::Graph;
use crate::run::{self, Sample};

/// Layers side by side in one model, each with its own inputs and one output.
struct Packed<'a> {
    layers: &'a [Layer],
    model: Vec<u8>,
    samples: [Sample; SAMPLES],
    expected: Vec<Sample>,
}

impl<'a> Packed<'a> {
    fn new(layers: &'a [Layer]) -> Self {
        let (mut graph, mut samples) = (Graph::default(), <[Sample; SAMPLES]>::default());
        layers.iter().for_each(|layer| layer.add_to(&mut graph, &mut samples));
        let model = graph.to_model();
        let expected =
            run::on_host(&tooling::compile(&model, &run::plain()).unwrap(), &samples).unwrap();
        Self { layers, model, samples, expected }
    }

    fn assert_on_host(&self, program: &Program, how: &str) {
        let outputs = run::on_host(program, &self.samples);
        let outputs = outputs.unwrap_or_else(|fault| panic!("{fault:?} {how}: {:?}", self.layers));
        self.assert_same(&outputs, how);
    }

    fn assert_same(&self, outputs: &[Sample], how: &str) {
        let difference = |(index, layer): (usize, &Layer)| {
            (0..SAMPLES).find_map(|sample| {
                let (found, expected) = (&outputs[sample][index], &self.expected[sample][index]);
                let at = (0..expected.len()).find(|&at| found[at] != expected[at])?;
                let size = layer.types.size();
                let at = at / size;
                let (pixel, channel) = (at / layer.outputs(), at % layer.outputs());
                let value = |bytes: &[u8]| match size {
                    1 => f32::from(bytes[at] as i8),
                    2 => run::values::<i16>(bytes)[at].into(),
                    _ => run::values::<f32>(bytes)[at],
                };
                Some(format!(
                    "{layer:?}\n  sample {sample}, pixel {pixel}, channel {channel}: {} for {}",
                    value(found),
                    value(expected)
                ))
            })
        };
        let wrong: Vec<_> = self.layers.iter().enumerate().filter_map(difference).collect();
        assert!(wrong.is_empty(), "wrong {how}:\n{}", wrong.join("\n"));
    }
}

/// Checks each layer's packing, tile walk and Rust twin: as planned, and in short bands.
pub fn assert_exact_on_host(layers: &[Layer], isas: &[Isa]) {
    for (index, layer) in layers.chunks(1).enumerate() {
        let packed = Packed::new(layer);
        let width = [1, 2, 3, 5, 9][index % 5];
        for &isa in isas {
            packed.assert_on_host(&run::compile(&packed.model, isa), &format!("on {isa:?}"));
            let banded = run::compile_in_bands(&packed.model, isa, |_| width);
            packed.assert_on_host(&banded, &format!("on {isa:?} in bands of {width}"));
        }
    }
}

/// Checks the assembly of all `layers` with one firmware build: half at once, and half in bands.
pub fn assert_exact_in_qemu(layers: &[Layer], cpu: Cpu) {
    assert_exact_in_qemu_for(layers, cpu, cpu.into());
}

/// The same for another `target` that `cpu` can run.
pub fn assert_exact_in_qemu_for(layers: &[Layer], cpu: Cpu, target: Target) {
    let packed = Packed::new(layers);
    let width = |step: usize| [usize::MAX, 1, usize::MAX, 3, usize::MAX, 6][step % 6];
    let program = run::compile_in_bands(&packed.model, target, width);
    packed.assert_same(&run::in_qemu(&program, cpu, &packed.samples), &format!("on {cpu}"));
}

/// Compiles all `layers` as one model.
pub fn compile(layers: &[Layer], target: impl Into<Target>) -> Program {
    let mut graph = Graph::default();
    layers.iter().for_each(|layer| layer.add_to(&mut graph, &mut Default::default()));
    run::compile(&graph.to_model(), target)
}

/// The layers that take the general kernel although `isa` has tuned ones.
pub fn general(layers: &[Layer], isa: Isa) -> Vec<Layer> {
    let is_general = |&layer: &Layer| compile(&[layer], isa).layers.iter().any(|it| it.general);
    layers.iter().copied().filter(is_general).collect()
}
