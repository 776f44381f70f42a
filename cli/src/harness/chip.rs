//! The chips that `--chip` names, one row each. docs/timing.md says where the figures come from.

use dunnock_compiler::Cpu;

use super::timing::{Cache, Flash};

/// A microcontroller at its usual top speed, with its caches on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    /// As `--chip` takes it.
    pub name: &'static str,
    /// Its core.
    pub cpu: Cpu,
    /// The clock that the flash's figures are for.
    pub mhz: u32,
    /// The largest RAM that is in one piece.
    pub ram_bytes: usize,
    /// Its flash, or that of its maker's board.
    pub flash_bytes: usize,
    /// How it reads that.
    pub flash: Flash,
}

const KB: usize = 1024;

const fn cache(bytes: u32, line: u32, ways: u32) -> Cache {
    Cache { bytes, line, ways }
}

impl Chip {
    /// Every chip.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self {
            name: "stm32f405", cpu: Cpu::CortexM4, mhz: 168, ram_bytes: 128 * KB, flash_bytes: 1024 * KB,
            flash: Flash { code: cache(1024, 16, 64), data: Some(cache(128, 16, 8)), miss: 5, next_miss: 5, prefetch: true },
        },
        Self {
            name: "nrf52840", cpu: Cpu::CortexM4, mhz: 64, ram_bytes: 256 * KB, flash_bytes: 1024 * KB,
            flash: Flash { code: cache(2048, 16, 1), data: Some(cache(4, 4, 1)), miss: 2, next_miss: 2, prefetch: false },
        },
        Self {
            name: "rp2040", cpu: Cpu::CortexM0Plus, mhz: 125, ram_bytes: 264 * KB, flash_bytes: 2048 * KB,
            flash: Flash { code: cache(16384, 8, 2), data: None, miss: 56, next_miss: 56, prefetch: false },
        },
        Self {
            name: "rp2350", cpu: Cpu::CortexM33, mhz: 150, ram_bytes: 520 * KB, flash_bytes: 4096 * KB,
            flash: Flash { code: cache(16384, 8, 2), data: None, miss: 84, next_miss: 48, prefetch: false },
        },
        Self {
            name: "stm32h743", cpu: Cpu::CortexM7, mhz: 400, ram_bytes: 512 * KB, flash_bytes: 2048 * KB,
            flash: Flash { code: cache(16384, 32, 2), data: Some(cache(16384, 32, 4)), miss: 16, next_miss: 16, prefetch: false },
        },
    ];

    /// The chip of this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|chip| chip.name.eq_ignore_ascii_case(name))
    }
}
