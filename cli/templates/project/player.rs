/// Plays a recording to the model. Put your sensor or microphone in its place.
pub struct Player {
    stream: {{stream}},
    latest: {{output}},
}

impl Player {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self { stream: {{stream}}::new(), latest: [{{zero}}; _] }
    }

    /// Plays up to the end of a `window`, and gives its output. The first starts the stream afresh.
    pub fn play(&mut self, arena: &mut Arena, window: usize) -> Result<&{{output}}, dunnock::Fault> {
        let end = {{first}} + window * {{step}};
        let start = if window == 0 { 0 } else { end - {{step}} };
        if window == 0 {
            self.stream.reset();
        }
{{audio}}        self.stream.push(arena, &RECORDING[start..end], |output| self.latest = *output)?;
{{frames}}        for frame in RECORDING[start..end].as_chunks().0 {
{{frames}}            if let Some(output) = self.stream.push(arena, frame)? {
{{frames}}                self.latest = *output;
{{frames}}            }
{{frames}}        }
        Ok(&self.latest)
    }
}

#[allow(clippy::approx_constant)]
#[rustfmt::skip]
static RECORDING: [{{element}}; {{length}}] = [{{values}}];