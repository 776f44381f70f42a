use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::{Pod, try_cast_slice, try_cast_slice_mut};
use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut, from, from_mut, keep_rolled, part};
use crate::schedule::Access;

/// The two input rows or columns that an output lies between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Neighbours {
    /// The offset of the earlier one, in elements.
    pub low: u32,
    /// The offset of the later one.
    pub high: u32,
    /// The later one's share: 1024ths for integers, and the bits of an `f32` for floats.
    pub fraction: u32,
}
dunnock_core::pod!(Neighbours { low, high, fraction });

/// An element type that can be interpolated.
pub trait Blend: Pod + Sync {
    /// The value between `[top left, top right, bottom left, bottom right]`, given the
    /// [fractions](Neighbours::fraction) down and across.
    fn blend(corners: [Self; 4], down: u32, across: u32) -> Self;
}

/// The value between two others, times 1024.
#[inline(always)]
fn between(low: i32, high: i32, fraction: u32) -> i32 {
    (low << 10).wrapping_add(high.wrapping_sub(low).wrapping_mul(fraction as i32))
}

impl Blend for i8 {
    #[inline(always)]
    fn blend([a, b, c, d]: [i8; 4], down: u32, across: u32) -> i8 {
        let top = between(a.into(), b.into(), across);
        let sum = between(top, between(c.into(), d.into(), across), down);
        // Adding the sign bit sends ties away from zero.
        (sum.wrapping_add(1 << 19).wrapping_add(sum >> 31) >> 20) as i8
    }
}

impl Blend for i16 {
    #[inline(always)]
    fn blend([a, b, c, d]: [i16; 4], down: u32, across: u32) -> i16 {
        let top = between(a.into(), b.into(), across);
        let rise = between(c.into(), d.into(), across).wrapping_sub(top);
        let sum = (i64::from(top) << 10).wrapping_add(i64::from(rise).wrapping_mul(down.into()));
        (sum.wrapping_add(1 << 19).wrapping_add(sum >> 63) >> 20) as i16
    }
}

impl Blend for f32 {
    #[inline(always)]
    fn blend([a, b, c, d]: [f32; 4], down: u32, across: u32) -> f32 {
        let (down, right) = (f32::from_bits(down), f32::from_bits(across));
        let (up, left) = (1.0 - down, 1.0 - right);
        // The order of the terms decides the last bit.
        a * up * left + c * down * left + b * up * right + d * down * right
    }
}

/// A bilinear resize. Inputs are `[values, rows, columns]`, the last two as [`Neighbours`].
/// Units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Bilinear<T> {
    /// The part of the input that a band is given.
    pub source: Access,
    /// The elements in a pixel.
    pub channels: usize,
    /// Whether int8 pixels are whole words and every fraction whole sixteenths, as in enlarging by 2, 4 or 8.
    pub by_words: bool,
    /// The element type.
    pub element: PhantomData<T>,
}

impl<T: Blend> Layer for Bilinear<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, columns) = (operands.input::<T>(0)?, operands.input::<Neighbours>(2)?);
        let rows = part(operands.input::<Neighbours>(1)?, band.start, band.len())?;
        let mut output = operands.output::<T>(0)?;
        let origin = self.source.span(&band).start.checked_div(size_of::<T>()).unwrap_or(0);
        if size_of::<T>() == 1
            && self.by_words
            && let (Ok(input), Ok(mut output)) = (try_cast_slice(input), try_cast_slice_mut(output))
        {
            let words = self.channels / 4;
            for row in rows {
                let output = cut(&mut output, columns.len().wrapping_mul(words))?;
                for word in 0..words {
                    let line = |start: u32| {
                        from(input, ((start as usize).wrapping_sub(origin) / 4).wrapping_add(word))
                    };
                    let lines = [line(row.low)?, line(row.high)?];
                    blend_words(lines, row.fraction, columns, from_mut(output, word)?, words)
                        .ok_or(Fault::Buffer)?;
                }
            }
            return Ok(());
        }
        let pixel = |row: u32, column: u32| {
            part(input, (row.wrapping_add(column) as usize).wrapping_sub(origin), self.channels)
        };
        for row in rows {
            for column in columns {
                let top = pixel(row.low, column.low)?.iter().zip(pixel(row.low, column.high)?);
                let bottom = pixel(row.high, column.low)?.iter().zip(pixel(row.high, column.high)?);
                let values = cut(&mut output, self.channels)?;
                for (value, ((&a, &b), (&c, &d))) in values.iter_mut().zip(top.zip(bottom)) {
                    *value = T::blend([a, b, c, d], row.fraction, column.fraction);
                }
            }
        }
        Ok(())
    }
}

/// Four int8 channels of an output row, whose words lie a `step` apart. In sixteenths each sum fits a halfword.
#[inline(never)]
fn blend_words(
    [top, bottom]: [&[u32]; 2],
    down: u32,
    columns: &[Neighbours],
    output: &mut [u32],
    step: usize,
) -> Option<()> {
    const SIGNS: u32 = 0x8080_8080;
    const LANES: u32 = 0x00FF_00FF;
    let mix = |low: u32, high: u32, share: u32| {
        (low << 4).wrapping_add(high.wrapping_sub(low).wrapping_mul(share))
    };
    let column = |start: u32| {
        let [above, below] =
            [*top.get(start as usize / 4)? ^ SIGNS, *bottom.get(start as usize / 4)? ^ SIGNS];
        Some([
            mix(above & LANES, below & LANES, down >> 6),
            mix(above >> 8 & LANES, below >> 8 & LANES, down >> 6),
        ])
    };
    // Neighbouring outputs share their columns, so each is blended down once.
    let (mut starts, mut left, mut right, mut at) = ([u32::MAX; 2], [0; 2], [0; 2], 0usize);
    for &Neighbours { low, high, fraction } in columns {
        keep_rolled();
        if low != starts[0] {
            (starts[0], left) = (low, if low == starts[1] { right } else { column(low)? });
        }
        if high != starts[1] {
            (starts[1], right) = (high, column(high)?);
        }
        let pair = |half: usize| {
            let sums = mix(left[half], right[half], fraction >> 6);
            // A top bit is set unless its value is negative, so this too sends ties away from zero.
            sums.wrapping_add(0x007F_007F).wrapping_add(sums >> 15 & 0x0001_0001) & !LANES
        };
        *output.get_mut(at)? = (pair(0) >> 8 | pair(1)) ^ SIGNS;
        at = at.wrapping_add(step);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{Blend, Neighbours, blend_words};

    #[test]
    fn a_word_blends_as_its_bytes_do() {
        for seed in 0..200_000u64 {
            let noise = |salt: u64| {
                (seed.wrapping_add(salt << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
            };
            let (corners, [down, across]) =
                ([0, 1, 2, 3].map(noise), [seed, seed / 16].map(|it| it as u32 % 16 * 64));
            let lane = |lane: usize| {
                i8::blend(corners.map(|word| word.to_le_bytes()[lane] as i8), down, across) as u8
            };
            let (column, mut word) = (Neighbours { low: 0, high: 4, fraction: across }, [0]);
            blend_words([&corners[..2], &corners[2..]], down, &[column], &mut word, 1).unwrap();
            assert_eq!(word[0].to_le_bytes(), [0, 1, 2, 3].map(lane));
        }
    }
}
