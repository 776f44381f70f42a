//! From an accumulator to an output byte, with TFLM's two roundings in three to seven instructions.

/// The instructions that rescale a layer's sums. The compiler takes the first that is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// For outputs that are clamped at their zero point or above, so that negative sums need no care.
    Relu,
    /// For any clamp.
    Signed,
    /// For multipliers of a half and more as well. Weights are plain bytes in this form, which also
    /// allows -128.
    Any,
}

/// The constants that rescale one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Scale {
    /// The multiplier's fraction.
    pub multiplier: i32,
    /// The zero point and the rounding term, before the last shift.
    pub offset: i32,
    /// The right shift. [`Form::Any`] has three bytes here: the left shift, then 31 if the rounding
    /// depends on the sign and 32 if not, then the right shift.
    pub shifts: i32,
}
dunnock_core::pod!(Scale { multiplier, offset, shifts });

#[cfg(not(dsp))]
impl Scale {
    /// The twin of the `rescale` macro. A `high` sum is 256 times the accumulator.
    pub(super) fn apply(&self, form: u8, high: bool, sum: i32) -> i8 {
        let [first, sign_shift, last, _] = self.shifts.to_le_bytes().map(u32::from);
        let multiply = |sum: i32, rounding: i64| {
            let product = i64::from(sum) * i64::from(self.multiplier) + rounding;
            ((product >> 32) as i32).wrapping_add(self.offset)
        };
        saturate(if form == Form::Relu as u8 {
            multiply(sum, 0).unbounded_shr(first)
        } else if form == Form::Signed as u8 {
            let doubled = if high { sum >> 7 } else { sum << 1 };
            multiply(doubled, 1 << 31).wrapping_add(sum >> 31).unbounded_shr(first)
        } else {
            let shifted = sum.unbounded_shl(first);
            let negative = (shifted as u32).unbounded_shr(sign_shift) as i32;
            multiply(shifted, 1 << 31).wrapping_sub(negative).unbounded_shr(last)
        })
    }
}

/// The twin of `ssat #8`.
#[cfg(not(dsp))]
pub(super) fn saturate(value: i32) -> i8 {
    i8::try_from(value).unwrap_or(if value < 0 { i8::MIN } else { i8::MAX })
}

/// Defines the assembler macro `rescale`, which turns sums of one channel into bytes. It needs the
/// symbol `.Lform`, and the three words of a [`Scale`] in registers, which it leaves as they were.
#[cfg(dsp)]
macro_rules! define_rescale {
    () => {
        r"
        .set .Lrelu, 0
        .set .Lsigned, 1
        .set .Lany, 2
        .macro rescale high, multiplier, offset, shifts, spare, sums:vararg
            .if .Lform == .Lany
                .irp sum, \sums
                    lsl \sum, \sum, \shifts
                .endr
                ror \shifts, \shifts, #8
            .endif
            .irp sum, \sums
                .if .Lform == .Lrelu
                    smmla \sum, \sum, \multiplier, \offset
                .else
                    .if .Lform == .Lany
                        lsr \spare, \sum, \shifts
                        sub \spare, \offset, \spare
                    .else
                        add \spare, \offset, \sum, asr #31
                        .if \high
                            asr \sum, \sum, #7
                        .else
                            add \sum, \sum
                        .endif
                    .endif
                    smmlar \sum, \sum, \multiplier, \spare
                .endif
            .endr
            .if .Lform == .Lany
                ror \shifts, \shifts, #8
            .endif
            .irp sum, \sums
                asr \sum, \sum, \shifts
                ssat \sum, #8, \sum
            .endr
            .if .Lform == .Lany
                ror \shifts, \shifts, #16
            .endif
        .endm
        "
    };
}
#[cfg(dsp)]
pub(super) use define_rescale;
