//! The inner loop of depthwise filters of any size: five neighbouring outputs of one channel.

use dunnock_core::Fault;

use super::routine::routine;
use super::{Routine, span};
use crate::base::{part, part_mut};

routine! {
    /// Computes a few neighbouring pixels, channel by channel. The inputs slide through five
    /// registers as the taps go by, so a tap costs two loads and five multiplications. Taps in the
    /// padding are left out.
    ///
    /// A channel's record is its starting sum, its [`Scale`](super::Scale), and its weights as
    /// bytes, padded to a word. *Positions* count input pixels from the first window's first tap.
    pub struct Tile {
        /// The outputs, at most [`Self::PIXELS`].
        pub pixels: usize,
        /// The first position to read.
        pub first: usize,
        /// One more than the last position to read.
        pub end: usize,
        /// The rows of the filter.
        pub height: usize,
        /// The columns of the filter.
        pub width: usize,
        /// The positions from one window to the next.
        pub stride: usize,
        /// The positions from one tap to the next.
        pub dilation: usize,
        /// The channels of an input pixel.
        pub channels: usize,
        /// The outputs of one input channel, of which a call computes one.
        pub multiplier: usize,
        /// The bytes from the input under one row of the filter to that under the next.
        pub pitch: usize,
        /// What to subtract from each input, so that padding counts for nothing.
        pub zero_point: i8,
        /// A [`Form`](super::Form).
        pub form: u8,
    }

    // r0: input. r1: weights. r2: rows left. r3: a weight. r4 to r8: inputs. r9 to lr: sums.
    fn(
        input: *const i8, records: *const i32, output: *mut i8, input_end: *const i8,
        first_weight: usize, rows: usize,
    ) {
        super::rescale::define_rescale!(),
        r"
        .set .Lslot_first_weight, 52
        .set .Lrecord_bytes, 16 + (.Lheight * .Lwidth + 3) / 4 * 4

        @ Does `action` for each output that has the current tap inside the input.
        .macro each_output action
            .set .Lpixel, 0
            .irp sum, r9, r10, r11, r12, lr
                .set .Lposition, .Lpixel * .Lstride + .Ltap * .Ldilation
                .if .Lpixel < .Lpixels && .Lposition >= .Lfirst && .Lposition < .Lend
                    .set .Lslot, .Lposition / .Lstride % 5
                    .irp value, r4, r5, r6, r7, r8
                        .if .Lslot == 0
                            \action \sum, \value
                        .endif
                        .set .Lslot, .Lslot - 1
                    .endr
                .endif
                .set .Lpixel, .Lpixel + 1
            .endr
        .endm

        @ Moves `base` if that is what it takes to reach `bytes` from where it started.
        .macro reach base, bytes
            .set .Loffset, \bytes - .Lmoved
            .if .Loffset < -255 || .Loffset > 4095
                advance \base, .Loffset
                .set .Lmoved, .Lmoved + .Loffset
                .set .Loffset, 0
            .endif
        .endm

        .macro load sum, value
            .if .Lweight_held != .Ltap
                ldrsb r3, [r1, #16 + .Ltap]
                .set .Lweight_held, .Ltap
            .endif
            .if .Lheld_\value != .Lposition
                reach r0, (.Lposition-.Lfirst)*.Lchannels
                ldrsb \value, [r0, #.Loffset]
            .endif
        .endm

        .macro multiply sum, value
            .if .Lheld_\value != .Lposition
                advance \value, -.Lzero_point
                .set .Lheld_\value, .Lposition
            .endif
            mla \sum, \value, r3, \sum
        .endm

        push {{r0-r11, lr}}
        mov r3, r1
    2:  @ Each channel.
        ldr r9, [r3]
        load_pair r1, r2, sp, .Lslot_first_weight
        add r1, r3
        .set .Lpixel, 1
        .irp sum, r10, r11, r12, lr
            .if .Lpixel < .Lpixels
                mov \sum, r9
            .endif
            .set .Lpixel, .Lpixel + 1
        .endr
        subs r2, #1
        blo 4f

    3:  @ Each row. Taps that share inputs are a multiple of the stride apart, and go together.
        .set .Lmoved, 0
        .irp name, .Lweight_held, .Lheld_r4, .Lheld_r5, .Lheld_r6, .Lheld_r7, .Lheld_r8
            .set \name, -1
        .endr
        .set .Lphase, 0
        .rept .Lstride
            .set .Ltap, 0
            .rept .Lwidth
                .if .Ltap * .Ldilation % .Lstride == .Lphase
                    each_output load
                    each_output multiply
                .endif
                .set .Ltap, .Ltap + 1
            .endr
            .set .Lphase, .Lphase + 1
        .endr
        .if .Lheight > 1
            advance r0, .Lpitch - .Lmoved
            advance r1, .Lwidth
            subs r2, #1
            bhs 3b
        .endif

    4:  load_pair r3, r2, sp, 4
        ldr r0, [sp]
        ldr r8, [sp, #12]
        load_pair r4, r5, r3, 4
        ldr r6, [r3, #12]
        add r7, r2, #.Lmultiplier
        str r7, [sp, #8]
        .set .Lmoved, 0
        .set .Lpixel, 0
        .irp sum, r9, r10, r11, r12, lr
            .if .Lpixel < .Lpixels
                rescale 0, r4, r5, r6, r7, \sum
                reach r2, .Lpixel*.Lchannels*.Lmultiplier
                strb \sum, [r2, #.Loffset]
            .endif
            .set .Lpixel, .Lpixel + 1
        .endr
        adds r0, #1
        advance r3, .Lrecord_bytes
        str r0, [sp]
        str r3, [sp, #4]
        cmp r0, r8
        bne 2b
        add sp, #16
        pop {{r4-r11, pc}}

        .irp name, rescale, each_output, reach, load, multiply
            .purgem \name
        .endr
        ",
    }
}

impl Tile {
    /// The outputs of a full tile.
    pub const PIXELS: usize = 5;

    /// The words of a channel's record.
    #[inline(always)]
    pub const fn record_words(&self) -> usize {
        self.height.wrapping_mul(self.width).div_ceil(4).wrapping_add(4)
    }
}

impl Routine<Tile> {
    /// Computes one output for each input channel and pixel, from the filter's `rows`. `input`
    /// starts at position `first` of the first of them.
    #[inline(always)]
    pub(super) fn run(
        &self,
        input: &[i8],
        records: &[i32],
        output: &mut [i8],
        rows: core::ops::Range<usize>,
    ) -> Result<(), Fault> {
        let Tile { pixels, first, end, height, width, channels, multiplier, pitch, .. } =
            self.shape;
        let row_bytes = end.saturating_sub(first).saturating_mul(channels);
        let count = if row_bytes == 0 { 0 } else { rows.len() };
        let input = part(input, 0, span(count, pitch, row_bytes))?;
        let records = part(records, 0, channels.saturating_mul(self.shape.record_words()))?;
        let output = part_mut(output, 0, span(pixels.saturating_mul(channels), multiplier, 1))?;
        if output.is_empty() || rows.end > height {
            return Err(Fault::Shape);
        }

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, the rows are the filter's, and
        // there is a channel.
        unsafe {
            let (input, first_weight) = (input.as_ptr(), rows.start.wrapping_mul(width));
            let end = input.wrapping_add(channels);
            (self.code)(input, records.as_ptr(), output.as_mut_ptr(), end, first_weight, count);
        }
        #[cfg(not(dsp))]
        for channel in 0..channels {
            let Tile { stride, dilation, zero_point, form, .. } = self.shape;
            let words = self.shape.record_words();
            let record = part(records, channel * words, words)?.split_first_chunk();
            let (&[start, scale @ ..], weights): (&[i32; 4], _) = record.ok_or(Fault::Buffer)?;
            let scale: super::Scale = bytemuck::cast(scale);
            let weights: &[i8] = bytemuck::cast_slice(weights);
            for pixel in 0..pixels {
                let mut sum = start;
                for (index, row) in rows.clone().enumerate() {
                    for (tap, &weight) in part(weights, row * width, width)?.iter().enumerate() {
                        let position = pixel * stride + tap * dilation;
                        if (first..end).contains(&position) {
                            let at = index * pitch + (position - first) * channels + channel;
                            let value = *input.get(at).ok_or(Fault::Buffer)?;
                            let centred = i32::from(value) - i32::from(zero_point);
                            sum = sum.wrapping_add(centred * i32::from(weight));
                        }
                    }
                }
                let output = output.get_mut((pixel * channels + channel) * multiplier);
                *output.ok_or(Fault::Buffer)? = scale.apply(form, false, sum);
            }
        }
        Ok(())
    }
}
