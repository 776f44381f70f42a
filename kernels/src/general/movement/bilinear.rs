use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut, part};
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
    /// The element type.
    pub element: PhantomData<T>,
}

impl<T: Blend> Layer for Bilinear<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, columns) = (operands.input::<T>(0)?, operands.input::<Neighbours>(2)?);
        let rows = part(operands.input::<Neighbours>(1)?, band.start, band.len())?;
        let mut output = operands.output::<T>(0)?;
        let origin = self.source.span(&band).start.checked_div(size_of::<T>()).unwrap_or(0);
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
