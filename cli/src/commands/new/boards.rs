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
    /// The path and the text of a module of `main`.
    pub module: Option<(&'static str, &'static str)>,
}

const CONSOLE: (&str, &str) =
    ("src/console.rs", include_str!("../../../templates/boards/console.rs"));
const CLOCKS: (&str, &str) =
    ("src/clocks.rs", include_str!("../../../templates/boards/stm32h743/clocks.rs"));

/// What a chip's ROM looks for in the flash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Boot {
    Vectors,
    /// The RP2040's second stage, before the vectors.
    Loader,
    /// The RP2350's description of the image, after them.
    Block,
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
            module: None,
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
    /// A larger and slower RAM, for a model that does not fit the first.
    pub spare_ram: Option<Memory>,
    pub boot: Boot,
    pub program: Program,
}

const MPS2: Board = Board {
    name: "mps2-an386",
    cpu: Cpu::CortexM4,
    chip: None,
    flash: (0, 4096),
    ram: (0x2000_0000, 4096),
    spare_ram: None,
    boot: Boot::Vectors,
    program: program!("qemu"),
};

pub const BOARDS: [Board; 8] = [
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
        program: program!("stm32f405"),
        ..MPS2
    },
    Board {
        name: "nrf52840-dk",
        cpu: Cpu::CortexM4,
        chip: Some("nRF52840_xxAA"),
        flash: (0, 1024),
        ram: (0x2000_0000, 256),
        program: program!("nrf52840-dk"),
        ..MPS2
    },
    Board {
        name: "pico",
        cpu: Cpu::CortexM0Plus,
        chip: Some("RP2040"),
        flash: (0x1000_0000, 2048),
        ram: (0x2000_0000, 256),
        spare_ram: None,
        boot: Boot::Loader,
        program: Program { module: Some(CONSOLE), ..program!("pico") },
    },
    Board {
        name: "pico2",
        cpu: Cpu::CortexM33,
        chip: Some("RP235x"),
        flash: (0x1000_0000, 4096),
        ram: (0x2000_0000, 512),
        spare_ram: None,
        boot: Boot::Block,
        program: Program { module: Some(CONSOLE), ..program!("pico2") },
    },
    Board {
        name: "stm32h743",
        cpu: Cpu::CortexM7,
        chip: Some("STM32H743ZITx"),
        flash: (0x0800_0000, 2048),
        // The DTCM, and the AXI SRAM.
        ram: (0x2000_0000, 128),
        spare_ram: Some((0x2400_0000, 512)),
        boot: Boot::Vectors,
        program: Program { module: Some(CLOCKS), ..program!("stm32h743") },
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
        let plain = format!(
            "MEMORY {{\n  FLASH : ORIGIN = {flash:#010x}, LENGTH = {flash_size}\n{ram}}}\n"
        );
        let memory = match self.boot {
            Boot::Vectors => plain,
            Boot::Block => plain + "\n" + include_str!("../../../templates/boards/pico2/block.x"),
            Boot::Loader => format!(
                "MEMORY {{\n  BOOT2 : ORIGIN = {flash:#010x}, LENGTH = 256\n  \
                 FLASH : ORIGIN = {flash:#010x} + 256, LENGTH = {flash_size} - 256\n{ram}}}\n\n\
                 SECTIONS {{\n  .boot2 ORIGIN(BOOT2) : {{ KEEP(*(.boot2)) }} > BOOT2\n}} INSERT BEFORE .text;\n"
            ),
        };
        memory + "\n" + include_str!("../../../templates/project/stack.x")
    }

    /// Whether the ROM takes firmware over USB, from `picotool`.
    pub fn loads_over_usb(&self) -> bool {
        self.boot != Boot::Vectors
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
