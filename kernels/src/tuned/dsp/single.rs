//! One vector by four channels: dense layers, and the odd pixel of a convolution.

use dunnock_core::Fault;

use super::routine::routine;
use super::{Routine, Scale, stream};
use crate::base::part;

routine! {
    /// Multiplies one vector by a stream.
    pub struct Single {
        /// The number of inputs, which is even if they are widened.
        pub depth: usize,
        /// Whether the inputs are halfwords. If they are bytes, they are widened on the way.
        pub widened: bool,
        /// Whether the groups share one pair of scales, and have none in the stream.
        pub uniform: bool,
        /// The most words of inputs in one pass of the loop: up to 16, of 64 bytes of code each.
        pub unroll: usize,
        /// Whether the stream is a deep one.
        pub deep: bool,
        /// A [`Form`](super::Form).
        pub form: u8,
    }

    // r0, r1: inputs. r2, r3, r10, r11: weights. r4: inputs' address. r5: stream. r6 to r9: sums.
    // r12: output. lr: passes left. `last` is where the last group would start if it were full.
    fn(inputs: *const u8, stream: *const i32, output: *mut i8, last: *mut i8, scales: *const Scale) {
        super::rescale::define_rescale!(),
        r"
        .if .Lunroll > 16
            .err
        .endif
        @ A deep stream's two high sums come first.
        .set .Lframe, 8 * .Ldeep
        .set .Lslot_last, .Lframe
        .set .Lslot_scales, .Lframe + 40
        .set .Lquad_bytes, 4 + 4 * .Lwidened
        .set .Lrest, .Ldepth / 4
        .set .Lpasses, 0
        .if .Lrest > .Lunroll
            @ The longest body that leaves little over.
            .set .Ltry, 1
            .rept .Lunroll
                .if .Ltry + .Lrest % .Ltry <= .Lunroll + 1
                    .set .Lbody, .Ltry
                .endif
                .set .Ltry, .Ltry + 1
            .endr
            .set .Lpasses, .Lrest / .Lbody
            .set .Lrest, .Lrest % .Lbody
        .endif

        .macro products inputs, weights, high, low
            .if .Lform == .Lany
                sxtb16 r11, \weights, ror #8
                smlad \high, \inputs, r11, \high
            .else
                smlad \high, \inputs, \weights, \high
            .endif
            sxtb16 \weights, \weights
            smlad \low, \inputs, \weights, \low
        .endm

        .macro step inputs, first, second
            products \inputs, \first, r6, r7
            products \inputs, \second, r8, r9
        .endm

        @ Four inputs.
        .macro quad
            .if .Lwidened
                load_pair r0, r1, r4, .Linput
            .else
                ldr r0, [r4, #.Linput]
            .endif
            .set .Lall_weights, .Lform != .Lany
            .if .Lall_weights && .Lwide_loads
                ldm r5!, {{r2, r3, r10, r11}}
            .else
                load_pair r2, r3, r5, .Lweights
                .if .Lall_weights
                    load_pair r10, r11, r5, .Lweights+8
                .endif
                .set .Lweights, .Lweights + 16
            .endif
            .if !.Lwidened
                sxtb16 r1, r0, ror #8
                sxtb16 r0, r0
            .endif
            step r0, r2, r3
            .if .Lall_weights
                step r1, r10, r11
            .else
                load_pair r2, r3, r5, .Lweights-8
                step r1, r2, r3
            .endif
            .set .Linput, .Linput + .Lquad_bytes
        .endm

        @ Leaves the whole high sums of a deep stream in r6 and r8.
        .macro part
            load_pair r0, r1, sp, 0
            sub r6, r7
            sub r8, r9
            add r6, r0, r6, asr #8
            add r8, r1, r8, asr #8
        .endm

        .macro start_chunk
            strd r6, r8, [sp]
            mov r6, r7
            mov r8, r9
        .endm

        .macro leave
            advance sp, .Lframe
            pop {{r3-r11, pc}}
        .endm

        .macro finish high, low
            .if !.Luniform
                ldm r5!, {{r0-r3, r10, r11}}
            .endif
            .if .Lform != .Lany && !.Ldeep
                sub \high, \low
            .endif
            rescale (1-.Ldeep), r0, r1, r2, lr, \high
            rescale 0, r3, r10, r11, lr, \low
        .endm

        push {{r3-r11, lr}}
        advance sp, -.Lframe
        mov r4, r0
        mov r5, r1
        mov r12, r2
        .p2align 2
    2:  @ Each group of channels.
        ldm r5!, {{r6-r9}}
        .if .Ldeep
            start_chunk
        .endif
        .set .Linput, 0
        .set .Lweights, 0
        .if .Lpasses
            movw lr, #.Lpasses & 0xFFFF
            .if .Lpasses > 0xFFFF
                movt lr, #.Lpasses >> 16
            .endif
    3:      .rept .Lbody
                quad
            .endr
            advance r4, .Linput
            advance r5, .Lweights
            subs lr, #1
            .if .Ldeep
                @ Eight passes are a chunk, unless that makes 512 inputs.
                tst lr, #7 >> (.Lbody / 16)
                bne 3b
                part
                start_chunk
                cmp lr, #0
            .endif
            bne 3b
            .set .Linput, 0
            .set .Lweights, 0
        .endif
        .rept .Lrest
            quad
        .endr
        .set .Lrest, .Ldepth % 4
        .rept (.Lrest + 1) / 2
            load_pair r2, r3, r5, .Lweights
            .if .Lwidened
                ldr r0, [r4, #.Linput]
            .else
                ldrsb r0, [r4, #.Linput]
                .if .Lrest > 1
                    ldrsb r1, [r4, #.Linput + 1]
                    pkhbt r0, r0, r1, lsl #16
                .endif
            .endif
            step r0, r2, r3
            .set .Lweights, .Lweights + 8
            .set .Linput, .Linput + 2
            .set .Lrest, .Lrest - 2
        .endr
        .if .Lpasses
            advance r4, -.Lpasses * .Lbody * .Lquad_bytes
        .endif
        .if .Ldeep
            part
        .endif
        .if .Luniform
            ldr lr, [sp, #.Lslot_scales]
            advance r5, .Lweights
            ldm lr, {{r0-r3, r10, r11}}
        .else
            advance r5, .Lweights
        .endif
        finish r6, r7
        finish r8, r9
        ldr r0, [sp, #.Lslot_last]
        subs r0, r12, r0
        bgt 4f
        strb r7, [r12, #1]
        strb r8, [r12, #2]
        strb r9, [r12, #3]
        strb r6, [r12], #4
        blt 2b
        leave

    4:  @ A last group that lacks r0 channels.
        strb r6, [r12]
        cmp r0, #2
        it le
        strble r7, [r12, #1]
        it lt
        strblt r8, [r12, #2]
        leave

        .irp name, rescale, products, step, quad, part, start_chunk, leave, finish
            .purgem \name
        .endr
        ",
    }
}

impl Single {
    /// The words of the stream that `channels` take.
    #[inline(always)]
    pub(super) const fn stream_words(&self, channels: usize) -> usize {
        stream::words(
            channels,
            self.depth.div_ceil(2),
            if self.uniform { 0 } else { stream::SCALE_WORDS },
        )
    }
}

impl Routine<Single> {
    /// Fills `output`. `inputs` are the bytes of the vector, and `scales` those of a uniform layer.
    #[inline(always)]
    pub(super) fn run(
        &self,
        inputs: &[u8],
        stream: &[i32],
        scales: &[Scale],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        let Single { depth, widened, uniform, .. } = self.shape;
        let inputs = part(inputs, 0, depth << usize::from(widened))?;
        let stream = part(stream, 0, self.shape.stream_words(output.len()))?;
        let readable =
            !widened || (depth.is_multiple_of(2) && inputs.as_ptr().addr().is_multiple_of(4));
        if output.is_empty() || !readable || (uniform && scales.len() != 2) {
            return Err(Fault::Shape);
        }

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, and the output is not empty.
        unsafe {
            let output = output.as_mut_ptr_range();
            let last = output.end.wrapping_sub(stream::GROUP);
            (self.code)(inputs.as_ptr(), stream.as_ptr(), output.start, last, scales.as_ptr());
            Ok(())
        }
        #[cfg(not(dsp))]
        {
            let byte = |index: usize| inputs.get(index).copied().unwrap_or(0);
            let input = |index: usize| match widened {
                true => i16::from_ne_bytes([byte(2 * index), byte(2 * index + 1)]),
                false => i16::from(byte(super::widen::source(index, depth)) as i8),
            };
            let steps = (0..depth.div_ceil(2)).map(|step| [input(2 * step), input(2 * step + 1)]);
            stream::multiply(
                (self.shape.form, self.shape.deep),
                steps,
                stream,
                uniform.then_some(scales),
                output,
            )
            .ok_or(Fault::Buffer)
        }
    }
}
