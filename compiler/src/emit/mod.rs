//! Writes a program as Rust: its interface first, then its kernels and its schedule as tables.

pub(crate) mod audio;
mod labels;
mod model;
mod names;
mod placement;
mod ports;
mod rows;
mod schedule;
mod stream;
mod wrap;

pub use labels::Labels;
pub(crate) use placement::{PlacedLoops, Placement, Section};

use crate::program::Program;
use ports::Ports;

/// A file of a generated module. They all go into one folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratedFile {
    /// The file's name, which starts with the module's.
    pub name: String,
    /// The contents.
    pub bytes: Vec<u8>,
}

/// The files of the module `name`. The first is `<name>.rs`, which `dunnock::include_model!` looks
/// for in `$OUT_DIR/dunnock/`.
pub fn emit(program: &Program, name: &str) -> Vec<GeneratedFile> {
    emit_with(program, name, &[], &Placement::default())
}

/// The name of each input's field in the generated structs, which exist if there are several.
pub fn input_fields(program: &Program) -> Vec<String> {
    Ports::inputs(&program.inputs).field_names().map(str::to_owned).collect()
}

/// The same for the outputs.
pub fn output_fields(program: &Program) -> Vec<String> {
    Ports::outputs(&program.outputs).field_names().map(str::to_owned).collect()
}

/// [`emit`], with `additions` to the module's interface and with link sections.
pub(crate) fn emit_with(
    program: &Program,
    name: &str,
    additions: &[String],
    placement: &Placement,
) -> Vec<GeneratedFile> {
    let plan = &program.plan;
    let file = |extension, bytes| GeneratedFile { name: format!("{name}.{extension}"), bytes };
    let (packed, offsets) = schedule::pack_constants(plan);
    let constants = (!plan.constants.is_empty()).then(|| file("constants", packed));
    let state = plan.state.iter().any(|&byte| byte != 0).then(|| file("state", plan.state.clone()));

    let (inputs, outputs) = (Ports::inputs(&program.inputs), Ports::outputs(&program.outputs));
    let sections = [
        header(program, name),
        inputs.descriptors(),
        outputs.descriptors(),
        inputs.structs(),
        outputs.structs(),
        additions.join("\n"),
        stream::source(program, &outputs),
        audio::source(program, &outputs),
        rows::source(program),
        model::source(program, &inputs, &outputs, state.as_ref()),
        schedule::layers(program),
        constants.as_ref().map(|file| schedule::constants(file, placement)).unwrap_or_default(),
        schedule::source(program, &offsets, placement),
    ];
    let sections: Vec<_> = sections.into_iter().filter(|section| !section.is_empty()).collect();
    let source = file("rs", sections.join("\n").into_bytes());
    [Some(source), constants, state].into_iter().flatten().collect()
}

fn header(program: &Program, name: &str) -> String {
    let plan = &program.plan;
    format!(
        "\
// The model {name:?}, compiled by dunnock. Do not edit: the next build writes it anew.

#[allow(unused_imports)]
use ::dunnock::{{
    Arena, Fault, Inference, LayerInfo, Quantization, TensorInfo, Units,
    generated::kernels::base::Layer,
    generated::kernels::schedule::{{Access, Aligned, Bands, Group, Operand, Pace, Runner, Step}},
    generated::{{self, kernels}},
}};

/// The size of the smallest `Arena` that the model runs in.
pub const ARENA_BYTES: usize = {arena};
/// The size of a [`Model`], which is what it keeps between runs.
pub const STATE_BYTES: usize = {state};
/// The flash that the weights and other constants take.
pub const CONSTANT_BYTES: usize = {constants};
/// The most stack that running the model takes in a release build, without custom operators' functions.
pub const STACK_BYTES: usize = {stack};
",
        arena = plan.arena_bytes,
        state = plan.state.len(),
        constants = plan.constant_bytes(),
        stack = program.footprint().stack_bytes,
    )
}
