//! The MPU's map: the firmware, the loops and one room for each operand. All else faults.

use core::ops::Range;
use core::{array, slice};

use cortex_m::asm::{dsb, isb};
use cortex_m::peripheral::SCB;
use dunnock_loop_tests::{ROOM_BYTES, ROOMS};

const FIRMWARE: Range<u32> = 0..512 << 10;
/// Where `memory.x` puts the assembly.
pub const LOOPS: Range<u32> = 0x2000_0000..0x2008_0000;
/// Addresses change their sign here, which shows a loop that compares them as signed.
const FIRST_ROOM: u32 = 0x8000_0000;
const ROOM_PITCH: u32 = 4 * ROOM_BYTES as u32;

// The MPU of Armv8-M, whatever architecture the firmware is built for.
const MPU_CTRL: *mut u32 = 0xE000_ED94_usize as _;
const MPU_RNR: *mut u32 = 0xE000_ED98_usize as _;
const MPU_RBAR: *mut u32 = 0xE000_ED9C_usize as _;
const MPU_RLAR: *mut u32 = 0xE000_EDA0_usize as _;
const MPU_MAIR0: *mut u32 = 0xE000_EDC0_usize as _;
const ENABLE: u32 = 1;

/// Turns the guards on, with the loops closed, and gives the rooms.
///
/// # Safety
///
/// It must be called only once.
pub unsafe fn enable() -> [&'static mut [u8]; ROOMS] {
    const UNCACHED: u32 = 0x44;
    const UNALIGN_TRP: u32 = 1 << 3;

    map(0, FIRMWARE, true);
    open_loops(false);
    let rooms = array::from_fn(|index| {
        let start = FIRST_ROOM + index as u32 * ROOM_PITCH;
        map(2 + index as u32, start..start + ROOM_BYTES as u32, false);
        // SAFETY: this is RAM that the linker does not know of, and the caller takes it once.
        unsafe { slice::from_raw_parts_mut(start as *mut u8, ROOM_BYTES) }
    });
    // SAFETY: the map holds all that the firmware uses.
    unsafe {
        // Armv6-M, which has no atomic read-modify-write, always traps unaligned accesses.
        if cfg!(not(target_has_atomic = "32")) {
            (*SCB::PTR).ccr.modify(|bits| bits | UNALIGN_TRP);
        }
        MPU_MAIR0.write_volatile(UNCACHED);
        MPU_CTRL.write_volatile(ENABLE);
    }
    dsb();
    isb();
    rooms
}

/// Lets the loops execute, or makes a call of one fault.
pub fn open_loops(open: bool) {
    map(1, LOOPS, open);
}

/// Makes `range` normal memory that can be read and written.
fn map(region: u32, range: Range<u32>, executable: bool) {
    // SAFETY: nothing else uses the MPU.
    unsafe {
        MPU_RNR.write_volatile(region);
        MPU_RBAR.write_volatile(range.start | u32::from(!executable));
        MPU_RLAR.write_volatile((range.end - 32) | ENABLE);
    }
    dsb();
    isb();
}
