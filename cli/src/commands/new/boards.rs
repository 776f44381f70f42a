//! What a project needs to know of each board.

use dunnock_cli::harness::{HEADLESS, QEMU, SEMIHOSTING};
use dunnock_compiler::Cpu;

/// Where a memory starts, and its size in KiB.
pub type Memory = (u32, usize);

/// The part of a project that depends on the board's libraries.
#[derive(Clone, Copy)]
pub struct Program {
    pub main: &'static str,
    pub dependencies: &'static str,
}

macro_rules! program {
    ($folder:literal) => {
        Program {
            main: include_str!(concat!("../../../templates/boards/", $folder, "/main.rs")),
            dependencies: include_str!(concat!(
                "../../../templates/boards/",
                $folder,
                "/dependencies.toml"
            )),
        }
    };
}

#[derive(Clone, Copy)]
pub struct Board {
    /// The folder's name in `board-examples`, and for an emulated board QEMU's.
    pub name: &'static str,
    pub cpu: Cpu,
    /// The chip's name in probe-rs, for a board that is not emulated.
    pub chip: Option<&'static str>,
    pub flash: Memory,
    pub ram: Memory,
    /// Whether the flash starts with the RP2040's second-stage boot loader.
    pub boot_loader: bool,
    pub program: Program,
}

const MPS2: Board = Board {
    name: "mps2-an386",
    cpu: Cpu::CortexM4,
    chip: None,
    flash: (0, 4096),
    ram: (0x2000_0000, 4096),
    boot_loader: false,
    program: program!("qemu"),
};

pub const BOARDS: [Board; 6] = [
    MPS2,
    Board {
        name: "mps3-an547",
        cpu: Cpu::CortexM55,
        flash: (0, 512),
        ram: (0x2100_0000, 4096),
        ..MPS2
    },
    Board { name: "microbit", cpu: Cpu::CortexM0, flash: (0, 256), ram: (0x2000_0000, 16), ..MPS2 },
    Board {
        name: "stm32f405",
        cpu: Cpu::CortexM4,
        chip: Some("STM32F405RGTx"),
        flash: (0x0800_0000, 1024),
        ram: (0x2000_0000, 128),
        boot_loader: false,
        program: program!("stm32f405"),
    },
    Board {
        name: "nrf52840-dk",
        cpu: Cpu::CortexM4,
        chip: Some("nRF52840_xxAA"),
        flash: (0, 1024),
        ram: (0x2000_0000, 256),
        boot_loader: false,
        program: program!("nrf52840-dk"),
    },
    Board {
        name: "pico",
        cpu: Cpu::CortexM0Plus,
        chip: Some("RP2040"),
        flash: (0x1000_0000, 2048),
        ram: (0x2000_0000, 256),
        boot_loader: true,
        program: program!("pico"),
    },
];

impl Board {
    pub fn memory_script(&self) -> String {
        let ((flash, flash_kib), (ram, ram_kib)) = (self.flash, self.ram);
        let [flash_size, ram_size] = [flash_kib, ram_kib].map(|kib| match kib % 1024 {
            0 => format!("{}M", kib / 1024),
            _ => format!("{kib}K"),
        });
        let ram = format!("  RAM   : ORIGIN = {ram:#010x}, LENGTH = {ram_size}\n");
        let memory = match self.boot_loader {
            false => format!(
                "MEMORY {{\n  FLASH : ORIGIN = {flash:#010x}, LENGTH = {flash_size}\n{ram}}}\n"
            ),
            true => format!(
                "MEMORY {{\n  BOOT2 : ORIGIN = {flash:#010x}, LENGTH = 256\n  \
                 FLASH : ORIGIN = {flash:#010x} + 256, LENGTH = {flash_size} - 256\n{ram}}}\n\n\
                 SECTIONS {{\n  .boot2 ORIGIN(BOOT2) : {{ KEEP(*(.boot2)) }} > BOOT2\n}} INSERT BEFORE .text;\n"
            ),
        };
        memory + "\n" + include_str!("../../../templates/project/stack.x")
    }

    /// The command that `cargo run` gives the firmware to. With `-nic none`, QEMU would warn of the
    /// board's unconnected network chip on every run.
    pub fn runner(&self) -> String {
        match self.chip {
            Some(chip) => format!("probe-rs run --chip {chip}"),
            None => format!("{QEMU} -M {} {HEADLESS} {SEMIHOSTING} -kernel", self.name),
        }
    }
}
