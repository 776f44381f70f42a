//! How sensors lay their pixels out.

use super::pixel::{Pixel, WHITE};

/// The layout of a line. Firmware links only the one that it names.
pub trait Format: Copy {
    /// The size of a pixel.
    const BYTES: usize;
    /// The pixels that share their colour.
    #[doc(hidden)]
    const GROUP: usize = 1;

    /// Red, green and blue of the pixel in column `x`, up to about `WHITE`.
    #[doc(hidden)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]>;

    /// Its brightness, by Rec. 601 as in Pillow and TensorFlow.
    #[doc(hidden)]
    #[inline(always)]
    fn grey(line: &[u8], x: usize) -> Option<u32> {
        let [red, green, blue] = Self::colour(line, x)?;
        Some((19595 * red + 38470 * green + 7471 * blue) >> 16)
    }
}

/// A pixel as an input with 1 or 3 channels has it.
#[inline(always)]
pub fn read<F: Format, const CHANNELS: usize>(line: &[u8], x: usize) -> Option<Pixel> {
    Some(if CHANNELS == 1 { Pixel::grey(F::grey(line, x)?) } else { Pixel(F::colour(line, x)?) })
}

/// Five bits of red, six of green and five of blue, the byte with red first. Most sensors and displays send this.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rgb565Be;

/// The same with the byte with blue first, as a `u16` lies in memory.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rgb565Le;

/// A byte each of red, green and blue.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rgb888;

/// A byte of brightness.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grey;

/// Y, U, Y and V for each two pixels, over the full range from 0 to 255 as in JPEG.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Yuyv;

#[inline(always)]
fn unpack(pixel: u16) -> [u32; 3] {
    const FIVE: u32 = (WHITE + 15) / 31;
    const SIX: u32 = (WHITE + 31) / 63;
    let pixel = u32::from(pixel);
    [(pixel >> 11) * FIVE, (pixel >> 5 & 63) * SIX, (pixel & 31) * FIVE]
}

impl Format for Rgb565Be {
    const BYTES: usize = 2;

    #[inline(always)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]> {
        Some(unpack(u16::from_be_bytes(*line.as_chunks().0.get(x)?)))
    }
}

impl Format for Rgb565Le {
    const BYTES: usize = 2;

    #[inline(always)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]> {
        Some(unpack(u16::from_le_bytes(*line.as_chunks().0.get(x)?)))
    }
}

impl Format for Rgb888 {
    const BYTES: usize = 3;

    #[inline(always)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]> {
        let &[red, green, blue] = line.as_chunks().0.get(x)?;
        Some([u32::from(red) << 8, u32::from(green) << 8, u32::from(blue) << 8])
    }
}

impl Format for Grey {
    const BYTES: usize = 1;

    #[inline(always)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]> {
        Some(Pixel::grey(Self::grey(line, x)?).0)
    }

    #[inline(always)]
    fn grey(line: &[u8], x: usize) -> Option<u32> {
        Some(u32::from(*line.get(x)?) << 8)
    }
}

impl Format for Yuyv {
    const BYTES: usize = 2;
    const GROUP: usize = 2;

    #[inline(always)]
    fn colour(line: &[u8], x: usize) -> Option<[u32; 3]> {
        let &[_, u, _, v] = line.as_chunks().0.get(x / 2)?;
        let (y, u, v) = (Self::grey(line, x)? as i32, i32::from(u) - 128, i32::from(v) - 128);
        // JFIF's 1.402, 0.344136, 0.714136 and 1.772, times 65536.
        let level = |offset: i32| (y + (offset >> 8)).clamp(0, WHITE as i32) as u32;
        Some([level(91881 * v), level(-22554 * u - 46802 * v), level(116130 * u)])
    }

    #[inline(always)]
    fn grey(line: &[u8], x: usize) -> Option<u32> {
        let &[y, _] = line.as_chunks().0.get(x)?;
        Some(u32::from(y) << 8)
    }
}
