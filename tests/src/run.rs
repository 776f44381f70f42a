//! Compiles models and runs them.

use bytemuck::{NoUninit, Pod};
use dunnock_cli::harness::{Firmware, Run, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{self, Cause, Executor, Isa, Options, Program, Target};
use dunnock_core::Fault;

pub use dunnock_cli::harness::Sample;

/// The instructions between two SysTick interrupts; a prime, so that they land all over a loop.
const INTERRUPT_EVERY: u32 = 311;

/// The bytes of `values`.
pub fn bytes<T: NoUninit>(values: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

/// The values in `bytes`.
pub fn values<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// The options of the plan that others are held to: portable kernels, and nothing shared or removed.
pub fn plain() -> Options {
    Options { aliasing: false, remove_constant_channels: false, ..Options::new(Isa::Portable) }
}

/// Compiles a model that must be accepted, with the default options.
#[track_caller]
pub fn compile(model: &[u8], target: impl Into<Target>) -> Program {
    tooling::compile(model, &Options::new(target)).unwrap()
}

/// Compiles a model to fit `budget` bytes of RAM.
#[track_caller]
pub fn compile_within(model: &[u8], target: impl Into<Target>, budget: usize) -> Program {
    tooling::compile(model, &Options { ram_budget: Some(budget), ..Options::new(target) }).unwrap()
}

/// The least RAM budget that a model fits, as the refusal of a smaller one names it.
#[track_caller]
pub fn smallest_budget(model: &[u8], target: impl Into<Target>) -> usize {
    smallest_budget_with(model, &Options::new(target))
}

/// The same under other options.
#[track_caller]
pub fn smallest_budget_with(model: &[u8], options: &Options) -> usize {
    let result = tooling::compile(model, &Options { ram_budget: Some(0), ..options.clone() });
    match result.err().expect("the model needs no RAM").cause() {
        Cause::RamBudget { smallest, .. } => *smallest,
        other => panic!("{other:?}"),
    }
}

/// The message for a model that must be refused.
#[track_caller]
pub fn refusal(model: &[u8]) -> String {
    let result = tooling::compile(model, &Options::new(Isa::Portable));
    result.err().expect("the model was accepted").to_string()
}

/// Runs the samples in order on one fresh model.
pub fn on_host(program: &Program, samples: &[Sample]) -> Result<Vec<Sample>, Fault> {
    let mut executor = Executor::new(program);
    let run = |sample: &Sample| executor.run(&sample.iter().map(Vec::as_slice).collect::<Vec<_>>());
    samples.iter().map(run).collect()
}

/// Builds firmware and runs the samples in QEMU, while SysTick keeps interrupting it. A program
/// for strict alignment faults on any unaligned access.
#[track_caller]
pub fn in_qemu(program: &Program, cpu: Cpu, samples: &[Sample]) -> Vec<Sample> {
    interrupted(program, cpu, samples).1.outputs
}

/// The same for a program that was compiled for `cpu`, and must keep to its bounds on flash and stack.
#[track_caller]
pub fn in_qemu_within_bounds(program: &Program, cpu: Cpu, samples: &[Sample]) -> Vec<Sample> {
    let ((linked, run), bound) = (interrupted(program, cpu, samples), program.footprint());
    assert!(linked <= bound.flash_bytes(), "{linked} bytes link, for {bound:?}");
    let stack = run.stack_bytes - interrupt_stack_bytes(program.target);
    assert!(stack <= bound.stack_bytes, "{stack} bytes of stack, for {bound:?}");
    run.outputs
}

/// The most that the core stacks for an interrupt, with its padding, and what the handler pushes.
fn interrupt_stack_bytes(target: Target) -> usize {
    (if target.fpu { 104 } else { 32 }) + 4 + 64
}

/// The flash that links, and the run.
#[track_caller]
fn interrupted(program: &Program, cpu: Cpu, samples: &[Sample]) -> (usize, Run) {
    let settings = Settings {
        interrupt_every: Some(INTERRUPT_EVERY),
        trap_unaligned: program.target.strict_align,
        ..Settings::default()
    };
    let firmware = Firmware::build(program, cpu, settings).unwrap();
    let run = firmware.run(samples).unwrap();
    assert!(run.interrupts > 0, "SysTick never fired");
    (firmware.sizes().unwrap().total() as usize, run)
}

/// Runs a model once with the portable kernels, and returns its only output.
#[track_caller]
pub fn once<T: Pod>(model: &[u8], inputs: &[Vec<u8>]) -> Vec<T> {
    let outputs = on_host(&compile(model, Isa::Portable), &[inputs.to_vec()]).unwrap().concat();
    assert_eq!(outputs.len(), 1);
    values(&outputs[0])
}

/// Compiles a model with no aliasing, and cuts step `i` into bands of `width(i)` units.
#[track_caller]
pub fn compile_in_bands(
    model: &[u8],
    target: impl Into<Target>,
    width: impl Fn(usize) -> usize,
) -> Program {
    let options = Options { aliasing: false, ..Options::new(target) };
    let mut program = tooling::compile(model, &options).unwrap();
    for (index, group) in program.plan.groups.iter_mut().enumerate() {
        let ([step], 1) = (group.steps.as_mut_slice(), group.ticks) else {
            panic!("a plan with no aliasing runs each step alone and at once");
        };
        step.bands.width = width(index).min(step.bands.units).max(1);
        step.bands.advance = step.bands.width as isize;
        group.ticks = step.bands.units.div_ceil(step.bands.width);
    }
    program
}
