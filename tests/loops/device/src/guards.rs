//! The MPU's map: the firmware, the loops and one room for each operand. All else faults.

use core::ops::Range;
use core::{array, slice};

use cortex_m::asm::{dsb, isb};
use cortex_m::peripheral::{MPU, SCB};
use dunnock_loop_tests::{ROOM_BYTES, ROOMS};

const FIRMWARE: Range<u32> = 0..512 << 10;
/// Where `memory.x` puts the assembly.
pub const LOOPS: Range<u32> = 0x2000_0000..0x2008_0000;
const FIRST_ROOM: u32 = 0x2100_0000;
const ROOM_PITCH: u32 = 4 * ROOM_BYTES as u32;

/// Turns the guards on, with the loops closed, and gives the rooms.
///
/// # Safety
///
/// It must be called only once.
pub unsafe fn enable() -> [&'static mut [u8]; ROOMS] {
    const ENABLE: u32 = 1;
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
        if cfg!(armv6m) {
            (*SCB::PTR).ccr.modify(|bits| bits | UNALIGN_TRP);
        }
        (*MPU::PTR).ctrl.write(ENABLE);
    }
    dsb();
    isb();
    rooms
}

/// Lets the loops execute, or makes a call of one fault.
pub fn open_loops(open: bool) {
    map(1, LOOPS, open);
}

/// Makes `range`, an aligned power of two, normal memory that can be read and written.
fn map(region: u32, range: Range<u32>, executable: bool) {
    let never_execute = u32::from(!executable);
    // SAFETY: nothing else uses the MPU.
    unsafe {
        let mpu = &*MPU::PTR;
        mpu.rnr.write(region);
        cfg_select! {
            armv8m => {
                const UNCACHED: u32 = 0x44;
                mpu.mair[0].write(UNCACHED);
                mpu.rbar.write(range.start | never_execute);
                mpu.rlar.write((range.end - 32) | 1);
            }
            _ => {
                const FULL_ACCESS: u32 = 0b011 << 24;
                const UNCACHED: u32 = 0b001 << 19;
                let size = range.len().ilog2() - 1;
                mpu.rbar.write(range.start);
                mpu.rasr.write(never_execute << 28 | FULL_ACCESS | UNCACHED | size << 1 | 1);
            }
        }
    }
    dsb();
    isb();
}
