//! Firmware that runs one model under QEMU. It reads its samples from `inputs.bin` and writes
//! records to `records.bin`, both by semihosting. The host supplies `settings.rs` and the model.
//!
//! Its own code goes to the section `.harness`, so that the other sections are the model's size.
#![no_std]
#![no_main]

use core::arch::{asm, global_asm};
use core::ptr;

use dunnock::generated::Walk;
use dunnock::generated::kernels::schedule::Memory;
use dunnock::observe::{Band, Observer};
use dunnock::{Arena, Fault, Inference, Model};

mod model {
    dunnock::include_model!("model");
}
mod protocol;

use protocol::{GUARD_BYTES, Mode, mark, tag};

include!("settings.rs");

const ROWS: usize = <model::Model as Model>::ROWS;
const PAINT: u32 = 0xA5C3_5A3C;

#[repr(C)]
struct Guarded([u8; GUARD_BYTES], Arena<{ model::ARENA_BYTES }>, [u8; GUARD_BYTES]);

static mut MEMORY: Guarded = Guarded([0; GUARD_BYTES], Arena::new(), [0; GUARD_BYTES]);
static mut MODEL: model::Model = model::Model::new();
static mut SAMPLES: usize = 0;
static mut RECORDS: usize = 0;
static mut INTERRUPTS: u32 = 0;

unsafe extern "C" {
    static stack_bottom: u32;
    static marks: u8;
}

// QEMU loads .data and .bss in place, so start-up only enables the FPU and paints the stack.
global_asm!(
    ".section .vectors, \"a\"",
    ".word stack_top, reset",
    ".rept 13; .word exception; .endr",
    ".word systick",

    ".section .marks, \"ax\"",
    ".global marks",
    ".balign 2",
    "marks: .rept {marks}; bx lr; .endr",

    ".section .harness.start, \"ax\"",
    ".global reset",
    ".thumb_func",
    "reset: ldr r0, =0xE000ED88; ldr r1, =0xF00000; str r1, [r0]; isb",
    "ldr r0, =stack_bottom; ldr r1, =stack_top; ldr r2, ={paint}",
    "1: stm r0!, {{r2}}; cmp r0, r1; bne 1b",
    "bl {main}",

    // Passes on the address that the core stacked.
    ".thumb_func",
    "exception: ldr r0, [sp, #24]; bl {crashed}",

    // Like any handler, it overwrites what lies below the stack pointer.
    ".thumb_func",
    "systick: ldr r0, ={interrupts}; ldr r1, [r0]; adds r1, #1; str r1, [r0]",
    ".rept 4; push {{r0-r3}}; .endr",
    "add sp, #64; bx lr",
    ".ltorg",
    marks = const mark::FIRST_LAYER + dunnock::generated::largest(&[model::LAYERS.len(), ROWS]),
    paint = const PAINT,
    main = sym main,
    crashed = sym crashed,
    interrupts = sym INTERRUPTS,
);

#[unsafe(link_section = ".harness")]
extern "C" fn main() -> ! {
    let inputs = open(c"inputs.bin", READ_BINARY);
    unsafe { (SAMPLES, RECORDS) = (inputs, open(c"records.bin", WRITE_BINARY)) };
    let (model, memory) = unsafe { (&mut *&raw mut MODEL, &mut *&raw mut MEMORY) };
    // The file starts with the number of samples, and noise for the arena and its guards.
    let mut samples = 0u32;
    semihost(READ, &[inputs, &raw mut samples as usize, size_of::<u32>()]);
    semihost(READ, &[inputs, ptr::from_mut(memory) as usize, size_of::<Guarded>()]);
    if let Some(reload) = SYSTICK_RELOAD {
        start_systick(reload);
    }
    if TRAP_UNALIGNED {
        trap_unaligned();
    }

    for sample in 0..samples {
        for &(offset, length) in INPUTS {
            let arena = memory.1.as_bytes_mut().as_mut_ptr() as usize;
            semihost(READ, &[inputs, arena + offset, length]);
        }
        if sample < WARM_UPS {
            _ = run(model, &mut memory.1);
            continue;
        }
        pass(mark::MODEL);
        let result = infer(model, &mut memory.1);
        pass(mark::HARNESS);
        if let Err(fault) = result {
            stop(tag::FAULT, fault as usize);
        }
        for &(offset, length) in OUTPUTS {
            record(tag::OUTPUT, memory.1.as_bytes_mut().as_ptr().wrapping_add(offset), length);
        }
    }

    let (mut word, stack_pointer): (_, usize) = (&raw const stack_bottom, stack_pointer());
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    record_word(tag::STACK, stack_pointer.saturating_sub(word as usize));
    record(tag::GUARD, memory.0.as_ptr(), GUARD_BYTES);
    record(tag::GUARD, memory.2.as_ptr(), GUARD_BYTES);
    stop(tag::INTERRUPTS, unsafe { (&raw const INTERRUPTS).read_volatile() } as usize)
}

