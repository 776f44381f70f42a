//! The `Model` struct of a generated module.

use super::GeneratedFile;
use super::ports::{INPUTS, INPUTS_MUT, OUTPUTS, Ports};
use super::rows;
use crate::program::Program;

/// The parts of the struct that depend on what it keeps between runs.
struct State {
    field: &'static str,
    initial: &'static str,
    reset: &'static str,
    bytes: &'static str,
}

const STATELESS: State = State { field: "()", initial: "()", reset: "{}", bytes: "&mut []" };

const ZEROED: State = State {
    field: "Aligned<STATE_BYTES>",
    initial: "Aligned([0; STATE_BYTES])",
    reset: "{\n        self.0.0.fill(0);\n    }",
    bytes: "&mut self.0.0",
};

const PRESET: State = State {
    initial: "Aligned(*INITIAL_STATE)",
    reset: "{\n        generated::copy(INITIAL_STATE, &mut self.0.0);\n    }",
    ..ZEROED
};

/// The struct with its methods. `preset` holds the initial state, unless that is all zero.
pub fn source(
    program: &Program,
    inputs: &Ports,
    outputs: &Ports,
    preset: Option<&GeneratedFile>,
) -> String {
    let (state, prelude) = match preset {
        Some(GeneratedFile { name, .. }) => (
            PRESET,
            format!("const INITIAL_STATE: &[u8; STATE_BYTES] = include_bytes!({name:?});\n\n"),
        ),
        None if program.plan.state.is_empty() => (STATELESS, String::new()),
        None => (ZEROED, String::new()),
    };
    let (methods, overrides) = match program.rows {
        Some(picture) => (rows::methods(program, inputs), rows::overrides(picture, inputs)),
        None => (filling_methods(inputs, outputs), String::new()),
    };
    let inherent = inherent(&state, inputs, outputs, &methods);
    prelude + &inherent + "\n" + &generic(&state, inputs, outputs, &overrides)
}

/// The trait's methods over again with their types spelled out, so that callers need no import.
fn inherent(
    State { field, initial, reset, .. }: &State,
    inputs: &Ports,
    outputs: &Ports,
    more_methods: &str,
) -> String {
    let (input, output) = (inputs.type_of(&INPUTS, "'_"), outputs.type_of(&OUTPUTS, "'a"));
    format!(
        r#"/// The model, with whatever it keeps between runs.
#[derive(Clone, Debug)]
pub struct Model({field});
generated::format_as!(Model, |_| "Model");

impl Model {{
    /// The model in its initial state.
    #[must_use]
    pub const fn new() -> Self {{
        Self({initial})
    }}

    /// Puts the state back to what it was in a new model, in place.
    pub fn reset(&mut self) {reset}

    /// Copies `input` into the arena and runs the model.
    pub fn run<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        input: {input},
    ) -> Result<{output}, Fault> {{
        ::dunnock::Model::run(self, arena, input)
    }}

    /// Copies `input` into the arena, for an inference that runs in steps or is observed.
    pub fn start<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
        input: {input},
    ) -> Result<Inference<'m, 'a, Self>, Fault> {{
        ::dunnock::Model::start(self, arena, input)
    }}

{more_methods}}}

impl Default for Model {{
    fn default() -> Self {{
        Self::new()
    }}
}}
"#
    )
}

/// The methods that need a place for the whole input.
fn filling_methods(inputs: &Ports, outputs: &Ports) -> String {
    let (slots, output) = (inputs.type_of(&INPUTS_MUT, "'_"), outputs.type_of(&OUTPUTS, "'a"));
    format!(
        r"    /// Runs the model on what `fill` writes straight into the arena. It must write every value.
    pub fn run_with<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        fill: impl FnOnce({slots}),
    ) -> Result<{output}, Fault> {{
        ::dunnock::Model::run_with(self, arena, fill)
    }}

    /// The same as `start`, on what `fill` writes straight into the arena.
    pub fn start_with<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
        fill: impl FnOnce({slots}),
    ) -> Result<Inference<'m, 'a, Self>, Fault> {{
        ::dunnock::Model::start_with(self, arena, fill)
    }}

    /// Gives the input's place first and the run afterwards, for input that takes a while to come.
    pub fn stage<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
    ) -> ::dunnock::Staged<'m, 'a, Self, N> {{
        ::dunnock::Model::stage(self, arena)
    }}
"
    )
}

fn generic(
    State { bytes, .. }: &State,
    inputs: &Ports,
    outputs: &Ports,
    overrides: &str,
) -> String {
    let (cut, copy, find) = (inputs.cut_from_arena(), inputs.copy(), outputs.find_in_arena());
    // Without inputs or outputs that hold anything, a parameter goes unused.
    let unless_unused =
        |name: &'static str, body: &str| if body.contains("generated::") { name } else { "_" };
    format!(
        r"impl ::dunnock::Model for Model {{
    type Input<'a> = {input};
    type InputMut<'a> = {slots};
    type Output<'a> = {output};

    const ARENA_BYTES: usize = ARENA_BYTES;
    const INPUTS: &'static [TensorInfo<'static>] = &INPUTS;
    const OUTPUTS: &'static [TensorInfo<'static>] = &OUTPUTS;
    const LAYERS: &'static [LayerInfo] = &LAYERS;
    const RUNNER: Runner = RUNNER;
{overrides}
    fn reset(&mut self) {{
        Self::reset(self);
    }}

    fn schedule() -> &'static [Group<'static>] {{
        &SCHEDULE
    }}

    fn state(&mut self) -> &mut [u8] {{
        {bytes}
    }}

    fn inputs({cut_arena}: &mut [u8]) -> Result<Self::InputMut<'_>, Fault> {{
{cut}    }}

    fn load({from}: Self::Input<'_>, {to}: Self::InputMut<'_>) {{
{copy}    }}

    fn outputs({find_arena}: &[u8]) -> Result<Self::Output<'_>, Fault> {{
{find}    }}
}}
",
        input = inputs.type_of(&INPUTS, "'a"),
        slots = inputs.type_of(&INPUTS_MUT, "'a"),
        output = outputs.type_of(&OUTPUTS, "'a"),
        cut_arena = unless_unused("arena", &cut),
        from = unless_unused("from", &copy),
        to = unless_unused("to", &copy),
        find_arena = unless_unused("arena", &find),
    )
}
