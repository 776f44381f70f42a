//! An audio front end that has been fitted to a model's input.

use dunnock_core::{Affine, DType};
use dunnock_kernels::signal::micro_to_int8;

use super::Port;
use crate::audio::FrontEnd;
use crate::select::FrontEndKernel;
use crate::target::Target;

/// The steps of TFLM's and ESPHome's int8 inputs.
const MICRO_SCALE: f32 = 26.0 / 256.0;

/// A program's front end.
#[derive(Clone)]
pub struct Audio {
    pub(crate) kernel: FrontEndKernel,
    /// The frames of the model's window.
    pub frames: usize,
    /// From a feature to a value of the input.
    pub encoding: Encoding,
}

/// How a feature becomes a value of a model's input.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    /// A float stays as it is.
    Real,
    /// A float becomes an integer of this type, and saturates.
    Quantized(DType, Affine),
    /// As in TFLM's and ESPHome's firmware.
    MicroInt8,
    /// Divided by [`Self::MICRO_UNIT`].
    MicroReal,
}

impl Encoding {
    /// What TFLM's and ESPHome's training divide the features of `micro` by.
    pub const MICRO_UNIT: f32 = 25.6;

    /// The bytes of a value, from those of a feature.
    pub fn apply(self, feature: [u8; 4]) -> Vec<u8> {
        let (real, whole) = (f32::from_le_bytes(feature), u32::from_le_bytes(feature));
        match self {
            Self::Real => feature.into(),
            Self::Quantized(dtype, affine) => {
                let (least, greatest) = dtype.integer_range().unwrap_or_default();
                i64::from(affine.quantize(real)).clamp(least, greatest).to_le_bytes()
                    [..dtype.bytes(1)]
                    .into()
            }
            Self::MicroInt8 => micro_to_int8(whole).to_le_bytes().into(),
            Self::MicroReal => (whole as f32 / Self::MICRO_UNIT).to_le_bytes().into(),
        }
    }

    fn of(front_end: &FrontEnd, input: &Port) -> Result<Self, String> {
        let is_usual =
            |it: Affine| it.zero_point == -128 && (it.scale / MICRO_SCALE - 1.0).abs() < 0.01;
        match (front_end.is_micro(), input.dtype, input.quantization) {
            (false, DType::Float32, _) => Ok(Self::Real),
            (false, dtype @ (DType::Int8 | DType::Uint8 | DType::Int16), Some(affine)) => {
                Ok(Self::Quantized(dtype, affine))
            }
            (false, dtype, _) => Err(format!(
                "the front end gives real numbers, and the model's input is {dtype} without a scale"
            )),
            (true, DType::Int8, Some(affine)) if is_usual(affine) => Ok(Self::MicroInt8),
            (true, DType::Float32, _) if input.quantized_as.is_some_and(|(_, it)| is_usual(it)) => {
                Ok(Self::MicroReal)
            }
            (true, ..) => Err(format!(
                "the model's input is not int8 from 0 to 26, so it does not show how its training scaled the front \
                 end's features. Train on features divided by {}, and quantize the input to that range",
                Self::MICRO_UNIT
            )),
        }
    }
}

impl Audio {
    /// Says why the front end does not fit the `inputs` of a whole window, if it does not.
    pub(crate) fn new(
        front_end: &FrontEnd,
        inputs: &[Port],
        target: Target,
    ) -> Result<Self, String> {
        let [input] = inputs else {
            return Err(format!("a front end feeds one input, and the model has {}", inputs.len()));
        };
        let frames = frames(&input.shape, front_end.features).ok_or_else(|| {
            format!(
                "the front end gives frames of {} features, which do not fill the model's input of the shape {:?} \
                 with the features last. Describe the front end that it was trained with",
                front_end.features, input.shape
            )
        })?;
        Ok(Self {
            kernel: FrontEndKernel::new(front_end, target),
            frames,
            encoding: Encoding::of(front_end, input)?,
        })
    }

    /// What its file describes.
    pub fn front_end(&self) -> &FrontEnd {
        &self.kernel.front_end
    }

    /// What it keeps from frame to frame, with a gain that is set at run time.
    pub fn state_bytes(&self) -> usize {
        self.kernel.state_bytes().next_multiple_of(8) + 8
    }
}

/// How many frames an input holds, one after another. A flat one does not show their length.
fn frames(shape: &[usize], features: usize) -> Option<usize> {
    let axes = Vec::from_iter(shape.iter().copied().filter(|&length| length != 1));
    let elements: usize = axes.iter().product();
    let ends_in_a_frame =
        (0..=axes.len()).any(|first| axes[first..].iter().product::<usize>() == features);
    let fits = ends_in_a_frame || axes.len() == 1 && elements.is_multiple_of(features);
    (fits && elements > 0).then_some(elements / features)
}
