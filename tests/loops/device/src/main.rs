//! Runs the cases of the sets that its features name. The log's last lines say which case failed.
//!
//! Every target runs on QEMU's Cortex-M55: it has all their instructions, an MPU, and RAM at 2^31.
#![no_std]
#![no_main]

mod faulty;
mod guards;
mod watch;

use core::fmt::{Arguments, Debug};
use core::panic::PanicInfo;

use defmt::{Debug2Format, Display2Format};
use defmt_semihosting as _;
use dunnock_loop_tests::{Platform, ROOM_BYTES, SETS, Suite, by_hand};
use semihosting::process::exit;

/// Where QEMU's loader may put the number of a faulty loop, to be run in place of the cases.
const CHOICE: *const u32 = 0x2120_0000 as _;

struct Device;

impl Platform for Device {
    fn start(&mut self, name: &'static str, shape: &dyn Debug) {
        defmt::info!("{=str} {}", name, Debug2Format(shape));
    }

    fn assembly_ran(&mut self) -> Option<bool> {
        Some(watch::assembly_ran())
    }

    fn fail(&mut self, reason: Arguments<'_>) -> ! {
        fail(reason)
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut SPARE: [u8; 4 * ROOM_BYTES] = [0; _];

    // SAFETY: the choice lies in RAM, and nothing else calls `enable`.
    let (choice, rooms) = unsafe { (CHOICE.read_volatile(), guards::enable()) };
    let mut device = Device;
    let mut suite = Suite::new(&mut device, rooms, SPARE);
    match choice {
        0 => {
            SETS.iter().for_each(|(_, cases)| cases(&mut suite));
            defmt::info!("by hand: {}", by_hand::checksum().ok());
        }
        _ => faulty::case(&mut suite, choice),
    }
    defmt::info!("{=u64} cases passed", suite.passed());
    exit(0)
}

fn fail(reason: Arguments<'_>) -> ! {
    defmt::error!("{}", Display2Format(&reason));
    exit(1)
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    fail(format_args!("{info}"))
}
