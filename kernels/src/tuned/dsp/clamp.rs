//! The rare clamp that is narrower than a byte, as a pass over a band's outputs.

use super::Routine;
use super::routine::routine;

routine! {
    /// Clamps bytes, four at a time.
    pub struct Clamp {
        /// The least output.
        pub min: i8,
        /// The greatest output.
        pub max: i8,
    }

    fn(values: *mut i8, count: usize) {
        r"
        .macro clamp load, store, bytes
            subs r1, #\bytes
            blo 3f
    2:      \load r2, [r0]
            ssub8 r3, r2, r12
            sel r2, r2, r12
            ssub8 r3, r2, lr
            sel r2, lr, r2
            \store r2, [r0], #\bytes
            subs r1, #\bytes
            bhs 2b
    3:      adds r1, #\bytes
        .endm

        push {{lr}}
        mov r12, #(.Lmin & 0xFF) * 0x01010101
        mov lr, #(.Lmax & 0xFF) * 0x01010101
        clamp ldr, str, 4
        clamp ldrb, strb, 1
        pop {{pc}}
        .purgem clamp
        ",
    }
}

/// Applies a layer's clamp, if it has one.
#[inline(always)]
pub(super) fn apply(clamp: &Option<Routine<Clamp>>, values: &mut [i8]) {
    let Some(clamp) = clamp else { return };

    #[cfg(dsp)]
    // SAFETY: the code touches just the bytes that it is told of.
    unsafe {
        (clamp.code)(values.as_mut_ptr(), values.len());
    }
    #[cfg(not(dsp))]
    for value in values {
        *value = (*value).max(clamp.shape.min).min(clamp.shape.max);
    }
}
