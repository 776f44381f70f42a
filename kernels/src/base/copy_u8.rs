//! A byte copy in under 100 bytes of code. The `memcpy` that Rust links is far larger, and slow to
//! start on runs as short as a pixel.
#![allow(unsafe_code)]

/// Copies as many bytes as both slices have. If `ALIGNED`, no access is unaligned.
#[inline(always)]
pub fn run<const ALIGNED: bool>(from: &[u8], to: &mut [u8]) {
    cfg_select! {
        thumb1 => {
            // SAFETY: both slices hold that many bytes, and a shared and a mutable one cannot overlap.
            unsafe { code::<ALIGNED>()(to.as_mut_ptr(), from.as_ptr(), from.len().min(to.len())) }
        }
        _ => { twin(from, to) }
    }
}

/// Moves the `bytes` from `distance` on to the front.
#[inline(always)]
pub fn slide<const ALIGNED: bool>(bytes: &mut [u8], distance: usize) {
    let Some(length) = bytes.len().checked_sub(distance) else { return };
    cfg_select! {
        thumb1 => {
            let to = bytes.as_mut_ptr();
            // SAFETY: both runs lie in the slice, and the code reads each byte before it is overwritten.
            unsafe { code::<ALIGNED>()(to, to.add(distance), length) }
        }
        _ => { bytes.copy_within(distance..distance + length, 0) }
    }
}

/// Thumb-1 links only one instance.
#[cfg(thumb1)]
#[inline(always)]
fn code<const ALIGNED: bool>() -> unsafe extern "C" fn(*mut u8, *const u8, usize) {
    if const { may_misalign(ALIGNED) } { assembly::<false> } else { assembly::<true> }
}

/// What [`run`] computes.
pub fn twin(from: &[u8], to: &mut [u8]) {
    let length = from.len().min(to.len());
    if let (Some(from), Some(to)) = (from.get(..length), to.get_mut(..length)) {
        to.copy_from_slice(from);
    }
}

/// Thumb-1 cores fault on every unaligned word.
#[cfg(thumb1)]
pub(super) const fn may_misalign(aligned: bool) -> bool {
    cfg!(thumb2) && !aligned
}

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const ALIGNED: bool>(to: *mut u8, from: *const u8, length: usize) {
    core::arch::naked_asm!(
        ".set .Lunaligned, {}",
        include_str!("copy_u8.s"),
        const may_misalign(ALIGNED) as u8,
    )
}
