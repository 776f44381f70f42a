//! The inner loop of 3x3 depthwise filters: one channel's weights stay in registers along a row.

use dunnock_core::Fault;

use super::routine::routine;
use super::{Routine, span};
use crate::base::{part, part_mut};

/// The constants of one channel of a 3x3 depthwise filter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Record3x3 {
    /// The weights at the indices [`Self::TAPS`], so that SXTB16 pairs each column's top and bottom.
    pub weights: [i8; 8],
    /// The right shift, less one.
    pub shift: i16,
    /// The weight at index 5, which ends the middle row.
    pub last_weight: i16,
    /// Twice the multiplier's fraction, wrapped to 32 bits.
    pub multiplier: i32,
    /// The bias, for inputs that keep their zero point.
    pub start: i32,
}
dunnock_core::pod!(Record3x3 { weights, shift, last_weight, multiplier, start });

impl Record3x3 {
    /// Which weights, counted along the rows, [`weights`](Self::weights) holds.
    pub const TAPS: [usize; 8] = [0, 1, 6, 7, 2, 3, 8, 4];
}

routine! {
    /// Computes rows of outputs, channel by channel. Each column of the input is loaded once,
    /// and added to the sums of the windows that it lies in.
    pub struct Walk {
        /// The pixels of an input row.
        pub inputs: usize,
        /// The pixels of an output row.
        pub outputs: usize,
        /// One or two.
        pub stride: usize,
        /// The padding before a row, at most two.
        pub padding: usize,
        /// The channels of an input pixel.
        pub channels: usize,
        /// The outputs of one input channel, of which a call computes one.
        pub multiplier: usize,
        /// The bytes from the input under one row of the filter to that under the next.
        pub pitch: usize,
        /// The bytes from the input of one row of outputs to that of the next. If this is zero, a
        /// call computes just one row, and is a little quicker.
        pub row_step: usize,
        /// The row of the filter that is in the padding: 0 or 2, or [`Self::WHOLE`].
        pub missing: usize,
        /// The input's zero point.
        pub input_zero_point: i8,
        /// The output's zero point.
        pub output_zero_point: i8,
        /// Whether negative sums can survive the activation.
        pub signed: bool,
    }

    // r0: input. r1: output. r2 to r4: the outer weights of each column. r5, r6: the middle row and
    // the shift. r7: multiplier. r8: bias. r9, r10: sums. r11, r12, lr: a column of inputs.
    // The rewinds lead from below one channel's last row to the first of the next channel.
    fn(
        input: *const i8, output: *mut i8, records: *const Record3x3, end: *const Record3x3,
        below: *mut i8, input_rewind: usize, output_rewind: usize,
    ) {
        r"
        .if .Lstride > 2 || .Lpadding > 2 || .Lmissing == 1 || .Lmissing > 3
            .err
        .endif
        .set .Lslot_loop_end, 0
        .set .Lslot_records, 4
        .set .Lslot_below, 48
        .set .Lslot_rewinds, 52
        .set .Lwhole, .Lmissing == 3
        .set .Loutput_step, .Lchannels * .Lmultiplier
        .set .Lcolumns, (.Loutputs - 1) * .Lstride + 3

        @ Columns from the third on repeat while they are inside the input and have three uses.
        .set .Lsteady, .Lcolumns - 4
        .if .Lsteady > .Linputs + .Lpadding - 2
            .set .Lsteady, .Linputs + .Lpadding - 2
        .endif
        .set .Lpasses, 0
        .set .Lbody, 0
        .set .Llongest, 12
        .if !.Lwhole
            .set .Llongest, 6
        .endif
        .if .Lsteady > .Llongest
            @ The longest even body that keeps the loop and what is left over within the limit.
            .irp body, 2, 4, 6, 8, 10, 12
                .if \body + .Lsteady % \body <= .Llongest + 2
                    .set .Lbody, \body
                .endif
            .endr
            .set .Lpasses, .Lsteady / .Lbody
        .endif

        .macro zero_points
            .if .Linput_zero_point < 0
                mvn lr, #(-1 - .Linput_zero_point) * 0x10001
            .else
                mov lr, #.Linput_zero_point * 0x10001
            .endif
        .endm

        @ Leaves a column's outer inputs in lr and its middle one in r12.
        .macro load
            .set .Lin_padding, .Lcolumn < .Lpadding || .Lcolumn >= .Lpadding + .Linputs
            .if .Lin_padding
                zero_points
            .else
                .set .Lnear, (.Lcolumn - .Lpadding) * .Lchannels - .Linput_moved
                .if .Lnear > 4095
                    advance r0, .Lnear
                    .set .Linput_moved, .Linput_moved + .Lnear
                    .set .Lnear, 0
                .endif
                .if .Lwhole
                    far lr, 2, point
                    far r12, 1, point
                    ldrsb r11, [r0, #.Lnear]
                    far lr, 2, load
                    far r12, 1, load
                .else
                    far lr, 1, point
                    ldrsb r11, [r0, #.Lnear]
                    far lr, 1, load
                .endif
                pkhbt lr, r11, lr, lsl #16
            .endif
        .endm

        @ A row beyond the reach of an offset has its address worked out ahead of the loads.
        .macro far value, row, stage
            .set .Lfar, .Lnear + \row * .Lpitch
            .ifc \stage, point
                .if .Lfar > 4095
                    add \value, r0, #(.Lfar & ~4095)
                .endif
            .else
                .if .Lfar > 4095
                    ldrsb \value, [\value, #(.Lfar & 4095)]
                .else
                    ldrsb \value, [r0, #.Lfar]
                .endif
            .endif
        .endm

        .macro products sum, start, outer, half, middle
            smlad \sum, lr, \outer, \start
            .if .Lwhole && .Lin_padding
                smlab\half \sum, lr, \middle, \sum
            .elseif .Lwhole
                smlab\half \sum, r12, \middle, \sum
            .endif
        .endm

        .macro finish sum
            products \sum, \sum, r4, t, r6
            .set .Lout, (.Lcolumn - 2) / .Lstride * .Loutput_step - .Loutput_moved
            .if .Lout > 4095
                advance r1, .Lout
                .set .Loutput_moved, .Loutput_moved + .Lout
                .set .Lout, 0
            .endif
            smmlar \sum, \sum, r7, \sum
            .if .Lsigned
                add \sum, \sum, \sum, asr #31
            .endif
            asr \sum, \sum, r6
            advance \sum, 2 * .Loutput_zero_point + 1
            ssat \sum, #8, \sum, asr #1
            strb \sum, [r1, #.Lout]
        .endm

        @ `this` is the sum of the windows that end and begin at this column.
        .macro uses this, other
            .if .Lcolumn % .Lstride == 0 && .Lcolumn >= 2
                finish \this
            .endif
            .if (.Lcolumn + 1) % .Lstride == 0 && .Lcolumn >= 1 && .Lcolumn < .Lcolumns - 1
                products \other, \other, r3, t, r5
            .endif
            .if .Lcolumn % .Lstride == 0 && .Lcolumn < .Lcolumns - 2
                products \this, r8, r2, b, r5
            .endif
        .endm

        .macro columns count
            .rept \count
                load
                .if .Lcolumn % 2
                    uses r10, r9
                .else
                    uses r9, r10
                .endif
                .set .Lcolumn, .Lcolumn + 1
            .endr
        .endm

        push {{r1-r11, lr}}
    2:  @ Each channel.
        ldm r2!, {{r3, r5-r8}}
        str r2, [sp, #.Lslot_records]
        sxtb16 r2, r3
        sxtb16 r3, r3, ror #8
        sxtb16 r4, r5
        sxtb16 r5, r5, ror #8
        @ The missing row goes into the bias, and the middle one takes its place in the pairs.
        .if .Lmissing == 0
            zero_points
            .irp outer, r2, r3, r4
                smlabb r8, lr, \outer, r8
            .endr
            pkhbt r2, r5, r2
            pkhtb r3, r3, r5, asr #16
            pkhtb r4, r4, r6, asr #16
        .elseif .Lmissing == 2
            zero_points
            .irp outer, r2, r3, r4
                smlabt r8, lr, \outer, r8
            .endr
            pkhbt r2, r2, r5, lsl #16
            pkhbt r3, r3, r5
            pkhbt r4, r4, r6
        .endif

    4:  @ Each row.
        .set .Lcolumn, 0
        .set .Linput_moved, 0
        .set .Loutput_moved, 0
        columns 2
        .if .Lpasses
            .set .Lhead_moved, .Linput_moved
            mov r11, r1
            advance r11, .Lpasses * .Lbody / .Lstride * .Loutput_step
            str r11, [sp, #.Lslot_loop_end]
            .p2align 2
    3:      columns .Lbody
            advance r0, .Lbody * .Lchannels + .Lhead_moved - .Linput_moved
            advance r1, .Lbody / .Lstride * .Loutput_step - .Loutput_moved
            ldr r11, [sp, #.Lslot_loop_end]
            cmp r1, r11
            bne 3b
            .set .Lcolumn, 2 + .Lpasses * .Lbody
            .set .Linput_moved, .Lhead_moved + .Lpasses * .Lbody * .Lchannels
            .set .Loutput_moved, .Lpasses * .Lbody / .Lstride * .Loutput_step
        .endif
        .set .Lleft, .Lcolumns - .Lcolumn
        columns .Lleft
        .if .Lrow_step
            ldr r11, [sp, #.Lslot_below]
            advance r0, .Lrow_step - .Linput_moved
            advance r1, .Loutputs * .Loutput_step - .Loutput_moved
            cmp r1, r11
            blo 4b
            load_pair r2, r3, sp, .Lslot_records
            load_pair r11, r12, sp, .Lslot_rewinds
            sub r0, r11
            sub r1, r12
        .else
            load_pair r2, r3, sp, .Lslot_records
            advance r0, 1 - .Linput_moved
            advance r1, .Lmultiplier - .Loutput_moved
        .endif
        cmp r2, r3
        bne 2b
        pop {{r1-r11, pc}}

        .irp name, zero_points, load, far, products, finish, uses, columns
            .purgem \name
        .endr
        ",
    }
}

impl Walk {
    /// The value of [`missing`](Self::missing) for a filter that is wholly inside the image.
    pub const WHOLE: usize = 3;

    /// The rows of the filter that are inside the image.
    #[inline(always)]
    const fn rows(&self) -> core::ops::Range<usize> {
        (self.missing == 0) as usize..if self.missing == 2 { 2 } else { 3 }
    }
}

impl Routine<Walk> {
    /// Computes one output for each input channel and pixel of `rows`. `input` starts at the first
    /// row that is inside the image.
    #[inline(always)]
    pub(super) fn run(
        &self,
        input: &[i8],
        records: &[Record3x3],
        output: &mut [i8],
        rows: usize,
    ) -> Result<(), Fault> {
        let Walk { inputs, outputs, channels, multiplier, pitch, row_step, .. } = self.shape;
        let window = span(self.shape.rows().len(), pitch, inputs.saturating_mul(channels));
        let input = part(input, 0, span(rows, row_step, window))?;
        let records = part(records, 0, channels)?;
        let count = rows.saturating_mul(outputs).saturating_mul(channels);
        let output = part_mut(output, 0, span(count, multiplier, 1))?;
        if output.is_empty() || multiplier == 0 || (row_step == 0 && rows > 1) {
            return Err(Fault::Shape);
        }

        #[cfg(dsp)]
        // SAFETY: the slices have been cut to what the code touches, and no count is zero.
        unsafe {
            let (records, output) = (records.as_ptr_range(), output.as_mut_ptr());
            let output_bytes = count.wrapping_mul(multiplier);
            (self.code)(
                input.as_ptr(),
                output,
                records.start,
                records.end,
                output.wrapping_add(output_bytes),
                rows.wrapping_mul(row_step).wrapping_sub(1),
                output_bytes.wrapping_sub(multiplier),
            );
        }
        #[cfg(not(dsp))]
        for (index, output) in output.iter_mut().step_by(multiplier).enumerate() {
            let (pixel, channel) = (index / channels, index % channels);
            let input = super::from(input, pixel / outputs * row_step + channel);
            let record = records.get(channel).ok_or(Fault::Buffer)?;
            *output = self.shape.output(input, record, pixel % outputs);
        }
        Ok(())
    }
}

#[cfg(not(dsp))]
impl Walk {
    /// The twin's result for one pixel, from an input that starts at the record's channel.
    fn output(&self, input: &[i8], record: &Record3x3, pixel: usize) -> i8 {
        let taps = Record3x3::TAPS.into_iter().zip(record.weights.map(i16::from));
        let sum = taps.chain([(5, record.last_weight)]).fold(record.start, |sum, (tap, weight)| {
            let (row, column) =
                (tap / 3, (pixel * self.stride + tap % 3).wrapping_sub(self.padding));
            let value = (row != self.missing && column < self.inputs).then(|| {
                input.get((row - self.rows().start) * self.pitch + column * self.channels)
            });
            let value = *value.flatten().unwrap_or(&self.input_zero_point);
            sum.wrapping_add(i32::from(value) * i32::from(weight))
        });
        let product = i64::from(sum) * i64::from(record.multiplier) + (1 << 31);
        let scaled = sum.wrapping_add((product >> 32) as i32);
        let scaled = scaled.wrapping_sub(i32::from(self.signed && scaled < 0));
        let halves = scaled.unbounded_shr(record.shift as u32);
        super::rescale::saturate(
            halves.wrapping_add(2 * i32::from(self.output_zero_point) + 1) >> 1,
        )
    }
}
