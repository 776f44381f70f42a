//! From a detector's outputs to boxes.
//!
//! The threshold is turned into the output's own integers first, so a cell with nothing in it costs
//! one comparison. Floats are computed only for the others.
//!
//! ```
//! use dunnock::{Affine, DType, Quantization, TensorInfo, View, boxes};
//! # const OUTPUT: TensorInfo = TensorInfo::new("", DType::Int8, &[1, 2, 2, 2])
//! #     .quantized(Quantization::PerTensor(Affine::new(1.0 / 256.0, -128)));
//! # let grid = &[127i8, -128, -64, 64, 127, -128, 127, -128];
//!
//! let found = boxes::fomo::<8, _>(View::new(&OUTPUT, grid)?, 0.5)?;
//! assert_eq!((found[0].class, found[0].score, found[0].centre()), (1, 0.75, [0.75, 0.25]));
//! # Ok::<(), dunnock::Fault>(())
//! ```

mod fomo;
mod select;
mod values;
mod yolo;

pub use fomo::fomo;
pub use values::Score;
pub use yolo::{Head, Layout, Yolo};

/// Something that was found. Its edges are fractions of the input's width and height, and a YOLO's
/// may lie outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs)]
pub struct Detection {
    /// The index among the model's classes. FOMO's start at 1, after the background.
    pub class: usize,
    /// The confidence, from 0 to 1.
    pub score: f32,
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Detection {
    /// Across and down.
    pub fn centre(&self) -> [f32; 2] {
        [0.5 * (self.left + self.right), 0.5 * (self.top + self.bottom)]
    }

    /// The area that both cover, over that which either does.
    pub fn overlap(&self, other: &Self) -> f32 {
        let width = self.right.min(other.right) - self.left.max(other.left);
        let height = self.bottom.min(other.bottom) - self.top.max(other.top);
        if width <= 0.0 || height <= 0.0 {
            return 0.0;
        }
        width * height / (self.area() + other.area() - width * height)
    }

    fn area(&self) -> f32 {
        (self.right - self.left) * (self.bottom - self.top)
    }
}
