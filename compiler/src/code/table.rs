//! The measured size of each type of kernel on each core.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::target::{Isa, Target, Timing};

/// The percentage added to the largest of its kind for a kernel that was not measured.
const UNMEASURED_MARGIN: usize = 50;

/// One type of kernel, one loop, or a part of the runtime. Sizes are in bytes.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The size of a value of the type, if that is known.
    pub statics: Option<usize>,
    pub stack: usize,
    /// The code that nothing else uses.
    pub code: usize,
    /// The number and the size of each piece that others use too.
    pub shared: Vec<(usize, usize)>,
}

/// The rows of one core, by type.
pub struct Table(HashMap<&'static str, Row>);

impl Table {
    /// The table of the measured core that is nearest to `target`.
    pub fn of(target: Target) -> &'static Self {
        macro_rules! table {
            ($file:literal) => {{
                static TABLE: OnceLock<Table> = OnceLock::new();
                TABLE.get_or_init(|| Self::parse(include_str!($file)))
            }};
        }
        match (target.isa, target.timing) {
            (Isa::Thumb1, _) => table!("measured/cortex-m0plus.txt"),
            (Isa::Thumb2, _) => table!("measured/cortex-m3.txt"),
            (Isa::Dsp, Timing::M7) => table!("measured/cortex-m7.txt"),
            (Isa::Dsp, Timing::M33 | Timing::M55) => table!("measured/cortex-m33.txt"),
            (Isa::Dsp | Isa::Portable, _) => table!("measured/cortex-m4.txt"),
            (Isa::Helium, _) => table!("measured/cortex-m55.txt"),
        }
    }

    fn parse(text: &'static str) -> Self {
        let row = |line: &'static str| {
            let [path, statics, stack, code, shared] = Vec::from_iter(line.split('|'))[..] else {
                return None;
            };
            let number = |text: &str| text.trim().parse().ok();
            let piece = |text: &str| {
                let (piece, bytes) = text.split_once(':')?;
                number(piece).zip(number(bytes))
            };
            let shared = shared.split_whitespace().map(piece).collect::<Option<_>>()?;
            let (stack, code) = (number(stack)?, number(code)?);
            Some((path.trim(), Row { statics: number(statics), stack, code, shared }))
        };
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        Self(lines.map(|line| row(line).expect("the table is well formed")).collect())
    }

    /// The row of `path`. A type that has none is taken to be larger than any other instance of its
    /// generic type, or failing that than any kernel, and to share nothing.
    pub fn row(&self, path: &str) -> Row {
        if let Some(row) = self.0.get(path) {
            return row.clone();
        }
        let generic = |path| str::split(path, "::<").next();
        let mut kin = Vec::from_iter(self.0.iter().filter(|row| generic(*row.0) == generic(path)));
        if kin.is_empty() {
            kin.extend(&self.0);
        }
        let most = |size: fn(&Row) -> usize| {
            let most = kin.iter().map(|(_, row)| size(row)).max().unwrap_or(0);
            most * (100 + UNMEASURED_MARGIN) / 100
        };
        let code = most(|row| row.code + row.shared.iter().map(|piece| piece.1).sum::<usize>());
        Row { code, stack: most(|row| row.stack), ..Row::default() }
    }
}
