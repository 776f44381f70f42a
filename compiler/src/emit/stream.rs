//! The `Stream` struct of a generated module.

use super::ports::{OUTPUTS, Ports};
use crate::program::Program;
use crate::stream::Stream;
use crate::task::element;

/// The constants that describe frames, and the struct. It is empty for a program that takes none.
pub fn source(program: &Program, outputs: &Ports<'_>) -> String {
    let sizes = program.stream.as_ref().map(|it| (it.frame_length, it.window));
    let Some((length, window)) =
        sizes.or(program.audio.as_ref().map(|it| (it.front_end().features, it.frames)))
    else {
        return String::new();
    };
    let constants = format!(
        "\
/// The values of a frame.
pub const FRAME_LENGTH: usize = {length};
/// The frames of a window.
pub const FRAMES: usize = {window};
"
    );
    let Some(Stream { hop, .. }) = &program.stream else { return constants };
    let (element, output) = (element(program.inputs[0].dtype), outputs.type_of(&OUTPUTS, "'a"));
    let (bytes, start, aligned) =
        (program.inputs[0].span.len(), program.inputs[0].span.start, program.target.strict_align);
    format!(
        r#"{constants}/// The frames from one window to the next.
pub const HOP: usize = {hop};

/// The model, for a frame at a time. It runs [`Model`], which is one hop's work, and keeps its state.
#[derive(Clone, Debug)]
pub struct Stream(Model, generated::Frames<{bytes}, FRAMES, HOP>);
generated::format_as!(Stream, |_| "Stream");

impl Stream {{
    /// A stream that has had no frames.
    #[must_use]
    pub const fn new() -> Self {{
        Self(Model::new(), generated::Frames::new())
    }}

    /// Forgets every frame, in place.
    pub fn reset(&mut self) {{
        self.0.reset();
        self.1.clear();
    }}

    /// Takes the next frame. It gives an output once a window is full, and then every `HOP` frames.
    pub fn push<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        frame: &[{element}; FRAME_LENGTH],
    ) -> Result<Option<{output}>, Fault> {{
        let arena = generated::claim::<Model, N>(arena);
        self.advance(arena, frame)?.then(|| <Model as ::dunnock::Model>::outputs(arena)).transpose()
    }}

    /// The same, and whether the arena has an output.
    #[doc(hidden)]
    pub fn advance(&mut self, arena: &mut [u8], frame: &[{element}; FRAME_LENGTH]) -> Result<bool, Fault> {{
        self.1.push::<{aligned}, {start}, _, _>(&mut self.0, arena, frame)
    }}
}}

impl Default for Stream {{
    fn default() -> Self {{
        Self::new()
    }}
}}
"#
    )
}
