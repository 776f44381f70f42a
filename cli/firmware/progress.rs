//! A run in steps or by rows, for C.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr;

use dunnock::generated::kernels::base::part_mut;
use dunnock::generated::kernels::schedule::{Group, Memory};
use dunnock::generated::{Seal, Walk};
use dunnock::observe::{Band, Observer};
use dunnock::{Fault, Model};

use crate::{borrow, claim, values};

/// `dunnock_observer`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    enter: Option<unsafe extern "C" fn(*mut c_void, usize)>,
    leave: Option<unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize)>,
    context: *mut c_void,
}

impl Observer for Callbacks {
    fn enter(&mut self, layer: usize) {
        // SAFETY: the header gives both functions' types.
        self.enter.inspect(|enter| unsafe { enter(self.context, layer) });
    }

    fn leave(&mut self, band: &Band<'_>) {
        let Some(leave) = self.leave else { return };
        let (offset, bytes, count) = band
            .output()
            .map_or((0, ptr::null(), 0), |(at, bytes)| (at, bytes.as_ptr(), bytes.len()));
        unsafe { leave(self.context, band.layer(), offset, bytes, count) }
    }
}

/// `NAME_progress`.
#[repr(C)]
pub struct Progress {
    /// The schedule of the model that has started, which says that `run` holds something.
    owner: *const Group<'static>,
    run: MaybeUninit<Run>,
}

struct Run {
    walk: Walk,
    seal: Seal,
    observer: Callbacks,
}

const _: () = assert!(size_of::<Progress>() <= size_of::<[usize; crate::PROGRESS_WORDS]>());

pub unsafe fn start<M: Model>(
    progress: *mut Progress,
    memory: Result<Memory<'_>, Fault>,
    observer: *const Callbacks,
) -> Result<(), Fault> {
    let progress = unsafe { borrow(progress) }?;
    progress.owner = ptr::null();
    let none = Callbacks { enter: None, leave: None, context: ptr::null_mut() };
    let observer = unsafe { observer.as_ref() }.copied().unwrap_or(none);
    let (walk, seal) = (Walk::new(M::schedule(), M::ROWS), Seal::new(&mut memory?));
    *progress = Progress {
        owner: M::schedule().as_ptr(),
        run: MaybeUninit::new(Run { walk, seal, observer }),
    };
    Ok(())
}

/// Lets `work` go on with a run, and ends that if it says so.
unsafe fn resume(
    progress: *mut Progress,
    owner: &'static [Group<'static>],
    mut memory: Memory<'_>,
    work: impl FnOnce(&mut Walk, &mut Memory<'_>, &mut Callbacks) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let progress = unsafe { borrow(progress) }?;
    if progress.owner != owner.as_ptr() {
        return Err(Fault::Sequence);
    }
    // SAFETY: `start` set the owner along with it.
    let Run { walk, seal, observer } = unsafe { progress.run.assume_init_mut() };
    seal.lift(&mut memory)?;
    let is_done = work(walk, &mut memory, observer);
    match is_done {
        Ok(true) => progress.owner = ptr::null(),
        _ => *seal = Seal::new(&mut memory),
    }
    is_done.map(drop)
}

#[inline(never)]
pub unsafe fn step(
    progress: *mut Progress,
    owner: &'static [Group<'static>],
    memory: Result<Memory<'_>, Fault>,
    macs: usize,
    done: *mut bool,
) -> Result<(), Fault> {
    let done = unsafe { borrow(done.cast::<u8>()) }?;
    *done = 0;
    let step = |walk: &mut Walk, memory: &mut Memory<'_>, observer: &mut Callbacks| {
        *done = walk.step(memory, observer, macs)?.is_ready().into();
        Ok(*done == 1)
    };
    unsafe { resume(progress, owner, memory?, step) }
}

#[inline(never)]
pub unsafe fn push_row(
    progress: *mut Progress,
    owner: &'static [Group<'static>],
    memory: Memory<'_>,
    row: &[u8],
) -> Result<(), Fault> {
    let push = |walk: &mut Walk, memory: &mut Memory<'_>, observer: &mut Callbacks| {
        copy_row(walk, memory, observer, row).map(|()| false)
    };
    unsafe { resume(progress, owner, memory, push) }
}

/// A whole run on a `picture` that lies elsewhere.
pub unsafe fn run_by_rows<M: Model>(
    mut memory: Memory<'_>,
    starts_with_input: bool,
    picture: *const u8,
    row_bytes: usize,
) -> Result<(), Fault> {
    claim(memory.arena, starts_with_input);
    let mut walk = Walk::new(M::schedule(), M::ROWS);
    for row in unsafe { values(picture, M::ROWS * row_bytes) }?.chunks(row_bytes) {
        copy_row(&mut walk, &mut memory, &mut (), row)?;
    }
    walk.finish(&mut memory, &mut ())
}

fn copy_row(
    walk: &mut Walk,
    memory: &mut Memory<'_>,
    observer: &mut impl Observer,
    row: &[u8],
) -> Result<(), Fault> {
    let start = walk.row(memory, observer)?;
    part_mut(memory.arena, start, row.len())?.copy_from_slice(row);
    walk.commit_row(memory, observer, row.len())
}
