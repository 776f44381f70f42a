//! From a camera's lines to a model's input: cropped, scaled and quantized, with no frame buffer.
//!
//! ```
//! use dunnock::pixels::{Camera, Nearest, Rgb565Be, Scaler};
//! # use dunnock::{Affine, DType, Quantization, TensorInfo};
//! # const INPUT: TensorInfo = TensorInfo::new("", DType::Int8, &[1, 96, 96, 3])
//! #     .quantized(Quantization::PerTensor(Affine::new(1.0 / 255.0, -128)));
//!
//! const CAMERA: Camera<Rgb565Be> = Camera::new(320, 240).centred();
//! // The model was trained with black at 0 and white at 1.
//! let mut scaler = dunnock::checked!(Scaler::new(CAMERA, Nearest, &INPUT, &[(0.0, 1.0)]));
//!
//! let mut input = [0i8; 96 * 96 * 3];
//! for _ in 0..240 {
//!     scaler.push(&[0xFF; 2 * 320], &mut input)?;
//! }
//! assert_eq!(input, [127; _]);
//! # Ok::<(), dunnock::Fault>(())
//! ```

mod camera;
mod filter;
mod format;
mod levels;
mod pixel;

use core::fmt;
use core::marker::PhantomData;

pub use camera::Camera;
use dunnock_core::{Fault, Mismatch, TensorInfo};
use filter::Axis;
pub use filter::{Area, Bilinear, Filter, Nearest};
pub use format::{Format, Grey, Rgb565Be, Rgb565Le, Rgb888, Yuyv};
pub use levels::Byte;
use levels::Levels;

use crate::observe::Observer;
use crate::{ByRows, Inference};

/// Where rows go: an [`Inference`] that takes them [as they come](ByRows), or a whole input.
pub trait Sink<T> {
    /// Lets `write` fill the row with this `index`, which is `length` values long.
    fn put(
        &mut self,
        index: usize,
        length: usize,
        write: impl FnOnce(&mut [T]) -> Result<(), Fault>,
    ) -> Result<(), Fault>;
}

impl<T> Sink<T> for [T] {
    fn put(
        &mut self,
        index: usize,
        length: usize,
        write: impl FnOnce(&mut [T]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        write(dunnock_kernels::base::part_mut(self, index.wrapping_mul(length), length)?)
    }
}

impl<T, const N: usize> Sink<T> for [T; N] {
    fn put(
        &mut self,
        index: usize,
        length: usize,
        write: impl FnOnce(&mut [T]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.as_mut_slice().put(index, length, write)
    }
}

impl<M: ByRows, O: Observer> Sink<M::Value> for Inference<'_, '_, M, O> {
    fn put(
        &mut self,
        index: usize,
        length: usize,
        write: impl FnOnce(&mut [M::Value]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if index != M::ROWS.wrapping_sub(self.missing_rows()) {
            return Err(Fault::Sequence);
        }
        write(Some(self.row()?.as_mut()).filter(|row| row.len() == length).ok_or(Fault::Shape)?)?;
        self.commit_row()
    }
}

/// Turns the lines of a [`Camera`] into the rows of an int8 or uint8 input, through a [`Filter`].
///
/// Made with [`checked!`](crate::checked), it links no floating-point code.
#[derive(Clone)]
pub struct Scaler<F, K, T> {
    camera: Camera<F>,
    filter: K,
    plan: Plan,
    /// The next line of the camera, and the next row of the input.
    line: usize,
    row: usize,
    value: PhantomData<T>,
}

/// What filters need to know.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The first column and the first line of the crop.
    origin: [usize; 2],
    columns: Axis,
    rows: Axis,
    is_grey: bool,
    levels: [Levels; 3],
}

impl Plan {
    const fn row_length(&self) -> usize {
        self.columns.to.wrapping_mul(if self.is_grey { 1 } else { 3 })
    }
}

impl<F: Format, K: Filter, T: Byte> Scaler<F, K, T> {
    /// A scaler for `input`, whose shape is `[1, height, width, 1 or 3]`. `ranges` has the real values
    /// of black and white in training: one pair, or one each for red, green and blue.
    pub const fn new(
        camera: Camera<F>,
        filter: K,
        input: &TensorInfo<'_>,
        ranges: &[(f32, f32)],
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(camera, filter, input, ranges))
    }

