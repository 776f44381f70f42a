//! Picture files: one sample each.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use image::imageops::FilterType;
use image::{
    DynamicImage, GenericImageView, GrayImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader,
    Limits, Luma, RgbImage,
};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::pixels::Layout;

pub const EXTENSIONS: [&str; 11] =
    ["png", "jpg", "jpeg", "jpe", "jfif", "bmp", "webp", "pgm", "ppm", "pbm", "pnm"];

/// A picture's values in a tensor's order.
pub struct Levels {
    pub levels: Vec<u16>,
    /// 255 or 65535.
    pub white: u16,
}

/// The picture at the size, and with the channels, of a tensor of `shape`.
pub fn parse(file: &[u8], shape: &[usize], notes: &mut Vec<String>) -> Result<Levels> {
    let layout @ Layout { height, width, channels, .. } = Layout::of(shape)
        .context("a picture needs an input of shape [1, height, width, 1 or 3]")?;
    let picture = opaque(file, notes)?;
    let is_deep = picture.color().bytes_per_pixel() > picture.color().channel_count();
    let mut picture = convert(picture, channels, is_deep);
    let (from_width, from_height) = picture.dimensions();
    if (from_width as usize, from_height as usize) != (width, height) {
        picture = picture.resize_exact(width as u32, height as u32, FilterType::Triangle);
        notes.push(format!(
            "resized {from_width}x{from_height} to {width}x{height} (bilinear, without cropping)"
        ));
    }

    let bytes = picture.as_bytes();
    let level = |index| {
        let (pixel, channel) = layout.locate(index);
        let at = pixel * channels + channel;
        if is_deep { u16::from_ne_bytes(bytes.as_chunks().0[at]) } else { bytes[at].into() }
    };
    let levels = (0..height * width * channels).map(level).collect();
    Ok(Levels { levels, white: if is_deep { u16::MAX } else { u8::MAX.into() } })
}

/// The picture at its own size, with a byte each of red, green and blue.
pub fn colours(file: &[u8], notes: &mut Vec<String>) -> Result<RgbImage> {
    Ok(opaque(file, notes)?.into_rgb8())
}

fn opaque(file: &[u8], notes: &mut Vec<String>) -> Result<DynamicImage> {
    let picture = decode(file).context("it is not a whole PNG, JPEG, BMP, WebP or PGM picture")?;
    if picture.has_alpha() && picture.pixels().any(|(.., pixel)| pixel[3] != u8::MAX) {
        let first = picture.get_pixel(0, 0);
        ensure!(
            picture.pixels().any(|(.., pixel)| pixel.0[..3] != first.0[..3]),
            "it has one colour, and only its transparency draws anything; save it on a background"
        );
        notes.push("ignored its transparency".into());
    }
    Ok(picture)
}

/// Grey or RGB, at the picture's own depth.
fn convert(picture: DynamicImage, channels: usize, is_deep: bool) -> DynamicImage {
    let (width, height) = picture.dimensions();
    match (channels, is_deep) {
        (1, false) => {
            let colours = picture.into_rgb8();
            GrayImage::from_fn(width, height, |x, y| Luma([grey(colours[(x, y)].0) as u8])).into()
        }
        (1, true) => {
            let colours = picture.into_rgb16();
            ImageBuffer::from_fn(width, height, |x, y| Luma([grey(colours[(x, y)].0)])).into()
        }
        (_, false) => picture.into_rgb8().into(),
        (_, true) => picture.into_rgb16().into(),
    }
}

/// Rec. 601, rounded as Pillow rounds it. `image` has only Rec. 709, which models are not trained on.
pub fn grey(colour: [impl Into<u32>; 3]) -> u16 {
    let [red, green, blue] = colour.map(Into::into);
    ((19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16) as u16
}

fn decode(file: &[u8]) -> Result<DynamicImage> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let format = reader.format();
    let mut decoder = reader.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    if format == Some(ImageFormat::Jpeg) {
        check_jpeg(file)?;
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// `image` fills in whatever pixels a JPEG file lacks, so they get a strict reading first. The
/// headers do not, as cameras leave stray bytes between them.
fn check_jpeg(file: &[u8]) -> Result<()> {
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let read_headers = |bytes| {
        let mut decoder =
            JpegDecoder::new_with_options(Cursor::new(bytes), options.set_strict_mode(false));
        decoder.decode_headers().map(|()| decoder)
    };
    // Some omit the final marker too. Only in a progressive file does that hide missing data.
    let ended = [file, &END_OF_IMAGE].concat();
    let is_progressive = read_headers(file)?.info().is_some_and(|info| info.sof.is_progressive());
    let mut decoder = read_headers(if is_progressive { file } else { &ended })?;
    decoder.set_options(decoder.options().set_strict_mode(true));
    decoder.decode()?;
    Ok(())
}