#[inline(never)]
fn infer(model: &mut model::Model, arena: &mut Arena<{ model::ARENA_BYTES }>) -> Result<(), Fault> {
    if ROWS > 0 {
        return match MODE {
            Mode::Plain => receive(model, arena, ()),
            _ => receive(model, arena, Watcher),
        };
    }
    if let Mode::Plain = MODE {
        return run(model, arena);
    }
    Inference::over_loaded_arena(model, arena).observe(Watcher).finish().map(drop)
}

/// Reads each row into its place, as DMA would. In plain firmware each row has a mark.
#[inline(always)]
fn receive(
    model: &mut model::Model,
    arena: &mut Arena<{ model::ARENA_BYTES }>,
    mut observer: impl Observer,
) -> Result<(), Fault> {
    let memory = &mut Memory { arena: arena.as_bytes_mut(), state: Model::state(model) };
    let mut walk = Walk::new(<model::Model as Model>::schedule(), ROWS);
    for row in 0..ROWS {
        let start = walk.row(memory, &mut observer)?;
        read_row(memory.arena.as_mut_ptr() as usize + start, row);
        walk.commit_row(memory, &mut observer, ROW_BYTES)?;
    }
    pass(mark::MODEL);
    walk.finish(memory, &mut observer)
}

#[inline(never)]
#[unsafe(link_section = ".harness")]
fn read_row(place: usize, row: usize) {
    semihost(READ, &[unsafe { SAMPLES }, place, ROW_BYTES]);
    if let Mode::Plain = MODE {
        pass(mark::FIRST_LAYER + row);
    }
}

/// What `run_with` does once the inputs are in place.
#[inline(always)]
fn run(model: &mut model::Model, arena: &mut Arena<{ model::ARENA_BYTES }>) -> Result<(), Fault> {
    let memory = &mut Memory { arena: arena.as_bytes_mut(), state: Model::state(model) };
    let run = <model::Model as Model>::RUNNER;
    run(<model::Model as Model>::schedule(), memory)
}

struct Watcher;

impl Observer for Watcher {
    fn enter(&mut self, layer: usize) {
        pass(mark::FIRST_LAYER + layer);
    }

    fn leave(&mut self, band: &Band<'_>) {
        pass(mark::MODEL);
        if let Mode::RecordBands = MODE {
            record(band.layer() as u32, band.written().as_ptr(), band.written().len());
        }
    }
}

/// Calls the mark's return instruction, whose address then shows in QEMU's log.
#[inline(always)]
fn pass(mark: usize) {
    unsafe { asm!("blx {}", in(reg) &raw const marks as usize + 2 * mark + 1, out("lr") _) }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let pointer;
    unsafe { asm!("mov {}, sp", out(reg) pointer) };
    pointer
}

#[inline(always)]
fn start_systick(reload: u32) {
    const CONTROL: *mut u32 = 0xE000_E010 as _;
    const ON_CORE_CLOCK_WITH_INTERRUPT: u32 = 0b111;
    unsafe {
        CONTROL.add(1).write_volatile(reload);
        CONTROL.add(2).write_volatile(0);
        CONTROL.write_volatile(ON_CORE_CLOCK_WITH_INTERRUPT);
    }
}

#[inline(always)]
fn trap_unaligned() {
    const CCR: *mut u32 = 0xE000_ED14 as _;
    const UNALIGN_TRP: u32 = 1 << 3;
    unsafe {
        CCR.write_volatile(CCR.read_volatile() | UNALIGN_TRP);
        asm!("dsb", "isb");
    }
}

const OPEN: usize = 0x01;
const WRITE: usize = 0x05;
const READ: usize = 0x06;
const EXIT: usize = 0x20;
const READ_BINARY: usize = 1;
const WRITE_BINARY: usize = 5;
const APPLICATION_EXIT: usize = 0x2_0026;

#[inline(always)]
fn semihost(call: usize, arguments: &[usize]) -> usize {
    let result;
    unsafe { asm!("bkpt 0xAB", inout("r0") call => result, in("r1") arguments.as_ptr()) };
    result
}

#[inline(always)]
fn open(name: &core::ffi::CStr, mode: usize) -> usize {
    semihost(OPEN, &[name.as_ptr() as usize, mode, name.count_bytes()])
}

#[inline(always)]
fn record(tag: u32, bytes: *const u8, length: usize) {
    let (file, header) = (unsafe { RECORDS }, [tag, length as u32]);
    semihost(WRITE, &[file, header.as_ptr() as usize, size_of_val(&header)]);
    semihost(WRITE, &[file, bytes as usize, length]);
}

#[inline(always)]
fn record_word(tag: u32, word: usize) {
    record(tag, ptr::from_ref(&word).cast(), size_of_val(&word));
}

/// Writes the last record.
#[inline(never)]
#[unsafe(link_section = ".harness")]
fn stop(tag: u32, word: usize) -> ! {
    record_word(tag, word);
    loop {
        semihost(EXIT, &[APPLICATION_EXIT, 0]);
    }
}

#[unsafe(link_section = ".harness")]
extern "C" fn crashed(address: usize) -> ! {
    stop(tag::EXCEPTION, address)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    stop(tag::PANIC, 0)
}
