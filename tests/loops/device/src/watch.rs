//! Checks that each loop keeps the registers that the ABI says it must.
//!
//! Around a loop's safe `run` that would show little, since Rust saves what it uses itself. So the
//! loops lie where nothing may execute, and the fault of each call diverts it through [`shim`].

use core::arch::naked_asm;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use cortex_m_rt::ExceptionFrame;

use crate::{fail, guards};

/// r4 to r11, sp, lr, and with an FPU d8 to d15.
type Registers = [AtomicU32; 26];
const SP: usize = 8;
const FLOATS: usize = 10;
const HAS_FPU: bool = cfg!(target_abi = "eabihf");

static CALLERS: Registers = [const { AtomicU32::new(0) }; _];
static CANARIES: Registers = [const { AtomicU32::new(0) }; _];
static RETURNED: Registers = [const { AtomicU32::new(0) }; _];
/// The address of the loop that was called.
static CALLEE: AtomicU32 = AtomicU32::new(0);
static RAN: AtomicBool = AtomicBool::new(false);

/// Whether a loop has run since this was last asked.
pub fn assembly_ran() -> bool {
    let ran = RAN.load(Relaxed);
    RAN.store(false, Relaxed);
    ran
}

/// `cortex-m-rt`'s own handlers cannot change the frame and return.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
unsafe extern "C" fn hard_fault() {
    naked_asm!("mov r0, sp", "ldr r1, ={}", "bx r1", ".ltorg", sym divert)
}

extern "C" fn divert(frame: &mut ExceptionFrame) {
    const CFSR: *mut u32 = 0xE000_ED28_usize as _;
    const MMFAR: *const u32 = 0xE000_ED34_usize as _;
    const IACCVIOL: u32 = 1;
    const MMARVALID: u32 = 1 << 7;

    // SAFETY: the Cortex-M55 has the two registers.
    let (status, address) = unsafe { (CFSR.read_volatile(), MMFAR.read_volatile()) };
    let pc = frame.pc();
    if status & MMARVALID != 0 {
        fail(format_args!("stray access at {address:#x} from {pc:#x}"));
    } else if status != IACCVIOL || !guards::LOOPS.contains(&pc) {
        fail(format_args!("fault at {pc:#x}, with CFSR {status:#x}"));
    }
    for (index, canary) in (0..).zip(&CANARIES) {
        canary.store(0xCA00_00A5 | index << 8, Relaxed);
    }
    CALLEE.store(pc | 1, Relaxed);
    guards::open_loops(true);
    // SAFETY: writing the status clears it. The shim makes the same call.
    unsafe {
        CFSR.write_volatile(status);
        frame.set_pc(shim as *const () as u32 & !1);
    }
}

/// Calls the loop with canaries in the saved registers. Its arguments, those on the stack too, and
/// its result pass through. All but the FPU's part is Thumb-1.
#[unsafe(naked)]
unsafe extern "C" fn shim() {
    naked_asm!(
        ".macro store_registers to",
        "    ldr r0, =\\to",
        "    stm r0!, {{r4-r7}}",
        "    mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11",
        "    stm r0!, {{r4-r7}}",
        "    mov r4, sp; mov r5, lr",
        "    stm r0!, {{r4, r5}}",
        "    .if {has_fpu}; .fpu fpv4-sp-d16; vstm r0, {{d8-d15}}; .endif",
        ".endm",
        ".macro load_registers from",
        "    ldr r0, =\\from + 16",
        "    ldm r0!, {{r4-r7}}",
        "    mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7",
        "    ldm r0!, {{r4, r5}}",
        "    mov lr, r5",
        "    .if {has_fpu}; vldm r0, {{d8-d15}}; .endif",
        "    ldr r0, =\\from",
        "    ldm r0!, {{r4-r7}}",
        ".endm",
        "push {{r0, r1}}",
        "store_registers {callers}",
        "load_registers {canaries}",
        "ldr r0, ={callee}",
        "ldr r0, [r0]",
        "mov r12, r0",
        "pop {{r0, r1}}",
        "blx r12",
        "push {{r0, r1}}",
        "store_registers {returned}",
        "bl {check}",
        "load_registers {callers}",
        "pop {{r0, r1}}",
        "bx lr",
        ".ltorg",
        has_fpu = const HAS_FPU as u8,
        callers = sym CALLERS,
        canaries = sym CANARIES,
        returned = sym RETURNED,
        callee = sym CALLEE,
        check = sym check,
    )
}

extern "C" fn check() {
    let differs =
        |before: &Registers, at: usize| before[at].load(Relaxed) != RETURNED[at].load(Relaxed);
    if let Some(index) = (0..SP).find(|&index| differs(&CANARIES, index)) {
        fail(format_args!("r{} did not survive", 4 + index));
    }
    if differs(&CALLERS, SP) {
        fail(format_args!("sp did not survive"));
    }
    if let Some(index) = (FLOATS..RETURNED.len()).find(|&at| HAS_FPU && differs(&CANARIES, at)) {
        fail(format_args!("d{} did not survive", 8 + (index - FLOATS) / 2));
    }
    guards::open_loops(false);
    RAN.store(true, Relaxed);
}
