//! Byte copies of under 100 bytes of code each. The `memcpy` that Rust links is far larger, and slow to
//! start on runs as short as a pixel.
#![allow(unsafe_code)]

use dunnock_core::Fault;

use crate::base::{part, part_mut};

/// Copies as many bytes as both slices have.
#[inline(always)]
pub fn copy_bytes(from: &[u8], to: &mut [u8]) {
    let length = from.len().min(to.len());
    #[cfg(thumb1)]
    // SAFETY: both slices hold `length` bytes, and a shared and a mutable one cannot overlap.
    unsafe {
        copy_raw(to.as_mut_ptr(), from.as_ptr(), length);
    }
    #[cfg(not(thumb1))]
    if let (Some(from), Some(to)) = (from.get(..length), to.get_mut(..length)) {
        to.copy_from_slice(from);
    }
}

/// Evenly spaced runs of one length.
pub struct Runs {
    pub bytes: usize,
    /// It wraps, so it can be negative.
    pub from_stride: usize,
    pub to_stride: usize,
}

impl Runs {
    /// Copies runs from `source` on in `from`, until the next would start beyond `to`.
    #[inline(never)]
    pub fn copy(&self, from: &[u8], mut source: usize, to: &mut [u8]) -> Result<(), Fault> {
        let Self { bytes, from_stride, to_stride } = *self;
        let mut target = 0;
        if to_stride == 0 {
            return Err(Fault::Shape);
        }
        #[cfg(thumb1)]
        if (1..SHORT).contains(&bytes) && bytes <= from.len().min(to.len()) {
            let (from_room, to_room) = (from.len() - bytes, to.len() - bytes);
            let job =
                Job { from: from.as_ptr(), bytes, from_stride, to_stride, from_room, to_room };
            // SAFETY: the code copies no run that starts beyond either room, and no empty one.
            let stop = unsafe { copy_short_runs(to.as_mut_ptr(), source, &job) };
            return if stop < to.len() { Err(Fault::Buffer) } else { Ok(()) };
        }
        while target < to.len() {
            copy_bytes(part(from, source, bytes)?, part_mut(to, target, bytes)?);
            (source, target) = (source.wrapping_add(from_stride), target.wrapping_add(to_stride));
        }
        Ok(())
    }
}

/// Shorter runs than this are not worth a call each. Thumb-1 copies them a byte at a time.
#[cfg(thumb1)]
const SHORT: usize = if cfg!(thumb2) { 32 } else { 12 };

#[cfg(thumb1)]
#[repr(C)]
struct Job {
    from: *const u8,
    bytes: usize,
    from_stride: usize,
    to_stride: usize,
    /// The last offsets at which a run fits.
    from_room: usize,
    to_room: usize,
}

/// Copies each run from its end, and returns the target of the first that does not fit. Where words
/// may be unaligned, a run's first word overlaps its second.
///
/// r0 and r1 the run, r2 the index, r3 to r6 the job, r12 and lr the rooms, `[sp]` the start of `to`.
#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn copy_short_runs(to: *mut u8, source: usize, job: &Job) -> usize {
    core::arch::naked_asm!(
        "push {{r0, r4-r7, lr}}",
        "ldm r2!, {{r3-r7}}; mov r12, r7; ldr r7, [r2]; adds r7, r7, r0; mov lr, r7",
        "adds r1, r1, r3",
        ".if {words}",
        "cmp r4, #4; blo 5f",
        "2: subs r7, r1, r3; cmp r7, r12; bhi 7f",
        "subs r2, r4, #4; beq 4f",
        "3: ldr r7, [r1, r2]; str r7, [r0, r2]; subs r2, #4; bgt 3b",
        "4: ldr r7, [r1]; str r7, [r0]",
        "adds r1, r1, r5; adds r0, r0, r6; bcs 7f; cmp r0, lr; bls 2b",
        "b 7f",
        ".endif",
        "5: subs r7, r1, r3; cmp r7, r12; bhi 7f",
        "subs r2, r4, #1",
        "6: ldrb r7, [r1, r2]; strb r7, [r0, r2]; subs r2, #1; bhs 6b",
        "adds r1, r1, r5; adds r0, r0, r6; bcs 7f; cmp r0, lr; bls 5b",
        "7: pop {{r1}}; subs r0, r0, r1; pop {{r4-r7, pc}}",
        words = const cfg!(thumb2) as u8,
    )
}

/// These cores load words at any alignment, and neighbouring loads are as quick as one LDM.
#[cfg(thumb2)]
#[unsafe(naked)]
unsafe extern "C" fn copy_raw(to: *mut u8, from: *const u8, length: usize) {
    core::arch::naked_asm!(
        "subs r2, #16",
        "blo 3f",
        "push {{r4, r5}}",
        "2:",
        "ldr r3, [r1, #4]",
        "ldr r4, [r1, #8]",
        "ldr r5, [r1, #12]",
        "ldr r12, [r1], #16",
        "str r3, [r0, #4]",
        "str r4, [r0, #8]",
        "str r5, [r0, #12]",
        "str r12, [r0], #16",
        "subs r2, #16",
        "bhs 2b",
        "pop {{r4, r5}}",
        "3:",
        "adds r2, #12",
        "bcc 5f",
        "4:",
        "ldr r3, [r1], #4",
        "str r3, [r0], #4",
        "subs r2, #4",
        "bhs 4b",
        "5:",
        // The two low bits of the count are those of the length: carry is bit 1, and zero bit 0.
        "lsls r2, r2, #31",
        "bcc 6f",
        "ldrh r3, [r1], #2",
        "strh r3, [r0], #2",
        "6:",
        "beq 7f",
        "ldrb r3, [r1]",
        "strb r3, [r0]",
        "7:",
        "bx lr",
    )
}

/// These cores fault on an unaligned word, so unaligned buffers go a byte at a time.
#[cfg(all(thumb1, not(thumb2)))]
#[unsafe(naked)]
unsafe extern "C" fn copy_raw(to: *mut u8, from: *const u8, length: usize) {
    core::arch::naked_asm!(
        "movs r3, r0",
        "orrs r3, r1",
        "lsls r3, r3, #30",
        "bne 6f",
        "subs r2, #16",
        "blo 3f",
        "push {{r4-r6}}",
        "2:",
        "ldm r1!, {{r3-r6}}",
        "stm r0!, {{r3-r6}}",
        "subs r2, #16",
        "bhs 2b",
        "pop {{r4-r6}}",
        "3:",
        "adds r2, #12",
        "bcc 5f",
        "4:",
        "ldm r1!, {{r3}}",
        "stm r0!, {{r3}}",
        "subs r2, #4",
        "bhs 4b",
        "5:",
        "adds r2, #4",
        "6:",
        "subs r2, #1",
        "blo 8f",
        "7:",
        "ldrb r3, [r1, r2]",
        "strb r3, [r0, r2]",
        "subs r2, #1",
        "bhs 7b",
        "8:",
        "bx lr",
    )
}
