//! The `FrontEnd` struct of a generated module.

use dunnock_core::{Affine, DType};
use dunnock_kernels::signal::memory_words;

use crate::audio::{FrontEnd, Tables};
use crate::program::{Port, Program};
use crate::task::element;

/// What TFLM's and ESPHome's training divide the features of `micro` by, and the steps of their int8 inputs.
const MICRO_UNIT: f32 = 25.6;
const MICRO_SCALE: f32 = 26.0 / 256.0;

/// The struct with its tables, or why the front end does not fit the model.
pub fn source(front_end: &FrontEnd, program: &Program) -> Result<String, String> {
    let [input] = &program.inputs[..] else {
        return Err(format!(
            "a front end feeds one input, and the model has {}",
            program.inputs.len()
        ));
    };
    let FrontEnd { sample_rate, hop, features, tables, .. } = front_end;
    let frames = frames(&input.shape, *features).ok_or_else(|| {
        format!(
            "this gives frames of {features} features, which do not fill the model's input of the shape {:?} \
             with the features last. Describe the front end that it was trained with",
            input.shape
        )
    })?;
    let (convert, element) = (conversion(tables, input)?, element(input.dtype));
    let (kind, literal, words) = match tables {
        Tables::Micro(it) => ("Micro", format!("{:?}", it.kernel()), memory_words(&it.kernel())),
        Tables::Mel(it) => ("Mel", format!("{:?}", it.kernel()), memory_words(&it.kernel())),
    };
    // The kernels hold no arrays but their tables, which they borrow.
    let literal = literal.replace(": [", ": &[").replace("], [", "],\n        [");
    let (field, initial, kernel, set_gain) = match tables {
        Tables::Micro(_) => ("", "", "&front_end::KERNEL", ""),
        Tables::Mel(_) => (
            ", Option<f32>",
            ", None",
            "&kernels::signal::Mel { gain: self.1.unwrap_or(front_end::KERNEL.gain), ..front_end::KERNEL }",
            "
    /// Replaces the file's `gain`, from the next frame on.
    pub fn set_gain(&mut self, gain: f32) {
        self.1 = Some(gain);
    }
",
        ),
    };
    Ok(format!(
        "\
/// The samples that the front end expects in a second.
pub const SAMPLE_RATE: u32 = {sample_rate};
/// The samples from one frame of features to the next.
pub const FRAME_HOP: usize = {hop};
/// The features of a frame.
pub const FRAME_LENGTH: usize = {features};
/// The frames of the model's input.
pub const FRAMES: usize = {frames};

/// Turns samples into frames of the model's input.
#[derive(Clone, Debug)]
pub struct FrontEnd([u32; {words}]{field});
generated::format_as!(FrontEnd, |_| \"FrontEnd\");

impl FrontEnd {{
    /// The front end at the start of a stream.
    #[must_use]
    pub const fn new() -> Self {{
        Self([0; _]{initial})
    }}

    /// Starts a new stream, in place.
    pub fn reset(&mut self) {{
        self.0.fill(0);
    }}
{set_gain}
    /// Takes in any number of samples, and calls `each` with every frame that they complete.
    pub fn push(
        &mut self,
        samples: &[i16],
        mut each: impl FnMut(&[{element}; FRAME_LENGTH]),
    ) -> Result<(), Fault> {{
        let kernel = {kernel};
        kernels::signal::push(kernel, &mut self.0, samples, |features| {{
            let mut frame: [{element}; FRAME_LENGTH] = [::core::default::Default::default(); _];
            frame.iter_mut().zip(features).for_each(|(value, &feature)| *value = {convert});
            each(&frame);
        }})
    }}
}}

impl ::core::default::Default for FrontEnd {{
    fn default() -> Self {{
        Self::new()
    }}
}}

mod front_end {{
    use ::dunnock::generated::kernels::signal::*;

    pub static KERNEL: {kind} = {literal};
}}
"
    ))
}

/// How many frames an input holds, one after another. A flat one does not show their length.
fn frames(shape: &[usize], features: usize) -> Option<usize> {
    let axes = Vec::from_iter(shape.iter().copied().filter(|&length| length != 1));
    let elements: usize = axes.iter().product();
    let ends_in_a_frame =
        (0..=axes.len()).any(|first| axes[first..].iter().product::<usize>() == features);
    let fits = ends_in_a_frame || axes.len() == 1 && elements.is_multiple_of(features);
    fits.then_some(elements / features)
}

/// The expression that turns a `feature` into an element of the input.
fn conversion(tables: &Tables, input: &Port) -> Result<String, String> {
    let is_usual = |Affine { scale, zero_point }| {
        zero_point == -128 && (scale / MICRO_SCALE - 1.0).abs() < 0.01
    };
    let element = element(input.dtype);
    match (tables, input.dtype, input.quantization) {
        (Tables::Mel(_), DType::Float32, _) => Ok("feature".into()),
        (
            Tables::Mel(_),
            DType::Int8 | DType::Uint8 | DType::Int16,
            Some(Affine { scale, zero_point }),
        ) => Ok(format!(
            "::dunnock::Affine::new({scale:?}, {zero_point}).quantize(feature)\
             .clamp({element}::MIN.into(), {element}::MAX.into()) as {element}"
        )),
        (Tables::Mel(_), ..) => Err(format!(
            "this gives real numbers, and the model's input is {element} without a scale"
        )),
        (Tables::Micro(_), DType::Int8, Some(affine)) if is_usual(affine) => {
            Ok("kernels::signal::micro_to_int8(feature)".into())
        }
        (Tables::Micro(_), DType::Float32, _)
            if input.quantized_as.is_some_and(|(_, it)| is_usual(it)) =>
        {
            Ok(format!("feature as f32 / {MICRO_UNIT:?}"))
        }
        (Tables::Micro(_), ..) => Err(format!(
            "the model's input is not int8 from 0 to 26, so it does not show how its training scaled these \
             features. Train on features divided by {MICRO_UNIT}, and quantize the input to that range"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_lie_on_the_last_axes_or_in_a_flat_input() {
        assert_eq!(frames(&[1, 49, 10, 1], 10), Some(49));
        assert_eq!(frames(&[1, 1960], 40), Some(49));
        assert_eq!(frames(&[1, 1, 40], 40), Some(1));
        assert_eq!(frames(&[1, 40, 49], 40), None);
        assert_eq!(frames(&[1, 49, 10, 1], 49), None);
        assert_eq!(frames(&[1, 1960], 13), None);
    }
}