    #[doc(hidden)]
    pub const fn explain_new(
        camera: Camera<F>,
        filter: K,
        input: &TensorInfo<'_>,
        ranges: &[(f32, f32)],
    ) -> Result<Self, Mismatch> {
        let (height, width, is_grey) = match *input.shape {
            [1, height, width, 3] | [height, width, 3] => (height, width, false),
            [1, height, width, 1] | [1, 1, height, width] => (height, width, true),
            [1, height, width] | [height, width, 1] | [height, width] => (height, width, true),
            _ => return Err(Mismatch(Fault::Shape, "the input is not [1, height, width, 1 or 3]")),
        };
        if input.dtype as u8 != T::DTYPE as u8 {
            let why = "the input is not of the scaler's type; a float one needs `integer_io`";
            return Err(Mismatch(Fault::Type, why));
        }
        let levels = match Levels::of_each(input, ranges, is_grey) {
            Ok(levels) => levels,
            Err(mismatch) => return Err(mismatch),
        };
        let [left, top, columns, lines] = match camera.window(width, height) {
            Ok(window) => window,
            Err(mismatch) => return Err(mismatch),
        };
        let (columns, rows) = (Axis::new(columns, width), Axis::new(lines, height));
        let plan = Plan { origin: [left, top], columns, rows, is_grey, levels };
        if plan.row_length() > K::CAPACITY {
            return Err(Mismatch(Fault::Buffer, "the filter is shorter than a row of the input"));
        }
        Ok(Self { camera, filter, plan, line: 0, row: 0, value: PhantomData })
    }

    /// Takes the camera's next line, and puts the rows that it completes into `sink`. After a
    /// frame's last line the next frame starts. After a fault, [`reset`](Self::reset) it.
    pub fn push(&mut self, line: &[u8], sink: &mut (impl Sink<T> + ?Sized)) -> Result<(), Fault> {
        if line.len() != self.camera.line_bytes() {
            return Err(Fault::Buffer);
        }
        let (plan, filter) = (&self.plan, &mut self.filter);
        let index = self.line.wrapping_sub(plan.origin[1]);
        if index < plan.rows.from {
            while self.row < plan.rows.to && K::last_line(plan.rows, self.row) <= index {
                sink.put(self.row, plan.row_length(), |values| match plan.is_grey {
                    true => filter.finish::<F, T, 1>(plan, line, index, self.row, values),
                    false => filter.finish::<F, T, 3>(plan, line, index, self.row, values),
                })?;
                self.row = self.row.wrapping_add(1);
            }
            match plan.is_grey {
                _ if self.row == plan.rows.to => {}
                true => filter.keep::<F, 1>(plan, line, index, self.row)?,
                false => filter.keep::<F, 3>(plan, line, index, self.row)?,
            }
        }
        self.line = self.line.wrapping_add(1);
        if self.line == self.camera.height {
            self.reset();
        }
        Ok(())
    }

    /// Makes the next line the first of a frame, as at the camera's vertical sync.
    pub fn reset(&mut self) {
        (self.line, self.row) = (0, 0);
    }

    /// The part of the camera's frame that the model sees: left, top, width and height, in pixels.
    pub const fn window(&self) -> [usize; 4] {
        let Plan { origin: [left, top], columns, rows, .. } = self.plan;
        [left, top, columns.from, rows.from]
    }
}

impl<F: Copy, K: Copy, T: Copy> Copy for Scaler<F, K, T> {}

impl<F, K, T> fmt::Debug for Scaler<F, K, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scaler").field("line", &self.line).finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl<F, K, T> defmt::Format for Scaler<F, K, T> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Scaler {{ line: {=usize}, .. }}", self.line);
    }
}
