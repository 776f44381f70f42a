//! The kernels that the tests' models and seeded layers take.

use std::any::Any;
use std::rc::Rc;

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{
    Cause, FrontEnd, Isa, Kernel, Options, Program, Target, compile, compile_front_end,
};
use dunnock_kernels::tuned::dsp::{Depthwise, TileRun};
use dunnock_tests::case::Case;
use dunnock_tests::layers::{self, Layer, Selection, Types};
use dunnock_tests::measured::Network;
use dunnock_tests::{networks, run};

/// The seeded layers for each core.
const SEEDS: u64 = 250;

pub struct Corpus {
    cases: Vec<Case>,
    /// The general kernels, which any core may take.
    general: Vec<Rc<dyn Kernel>>,
}

impl Corpus {
    pub fn new() -> Self {
        let cases = Case::below(&Case::root());
        let mut general = of_cases(&cases, Isa::Portable.into());
        general.extend(kernels(&in_least_flash(&Case::named("nets/ds-cnn").model)));
        Self { cases, general }
    }

    pub fn kernels(&self, cpu: Cpu) -> Vec<Rc<dyn Kernel>> {
        let (target, mut all) = (Target::from(cpu), self.general.clone());
        all.extend(of_cases(&self.cases, target));
        all.extend(kernels(&Network::smallest(Case::named("nets/mobilenet-v2")).compile(cpu)));
        all.extend(kernels(&run::compile(&networks::flattened(true), cpu)));
        all.extend(of_front_ends(target));
        let layers = layers::edge_cases().into_iter().chain((0..SEEDS).map(layers::random));
        let layers = Vec::from_iter(layers.chain(far_apart()).chain(large_images()));
        all.extend(Selection::new(&layers, target).into_kernels());
        let streams = Target { streams: true, ..target };
        all.extend(Selection::new(&Vec::from_iter(columns()), streams).into_kernels());
        for types in [Types::Int4, Types::Int16, Types::Int16Narrow, Types::Float] {
            let typed = Vec::from_iter(layers.iter().step_by(2).map(|layer| layer.types(types)));
            all.extend(Selection::new(&typed, target).into_kernels());
        }
        // Strict alignment takes other shapes, and scalar kernels where a set has none for it.
        let strict = Target { strict_align: true, ..target };
        all.extend(Selection::new(&layers::edge_cases(), strict).into_kernels());
        all.extend(
            Selection::new(&layers::edge_cases(), Isa::Thumb2.min(target.isa)).into_kernels(),
        );
        all.extend(with_each_count_of_runs(&all));
        all
    }
}

/// The DSP's depthwise kernel is a type of its own for each count.
fn with_each_count_of_runs(all: &[Rc<dyn Kernel>]) -> Vec<Rc<dyn Kernel>> {
    let mut all = all.iter().map(|kernel| &**kernel as &dyn Any);
    let Some(kernel) = all.find_map(<dyn Any>::downcast_ref::<Depthwise<Vec<TileRun>>>) else {
        return Vec::new();
    };
    let with = |count| Depthwise { runs: vec![kernel.runs[0]; count], ..kernel.clone() };
    (1..=16).map(|count| Rc::new(with(count)) as _).collect()
}

/// Layers whose distances are too long for one instruction's offset.
fn far_apart() -> [Layer; 8] {
    [
        Layer::conv([3, 40, 136], [3, 3], 6),
        Layer::conv([2, 3, 1100], [1, 1], 130).linear(),
        Layer::conv([8, 300, 3], [7, 7], 9).stride(2, 2),
        Layer::depthwise([4, 30, 200], [3, 3], 1),
        Layer::depthwise([5, 14, 600], [3, 3], 1).stride(2, 2).linear(),
        Layer::depthwise([6, 9, 1100], [5, 5], 1),
        Layer::depthwise([1, 60, 300], [1, 15], 1).dilation(1, 2),
        Layer::dense(5003, 10),
    ]
}

/// Layers that take Winograd's products, with each length of a pass, and wide filters.
fn large_images() -> impl Iterator<Item = Layer> {
    let layers = [8, 12, 16, 20, 28].map(|inputs| Layer::conv([12, 12, inputs], [3, 3], 8));
    let wide = [37, 40, 50].map(|width| Layer::conv([19, width, 1], [10, 8], 8).stride(2, 2));
    let rectified = |layer| Layer { zero_points: [None, Some(-128)], ..layer };
    layers.into_iter().chain(wide).flat_map(move |layer| [rectified(layer), layer.linear()])
}

/// The depthwise layers of a model that streams.
fn columns() -> impl Iterator<Item = Layer> {
    let layers = [(2, 8), (3, 16), (5, 64), (10, 128), (15, 32), (24, 40)];
    let layers =
        layers.map(|(taps, channels)| Layer::depthwise([taps, 1, channels], [taps, 1], 1).valid());
    layers.into_iter().flat_map(|layer| [layer, layer.linear()])
}

fn of_front_ends(target: Target) -> Vec<Rc<dyn Kernel>> {
    let folders = std::fs::read_dir(Case::root().with_file_name("audio")).unwrap().flatten();
    let mut files = Vec::from_iter(
        folders.filter_map(|it| std::fs::read(it.path().join("frontend.toml")).ok()),
    );
    files.sort();
    let compile =
        |file: &Vec<u8>| compile_front_end(&FrontEnd::parse(file).unwrap(), target).unwrap();
    files.iter().flat_map(|file| kernels(&compile(file))).collect()
}

fn of_cases(cases: &[Case], target: Target) -> Vec<Rc<dyn Kernel>> {
    let options = |case: &Case| Options { check_passes: false, ..case.options(target) };
    let programs = cases.iter().filter_map(|case| compile(&case.model, &options(case)).ok());
    programs.flat_map(|program| kernels(&program)).collect()
}

fn in_least_flash(model: &[u8]) -> Program {
    let within = |budget| Options { flash_budget: Some(budget), ..Options::new(Isa::Portable) };
    let error = compile(model, &within(0)).err().unwrap();
    let &Cause::FlashBudget { smallest, .. } = error.cause() else { panic!("{error}") };
    compile(model, &within(smallest)).unwrap()
}

fn kernels(program: &Program) -> Vec<Rc<dyn Kernel>> {
    program.plan.steps().map(|step| step.kernel.clone()).collect()
}
