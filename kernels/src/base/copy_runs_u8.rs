//! Copies evenly spaced runs of bytes.
#![allow(unsafe_code)]

use dunnock_core::Fault;

#[cfg(thumb1)]
use super::copy_u8::may_misalign;
use super::{copy_u8, part, part_mut};

/// Evenly spaced runs of one length. They go on until the next would start beyond the target, so
/// there is no reach: each run is checked in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyRuns {
    /// The length of a run.
    pub bytes: usize,
    /// From one run's source to the next's. It wraps, so it can be negative.
    pub from_stride: usize,
    /// From one run's target to the next's.
    pub to_stride: usize,
}

impl CopyRuns {
    /// Copies runs from `source` on in `from`. If `ALIGNED`, no access is unaligned.
    #[inline(never)]
    pub fn run<const ALIGNED: bool>(
        &self,
        from: &[u8],
        source: usize,
        to: &mut [u8],
    ) -> Result<(), Fault> {
        if self.to_stride == 0 {
            return Err(Fault::Shape);
        }
        cfg_select! {
            thumb1 => { self.call::<ALIGNED>(from, source, to) }
            _ => { self.twin(from, source, to) }
        }
    }

    /// What [`run`](Self::run) computes.
    pub fn twin(&self, from: &[u8], source: usize, to: &mut [u8]) -> Result<(), Fault> {
        self.each(from, source, to, copy_u8::twin)
    }

    #[inline(always)]
    fn each(
        &self,
        from: &[u8],
        mut source: usize,
        to: &mut [u8],
        copy: impl Fn(&[u8], &mut [u8]),
    ) -> Result<(), Fault> {
        let (Self { bytes, from_stride, to_stride }, mut target) = (*self, 0);
        while target < to.len() {
            copy(part(from, source, bytes)?, part_mut(to, target, bytes)?);
            (source, target) = (source.wrapping_add(from_stride), target.wrapping_add(to_stride));
        }
        Ok(())
    }

    #[cfg(thumb1)]
    #[inline(always)]
    fn call<const ALIGNED: bool>(
        &self,
        from: &[u8],
        source: usize,
        to: &mut [u8],
    ) -> Result<(), Fault> {
        let Self { bytes, from_stride, to_stride } = *self;
        // Runs of this length are worth a call each.
        let long = if may_misalign(ALIGNED) { 32 } else { 12 };
        if !(1..long).contains(&bytes) || bytes > from.len().min(to.len()) {
            return self.each(from, source, to, copy_u8::run::<ALIGNED>);
        }
        let (from_room, to_room) = (from.len() - bytes, to.len() - bytes);
        let job = Job { from: from.as_ptr(), bytes, from_stride, to_stride, from_room, to_room };
        // SAFETY: the code copies no run that starts beyond either room, and no empty one.
        let stop = unsafe { assembly::<ALIGNED>(to.as_mut_ptr(), source, &job) };
        if stop < to.len() { Err(Fault::Buffer) } else { Ok(()) }
    }
}

/// The assembly loads the fields in order.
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

#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn assembly<const ALIGNED: bool>(to: *mut u8, source: usize, job: &Job) -> usize {
    core::arch::naked_asm!(
        ".set .Lunaligned, {}",
        include_str!("copy_runs_u8.s"),
        const may_misalign(ALIGNED) as u8,
    )
}
