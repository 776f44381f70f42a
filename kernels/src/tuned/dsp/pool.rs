//! Maximum and average pooling, four channels to a register.

use core::mem::take;
use core::ops::Range;

use dunnock_core::Fault;

use super::routine::routine;
use super::{Clamp, Routine, clamp, from, from_mut, span};
use crate::base::{Layer, Operands, Window, part, part_mut};
use crate::tuned::pooling::{Run, each_run};

/// A pool over at least four channels. Its units are output pixels.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    /// The geometry.
    pub window: Window,
    /// Computes the outputs.
    pub reduce: Routine<Reduce>,
    /// The activation, if it clamps more than a byte does.
    pub clamp: Option<Routine<Clamp>>,
}

impl Layer for Pool {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, output) = (operands.input(0)?, operands.output(0)?);
        let (channels, mut rest) = (self.reduce.shape.channels, &mut *output);
        each_run(&self.window, band, |Run { start, count, rows, columns }| {
            let input = from(input, start.wrapping_mul(channels));
            self.reduce.run(input, rest, [rows, columns], count)?;
            rest = from_mut(take(&mut rest), count.wrapping_mul(channels));
            Ok(())
        })?;
        clamp::apply(&self.clamp, output);
        Ok(())
    }
}

routine! {
    /// Reduces neighbouring windows of one size. Channels go in blocks of up to four words, and the
    /// last block overlaps the one before it.
    pub struct Reduce {
        /// The channels of a pixel, four at least.
        pub channels: usize,
        /// The bytes of an input row.
        pub pitch: usize,
        /// The pixels from one window to the next.
        pub stride: usize,
        /// Whether to average, over at most [`Self::MAX_AVERAGED`] taps, or take the maximum.
        pub average: bool,
    }

    // r0: the block's input. r1: its output. r2: a tap. r3: the end of the window's row. r4: rows
    // left. r5 to r8: results. r9 to r12: values. lr: spare.
    fn(
        input: *const i8, output: *mut i8, rows: usize, row_bytes: usize,
        pixels: usize, reciprocal: i32,
    ) {
        r"
        .set .Lslot_last_block, 0
        .set .Lslot_rows, 4
        .set .Lslot_row_bytes, 8
        .set .Lslot_pixels, 48
        .set .Lslot_reciprocal, 52

        @ An average keeps each word's sums in two registers.
        .set .Lwords, 4 - 2 * .Laverage
        .if .Lwords > .Lchannels / 4
            .set .Lwords, .Lchannels / 4
        .endif
        .set .Lblock, 4 * .Lwords

        .macro each_word action
            \action 0, r9, r5, r5, r6
            .if .Lwords > 1
                \action 4, r10, r6, r7, r8
            .endif
            .if .Lwords > 2
                \action 8, r11, r7
            .endif
            .if .Lwords > 3
                \action 12, r12, r8
            .endif
        .endm

        .macro start offset, value, maxima, even, odd
            .if .Laverage
                movs \even, #0
                movs \odd, #0
            .else
                mov \maxima, #0x80808080
            .endif
        .endm

        .macro load offset, value, maxima, even, odd
            ldr \value, [r2, #\offset]
        .endm

        .macro include offset, value, maxima, even, odd
            .if .Laverage
                sxtab16 \even, \even, \value
                sxtab16 \odd, \odd, \value, ror #8
            .else
                ssub8 lr, \value, \maxima
                sel \maxima, \value, \maxima
            .endif
        .endm

        .macro divide half, sums, offset
            smlaw\half r11, r9, \sums, r10
            asr r11, r11, #14
            strb r11, [r1, #\offset]
        .endm

        .macro store offset, value, maxima, even, odd
            .if .Laverage
                divide b, \even, \offset
                divide b, \odd, \offset+1
                divide t, \even, \offset+2
                divide t, \odd, \offset+3
            .else
                str \maxima, [r1, #\offset]
            .endif
        .endm

        push {{r1-r11, lr}}
    1:  @ Each pixel.
        mov r2, r1
        advance r2, .Lchannels - .Lblock
        str r2, [sp, #.Lslot_last_block]
    2:  @ Each block.
        each_word start
        ldr r4, [sp, #.Lslot_rows]
        ldr r3, [sp, #.Lslot_row_bytes]
        mov r2, r0
        add r3, r0
    3:  each_word load
        advance r2, .Lchannels
        each_word include
        cmp r2, r3
        bne 3b
        ldr lr, [sp, #.Lslot_row_bytes]
        advance r3, .Lpitch
        sub r2, r3, lr
        subs r4, #1
        bne 3b

        ldr r2, [sp, #.Lslot_last_block]
        .if .Laverage
            ldr r9, [sp, #.Lslot_reciprocal]
            mov r10, #1 << 13
        .endif
        each_word store
        subs r2, r1
        beq 4f
        .if .Lchannels % .Lblock
            cmp r2, #.Lblock
            it hi
            movhi r2, #.Lblock
            add r0, r2
            add r1, r2
        .else
            adds r0, #.Lblock
            adds r1, #.Lblock
        .endif
        b 2b

    4:  ldr r2, [sp, #.Lslot_pixels]
        advance r0, (.Lstride - 1) * .Lchannels + .Lblock
        adds r1, #.Lblock
        subs r2, #1
        str r2, [sp, #.Lslot_pixels]
        bne 1b
        pop {{r1-r11, pc}}

        .irp name, each_word, start, load, include, divide, store
            .purgem \name
        .endr
        ",
    }
}

impl Reduce {
    /// Sums are kept in halfwords.
    pub const MAX_AVERAGED: usize = 256;
}

impl Routine<Reduce> {
    /// Reduces `pixels` windows of `rows` by `columns`, the first of which starts `input`.
    #[inline(always)]
    fn run(
        &self,
        input: &[i8],
        output: &mut [i8],
        [rows, columns]: [usize; 2],
        pixels: usize,
    ) -> Result<(), Fault> {
        let Reduce { channels, pitch, stride, .. } = self.shape;
        let row_bytes = columns.saturating_mul(channels);
        let all_windows = span(pixels, stride.saturating_mul(channels), row_bytes);
        let input = part(input, 0, span(rows, pitch, all_windows))?;
        let output = part_mut(output, 0, pixels.saturating_mul(channels))?;
        // Being a little too large, this rounds ties away from zero and changes nothing else.
        let reciprocal = (1usize << 30).checked_div(rows.wrapping_mul(columns));
        let (Some(reciprocal), 1.., 4..) = (reciprocal, pixels, channels) else {
            return Err(Fault::Shape);
        };
        let reciprocal = reciprocal.wrapping_add(1) as i32;

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, no count is zero, and a pixel
        // has a whole word.
        unsafe {
            (self.code)(input.as_ptr(), output.as_mut_ptr(), rows, row_bytes, pixels, reciprocal);
        }
        #[cfg(not(dsp))]
        for (index, output) in output.iter_mut().enumerate() {
            let first = index / channels * stride * channels + index % channels;
            let row = |row| from(input, first + row * pitch).iter().step_by(channels).take(columns);
            let taps = (0..rows).flat_map(row).copied();
            *output = if self.shape.average {
                let sum = taps.fold(0i16, |sum, tap| sum.wrapping_add(tap.into()));
                ((((i64::from(sum) * i64::from(reciprocal)) >> 16) + (1 << 13)) >> 14) as i8
            } else {
                taps.fold(i8::MIN, i8::max)
            };
        }
        Ok(())
    }
}
