use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands, keep_rolled};

/// Sums each channel of an int8 image into an `i32`: the first half of a spatial MEAN or a global
/// average pool.
///
/// Units are input pixels, and bands must run in order. The output is passed whole, and holds the
/// sums between bands.
#[derive(Clone, Copy, Debug)]
pub struct ChannelSums {}

/// The most unsigned bytes whose sum is sure to fit a halfword.
const PIXELS_PER_PASS: usize = 257;

impl Layer for ChannelSums {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let sums = operands.output::<i32>(0)?;
        if band.start == 0 {
            for sum in &mut *sums {
                keep_rolled();
                *sum = 0;
            }
        }
        match (operands.input::<u32>(0), sums.as_chunks_mut()) {
            (Ok(words), (fours, [])) => add_words(words, band.len(), fours),
            _ => add_bytes(operands.input(0)?, sums),
        }
        Ok(())
    }
}

/// Sums four channels at a time, as unsigned bytes in the halves of two words.
fn add_words(mut words: &[u32], mut pixels: usize, sums: &mut [[i32; 4]]) {
    const ALTERNATE_BYTES: u32 = 0x00FF_00FF;
    let stride = sums.len();
    while pixels != 0 {
        let count = pixels.min(PIXELS_PER_PASS);
        let Some(pass) = words.split_off(..count.wrapping_mul(stride)) else { return };
        for (mut index, sums) in sums.iter_mut().enumerate() {
            let (mut even, mut odd) = (0u32, 0u32);
            while let Some(word) = pass.get(index) {
                let unsigned = u32::from_le(*word) ^ 0x8080_8080;
                even = even.wrapping_add(unsigned & ALTERNATE_BYTES);
                odd = odd.wrapping_add(unsigned >> 8 & ALTERNATE_BYTES);
                index = index.wrapping_add(stride);
            }
            let lanes = [even & 0xFFFF, odd & 0xFFFF, even >> 16, odd >> 16];
            for (sum, lane) in sums.iter_mut().zip(lanes) {
                *sum = sum.wrapping_add(lane as i32).wrapping_sub((count as i32) << 7);
            }
        }
        pixels = pixels.wrapping_sub(count);
    }
}

fn add_bytes(bytes: &[i8], sums: &mut [i32]) {
    let stride = sums.len();
    for (mut index, sum) in sums.iter_mut().enumerate() {
        while let Some(&byte) = bytes.get(index) {
            *sum = sum.wrapping_add(byte.into());
            index = index.wrapping_add(stride);
        }
    }
}
