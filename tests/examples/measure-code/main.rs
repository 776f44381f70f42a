//! Writes the tables in `compiler/src/code/measured`, for the cores that are named or else for all.
//!
//! For each core it links one firmware with a kernel of every type that the tests' models take, and
//! with every shape of loop. Each function keeps a section of its own, so the relocations show what a
//! kernel reaches, and the prologues on the way how deep its stack gets.

mod corpus;
mod sections;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;
use std::{env, fs};

use dunnock_cli::harness::Toolchain;
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{
    Declaration, Kernel, Markers, kernel_type, row_name, shaped_bytes,
};
use sections::Sections;

const CORES: [Cpu; 6] = [
    Cpu::CortexM0Plus,
    Cpu::CortexM3,
    Cpu::CortexM4,
    Cpu::CortexM7,
    Cpu::CortexM33,
    Cpu::CortexM55,
];

/// The rows that `firmware.rs.in` holds the roots of.
const WRITTEN: [(&str, &str); 7] = [
    ("(run)", ".root.run"),
    ("(run_plain)", ".root.plain"),
    ("(run_fixed)", ".root.fixed"),
    ("(copy)", ".root.copy"),
    ("(step)", ".root.step"),
    ("(state)", ".root.state"),
    ("general::control::custom::Custom", ".root.custom"),
];

/// The most kernels that may share a function for each to be measured apart as well.
const FEW: usize = 16;

/// With no rule for them, sections stay apart.
const LINKER_SCRIPT: &str = "SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }";

fn main() {
    let named = Vec::from_iter(env::args().skip(1).map(|name| name.parse::<Cpu>().unwrap()));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../compiler/src/code/measured");
    let corpus = corpus::Corpus::new();
    for cpu in CORES.into_iter().filter(|cpu| named.is_empty() || named.contains(cpu)) {
        eprintln!("Measuring {cpu}");
        let subjects = Subjects::new(&corpus.kernels(cpu));
        let table = subjects.table(cpu);
        fs::write(folder.join(format!("{cpu}.txt")), table).unwrap();
    }
}

/// What is measured.
struct Subjects {
    /// A literal of each type of kernel.
    kernels: BTreeMap<String, String>,
    /// Each shape of loop, and the bytes that its formula gives.
    loops: Vec<(Declaration, usize)>,
}

impl Subjects {
    fn new(all: &[Rc<dyn Kernel>]) -> Self {
        let (mut markers, mut kernels) = (Markers::default(), BTreeMap::new());
        for literal in all.iter().map(|kernel| kernel.literal(&mut markers)) {
            kernels.entry(row_name(&literal)).or_insert(literal);
        }
        let loops = markers.take_new().into_iter().zip(markers.all().map(shaped_bytes)).collect();
        Self { kernels, loops }
    }

    fn link(&self, cpu: Cpu) -> Sections {
        let mut source = include_str!("firmware.rs.in").to_owned();
        for (index, (path, literal)) in self.kernels.iter().enumerate() {
            writeln!(source, "kernel!({index}, kernels::{path}, {literal});").unwrap();
        }
        for (index, (Declaration { name, shape, value }, _)) in self.loops.iter().enumerate() {
            writeln!(source, "shape!({index}, {name}, {shape}, {value});").unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.rs"), source).unwrap();
        fs::write(folder.path().join("apart.ld"), LINKER_SCRIPT).unwrap();
        let arguments = ["-Tapart.ld", "--emit-relocs"].map(String::from);
        let toolchain = Toolchain::new(cpu, None, false).unwrap();
        Sections::read(&toolchain.compile(folder.path(), &arguments).unwrap(), folder.path())
    }

    /// A function with one caller is inlined or specialised, and can then grow. This links again the kernels that
    /// share one with a few others, away from those, and gives the code and the stack of each.
    fn apart<'a>(
        &self,
        cpu: Cpu,
        sharers: impl Iterator<Item = Vec<&'a str>>,
    ) -> HashMap<String, [usize; 2]> {
        let sharers = Vec::from_iter(sharers.filter(|paths| (2..=FEW).contains(&paths.len())));
        let mut batches = Vec::<BTreeMap<String, String>>::new();
        for (path, literal) in &self.kernels {
            let others = sharers.iter().filter(|paths| paths.contains(&path.as_str())).flatten();
            let others = Vec::from_iter(others);
            if !others.is_empty() {
                let is_free =
                    |batch: &BTreeMap<_, _>| !others.iter().any(|it| batch.contains_key(**it));
                let at = batches.iter().position(is_free).unwrap_or(batches.len());
                batches.resize(batches.len().max(at + 1), BTreeMap::new());
                batches[at].insert(path.clone(), literal.clone());
            }
        }
        let mut sizes = HashMap::new();
        for kernels in batches {
            let is_named =
                |name: &str| kernels.values().any(|it| it.contains(&format!("<{name}>")));
            let loops = self.loops.iter().filter(|it| is_named(&it.0.name)).cloned().collect();
            let batch = Self { kernels, loops };
            let sections = batch.link(cpu);
            for (index, path) in batch.kernels.into_keys().enumerate() {
                let root = format!(".root.{index}");
                sizes.insert(path, [sections.code(&root), sections.stack(&root)]);
            }
        }
        sizes
    }

