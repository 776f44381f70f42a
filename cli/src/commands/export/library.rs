//! Builds an exported model's static library, and knows one again.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::{Toolchain, sources, write_model};
use dunnock_compiler::tooling::Program;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSymbol};

use super::archive;
use super::interface::{Slot, slots, state_bytes, state_is_marked};

/// Joins the model with every library routine that it calls, into one relocatable object.
const LINKER_SCRIPT: &str = "SECTIONS {
  .text.NAME : { *(.text .text.*) }
  .rodata.NAME : { *(.rodata .rodata.*) }
  .data.NAME : { *(.data .data.*) }
  .bss.NAME : { *(.bss .bss.*) }
  /DISCARD/ : { *(.ARM.exidx*) *(.llvm*) *(.comment) *(.note.GNU-stack) }
}
";

const STATELESS: [(&str, &str); 2] = [
    (
        "run",
        "(arena: *mut Arena) -> i32 {
            advance(Ok(&mut State { model: Kept::new(), marks: [] }), unsafe { borrow(arena) }, Ok(&mut false), run)
        }",
    ),
    ("reset", "() {}"),
];

const STATEFUL: [(&str, &str); 2] = [
    (
        "run",
        "(state: *mut State, arena: *mut Arena) -> i32 { unsafe { advance(borrow(state), borrow(arena), Ok(&mut false), run) } }",
    ),
    ("init", "(state: *mut State) { init(unsafe { borrow(state) }) }"),
];

const STREAM: [(&str, &str); 2] = [
    (
        "run",
        "(state: *mut State, arena: *mut Arena, frame: *const u8, ready: *mut bool) -> i32 {
            let push = |stream: &mut Kept, arena: &mut [u8]| stream.advance(arena, unsafe { &*borrow(frame.cast_mut().cast())? });
            unsafe { advance(borrow(state), borrow(arena), borrow(ready), push) }
        }",
    ),
    STATEFUL[1],
];

const LISTENER: [(&str, &str); 2] = [
    (
        "run",
        "(state: *mut State, arena: *mut Arena, samples: *mut *const i16, count: *mut usize, ready: *mut bool) -> i32 {
            let push = |listener: &mut Kept, arena: &mut [u8]| unsafe { taking(samples, count, |samples| listener.advance(arena, samples)) };
            unsafe { advance(borrow(state), borrow(arena), borrow(ready), push) }
        }",
    ),
    STATEFUL[1],
];

pub fn build(program: &Program, name: &str, toolchain: &Toolchain) -> Result<Vec<u8>> {
    let (kept, functions) = match (&program.stream, &program.audio) {
        (Some(_), Some(_)) => ("Listener", LISTENER),
        (Some(_), None) => ("Stream", STREAM),
        (None, _) => ("Model", if program.plan.state.is_empty() { STATELESS } else { STATEFUL }),
    };
    let functions = functions.map(|(word, definition)| (word.to_owned(), definition.to_owned()));
    let pointers = slots(program).into_iter().map(|Slot { word, port, .. }| {
        (word, format!("(arena: *mut u8) -> *mut u8 {{ arena.wrapping_add({}) }}", port.span.start))
    });
    let mut source = format!("const MARKS: usize = {};\n", usize::from(state_is_marked(program)));
    writeln!(source, "type Kept = model::{kept};")?;
    writeln!(
        source,
        "const _: () = assert!(size_of::<State>() <= {});",
        state_bytes(program).next_multiple_of(8)
    )?;
    let mut symbols = Vec::new();
    for (word, definition) in functions.into_iter().chain(pointers) {
        writeln!(source, "#[unsafe(no_mangle)] unsafe extern \"C\" fn {name}_{word}{definition}")?;
        symbols.push(format!("{name}_{word}"));
    }

    let folder = tempfile::tempdir()?;
    let files = [
        ("main.rs", include_str!("../../../firmware/library.rs")),
        ("symbols.rs", &source),
        ("library.ld", &LINKER_SCRIPT.replace("NAME", name)),
    ];
    sources::write(folder.path(), &files)?;
    write_model(folder.path(), program)?;
    let mut arguments =
        ["--relocatable", "--strip-debug", "-Tlibrary.ld"].map(String::from).to_vec();
    arguments.extend(symbols.iter().map(|symbol| format!("--undefined={symbol}")));
    archive::write(&toolchain.compile(folder.path(), &arguments)?, &symbols)
}

/// Whether `file` is what [`build`] gives: one object, with its code in a section that is named
/// after the model, and no symbol without that prefix.
pub fn is_ours(file: &[u8], name: &str) -> bool {
    let only_object = || {
        let members = Vec::from_iter(ArchiveFile::parse(file).ok()?.members());
        let [Ok(member)] = &members[..] else { return None };
        ElfFile32::<Endianness>::parse(member.data(file).ok()?).ok()
    };
    only_object().is_some_and(|object| {
        let visible =
            object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        let visible = Vec::from_iter(visible.map(|symbol| symbol.name().ok()?.strip_prefix(name)));
        object.section_by_name(&format!(".text.{name}")).is_some()
            && visible.contains(&Some("_run"))
            && visible.iter().all(|rest| rest.is_some_and(|rest| rest.starts_with('_')))
    })
}
