//! Sign-extends a patch of the input into the scratch, column by column.

use dunnock_core::Fault;

use super::routine::routine;
use super::{Routine, span};
use crate::base::{part, part_mut};

/// Defines the assembler macro `columns`, which widens some pixels from r4 to r5, moves both on, and
/// uses r7 to lr. It needs the symbols of [`Widen`], and defines `locate` and `widen` on the way.
#[cfg(dsp)]
macro_rules! define_columns {
    () => {
        r"
        @ Long pixels start with a loop over blocks of 15 words.
        .set .Lblocks, 0
        .if .Lchannels >= 120
            .set .Lblocks, .Lchannels / 60
        .endif
        .set .Lrest, .Lchannels - 60 * .Lblocks

        @ Finds an item: one of a pixel's words, or one of the bytes after them.
        .macro locate
            .set .Lpart, .Litem % .Litems
            .set .Lis_word, .Lpart < .Lwords
            .if .Lis_word
                .set .Lchannel, 4 * .Lpart
            .else
                .set .Lchannel, 3 * .Lwords + .Lpart
            .endif
            .set .Lfrom, .Litem / .Litems * .Linput_step + .Lchannel
            .set .Lto, 2 * (.Litem / .Litems * .Loutput_step + .Lchannel)
            .set .Lwanted, .Litem < .Ltotal
            .set .Litem, .Litem + 1
        .endm

        .macro widen pixels, channels
            .set .Lwords, \channels / 4
            .set .Litems, .Lwords + \channels % 4
            .set .Ltotal, \pixels * .Litems
            .set .Litem, 0
            .rept (.Ltotal + 4) / 5
                .irp value, r8, r9, r10, r11, r12
                    locate
                    .if .Lwanted && .Lis_word
                        ldr \value, [r4, #.Lfrom]
                    .elseif .Lwanted
                        ldrsb \value, [r4, #.Lfrom]
                    .endif
                .endr
                .set .Litem, .Litem - 5
                .irp value, r8, r9, r10, r11, r12
                    locate
                    .if .Lwanted && .Lis_word
                        sxtb16 r7, \value
                        str r7, [r5, #.Lto]
                        sxtb16 r7, \value, ror #8
                        str r7, [r5, #.Lto + 4]
                    .elseif .Lwanted
                        strh \value, [r5, #.Lto]
                    .endif
                .endr
            .endr
        .endm

        .macro columns count
            .if .Lblocks
                movw lr, #.Lblocks
    6:          widen 1, 60
                adds r4, #60
                adds r5, #120
                subs lr, #1
                bne 6b
            .endif
            widen \count, .Lrest
            advance r4, \count * .Linput_step - 60 * .Lblocks
            advance r5, 2 * (\count * .Loutput_step - 60 * .Lblocks)
        .endm
        "
    };
}
#[cfg(dsp)]
pub(super) use define_columns;

routine! {
    /// Widens the pixels of a patch to halfwords. Each whole word of a pixel's channels comes out
    /// in the order 0, 2, 1, 3, and the channels left over follow as they are.
    pub struct Widen {
        /// The channels to take from each pixel, which is also the distance between widened rows.
        pub channels: usize,
        /// The bytes from one column of the patch to the next.
        pub input_step: usize,
        /// The halfwords from one widened column to the next.
        pub output_step: usize,
    }

    // r0, r1: the row. r4, r5: the column. r6: columns left.
    fn(input: *const i8, output: *mut i16, columns: usize, rows: usize, pitch: usize) {
        define_columns!(),
        r"
        .set .Lslot_pitch, 36

        @ Short pixels go several at a time.
        .set .Lunroll, 1
        .irp count, 2, 4, 8
            .if \count * (.Lchannels / 4 + .Lchannels % 4) <= 15
                .if \count * .Linput_step < 4000 && \count * .Loutput_step < 2000
                    .set .Lunroll, \count
                .endif
            .endif
        .endr

        push {{r4-r11, lr}}
    2:  mov r4, r0
        mov r5, r1
        subs r6, r2, #.Lunroll
        blo 4f
    3:  columns .Lunroll
        subs r6, #.Lunroll
        bhs 3b
    4:  .irp count, 4, 2, 1
            .if \count < .Lunroll
                tst r6, #\count
                beq 5f
                columns \count
    5:
            .endif
        .endr
        ldr r7, [sp, #.Lslot_pitch]
        add r0, r7
        advance r1, 2 * .Lchannels
        subs r3, #1
        bne 2b
        pop {{r4-r11, pc}}

        .irp name, locate, widen, columns
            .purgem \name
        .endr
        ",
    }
}

impl Routine<Widen> {
    /// Widens `rows` by `columns` pixels, of an input whose rows lie `pitch` apart.
    #[inline(always)]
    pub(super) fn run(
        &self,
        (input, pitch): (&[i8], usize),
        output: &mut [i16],
        [rows, columns]: [usize; 2],
    ) -> Result<(), Fault> {
        let Widen { channels, input_step, output_step } = self.shape;
        if rows == 0 || columns == 0 {
            return Ok(());
        }
        let input = part(input, 0, span(rows, pitch, span(columns, input_step, channels)))?;
        let output =
            part_mut(output, 0, span(columns, output_step, rows.saturating_mul(channels)))?;

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, and no count is zero.
        unsafe {
            (self.code)(input.as_ptr(), output.as_mut_ptr(), columns, rows, pitch);
        }
        #[cfg(not(dsp))]
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |x| (row, x))) {
            let from = part(input, row * pitch + column * input_step, channels)?;
            let to = part_mut(output, column * output_step + row * channels, channels)?;
            pixel(from, to);
        }
        Ok(())
    }
}

/// The twin of widening one pixel.
#[cfg(not(dsp))]
pub(super) fn pixel(from: &[i8], to: &mut [i16]) {
    for (index, to) in to.iter_mut().enumerate() {
        *to = from.get(source(index, from.len())).map_or(0, |&value| value.into());
    }
}

/// Which of a pixel's `channels` the widened halfword at `index` holds.
pub const fn source(index: usize, channels: usize) -> usize {
    let swapped = index < channels & !3 && matches!(index % 4, 1 | 2);
    if swapped { index ^ 3 } else { index }
}

/// Sets every halfword to `value`.
#[inline(always)]
pub(super) fn fill(values: &mut [i16], value: i16) {
    #[cfg(dsp)]
    // SAFETY: the code writes just the halfwords that it is told of.
    unsafe {
        fill_raw(values.as_mut_ptr(), values.len(), value);
    }
    #[cfg(not(dsp))]
    values.fill(value);
}

#[cfg(dsp)]
#[unsafe(naked)]
unsafe extern "C" fn fill_raw(values: *mut i16, count: usize, value: i16) {
    core::arch::naked_asm!(
        r"
        bfi r2, r2, #16, #16
        subs r1, #8
        blo 3f
    2:  str r2, [r0, #4]
        str r2, [r0, #8]
        str r2, [r0, #12]
        str r2, [r0], #16
        subs r1, #8
        bhs 2b
    3:  lsls r3, r1, #30
        itt cs
        strcs r2, [r0, #4]
        strcs r2, [r0], #8
        it mi
        strmi r2, [r0], #4
        lsls r3, r1, #31
        it mi
        strhmi r2, [r0]
        bx lr
        "
    )
}
