use core::marker::PhantomData;

use dunnock_core::{Fault, Mismatch};

use super::Format;

/// The longest side of a frame or of an input, which keeps the filters' sums within 32 bits.
const LONGEST_SIDE: usize = 8192;

/// The frames that a sensor gives, and the part of them that the model is to see. By default that is
/// all, stretched to the input's shape.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Camera<F> {
    width: usize,
    pub(super) height: usize,
    crop: [usize; 4],
    is_centred: bool,
    format: PhantomData<F>,
}

impl<F: Format> Camera<F> {
    /// Frames of so many pixels.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height, crop: [0, 0, width, height], is_centred: false, format: PhantomData }
    }

    /// Keeps only this rectangle.
    pub const fn crop(self, left: usize, top: usize, width: usize, height: usize) -> Self {
        Self { crop: [left, top, width, height], ..self }
    }

    /// Keeps the largest middle part that has the input's proportions, so that nothing is stretched.
    pub const fn centred(self) -> Self {
        Self { is_centred: true, ..self }
    }

    /// The size of a line.
    pub const fn line_bytes(&self) -> usize {
        self.width.wrapping_mul(F::BYTES)
    }

    /// The crop for an input of this size.
    pub(super) const fn window(&self, columns: usize, rows: usize) -> Result<[usize; 4], Mismatch> {
        let [left, top, width, height] = self.crop;
        if !(is_side(self.width) && is_side(self.height) && is_side(columns) && is_side(rows)) {
            return Err(Mismatch(
                Fault::Shape,
                "a side of the frame or the input is not 1 to 8192",
            ));
        }
        if !self.width.is_multiple_of(F::GROUP) {
            return Err(Mismatch(Fault::Shape, "a line of YUYV must have an even width"));
        }
        let is_inside =
            left.saturating_add(width) <= self.width && top.saturating_add(height) <= self.height;
        if !(is_inside && is_side(width) && is_side(height)) {
            return Err(Mismatch(Fault::Shape, "the crop is empty, or leaves the frame"));
        }
        if !self.is_centred {
            return Ok(self.crop);
        }
        let (across, down) = (fit(width, height, columns, rows), fit(height, width, rows, columns));
        Ok([left + (width - across) / 2, top + (height - down) / 2, across, down])
    }
}

const fn is_side(pixels: usize) -> bool {
    matches!(pixels, 1..=LONGEST_SIDE)
}

/// `other * numerator / denominator` to the nearest, within `1..=side`.
const fn fit(side: usize, other: usize, numerator: usize, denominator: usize) -> usize {
    match (other * numerator + denominator / 2).checked_div(denominator) {
        None | Some(0) => 1,
        Some(fitting) if fitting < side => fitting,
        Some(_) => side,
    }
}
