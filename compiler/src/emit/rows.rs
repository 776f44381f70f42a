//! What a generated module has if its input arrives by rows.

use super::ports::{INPUTS_MUT, Ports};
use crate::ir::Rows;
use crate::program::Program;
use crate::task::element;

/// The constants and the trait. It is empty for a program that takes whole inputs.
pub fn source(program: &Program) -> String {
    let Some(Rows { input, count, bytes }) = program.rows else { return String::new() };
    let dtype = program.inputs[input].dtype;
    let (length, element) = (bytes / dtype.bytes(1), element(dtype));
    format!(
        "\
/// The rows of the picture.
pub const ROWS: usize = {count};
/// The values of a row: its pixels times their channels.
pub const ROW_LENGTH: usize = {length};

impl ::dunnock::ByRows for Model {{
    type Value = {element};
    type Row = [{element}; ROW_LENGTH];
}}
"
    )
}

/// The `Model`'s own.
pub fn methods(program: &Program, inputs: &Ports) -> String {
    let (others, parameter, fill) = match program.inputs.len() {
        1 => ("", String::new(), "|()| ()"),
        _ => (
            " `fill` writes the other inputs.",
            format!("        fill: impl FnOnce({}),\n", inputs.type_of(&INPUTS_MUT, "'_")),
            "fill",
        ),
    };
    format!(
        r"    /// Starts an inference that waits for the picture's rows.{others}
    pub fn start_rows<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
{parameter}    ) -> Result<Inference<'m, 'a, Self>, Fault> {{
        ::dunnock::Model::start_with(self, arena, {fill})
    }}
"
    )
}

/// What replaces the defaults of the trait `Model`, so that it takes a whole picture from elsewhere.
pub fn overrides(rows: Rows, inputs: &Ports) -> String {
    let picture = inputs.pick("input", rows.input);
    format!(
        r"    const ROWS: usize = ROWS;

    fn run<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        input: Self::Input<'_>,
    ) -> Result<Self::Output<'a>, Fault> {{
        self.start(arena, input)?.finish()
    }}

    fn start<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
        input: Self::Input<'_>,
    ) -> Result<Inference<'m, 'a, Self>, Fault> {{
        let mut inference = self.start_with(arena, |slots| Self::load(input, slots))?;
        inference.push_rows({picture})?;
        Ok(inference)
    }}
"
    )
}
