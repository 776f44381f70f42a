//! Many samples as people keep them: in arrays or tables, or a file each in a folder.

mod folder;
pub mod truth;

use std::path::PathBuf;

use anyhow::{Result, bail};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::Program;

use self::folder::Folder;
use crate::input::{Inputs, LabelColumn, Pieces};

/// The samples that are read at a time.
const BATCH: usize = 128;

pub struct Dataset<'a> {
    pub samples: usize,
    /// Each sample's class, if its folder or a column gives one.
    pub labels: Vec<String>,
    taken: usize,
    source: Source<'a>,
}

enum Source<'a> {
    Files(Vec<Pieces<'a>>),
    Folder(Box<Folder<'a>>),
}

impl<'a> Dataset<'a> {
    pub fn open(inputs: &'a Inputs, program: &'a Program, label: LabelColumn<'a>) -> Result<Self> {
        if let [path] = &inputs.files[..]
            && path.is_dir()
        {
            let (folder, labels) = Folder::open(path, inputs, program)?;
            return Ok(Self {
                samples: folder.files.len(),
                labels,
                taken: 0,
                source: Source::Folder(folder.into()),
            });
        }
        let mut pieces = inputs.pieces(&program.inputs, label)?;
        let counts = Vec::from_iter(pieces.iter().map(|it| it.samples));
        let Some(&samples) =
            counts.first().filter(|&first| counts.iter().all(|count| count == first))
        else {
            bail!("the files have {counts:?} samples; every input needs the same number");
        };
        let labels = pieces
            .iter_mut()
            .map(Pieces::labels)
            .find(|labels| !labels.is_empty())
            .unwrap_or_default();
        Ok(Self { samples, labels, taken: 0, source: Source::Files(pieces) })
    }

    /// The next few samples, or none at the end.
    pub fn next_batch(&mut self) -> Result<Vec<Sample>> {
        let span = self.taken..self.samples.min(self.taken + BATCH);
        self.taken = span.end;
        match &mut self.source {
            _ if span.is_empty() => Ok(Vec::new()),
            Source::Folder(folder) => span.map(|index| Ok(vec![folder.read(index)?])).collect(),
            Source::Files(pieces) => {
                let mut samples = vec![Vec::new(); span.len()];
                for input in pieces {
                    samples
                        .iter_mut()
                        .zip(input.take(span.len())?)
                        .for_each(|(sample, bytes)| sample.push(bytes));
                }
                Ok(samples)
            }
        }
    }

    /// What messages call a sample.
    pub fn name(&self, sample: usize) -> String {
        self.files()
            .get(sample)
            .map_or(format!("sample {sample}"), |path| path.display().to_string())
    }

    /// The files of a folder.
    pub fn files(&self) -> &[PathBuf] {
        match &self.source {
            Source::Folder(folder) => &folder.files,
            Source::Files(_) => &[],
        }
    }
}
