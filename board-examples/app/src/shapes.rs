//! Finds discs and squares in a camera's lines, without ever holding the picture.
//!
//! The model was trained on drawn pictures only.

use dunnock::boxes::{self, Detection};
use dunnock::heapless::Vec;
use dunnock::pixels::{Area, Camera, Rgb565Be, Scaler};
use dunnock::{Arena, Fault, View};

dunnock::include_model!("shapes");

/// The size of the camera's frames.
pub const FRAME: [usize; 2] = [320, 240];
/// A line of RGB565, the byte with red first.
pub type Line = [u8; 2 * FRAME[0]];

const CAMERA: Camera<Rgb565Be> = Camera::new(FRAME[0], FRAME[1]).centred();
const SCALER: Scaler<Rgb565Be, Area<ROW_LENGTH>, i8> =
    dunnock::checked!(Scaler::new(CAMERA, Area::new(), &INPUT, &[(0.0, 1.0)]));

/// The shapes in one frame. `receive` waits for the line with a number, as a DMA transfer would.
pub fn find(
    arena: &mut Arena<ARENA_BYTES>,
    mut receive: impl FnMut(usize, &mut Line),
) -> Result<Vec<Detection, 8>, Fault> {
    let (mut model, mut scaler, mut line) = (Model::new(), SCALER, [0; _]);
    let mut inference = model.start_rows(arena)?;
    for number in 0..FRAME[1] {
        receive(number, &mut line);
        scaler.push(&line, &mut inference)?;
    }
    boxes::fomo(View::new(&OUTPUT, inference.finish()?)?, 0.5)
}

/// The middle of a box, in the camera's pixels.
pub fn position(found: &Detection) -> [usize; 2] {
    let ([left, top, width, height], [across, down]) = (SCALER.window(), found.centre());
    [left + (across * width as f32) as usize, top + (down * height as f32) as usize]
}

/// Stands in for a camera that sees a yellow disc at (115, 75) and a blue square at (205, 165).
pub fn draw(y: usize, line: &mut Line) {
    for (x, pixel) in line.as_chunks_mut().0.iter_mut().enumerate() {
        let colour = if x.abs_diff(115).pow(2) + y.abs_diff(75).pow(2) < 24 * 24 {
            0xFF08
        } else if x.abs_diff(205).max(y.abs_diff(165)) < 24 {
            0x4C1F
        } else {
            0x1082 + (y / 48) as u16
        };
        *pixel = colour.to_be_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_is_found_where_it_was_drawn() {
        let mut found = find(&mut Arena::new(), draw).unwrap();
        found.sort_unstable_by_key(|it| it.class);
        let found = found.iter().map(|it| (Label::ALL[it.class], position(it)));
        assert!(found.eq([(Label::Disc, [115, 75]), (Label::Square, [205, 165])]));
    }
}
