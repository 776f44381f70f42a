//! The link sections that a model's weights and hottest loops go into.

use std::collections::{HashMap, HashSet};

use dunnock_kernels::tuned::SECTION_LETTERS;

use crate::code;
use crate::program::Program;
use crate::task::Markers;

/// The name of a link section, which is safe to write into Rust and assembly.
#[derive(Clone, Debug)]
pub struct Section(String);

impl Section {
    pub fn new(name: &str) -> Result<Self, String> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "._".contains(letter);
        if !(2..=SECTION_LETTERS).contains(&name.len())
            || !name.starts_with('.')
            || !name.chars().all(is_allowed)
        {
            return Err(format!(
                "{name:?} cannot name a link section. Use a dot and up to {} letters, digits, dots \
                 and underscores, as in \".itcm\"",
                SECTION_LETTERS - 1
            ));
        }
        Ok(Self(name.to_owned()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

/// What does not go where the linker puts constants and code.
#[derive(Default)]
pub struct Placement {
    pub weights: Option<Section>,
    pub loops: Option<PlacedLoops>,
}

/// Loops that go into one section.
pub struct PlacedLoops {
    pub section: Section,
    /// The literals of their shapes.
    pub shapes: HashSet<String>,
}

impl PlacedLoops {
    /// The loops with the most time for their size that fit `bytes` together. Each counts for the
    /// whole time of the layers that call it, in shares by size.
    pub fn hottest(program: &Program, section: Section, mut bytes: usize) -> Self {
        let mut loops = HashMap::<String, (f64, usize)>::new();
        for step in program.plan.steps() {
            let mut markers = Markers::default();
            step.kernel.literal(&mut markers);
            let sizes = Vec::from_iter(code::loop_sizes(&mut markers, program.target));
            let total: usize = sizes.iter().map(|(_, size)| size).sum();
            for (declaration, size) in sizes {
                loops.entry(declaration.value).or_insert((0.0, size)).0 +=
                    step.cycles / total as f64;
            }
        }
        let mut loops = Vec::from_iter(loops);
        loops.sort_by(|a, b| b.1.0.total_cmp(&a.1.0).then_with(|| a.0.cmp(&b.0)));
        loops.retain(|&(_, (_, size))| {
            bytes.checked_sub(size).inspect(|&rest| bytes = rest).is_some()
        });
        Self { section, shapes: loops.into_iter().map(|(shape, _)| shape).collect() }
    }
}
