//! Linked firmware as a graph of sections, each a function or a constant.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::elf::{ElfFile32, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolIndex};

#[derive(Clone, Default)]
struct Section {
    bytes: usize,
    frame: Frame,
    /// What it calls or points to.
    targets: BTreeSet<usize>,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    /// The sum of all steps down the stack.
    bytes: usize,
    /// Whether the function calls through a pointer.
    dispatches: bool,
}

pub struct Sections {
    sections: Vec<Section>,
    by_name: HashMap<String, usize>,
}

impl Sections {
    /// Reads firmware that was linked with `--emit-relocs`.
    pub fn read(elf: &[u8], scratch: &Path) -> Self {
        let file = ElfFile32::<Endianness>::parse(elf).unwrap();
        let (endian, frames) = (file.endian(), frames(elf, scratch));
        let mut sections = vec![Section::default(); file.elf_section_table().len()];
        let mut by_name = HashMap::new();
        for section in file.sections() {
            let (name, index) = (section.name().unwrap(), section.index().0);
            by_name.insert(name.to_owned(), index);
            sections[index].bytes = section.size().next_multiple_of(4) as usize;
            sections[index].frame = frames.get(name).copied().unwrap_or_default();
            let header = section.elf_section_header();
            let Some((relocations, _)) = header.rel(endian, elf).unwrap() else { continue };
            let symbols = relocations.iter().map(|it| SymbolIndex(it.r_sym(endian) as usize));
            let targets = symbols.filter_map(|it| file.symbol_by_index(it).ok()?.section_index());
            // A kernel's value points to the loops of one shape, which count apart.
            let name = |index| file.section_by_index(index).unwrap().name().unwrap();
            let targets = targets.filter(|&index| !name(index).starts_with(".value."));
            sections[header.sh_info(endian) as usize].targets.extend(targets.map(|index| index.0));
        }
        Self { sections, by_name }
    }

    pub fn bytes(&self, section: usize) -> usize {
        self.sections[section].bytes
    }

    /// The linker drops a section that is empty.
    pub fn bytes_of(&self, name: &str) -> usize {
        self.by_name.get(name).map_or(0, |&section| self.bytes(section))
    }

    /// Every section that links because `root` does.
    pub fn reached_from(&self, root: &str) -> impl Iterator<Item = usize> + use<> {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![self.by_name[root]]);
        while let Some(section) = waiting.pop() {
            waiting.extend(self.sections[section].targets.iter().filter(|&&it| reached.insert(it)));
        }
        reached.into_iter()
    }

    /// The bytes of those sections.
    pub fn code(&self, root: &str) -> usize {
        self.reached_from(root).map(|section| self.bytes(section)).sum()
    }

    /// The frames on the deepest chain of calls from `root`.
    pub fn stack(&self, root: &str) -> usize {
        self.depth(self.by_name[root], |_| true, &mut Vec::new()).unwrap()
    }

    /// The same for chains that end in a call through a pointer, as a kernel is called.
    pub fn stack_at_dispatch(&self, root: &str) -> usize {
        self.depth(self.by_name[root], |frame| frame.dispatches, &mut Vec::new()).unwrap()
    }

    /// Nothing recurses, so a way back into `chain` is a jump or a table of them.
    fn depth(&self, at: usize, ends: fn(Frame) -> bool, chain: &mut Vec<usize>) -> Option<usize> {
        if chain.contains(&at) {
            return None;
        }
        chain.push(at);
        let Section { frame, targets, .. } = &self.sections[at];
        let deepest = targets.iter().filter_map(|&target| self.depth(target, ends, chain)).max();
        chain.pop();
        Some(frame.bytes + deepest.or(ends(*frame).then_some(0))?)
    }
}

/// The frame of each section of code.
fn frames(elf: &[u8], scratch: &Path) -> HashMap<String, Frame> {
    let path = scratch.join("firmware.elf");
    fs::write(&path, elf).unwrap();
    let mut objdump = Command::new("arm-none-eabi-objdump");
    let output = objdump.args(["--disassemble", "--no-show-raw-insn"]).arg(path).output();
    let output = output.expect("`cargo xtask setup` installs arm-none-eabi-objdump");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();
    let sections = listing.split("Disassembly of section ").skip(1).map(|section| {
        let (name, code) = section.split_once(":\n").unwrap();
        let bytes = code.lines().filter_map(descent).sum();
        (name.to_owned(), Frame { bytes, dispatches: code.contains("\tblx\t") })
    });
    sections.collect()
}

/// The bytes by which the instruction on this line of the listing lowers the stack pointer.
fn descent(line: &str) -> Option<usize> {
    let mut fields = line.split('\t').skip(1);
    let (mnemonic, operands) = (fields.next()?.trim_end_matches(".w"), fields.next()?);
    let immediate = || operands.rsplit_once('#')?.1.trim_matches(['-', ']', '!', ' ']).parse().ok();
    match mnemonic {
        "push" | "vpush" => Some(list_bytes(operands)),
        "stmdb" if operands.starts_with("sp!") => Some(list_bytes(operands)),
        "str" | "strd" if operands.contains("[sp, #-") && operands.ends_with('!') => immediate(),
        "sub" | "subw" | "add" if operands.starts_with("sp,") => {
            let bytes = immediate().unwrap_or_else(|| panic!("a frame of unknown size: {line}"));
            (mnemonic != "add").then_some(bytes)
        }
        _ => None,
    }
}

/// The size of a list such as `{r4, r5, lr}` or `{d8-d15}`.
fn list_bytes(operands: &str) -> usize {
    let list = operands.split(['{', '}']).nth(1).unwrap();
    let bytes = |item: &str| {
        let number = |register: &str| register[1..].parse::<usize>().unwrap();
        let count = item.split_once('-').map_or(1, |(from, to)| number(to) - number(from) + 1);
        count * if item.starts_with('d') { 8 } else { 4 }
    };
    list.split(", ").map(bytes).sum()
}
