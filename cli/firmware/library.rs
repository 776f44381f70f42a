//! A model behind the C interface that `dunnock export` declares. The host supplies `symbols.rs`,
//! which has the functions under the model's prefix, `MARKS`, and the type `Kept`: the model, its stream or its listener.
#![no_std]
#![no_main]

use dunnock::generated::kernels::schedule::{self, Memory};
use dunnock::{Fault, Model};

mod model {
    dunnock::include_model!("model");
}

include!("symbols.rs");

/// No element needs more than the 8 bytes that `malloc` aligns to.
#[repr(C, align(8))]
struct Arena([u8; model::ARENA_BYTES]);

#[repr(C, align(8))]
struct State {
    model: Kept,
    /// One if the model starts from other values than zeros, to tell a static that missed `init`.
    marks: [u32; MARKS],
}

const INITIALISED: u32 = u32::from_le_bytes(*b"init");

/// What C's pointer points to, unless that is null or misaligned.
unsafe fn borrow<'a, T>(pointer: *mut T) -> Result<&'a mut T, Fault> {
    // SAFETY: the header asks for an object of this type, which no other call is using.
    pointer.is_aligned().then(|| unsafe { pointer.as_mut() }).flatten().ok_or(Fault::Buffer)
}

/// Calls `take` with C's samples, and moves them past those that it took.
unsafe fn taking<T>(
    samples: *mut *const i16,
    count: *mut usize,
    take: impl FnOnce(&mut &[i16]) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let (samples, count) = unsafe { (borrow(samples)?, borrow(count)?) };
    if samples.is_null() || !samples.is_aligned() {
        return Err(Fault::Buffer);
    }
    // SAFETY: the header asks for so many samples.
    let mut rest = unsafe { core::slice::from_raw_parts(*samples, *count) };
    let result = take(&mut rest);
    (*samples, *count) = (rest.as_ptr(), rest.len());
    result
}

fn init(state: Result<&mut State, Fault>) {
    if let Ok(state) = state {
        // SAFETY: it may hold any bytes, so it is written and never read. A constant needs no stack.
        unsafe { (&raw mut state.model).write(const { Kept::new() }) };
        state.marks = [INITIALISED; MARKS];
    }
}

fn run(model: &mut model::Model, arena: &mut [u8]) -> Result<bool, Fault> {
    schedule::run(<model::Model as Model>::schedule(), &mut Memory { arena, state: Model::state(model) }).map(|()| true)
}

/// Takes a `step`, which says whether there are outputs. Returns zero, or one more than the fault's number.
fn advance(
    state: Result<&mut State, Fault>,
    arena: Result<&mut Arena, Fault>,
    ready: Result<&mut bool, Fault>,
    step: impl FnOnce(&mut Kept, &mut [u8]) -> Result<bool, Fault>,
) -> i32 {
    let result = ready.and_then(|ready| {
        *ready = false;
        let state = state.ok().filter(|state| state.marks == [INITIALISED; MARKS]).ok_or(Fault::Buffer)?;
        step(&mut state.model, &mut arena?.0).map(|has_outputs| *ready = has_outputs)
    });
    result.map_or_else(|fault| fault as i32 + 1, |()| 0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        // SAFETY: it only raises a HardFault.
        unsafe { core::arch::asm!("udf #0") }
    }
}
