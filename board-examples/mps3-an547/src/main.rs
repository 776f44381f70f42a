//! Classifies ten handwritten digits on QEMU's Cortex-M55.
#![no_std]
#![no_main]

use app::digits::{Arena, log_verdicts};

/// `CCR.LOB`
const LOW_OVERHEAD_BRANCHES: u32 = 1 << 19;

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns this into a `&'static mut`.
    static mut ARENA: Arena = Arena::new();

    // QEMU does without these, but a chip is several times slower.
    let mut core = cortex_m::Peripherals::take().unwrap();
    core.SCB.enable_icache();
    core.SCB.enable_dcache(&mut core.CPUID);
    // SAFETY: the bit changes nothing but the time that a loop takes.
    unsafe { core.SCB.ccr.modify(|ccr| ccr | LOW_OVERHEAD_BRANCHES) };
    cortex_m::asm::isb();

    qemu_support::exit(log_verdicts(ARENA))
}
