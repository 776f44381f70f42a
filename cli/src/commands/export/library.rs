//! Builds a static library, and knows one again.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use dunnock_cli::harness::{sources, write_model};
use dunnock_compiler::Cpu;
use object::read::archive::ArchiveFile;

use super::archive;
use super::interface::{self, Function, PROGRESS_WORDS, state_bytes, state_is_marked};
use super::member::Member;
use super::platform::Platform;

/// The prefix of the functions that open slots.
pub const LOADER: &str = "dunnock_slot";

/// Each function keeps a section of its own, so that the firmware's linker can drop it.
const LINKER_SCRIPT: &str =
    "SECTIONS { /DISCARD/ : { *(.ARM.exidx*) *(.llvm*) *(.comment) *(.note.GNU-stack) } }";

/// The Rust source of a library or an image.
#[derive(Default)]
pub struct Code {
    source: String,
    pub symbols: Vec<String>,
}

impl Code {
    /// Adds a module of `functions` under a `prefix`, after some `items`.
    fn module(&mut self, prefix: &str, items: &str, functions: &[Function]) -> Result<()> {
        writeln!(self.source, "mod of_{prefix} {{\nuse super::*;\n{items}")?;
        for Function { word, definition, .. } in functions {
            writeln!(
                self.source,
                "#[unsafe(no_mangle)] unsafe extern \"C\" fn {prefix}_{word}{definition}"
            )?;
            self.symbols.push(format!("{prefix}_{word}"));
        }
        Ok(writeln!(self.source, "}}")?)
    }

    /// Adds a model, whose own files go into `folder`.
    pub fn model(&mut self, folder: &Path, member: &Member, functions: &[Function]) -> Result<()> {
        let Member { name, program, .. } = member;
        let kept = match (&program.stream, &program.audio) {
            (Some(_), Some(_)) => "Listener",
            (Some(_), None) => "Stream",
            (None, _) => "Model",
        };
        let items = format!(
            "mod model {{ dunnock::include_model!({name:?}); }}
            type Kept = model::{kept};
            type Own = State<Kept, {}>;
            const _: () = assert!(size_of::<Own>() <= {});",
            usize::from(state_is_marked(program)),
            state_bytes(program).next_multiple_of(8)
        );
        write_model(folder, program, name)?;
        self.module(name, &items, functions)
    }

    /// What the linker makes of it in `folder`, by a `script` and more `arguments`.
    pub fn link(
        &self,
        folder: &Path,
        platform: &Platform,
        script: &str,
        arguments: &[&str],
    ) -> Result<Vec<u8>> {
        let files = [
            ("main.rs", include_str!("../../../firmware/library.rs")),
            ("custom.rs", include_str!("../../../firmware/custom.rs")),
            ("progress.rs", include_str!("../../../firmware/progress.rs")),
            ("slots.rs", include_str!("../../../firmware/slots.rs")),
            (
                "symbols.rs",
                &format!("const PROGRESS_WORDS: usize = {PROGRESS_WORDS};\n{}", self.source),
            ),
            ("script.ld", script),
        ];
        sources::write(folder, &files)?;
        let arguments = arguments.iter().chain(&["-Tscript.ld"]).map(|&word| word.to_owned());
        let roots = self.symbols.iter().map(|symbol| format!("--undefined={symbol}"));
        platform.toolchain.compile(folder, &Vec::from_iter(arguments.chain(roots)))
    }
}

/// One library of all `members`, which share their kernels, and of the `loader` of slots for a core.
pub fn build(members: &[Member], loader: Option<Cpu>, platform: &Platform) -> Result<Vec<u8>> {
    let (folder, mut code) = (tempfile::tempdir()?, Code::default());
    for member in members {
        code.model(folder.path(), member, &interface::functions(&member.program))?;
    }
    for function in BTreeSet::from_iter(members.iter().flat_map(|member| &member.functions)) {
        writeln!(
            code.source,
            "fn call_{function}(tensors: &mut custom::Tensors, options: &[u8]) -> Result<(), Fault> {{
                use custom::Tensor;
                unsafe extern \"C\" {{
                    #[link_name = {function:?}]
                    fn function(_: *const Tensor, _: usize, _: *const Tensor, _: usize, _: *const u8, _: usize) -> i32;
                }}
                custom::call(function, tensors, options)
            }}"
        )?;
    }
    if let Some(cpu) = loader {
        let built = format!(
            "const BUILT: dunnock::slot::Firmware =
                dunnock::slot::Firmware::new({:?}).float_abi(dunnock::slot::FloatAbi::{:?}){};",
            cpu.name(),
            platform.float_abi(),
            if platform.strict_align { ".strict_align()" } else { "" }
        );
        code.module(LOADER, &built, &interface::loader_functions())?;
    }
    let mut sorted = code.symbols.clone();
    sorted.sort();
    if let Some([symbol, _]) = sorted.array_windows().find(|[first, second]| first == second) {
        anyhow::bail!("two models would both define {symbol}; name one otherwise, as in NAME=FILE");
    }
    let linked =
        code.link(folder.path(), platform, LINKER_SCRIPT, &["--relocatable", "--strip-debug"])?;
    if platform.cpu.is_some() { archive::write(&linked, &code.symbols) } else { Ok(linked) }
}

/// Whether `file` could be what [`build`] gives: an archive with the names of dunnock's crates in it.
pub fn is_ours(file: &[u8]) -> bool {
    ArchiveFile::parse(file).is_ok() && file.windows(7).any(|word| word == b"dunnock")
}
