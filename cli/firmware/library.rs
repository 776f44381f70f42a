//! Models behind the C interface that `dunnock export` declares. The host supplies `symbols.rs`, with a
//! module for each model, whose functions call those here.
#![no_std]
#![no_main]

mod custom;
mod progress;
mod slots;

use dunnock::generated::Seal;
use dunnock::generated::kernels::schedule::Memory;
use dunnock::{Fault, Model};

include!("symbols.rs");

/// `K` is a model, its stream or its listener.
#[repr(C, align(8))]
struct State<K, const MARKS: usize> {
    kept: K,
    /// One if the model starts from other values than zeros, to tell a static that missed `init`.
    marks: [u32; MARKS],
}

const INITIALISED: u32 = u32::from_le_bytes(*b"init");

/// What stands for the state of a model that has none.
const fn stateless<T>() -> *mut T {
    core::ptr::dangling_mut()
}

/// What C's pointer points to, unless that is null or misaligned.
unsafe fn borrow<'a, T>(pointer: *mut T) -> Result<&'a mut T, Fault> {
    // SAFETY: the header asks for an object of this type, which no other call is using.
    pointer.is_aligned().then(|| unsafe { pointer.as_mut() }).flatten().ok_or(Fault::Buffer)
}

/// The same for so many values that are only read.
unsafe fn values<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Fault> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() || !pointer.is_aligned() => Err(Fault::Buffer),
        // SAFETY: the header asks for so many.
        _ => Ok(unsafe { core::slice::from_raw_parts(pointer, count) }),
    }
}

/// The same for an arena or a state. No element needs more than the 8 bytes that `malloc` aligns to.
unsafe fn aligned<'a>(pointer: *mut u8, count: usize) -> Result<&'a mut [u8], Fault> {
    match count {
        0 => Ok(&mut []),
        _ if pointer.is_null() || pointer.addr() % 8 != 0 => Err(Fault::Buffer),
        // SAFETY: the header asks for so many bytes, which no other call is using.
        _ => Ok(unsafe { core::slice::from_raw_parts_mut(pointer, count) }),
    }
}

unsafe fn kept<'a, K, const MARKS: usize>(state: *mut State<K, MARKS>) -> Result<&'a mut K, Fault> {
    let state = unsafe { borrow(state) }?;
    (state.marks == [INITIALISED; MARKS]).then_some(&mut state.kept).ok_or(Fault::Buffer)
}

unsafe fn memory<'a, M: Model + 'a, const MARKS: usize>(
    state: *mut State<M, MARKS>,
    arena: *mut u8,
) -> Result<Memory<'a>, Fault> {
    Ok(Memory {
        state: unsafe { kept(state) }?.state(),
        arena: unsafe { aligned(arena, M::ARENA_BYTES) }?,
    })
}

/// The same for an image, whose loader has checked both.
unsafe fn checked_memory<'a, M: Model + 'a, const MARKS: usize>(
    state: *mut State<M, MARKS>,
    arena: *mut u8,
) -> Memory<'a> {
    unsafe {
        Memory {
            state: (*state).kept.state(),
            arena: core::slice::from_raw_parts_mut(arena, M::ARENA_BYTES),
        }
    }
}

/// Zero, or the fault's code.
#[inline(always)]
fn status(call: impl FnOnce() -> Result<(), Fault>) -> i32 {
    call().map_or_else(Fault::code, |()| 0)
}

/// Ends any run that was in progress in the arena, unless writing an input has.
#[inline(always)]
fn claim(arena: &mut [u8], starts_with_input: bool) {
    if !starts_with_input {
        Seal::break_any(arena);
    }
}

#[inline(always)]
fn run<M: Model>(mut memory: Memory<'_>, starts_with_input: bool) -> Result<(), Fault> {
    claim(memory.arena, starts_with_input);
    (M::RUNNER)(M::schedule(), &mut memory)
}

/// Lets `push` advance a stream or a listener, and tells C whether there are outputs.
#[inline(always)]
unsafe fn advance<M: Model, K, const MARKS: usize>(
    state: *mut State<K, MARKS>,
    arena: *mut u8,
    ready: *mut bool,
    push: impl FnOnce(&mut K, &mut [u8]) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let ready = unsafe { borrow(ready.cast::<u8>()) }?;
    *ready = 0;
    let (kept, arena) = unsafe { (kept(state)?, aligned(arena, M::ARENA_BYTES)?) };
    claim(arena, false);
    push(kept, arena).map(|has_outputs| *ready = has_outputs.into())
}

/// Calls `take` with C's samples, and moves them past those that it took.
unsafe fn taking<T>(
    samples: *mut *const i16,
    count: *mut usize,
    take: impl FnOnce(&mut &[i16]) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let (samples, count) = unsafe { (borrow(samples)?, borrow(count)?) };
    let mut rest = unsafe { values(*samples, *count) }?;
    let result = take(&mut rest);
    (*samples, *count) = (samples.wrapping_add(*count - rest.len()), rest.len());
    result
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    #[cfg(target_os = "none")]
    // SAFETY: it only raises a HardFault.
    unsafe {
        core::arch::asm!("udf #0", options(noreturn))
    }
    #[cfg(not(target_os = "none"))]
    {
        unsafe extern "C" {
            safe fn abort() -> !;
        }
        abort()
    }
}
