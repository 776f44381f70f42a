//! A folder of pictures or recordings, with a subfolder for each class.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dunnock_compiler::tooling::Program;
use walkdir::{DirEntry, WalkDir};

use crate::feed::{Recording, WAV_BYTES};
use crate::input::{Inputs, PICTURE_EXTENSIONS, wav};
use crate::text::count;
use crate::{files, terminal};

pub struct Folder<'a> {
    pub files: Vec<PathBuf>,
    inputs: &'a Inputs,
    program: &'a Program,
    /// The latest, whose front end serves the next too.
    recording: Option<Recording>,
    has_cut: bool,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl<'a> Folder<'a> {
    /// With the class of each file, if every one lies in a subfolder.
    pub fn open(
        root: &Path,
        inputs: &'a Inputs,
        program: &'a Program,
    ) -> Result<(Self, Vec<String>)> {
        let name = root.display();
        ensure!(
            program.inputs.len() == 1,
            "{name} is a folder, which serves only a model with one input"
        );
        // Archivers and desktops leave hidden files behind.
        let is_shown = |entry: &DirEntry| {
            entry.depth() == 0
                || !entry.file_name().to_string_lossy().starts_with('.')
                    && entry.file_name() != "__MACOSX"
        };
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown);
        let entries = entries
            .collect::<Result<Vec<_>, _>>()
            .with_context(|| format!("cannot read {name}"))?;
        let is_sample = |path: &PathBuf| {
            ["wav", "npy"]
                .iter()
                .chain(PICTURE_EXTENSIONS.iter())
                .any(|known| *known == extension(path))
        };
        let (files, others): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .filter(|it| it.file_type().is_file())
            .map(DirEntry::into_path)
            .partition(is_sample);
        ensure!(!files.is_empty(), "{name} has no pictures, WAV files or arrays");
        if let Some(first) = others.first() {
            terminal::note(&format!(
                "skipped {} of other kinds, such as {}",
                count(others.len(), "file"),
                first.display()
            ));
        }
        let class = |path: &PathBuf| {
            Some(
                path.parent()?
                    .strip_prefix(root)
                    .ok()?
                    .iter()
                    .next()?
                    .to_string_lossy()
                    .into_owned(),
            )
        };
        let labels = files.iter().map(class).collect::<Option<_>>().unwrap_or_default();
        Ok((Self { files, inputs, program, recording: None, has_cut: false }, labels))
    }

    /// The input's bytes.
    pub fn read(&mut self, index: usize) -> Result<Vec<u8>> {
        let path = &self.files[index];
        if extension(path) != "wav" {
            let (bytes, notes) = self.inputs.read_one(path, &self.program.inputs)?;
            notes
                .iter()
                .filter(|_| index == 0)
                .for_each(|note| terminal::note(&format!("{}: {note}", path.display())));
            return Ok(bytes);
        }
        let advice = || {
            format!(
                "{} is a recording; describe the front end that makes its features with `--audio`",
                path.display()
            )
        };
        let audio = self.program.audio.as_ref().with_context(advice)?;
        let (front_end, window) = (audio.front_end(), audio.front_end().samples(audio.frames));
        let mut samples = wav::parse(&files::read(path, WAV_BYTES)?, front_end.sample_rate)
            .with_context(|| path.display().to_string())?;
        if samples.len() >= window + front_end.hop && !std::mem::replace(&mut self.has_cut, true) {
            terminal::note(&format!(
                "only the first {window} samples of a recording count, and {} has more",
                path.display()
            ));
        }
        // As in training, silence fills a short clip up.
        samples.resize(window, 0);
        let recording = match &mut self.recording {
            Some(recording) => recording,
            none => none.insert(Recording::new(Vec::new(), front_end, self.program.target)?),
        };
        recording.samples = samples;
        Ok(recording
            .features(None)?
            .into_iter()
            .flat_map(|feature| audio.encoding.apply(feature))
            .collect())
    }
}
