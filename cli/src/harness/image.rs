//! Reads linked firmware.

use anyhow::{Context, Result};
use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSection};

use super::machine::Machine;
use super::timing::{Flash, Replay, Stalls};
use super::trace::Meter;

/// The flash that a model takes once linked, without the harness around it.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The kernels, the scheduler, and the library routines that they call.
    pub code: u64,
    /// The weights, the schedule and the state's initial values.
    pub constants: u64,
}

impl Sizes {
    /// Code and constants.
    pub fn total(self) -> u64 {
        self.code + self.constants
    }
}

/// An ELF file that follows the harness's linker script.
pub(super) struct Image<'a>(ElfFile32<'a, Endianness>);

impl<'a> Image<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        Ok(Self(ElfFile32::parse(file)?))
    }

    pub fn sizes(&self) -> Sizes {
        let size = |name| self.0.section_by_name(name).map_or(0, |section| section.size());
        Sizes { code: size(".text"), constants: size(".rodata") + size(".data") }
    }

    pub fn function_at(&self, address: u32) -> String {
        // A Thumb function's symbol has its lowest bit set.
        let symbols = self.0.symbol_map();
        let symbol = symbols.symbols().iter().rfind(|symbol| {
            symbol.address() <= u64::from(address | 1) && !symbol.name().starts_with(['$', '.'])
        });
        symbol.map_or("unknown code", |symbol| symbol.name()).to_owned()
    }

    pub fn meter(&self, machine: &Machine, flash: Option<Flash>) -> Result<Meter> {
        let section = |name| self.0.section_by_name(name).context("the firmware lacks a section");
        let (text, marks) = (section(".text")?, section(".marks")?);
        let code = text.data()?.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        let marks = marks.address() as u32..(marks.address() + marks.size()) as u32;
        let (pipeline, origin) = (machine.pipeline, text.address() as u32);
        let mut image = text.data()?.to_vec();
        if let Some(constants) = self.0.section_by_name(".rodata") {
            image.resize((constants.address() - text.address()) as usize, 0);
            image.extend(constants.data()?);
        }
        let stalls = flash
            .map(|flash| Stalls::new(pipeline, flash, Replay::new(origin, image, machine.ram)));
        Ok(Meter { pipeline, origin, code, marks, stalls })
    }
}
