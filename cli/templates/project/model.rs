//! The model that `build.rs` compiles. The firmware and the tests on the host both use this library.
#![no_std]

dunnock::include_model!("{{model}}");

pub type Arena = dunnock::Arena<ARENA_BYTES>;

{{whole}}/// How many samples there are.
{{streamed}}/// How many windows the recording has.
pub const SAMPLES: usize = {{samples}};

{{filled}}/// Writes one sample straight into the arena. Put your sensor's values here.
{{rows}}/// Runs the model on one sample.
{{rows}}pub fn run<'a>(
{{rows}}    model: &mut Model,
{{rows}}    arena: &'a mut Arena,
{{rows}}    sample: usize,
{{rows}}) -> Result<<Model as dunnock::Model>::Output<'a>, dunnock::Fault> {
{{rows}}    start(model, arena, sample)?.finish()
{{rows}}}
{{rows}}
{{rows}}/// Pushes one sample, a row at a time. Put your camera's rows here.
{{rows}}pub fn start<'m, 'a>(
{{rows}}    model: &'m mut Model,
{{rows}}    arena: &'a mut Arena,
{{rows}}    sample: usize,
{{rows}}) -> Result<dunnock::Inference<'m, 'a, Model>, dunnock::Fault> {
{{fill}}
{{labelled}}
{{labelled}}/// The likeliest class.
{{labelled}}pub fn label(output: <Model as dunnock::Model>::Output<'_>) -> &'static str {
{{labelled}}    Label::best({{scores}}).map_or("none", Label::name)
{{labelled}}}
