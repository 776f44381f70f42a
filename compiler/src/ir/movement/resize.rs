//! Images of another size. Which inputs an output lies between is worked out in TFLM's arithmetic.

use dunnock_core::DType;

use crate::base::Problem;
use crate::ir::{ANY_TYPE, Rules, Shape, Site};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resize {
    /// The output's height and width.
    pub size: [usize; 2],
    /// Whether it interpolates, or takes the nearest pixel.
    pub bilinear: bool,
    pub align_corners: bool,
    pub half_pixel: bool,
}

impl Resize {
    pub const BILINEAR_TYPES: &[DType] = &[DType::Int8, DType::Int16, DType::Float32];
    /// The steps in a cell, for [`fixed_position`](Self::fixed_position).
    pub const ONE: i64 = 1024;

    /// The input cells that pass for so many output cells.
    fn ratio(&self, input: usize, output: usize) -> (usize, usize) {
        if self.align_corners && output > 1 { (input - 1, output - 1) } else { (input, output) }
    }

    /// Where output cell `index` lies in the input, before any shift back by half a pixel.
    pub fn position(&self, index: usize, input: usize, output: usize) -> f32 {
        let (above, below) = self.ratio(input, output);
        (index as f32 + if self.half_pixel { 0.5 } else { 0.0 }) * (above as f32 / below as f32)
    }

    /// Where integers are interpolated for that cell, after the shift.
    pub fn fixed_position(&self, index: usize, input: usize, output: usize) -> i64 {
        let (above, below) = self.ratio(input, output);
        let step = (Self::ONE * above as i64 + below as i64 / 2) / below as i64;
        index as i64 * step + if self.half_pixel { step / 2 - Self::ONE / 2 } else { 0 }
    }
}

impl Rules for Resize {
    fn types(&self) -> &'static [DType] {
        if self.bilinear { Self::BILINEAR_TYPES } else { ANY_TYPE }
    }

    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let [batch, height, width, channels] = site.input(0).dimensions()?;
        if height == 0 || width == 0 {
            return Err(Problem::malformed("the image is empty").on(site.input(0)));
        }
        Ok(vec![vec![batch, self.size[0], self.size[1], channels]])
    }
}
