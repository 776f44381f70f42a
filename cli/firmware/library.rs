//! A model behind the C interface that `dunnock export` declares. The host supplies `symbols.rs`,
//! which has the functions under the model's prefix, and `MARKS`.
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
    model: model::Model,
    /// One if the model starts from other values than zeros, to tell a static that missed `init`.
    marks: [u32; MARKS],
}

const INITIALISED: u32 = u32::from_le_bytes(*b"init");

/// What C's pointer points to, unless that is null or misaligned.
unsafe fn borrow<'a, T>(pointer: *mut T) -> Result<&'a mut T, Fault> {
    // SAFETY: the header asks for an object of this type, which no other call is using.
    pointer.is_aligned().then(|| unsafe { pointer.as_mut() }).flatten().ok_or(Fault::Buffer)
}

fn init(state: Result<&mut State, Fault>) {
    if let Ok(state) = state {
        state.model.reset();
        state.marks = [INITIALISED; MARKS];
    }
}

/// Zero, or one more than the fault's number.
fn run(state: Result<&mut State, Fault>, arena: Result<&mut Arena, Fault>) -> i32 {
    let result = state.and_then(|state| {
        if state.marks != [INITIALISED; MARKS] {
            return Err(Fault::Buffer);
        }
        let memory = &mut Memory { arena: &mut arena?.0, state: Model::state(&mut state.model) };
        schedule::run(<model::Model as Model>::schedule(), memory)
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
