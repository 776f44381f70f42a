//! Builds the image of a model for one place in flash. docs/slots.md has the format.

use anyhow::{Context, Result, ensure};
use dunnock::slot::format::{self, MAGIC, MOST_PORTS, TYPES, field, port};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Port, Program};
use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::interface::{Function, starts_with_input, state_bytes};
use super::library::Code;
use super::member::Member;
use super::platform::Platform;

/// What the code starts at a multiple of: a line of the larger cores' caches.
const CODE_ALIGNMENT: usize = 32;
/// The first address that is never executed.
const SYSTEM_REGION: usize = 0xE000_0000;

pub fn parse_address(text: &str) -> Result<u32, &'static str> {
    let digits = text.replace('_', "").to_lowercase();
    let address = match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16),
        None if digits.starts_with('0') => return Err("start a hexadecimal address with 0x"),
        None => digits.parse(),
    };
    let address = address.ok().filter(|&address| address > 0 && address % 8 == 0);
    address.ok_or("write a multiple of 8 above zero, as in 0x08040000")
}

pub fn is_ours(file: &[u8]) -> bool {
    file.starts_with(&MAGIC)
}

/// Where the image goes, and the user's own number for it.
pub struct Place {
    pub cpu: Cpu,
    pub address: u32,
    pub version: u32,
}

pub fn build(member: &Member, place: &Place, platform: &Platform) -> Result<Vec<u8>> {
    member.expect_plain()?;
    let (program, address) = (&member.program, place.address as usize);
    let mut image = descriptors(program)?;
    image.0.resize((address + image.0.len()).next_multiple_of(CODE_ALIGNMENT) - address, 0);
    ensure!(
        address + program.footprint().flash_bytes() < SYSTEM_REGION,
        "no code can run at {address:#x}"
    );

    let (folder, mut code) = (tempfile::tempdir()?, Code::default());
    code.model(folder.path(), member, &entries(program))?;
    let script = format!(
        "SECTIONS {{
            .slot {} : {{ *(.text .text.*) *(.rodata .rodata.*) }}
            .ram : {{ *(.data .data.* .bss .bss.*) }}
            /DISCARD/ : {{ *(.ARM.exidx*) }}
        }}
        ASSERT(SIZEOF(.ram) == 0, \"an image cannot have statics in RAM\");",
        address + image.0.len()
    );
    let linked = code.link(folder.path(), platform, &script, &["--entry=0"])?;
    let linked = ElfFile32::<Endianness>::parse(&*linked)?;
    image.0.extend(linked.section_by_name(".slot").context("the image is empty")?.data()?);
    image.0.resize(image.0.len().next_multiple_of(4), 0);
    image.0.extend(MAGIC);

    for (field, name) in [field::RESET, field::RUN].into_iter().zip(&code.symbols) {
        let entry = linked.symbol_by_name(name).context("the image lacks an entry")?.address();
        image.set(field, (entry as usize - address) | 1);
    }
    image.0[..MAGIC.len()].copy_from_slice(&MAGIC);
    image.0[field::CORE..][..place.cpu.name().len()].copy_from_slice(place.cpu.name().as_bytes());
    let words = [
        (field::FORMAT, format::VERSION as usize),
        (field::LENGTH, image.0.len()),
        (field::ADDRESS, address),
        (field::VERSION, place.version as usize),
        (field::FLOAT_ABI, platform.float_abi() as usize),
        (field::STRICT_ALIGN, platform.strict_align.into()),
        (field::ARENA, program.plan.arena_bytes),
        (field::STATE, slot_state_bytes(program)),
        (field::STACK, program.footprint().stack_bytes),
        (field::INPUTS, program.inputs.len()),
        (field::OUTPUTS, program.outputs.len()),
    ];
    words.into_iter().for_each(|(field, value)| image.set(field, value));
    image.set(field::CHECKSUM, format::checksum(&image.0) as usize);
    Ok(image.0)
}

pub fn slot_state_bytes(program: &Program) -> usize {
    state_bytes(program).next_multiple_of(8)
}

/// `reset` and `run`, which take a state whether or not the model has one.
fn entries(program: &Program) -> [Function; 2] {
    let state = if program.state_bytes() == 0 { "stateless::<Own>()" } else { "state" };
    let reset = format!(
        "(state: *mut Own) {{ unsafe {{ {state}.write(const {{ State {{ kept: Kept::new(), marks: [INITIALISED; _] }} }}) }} }}"
    );
    let run = format!(
        "(state: *mut Own, arena: *mut u8) -> i32 {{ status(|| unsafe {{ run::<Kept>(checked_memory({state}, arena), {}) }}) }}",
        starts_with_input(program)
    );
    [("reset", reset), ("run", run)]
        .map(|(word, definition)| Function::new(word, "", ["", ""], &definition))
}

struct Bytes(Vec<u8>);

impl Bytes {
    fn set(&mut self, offset: usize, value: usize) {
        self.0[offset..][..4].copy_from_slice(&(value as u32).to_le_bytes());
    }

    /// Appends `bytes` at a word's boundary, and gives their offset.
    fn append(&mut self, bytes: impl IntoIterator<Item = u8>) -> usize {
        let start = self.0.len().next_multiple_of(4);
        self.0.resize(start, 0);
        self.0.extend(bytes);
        start
    }
}

/// An empty header, with the descriptors and the shapes and names that they point to.
fn descriptors(program: &Program) -> Result<Bytes> {
    let (inputs, outputs) = (program.inputs.len(), program.outputs.len());
    ensure!(
        inputs.max(outputs) <= MOST_PORTS,
        "the model has {inputs} inputs and {outputs} outputs, and a slot can have {MOST_PORTS} of each; join some"
    );
    let mut bytes = Bytes(vec![0; field::PORTS + (inputs + outputs) * port::SIZE]);
    for (index, own) in program.inputs.iter().chain(&program.outputs).enumerate() {
        let Port { name, dtype, shape, quantization, span, .. } = own;
        let code = TYPES.iter().position(|known| known == dtype);
        let words = [
            (port::TYPE, code.with_context(|| format!("a slot cannot have {dtype} at its ends"))?),
            (port::OFFSET, span.start),
            (port::BYTES, span.len()),
            (port::SCALE, quantization.map_or(0, |it| it.scale.to_bits() as usize)),
            (port::ZERO_POINT, quantization.map_or(0, |it| it.zero_point.cast_unsigned() as usize)),
            (
                port::SHAPE,
                bytes.append(shape.iter().flat_map(|&length| (length as u32).to_le_bytes())),
            ),
            (port::RANK, shape.len()),
            (port::NAME, bytes.append(name.bytes())),
            (port::NAME_BYTES, name.len()),
        ];
        words
            .into_iter()
            .for_each(|(word, value)| bytes.set(field::PORTS + index * port::SIZE + word, value));
    }
    Ok(bytes)
}
