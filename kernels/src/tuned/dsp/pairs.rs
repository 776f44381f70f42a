//! The inner loop of convolutions: two pixels by four channels.

use dunnock_core::Fault;

use super::routine::routine;
use super::{Routine, span, stream};
use crate::base::{part, part_mut};

routine! {
    /// Multiplies widened pixels, two at a time, by a stream. A step of 16 multiplications takes
    /// four loads, two extensions and eight SMLADs.
    pub struct Pairs {
        /// Half the inputs of a pixel, rounded up.
        pub steps: usize,
        /// The inputs from one pixel's first to the next one's, at most [`Self::MAX_DISTANCE`].
        pub distance: usize,
        /// The channels of a pointwise layer, whose pixels the routine widens itself as it comes to
        /// them, into a scratch of two. Zero if the pixels have been widened.
        pub channels: usize,
        /// The output channels beyond a multiple of four. One or two take a narrower loop.
        pub remainder: usize,
        /// Whether the stream is a deep one.
        pub deep: bool,
        /// A [`Form`](super::Form).
        pub form: u8,
    }

    // r0, r1: inputs. r2, r3: weights. r4: inputs' address. r5: stream. r6 to lr: sums, by channel
    // and then by pixel. `last` is the first pixel's last group of three or four channels.
    fn(
        inputs: *mut i16, stream: *const i32, output: *mut i8, last: *mut i8,
        output_step: usize, pairs: usize, bytes: *const i8,
    ) {
        super::rescale::define_rescale!(),
        super::widen::define_columns!(),
        r"
        .if .Lchannels > 2 * .Lsteps
            .err
        .endif
        @ A deep stream's four high sums, and the end of their chunk of passes, come first.
        .set .Lslot_chunk_end, 16
        .set .Lframe, 20 * .Ldeep
        .set .Lslot_loop_end, .Lframe
        .set .Lslot_stream, .Lframe + 4
        .set .Lslot_output, .Lframe + 8
        .set .Lslot_last, .Lframe + 12
        .set .Lslot_first, .Lframe + 16
        .set .Lslot_output_step, .Lframe + 56
        .set .Lslot_pairs, .Lframe + 60
        .set .Lslot_bytes, .Lframe + 64
        .set .Lhigh, 1 - .Ldeep
        .set .Lnarrow, .Lremainder == 1 || .Lremainder == 2
        .set .Linput_step, .Lchannels
        .set .Loutput_step, .Ldistance

        @ More than 16 steps run as a loop, whose first pass is entered part of the way in.
        .set .Lpasses, (.Lsteps + 15) / 16
        .set .Lbody, (.Lsteps + .Lpasses - 1) / .Lpasses
        .set .Lpasses, (.Lsteps + .Lbody - 1) / .Lbody
        .set .Lskip, .Lpasses * .Lbody - .Lsteps
        .set .Lchunk, 255 / .Lbody
        .set .Lchunked, .Ldeep && .Lpasses > .Lchunk

        .macro products first, second, weights, start
            .if \start
                smlad \first, r0, \weights, \second
            .else
                smlad \first, r0, \weights, \first
            .endif
            smlad \second, r1, \weights, \second
        .endm

        .macro two_channels weights, spare, start, a, b, c, d
            .if .Lform == .Lany
                sxtb16 \spare, \weights, ror #8
                products \a, \b, \spare, \start
            .else
                products \a, \b, \weights, \start
            .endif
            sxtb16 \weights, \weights
            products \c, \d, \weights, \start
        .endm

        .macro step input, weights, start
            ldr r0, [r4, #\input]
            ldr r1, [r4, #\input + 2 * .Ldistance]
            .if .Lform == .Lany
                ldr r2, [r5, #\weights]
            .else
                load_pair r2, r3, r5, \weights
            .endif
            two_channels r2, r3, \start, r6, r7, r8, r9
            .if .Lform == .Lany
                ldr r3, [r5, #\weights + 4]
            .endif
            two_channels r3, r2, \start, r10, r11, r12, lr
        .endm

        @ Steps of the first two channels alone, with the inputs' address in r10.
        .macro narrow_steps count
            .set .Lstep, 0
            .rept \count
                ldr r0, [r10, #4 * .Lstep]
                ldr r1, [r10, #4 * .Lstep + 2 * .Ldistance]
                ldr r2, [r5, #16 + 8 * .Lstep]
                two_channels r2, r3, 0, r6, r7, r8, r9
                .set .Lstep, .Lstep + 1
            .endr
        .endm

        @ Adds the high channel's share of `mixed` to `total`, into `to`.
        .macro part to, total, mixed, low
            sub \mixed, \low
            add \to, \total, \mixed, asr #8
        .endm

        .macro part_all
            ldm sp, {{r0-r3}}
            part r6, r0, r6, r8
            part r7, r1, r7, r9
            part r10, r2, r10, r12
            part r11, r3, r11, lr
        .endm

        .macro end_chunk_after passes
            mov r0, r4
            advance r0, 4 * .Lbody * \passes
            str r0, [sp, #.Lslot_chunk_end]
        .endm

        .macro finish high, first, second
            load_pair r0, r1, r5, .Lscales
            ldr r2, [r5, #.Lscales + 8]
            rescale \high, r0, r1, r2, r3, \first, \second
            .set .Lscales, .Lscales + 12
        .endm

        push {{r2, r4-r11, lr}}
        push {{r0-r3}}
        advance sp, -.Lframe
        mov r4, r0
        advance r4, -4 * .Lskip
    1:  @ Each pair of pixels.
        .if .Lchannels
            mov r0, r4
            mov r5, r4
            ldr r4, [sp, #.Lslot_bytes]
            advance r5, 4 * .Lskip
            .if .Lchannels <= 32
                columns 2
            .else
                movs r6, #2
    7:          columns 1
                subs r6, #1
                bne 7b
            .endif
            str r4, [sp, #.Lslot_bytes]
            mov r4, r0
        .endif
        .if .Lpasses > 1
            mov r0, r4
            advance r0, 4 * .Lbody * .Lpasses
            str r0, [sp, #.Lslot_loop_end]
        .endif
        ldr r5, [sp, #.Lslot_stream]
        .if .Lnarrow
            load_pair r0, r1, sp, .Lslot_output
            subs r1, r0, r1
            bgt 5f
        .endif
        .p2align 2
    2:  @ Each group of channels.
        load_pair r7, r9, r5, 0
        load_pair r11, lr, r5, 8
        .if .Ldeep
            strd r7, r7, [sp]
            strd r11, r11, [sp, #8]
            mov r7, r9
            mov r11, lr
        .endif
        .if .Lchunked
            end_chunk_after ((.Lpasses-1)%.Lchunk+1)
        .endif
        step 4*.Lskip, 16, 1
        .if .Lpasses > 1
            advance r5, 16 - 8 * .Lskip
            b 4f
            .p2align 2
    3:      .set .Lstep, 0
            .rept .Lbody
                step 4*.Lstep, 8*.Lstep, 0
                .if .Lstep == .Lskip
    4:
                .endif
                .set .Lstep, .Lstep + 1
            .endr
            adds r4, #4 * .Lbody
            adds r5, #8 * .Lbody
            .if .Lchunked
                ldr r0, [sp, #.Lslot_chunk_end]
                cmp r4, r0
                bne 3b
                part_all
                ldr r0, [sp, #.Lslot_loop_end]
                cmp r4, r0
                beq 9f
                stm sp, {{r6, r7, r10, r11}}
                mov r6, r8
                mov r7, r9
                mov r10, r12
                mov r11, lr
                end_chunk_after .Lchunk
                b 3b
    9:
            .else
                ldr r0, [sp, #.Lslot_loop_end]
                cmp r4, r0
                bne 3b
            .endif
            advance r4, -4 * .Lbody * .Lpasses
            .set .Lscales, 0
        .else
            .set .Lstep, 1
            .rept .Lsteps - 1
                step 4*.Lstep, 16+8*.Lstep, 0
                .set .Lstep, .Lstep + 1
            .endr
            .set .Lscales, 16 + 8 * .Lsteps
        .endif

        .if .Ldeep && !.Lchunked
            part_all
        .elseif !.Ldeep && .Lform != .Lany
            sub r6, r8
            sub r7, r9
            sub r10, r12
            sub r11, lr
        .endif
        finish .Lhigh, r6, r7
        finish 0, r8, r9
        finish .Lhigh, r10, r11
        finish 0, r12, lr
        load_pair r0, r1, sp, .Lslot_output
        ldr r2, [sp, #.Lslot_output_step]
        advance r5, .Lscales
        adds r3, r0, r2
        cmp r0, r1
        .if .Lremainder == 3
            itt ne
            strbne lr, [r3, #3]
            strbne r12, [r0, #3]
        .else
            strb lr, [r3, #3]
            strb r12, [r0, #3]
        .endif
        @ The first pixel is stored last, so that a step of zero discards the second.
        strb r7, [r3]
        strb r9, [r3, #1]
        strb r11, [r3, #2]
        strb r8, [r0, #1]
        strb r10, [r0, #2]
        strb r6, [r0], #4
        str r0, [sp, #.Lslot_output]
        bne 2b

    5:  .if .Lnarrow
            load_pair r6, r8, r5, 0
            mov r10, r4
            .if .Ldeep
                mov r12, r6
                mov lr, r6
                mov r6, r8
            .endif
            mov r7, r6
            mov r9, r8
            advance r10, 4 * .Lskip
            .set .Lleft, .Lsteps
            .if .Lsteps > 10
                movw r11, #.Lsteps / 6
    8:          narrow_steps 6
                .if .Ldeep
                    part r12, r12, r6, r8
                    part lr, lr, r7, r9
                    mov r6, r8
                    mov r7, r9
                .endif
                add r10, #24
                adds r5, #48
                subs r11, #1
                bne 8b
                .set .Lleft, .Lsteps % 6
            .endif
            narrow_steps .Lleft
            .if .Ldeep
                part r6, r12, r6, r8
                part r7, lr, r7, r9
            .elseif .Lform != .Lany
                sub r6, r8
                sub r7, r9
            .endif
            .set .Lscales, 16 + 8 * .Lleft
            finish .Lhigh, r6, r7
            .if .Lremainder == 2
                finish 0, r8, r9
            .endif
            ldr r0, [sp, #.Lslot_output]
            ldr r2, [sp, #.Lslot_output_step]
            adds r3, r0, r2
            strb r7, [r3]
            strb r6, [r0]
            .if .Lremainder == 2
                strb r9, [r3, #1]
                strb r8, [r0, #1]
            .endif
        .endif

        load_pair r0, r1, sp, .Lslot_last
        ldr r3, [sp, #.Lslot_pairs]
        add r0, r0, r2, lsl #1
        add r1, r1, r2, lsl #1
        str r0, [sp, #.Lslot_last]
        str r1, [sp, #.Lslot_first]
        str r1, [sp, #.Lslot_output]
        .if !.Lchannels
            advance r4, 4 * .Ldistance
        .endif
        subs r3, #1
        str r3, [sp, #.Lslot_pairs]
        bne 1b
        add sp, #.Lframe + 20
        pop {{r4-r11, pc}}

        .irp name, rescale, locate, widen, columns, products, two_channels, step, narrow_steps, finish
            .purgem \name
        .endr
        .irp name, part, part_all, end_chunk_after
            .purgem \name
        .endr
        ",
    }
}

impl Pairs {
    /// The second pixel is found by an immediate offset of 12 bits.
    pub const MAX_DISTANCE: usize = 2000;
}

impl Routine<Pairs> {
    /// Writes `outputs` channels for each of `2 * pairs` pixels, which lie `output_step` apart.
    /// With a step of zero, only the first pixel of a pair is kept. `bytes` are the pixels of a pointwise layer.
    #[inline(always)]
    pub(super) fn run(
        &self,
        (bytes, widened): (&[i8], &mut [i16]),
        stream: &[i32],
        output: &mut [i8],
        (outputs, output_step): (usize, usize),
        pairs: usize,
    ) -> Result<(), Fault> {
        let Pairs { steps, distance, channels, remainder, .. } = self.shape;
        let pixels = pairs.saturating_mul(2);
        let (bytes, held) = match channels {
            0 => (bytes, pixels),
            _ => (part(bytes, 0, pixels.saturating_mul(channels))?, 2),
        };
        let widened = part_mut(widened, 0, span(held, distance, steps.wrapping_mul(2)))?;
        let stream = part(stream, 0, stream::words(outputs, steps, stream::SCALE_WORDS))?;
        let output = part_mut(output, 0, span(pixels, output_step, outputs))?;
        if pairs == 0 || outputs == 0 || outputs % stream::GROUP != remainder {
            return Err(Fault::Shape);
        }

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, and no count is zero.
        unsafe {
            let (widened, output) = (widened.as_mut_ptr(), output.as_mut_ptr());
            let last =
                output.wrapping_add(outputs.wrapping_add(1) & !3).wrapping_sub(stream::GROUP);
            (self.code)(widened, stream.as_ptr(), output, last, output_step, pairs, bytes.as_ptr());
        }
        #[cfg(not(dsp))]
        for pixel in (0..pixels).map(|pixel| pixel ^ 1) {
            let slot = if channels > 0 { pixel % 2 } else { pixel };
            let inputs = part_mut(widened, slot * distance, 2 * steps)?;
            if channels > 0 {
                super::widen::pixel(part(bytes, pixel * channels, channels)?, inputs);
            }
            let steps = inputs.as_chunks().0.iter().copied();
            let output = part_mut(output, pixel * output_step, outputs)?;
            stream::multiply((self.shape.form, self.shape.deep), steps, stream, None, output)
                .ok_or(Fault::Buffer)?;
        }
        Ok(())
    }
}
