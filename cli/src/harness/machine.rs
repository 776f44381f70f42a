//! The Rust target and the QEMU machine for each core.

use anyhow::{Result, bail};
use dunnock_compiler::Cpu;

use super::launch::{HEADLESS, SEMIHOSTING};
use super::timing::Pipeline;

/// The flash and the RAM of every machine.
pub const MEMORY_BYTES: usize = 4 << 20;
/// The part of the RAM that is stack.
const STACK_BYTES: usize = 64 << 10;

/// A QEMU board that runs a core's code.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// The core.
    pub cpu: Cpu,
    /// The Rust target, which is hard-float for a core that can have an FPU.
    pub target: &'static str,
    /// QEMU's name for the board.
    pub name: &'static str,
    /// Its own timing rules, or the nearest core's.
    pub(super) pipeline: Pipeline,
    vectors: u32,
    code: u32,
    pub(super) ram: u32,
    /// With `-icount shift=0`, one instruction takes a nanosecond.
    clock_mhz: u32,
}

impl Machine {
    /// The code of a core that QEMU lacks runs on the nearest that has its instructions.
    pub fn of(cpu: Cpu) -> Result<Self> {
        let (target, name) = match cpu {
            // The only machine that faults on an unaligned access.
            Cpu::CortexM0 | Cpu::CortexM0Plus => ("thumbv6m-none-eabi", "microbit"),
            Cpu::CortexM3 => ("thumbv7m-none-eabi", "mps2-an385"),
            Cpu::CortexM4 => ("thumbv7em-none-eabihf", "mps2-an386"),
            Cpu::CortexM7 => ("thumbv7em-none-eabihf", "mps2-an500"),
            Cpu::CortexM23 => ("thumbv8m.base-none-eabi", "mps2-an505"),
            Cpu::CortexM33 | Cpu::CortexM35P | Cpu::StarMc1 => {
                ("thumbv8m.main-none-eabihf", "mps2-an505")
            }
            Cpu::CortexM52 | Cpu::CortexM55 | Cpu::CortexM85 | Cpu::StarMc3 => {
                ("thumbv8m.main-none-eabihf", "mps3-an547")
            }
            _ => bail!("no QEMU machine runs {cpu} code"),
        };
        let (vectors, code, ram, clock_mhz) = match name {
            "microbit" => (0, 0x100, 0x2000_0000, 16),
            "mps2-an505" => (0x1000_0000, 0x1000_0100, 0x3800_0000, 20),
            "mps3-an547" => (0, 0x6000_0000, 0x2100_0000, 32),
            _ => (0, 0x100, 0x2000_0000, 25),
        };
        let pipeline = match cpu {
            Cpu::CortexM0 => Pipeline::M0,
            Cpu::CortexM0Plus | Cpu::CortexM23 => Pipeline::M0Plus,
            Cpu::CortexM3 => Pipeline::M3,
            Cpu::CortexM7 => Pipeline::M7,
            Cpu::CortexM52 | Cpu::StarMc3 => Pipeline::M52,
            Cpu::CortexM55 | Cpu::CortexM85 => Pipeline::M55,
            _ => Pipeline::M4,
        };
        Ok(Self { cpu, target, name, pipeline, vectors, code, ram, clock_mhz })
    }

    /// The arguments that make QEMU this machine.
    pub fn qemu_arguments(&self) -> Vec<String> {
        let mut arguments = format!("-M {} {HEADLESS} {SEMIHOSTING} -nic none", self.name);
        if self.name == "microbit" {
            arguments += &format!(" -global nrf51-soc.sram-size={MEMORY_BYTES}");
            arguments += &format!(" -global nrf51-soc.flash-size={MEMORY_BYTES}");
        }
        arguments.split(' ').map(str::to_owned).collect()
    }

    /// SysTick's reload value for an interrupt about every `instructions`.
    pub(super) fn systick_reload(&self, instructions: u32) -> u32 {
        ((u64::from(instructions) * u64::from(self.clock_mhz) / 1000).clamp(2, 1 << 24) - 1) as u32
    }

    /// The harness has sections of its own, so that the rest is the model's size. The stack lies
    /// lowest, where overflowing it faults.
    pub(super) fn linker_script(&self) -> String {
        let Self { vectors, code, ram, .. } = self;
        format!(
            "ENTRY(reset)
SECTIONS {{
  .vectors {vectors} : {{ KEEP(*(.vectors)) }}
  .text {code} : {{ *(.text .text.*) }}
  .rodata : {{ *(.rodata .rodata.*) }}
  .harness : {{ *(.harness .harness.*) }}
  .marks : {{ *(.marks) }}
  .stack {ram} (NOLOAD) : {{ stack_bottom = .; . += {STACK_BYTES}; stack_top = .; }}
  .data : {{ *(.data .data.*) }}
  .bss : {{ *(.bss .bss.*) }}
  /DISCARD/ : {{ *(.ARM.exidx*) }}
}}
"
        )
    }
}
