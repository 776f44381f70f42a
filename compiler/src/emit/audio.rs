//! The `FrontEnd`, the `Listener` and the `DETECTOR` of a generated module.

use super::ports::{OUTPUTS, Ports};
use super::wrap::wrap;
use crate::audio::Detector;
use crate::program::{Audio, Encoding, Program};
use crate::task::{element, plain};

/// The structs with their tables. It is empty for a program without a front end.
pub fn source(program: &Program, outputs: &Ports<'_>) -> String {
    let Some(audio) = &program.audio else { return String::new() };
    let (front_end, element) = (audio.front_end(), element(program.inputs[0].dtype));
    let (sample_rate, hop, (path, value, _)) =
        (front_end.sample_rate, front_end.hop, audio.kernel.source());
    let (state, scratch, aligned) = (
        audio.kernel.state_bytes() / 4,
        audio.kernel.scratch_bytes() / 4,
        program.target.strict_align,
    );
    let (kernel, set_gain) = match front_end.is_micro() {
        true => ("&FRONT_END", ""),
        false => (
            "&kernels::signal::Mel { gain: self.0.gain().unwrap_or(FRONT_END.gain), ..FRONT_END }",
            "
    /// Replaces the file's `gain`, from the next frame on.
    pub fn set_gain(&mut self, gain: f32) {
        self.0.0.set_gain(gain);
    }
",
        ),
    };
    let (convert, table) =
        (conversion(audio, &element), wrap(&format!("static FRONT_END: {path} = {value};"), 0));
    let listener = program.stream.as_ref().map(|_| listener(outputs, set_gain)).unwrap_or_default();
    format!(
        r#"/// The samples that the front end expects in a second.
pub const SAMPLE_RATE: u32 = {sample_rate};
/// The samples from one frame of features to the next.
pub const FRAME_HOP: usize = {hop};

/// Turns samples into frames of the model's input.
#[derive(Clone, Debug)]
pub struct FrontEnd(Framer, [u32; {scratch}]);
generated::format_as!(FrontEnd, |_| "FrontEnd");

impl FrontEnd {{
    /// The front end at the start of a stream.
    #[must_use]
    pub const fn new() -> Self {{
        Self(Framer(generated::Samples::new()), [0; _])
    }}

    /// Starts a new stream, in place.
    pub fn reset(&mut self) {{
        self.0.0.clear();
    }}
{set_gain}
    /// Takes in any number of samples, and calls `each` with every frame that they complete.
    pub fn push(
        &mut self,
        mut samples: &[i16],
        mut each: impl FnMut(&[{element}; FRAME_LENGTH]),
    ) -> Result<(), Fault> {{
        while let Some(frame) = self.0.next(&mut self.1, &mut samples)? {{
            each(&frame);
        }}
        Ok(())
    }}
}}

impl Default for FrontEnd {{
    fn default() -> Self {{
        Self::new()
    }}
}}
{listener}
#[derive(Clone, Debug)]
struct Framer(generated::Samples<{state}>);

impl Framer {{
    /// Takes `samples` off until they complete a frame.
    #[allow(clippy::redundant_closure)]
    fn next(&mut self, scratch: &mut [u32], samples: &mut &[i16]) -> Result<Option<[{element}; FRAME_LENGTH]>, Fault> {{
        let kernel = {kernel};
        self.0.next::<{aligned}, _, _, _>(kernel, scratch, samples, |feature| {convert})
    }}
}}

{table}"#
    )
}

fn listener(outputs: &Ports<'_>, set_gain: &str) -> String {
    let output = outputs.type_of(&OUTPUTS, "'_");
    format!(
        r#"
/// The front end and the [`Stream`] together. Both work in the arena.
#[derive(Clone, Debug)]
pub struct Listener(Framer, Stream);
generated::format_as!(Listener, |_| "Listener");

impl Listener {{
    /// A listener that has heard nothing.
    #[must_use]
    pub const fn new() -> Self {{
        Self(Framer(generated::Samples::new()), Stream::new())
    }}

    /// Forgets every sample, in place.
    pub fn reset(&mut self) {{
        self.0.0.clear();
        self.1.reset();
    }}
{set_gain}
    /// Takes in any number of samples, and calls `each` with the output of every window that they complete.
    pub fn push<const N: usize>(
        &mut self,
        arena: &mut Arena<N>,
        mut samples: &[i16],
        mut each: impl FnMut({output}),
    ) -> Result<(), Fault> {{
        let arena = generated::claim::<Model, N>(arena);
        while self.advance(arena, &mut samples)? {{
            each(<Model as ::dunnock::Model>::outputs(arena)?);
        }}
        Ok(())
    }}

    /// Takes `samples` off until the arena has an output, and says whether it does.
    #[doc(hidden)]
    pub fn advance(&mut self, arena: &mut [u8], samples: &mut &[i16]) -> Result<bool, Fault> {{
        while let Some(frame) = self.0.next(generated::words(arena), samples)? {{
            if self.1.advance(arena, &frame)? {{
                return Ok(true);
            }}
        }}
        Ok(false)
    }}
}}

impl Default for Listener {{
    fn default() -> Self {{
        Self::new()
    }}
}}
"#
    )
}

/// The expression that turns a `feature` into an `element` of the input.
fn conversion(audio: &Audio, element: &str) -> String {
    match audio.encoding {
        Encoding::Real => "feature".into(),
        Encoding::Quantized(_, affine) => {
            format!(
                "{}.quantize(feature).clamp({element}::MIN.into(), {element}::MAX.into()) as {element}",
                plain(&affine)
            )
        }
        Encoding::MicroInt8 => "kernels::signal::micro_to_int8(feature)".into(),
        Encoding::MicroReal => format!("feature as f32 / {:?}", Encoding::MICRO_UNIT),
    }
}

/// The constant, or why the manifest does not fit the program.
pub fn detector(
    &Detector { window, threshold, frame_step }: &Detector,
    program: &Program,
) -> Result<String, String> {
    let stream = program
        .stream
        .as_ref()
        .ok_or("a detector takes the scores of a stream. Call `Build::stream` too")?;
    let own_step = program
        .audio
        .as_ref()
        .map(Audio::front_end)
        .map(|it| 1000.0 * it.hop as f64 / f64::from(it.sample_rate));
    if let Some((wanted, own)) =
        frame_step.zip(own_step).filter(|(wanted, own)| (wanted - own).abs() > 0.01)
    {
        return Err(format!(
            "the model takes a frame every {wanted} ms, and the front end gives one every {own} ms. Change its `hop`"
        ));
    }
    Ok(format!(
        "/// A detector with the manifest's settings.\n\
         pub const DETECTOR: ::dunnock::Detector<{window}> = ::dunnock::Detector::new({threshold:?}, {});\n",
        Detector::hold_off(stream.hop)
    ))
}
