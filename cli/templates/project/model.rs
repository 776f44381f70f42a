//! The model that `build.rs` compiles. The firmware and the tests on the host both use this library.
#![no_std]

dunnock::include_model!("{{model}}");

pub type Arena = dunnock::Arena<ARENA_BYTES>;

{{whole}}/// How many samples `fill` has.
{{streamed}}/// How many windows the recording has.
pub const SAMPLES: usize = {{samples}};

{{whole}}/// Writes one sample straight into the arena. Put your sensor's values here.
{{fill}}
{{labelled}}
{{labelled}}/// The likeliest class.
{{labelled}}pub fn label(output: <Model as dunnock::Model>::Output<'_>) -> &'static str {
{{labelled}}    Label::best({{scores}}).map_or("none", Label::name)
{{labelled}}}
