//! Boxes on the picture that they were found in.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result};
use dunnock::boxes::Detection;
use image::{ImageFormat, Rgb};

use crate::input::Scene;

/// Classes take these in turn. They stay apart for most kinds of colour blindness.
const COLOURS: [[u8; 3]; 6] =
    [[230, 159, 0], [86, 180, 233], [240, 228, 66], [0, 158, 115], [213, 94, 0], [204, 121, 167]];

/// The file for `path`, whose extension says its format.
pub fn outline(
    Scene { mut picture, window }: Scene,
    found: &[Detection],
    path: &Path,
) -> Result<Vec<u8>> {
    let size = [picture.width(), picture.height()];
    let thickness = 1 + size[0].min(size[1]) / 300;
    let pixel = |axis: usize, fraction: f32| {
        let at = (window[axis] + fraction * window[axis + 2]) * size[axis] as f32;
        (at.round() as u32).min(size[axis])
    };
    // The best box goes on top.
    for found in found.iter().rev() {
        let (columns, rows) = (
            pixel(0, found.left)..pixel(0, found.right),
            pixel(1, found.top)..pixel(1, found.bottom),
        );
        let is_near = |at: u32, span: &std::ops::Range<u32>| {
            at - span.start < thickness || span.end - at <= thickness
        };
        for y in rows.clone() {
            for x in columns.clone().filter(|&x| is_near(y, &rows) || is_near(x, &columns)) {
                picture[(x, y)] = Rgb(COLOURS[found.class % COLOURS.len()]);
            }
        }
    }
    let mut file = Cursor::new(Vec::new());
    let written =
        ImageFormat::from_path(path).and_then(|format| picture.write_to(&mut file, format));
    written.with_context(|| {
        format!("cannot draw to {}; end its name in .png or .jpg", path.display())
    })?;
    Ok(file.into_inner())
}