    fn table(&self, cpu: Cpu) -> String {
        let sections = &self.link(cpu);
        let written = WRITTEN.map(|(path, root)| (path, root.to_owned(), None));
        let kernels = self.kernels.keys().enumerate().map(|(index, path)| {
            (path.as_str(), format!(".root.{index}"), Some(format!(".value.{index}")))
        });
        let rows = Vec::from_iter(written.into_iter().chain(kernels));
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for (row, (_, root, _)) in rows.iter().enumerate() {
            for section in sections.reached_from(root) {
                users.entry(section).or_default().insert(row);
            }
        }
        // A piece is all that the same rows reach.
        let mut pieces = BTreeMap::<_, usize>::new();
        for (section, users) in users {
            *pieces.entry(users).or_default() += sections.bytes(section);
        }

        let paths = |users: &BTreeSet<usize>| users.iter().map(|&row| rows[row].0).collect();
        let apart = self.apart(cpu, pieces.keys().map(paths));

        let mut table =
            "# Written by `cargo run -p dunnock-tests --example measure-code`, in bytes.\n\
                         # type | a value | stack | its own code | shared code, as piece:bytes\n"
                .to_owned();
        for (row, (path, root, value)) in rows.iter().enumerate() {
            // The next value may be aligned to eight.
            let value = value.as_ref().map(|name| sections.bytes_of(name).next_multiple_of(8));
            let value = value.map_or("-".into(), |bytes| bytes.to_string());
            let own = pieces.get(&BTreeSet::from([row])).unwrap_or(&0);
            let [code, stack] = apart.get(*path).copied().unwrap_or_default();
            let own = own + code.saturating_sub(sections.code(root));
            let stack = stack.max(sections.stack(root));
            write!(table, "{path} | {value} | {stack} | {own} |").unwrap();
            for (piece, (users, bytes)) in pieces.iter().filter(|it| it.0.len() > 1).enumerate() {
                if users.contains(&row) {
                    write!(table, " {piece}:{bytes}").unwrap();
                }
            }
            table.push('\n');
        }
        let [run, step] = [".root.run", ".root.step"].map(|root| sections.stack_at_dispatch(root));
        writeln!(table, "(dispatch) | - | {} | 0 |", run.max(step)).unwrap();
        table + &self.loop_rows(sections)
    }

    /// Each loop's row has the most that a shape took beyond its formula.
    fn loop_rows(&self, sections: &Sections) -> String {
        let mut loops = HashMap::<_, Vec<_>>::new();
        for (index, (declaration, formula)) in self.loops.iter().enumerate() {
            let root = format!(".loop.{index}");
            let bytes = sections.code(&root);
            let shape = (bytes as isize - *formula as isize, sections.stack(&root));
            loops.entry(kernel_type(&declaration.shape)).or_default().push(shape);
        }
        let rows = loops.into_iter().map(|(path, mut shapes)| {
            shapes.sort_unstable();
            let (count, stack) = (shapes.len(), shapes.iter().map(|shape| shape.1).max().unwrap());
            let [least, median, most] = [0, count / 2, count - 1].map(|at| shapes[at].0);
            eprintln!(
                "  {path}: {count} shapes, {least} to {most} beyond the formula, median {median}"
            );
            format!("{path} | - | {stack} | {} |\n", most.max(0))
        });
        BTreeSet::from_iter(rows).into_iter().collect()
    }
}
