//! PNG and JPEG files: one sample each.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use dunnock_core::TensorInfo;
use image::imageops::FilterType;
use image::{DynamicImage, GenericImageView, ImageDecoder, ImageFormat, ImageReader, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::array::Number;
use crate::text::affine;

/// Parses `--pixel-range`.
pub fn parse_range(text: &str) -> Result<(f64, f64), &'static str> {
    let end = |end: &str| end.trim().parse().ok().filter(|end: &f64| end.is_finite());
    let ends = text.split_once("..").and_then(|(black, white)| end(black).zip(end(white)));
    ends.ok_or("write the values of black and white as in 0..1 or -1..1")
}

/// The picture at the tensor's size, as real values from `range.0` for black to `range.1` for white.
pub fn parse(
    file: &[u8],
    tensor: &TensorInfo,
    range: Option<(f64, f64)>,
    notes: &mut Vec<String>,
) -> Result<Vec<Number>> {
    let (height, width, channels, planar) = match *tensor.shape {
        [1, height, width, channels @ (1 | 3)] => (height, width, channels, false),
        [1, channels @ (1 | 3), height, width] => (height, width, channels, true),
        [1, height, width] | [height @ (2..), width] => (height, width, 1, false),
        [height, width, channels @ (1 | 3)] => (height, width, channels, false),
        _ => bail!("a picture needs an input of shape [1, height, width, 1 or 3]"),
    };
    let mut picture = decode(file).context("it is not a whole PNG or JPEG picture")?;
    if picture.has_alpha() && picture.pixels().any(|(.., pixel)| pixel[3] != u8::MAX) {
        notes.push("ignored its transparency".into());
    }
    let (from_width, from_height) = (picture.width(), picture.height());
    if (from_width as usize, from_height as usize) != (width, height) {
        picture = picture.resize_exact(width as u32, height as u32, FilterType::Triangle);
        notes.push(format!(
            "resized {from_width}x{from_height} to {width}x{height} (bilinear, without cropping)"
        ));
    }
    let (black, white) = range.unwrap_or_else(|| default_range(tensor));
    let (pixels, colour) = match channels {
        1 => (picture.into_luma8().into_raw(), "grey"),
        _ => (picture.into_rgb8().into_raw(), "RGB"),
    };
    notes.push(format!(
        "scaled {colour} pixels 0..255 to {}..{}; `--pixel-range` changes that",
        black as f32, white as f32
    ));

    let plane = height * width;
    let real = |index: usize| {
        let source = if planar { index % plane * channels + index / plane } else { index };
        Number::Real(black + (white - black) * f64::from(pixels[source]) / 255.0)
    };
    Ok((0..pixels.len()).map(real).collect())
}

fn decode(file: &[u8]) -> Result<DynamicImage> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let format = reader.format();
    let mut decoder = reader.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    if format == Some(ImageFormat::Jpeg) {
        // `image` has no strict mode, and fills in whatever a JPEG file lacks.
        let strict = DecoderOptions::default().set_strict_mode(true);
        JpegDecoder::new_with_options(Cursor::new(file), strict).decode()?;
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// An 8-bit input was calibrated on the range of its training pictures, so pixels fill it.
fn default_range(tensor: &TensorInfo) -> (f64, f64) {
    match (tensor.dtype.integer_range(), affine(tensor)) {
        (Some((least, greatest)), Some(affine)) if tensor.dtype.bits() == 8 => {
            let real = |end: i64| f64::from(affine.dequantize(end as i32));
            (real(least), real(greatest))
        }
        (Some((least, _)), None) if tensor.dtype.bits() == 8 => {
            (least as f64, least as f64 + 255.0)
        }
        (Some(_), None) => (0.0, 255.0),
        _ => (0.0, 1.0),
    }
}
