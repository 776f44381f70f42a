//! The folder of results, which holds those of one run and no other.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files;

/// Lists the files that a model with fewer outputs would leave behind, each with its checksum. That
/// tells them from a user's own.
const RECORD: &str = ".dunnock-outputs";

pub fn file_name(output: usize) -> String {
    format!("output_{output}.npy")
}

fn record_line(name: &str, bytes: &[u8]) -> String {
    format!("{name} {} {:08x}\n", bytes.len(), crc32fast::hash(bytes))
}

/// Writes each output's file, and removes those of further outputs that an earlier run wrote.
pub fn write(folder: &Path, outputs: Vec<Vec<u8>>, inputs: &[PathBuf]) -> Result<()> {
    let mut stale = stale_files(folder, outputs.len(), inputs)?;
    let mut files = Vec::from_iter((0..).map(file_name).zip(outputs));
    match String::from_iter(files.iter().skip(1).map(|(name, bytes)| record_line(name, bytes))) {
        record if record.is_empty() => {
            stale.extend(Some(folder.join(RECORD)).filter(|old| old.is_file()))
        }
        record => files.push((RECORD.into(), record.into())),
    }
    files::write_all(folder, &files)?;
    let remove = |path: &PathBuf| {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    };
    stale.iter().try_for_each(remove)
}

/// The files of outputs from `count` on. One that is not an earlier run's to lose is an error.
fn stale_files(folder: &Path, count: usize, inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let record = fs::read_to_string(folder.join(RECORD)).unwrap_or_default();
    let mut stale = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let number =
            name.strip_prefix("output_").and_then(|rest| rest.strip_suffix(".npy")?.parse().ok());
        if !number.is_some_and(|number| number >= count && name == file_name(number)) {
            continue;
        }
        let is_recorded = entry.file_type()?.is_file()
            && fs::read(&path).is_ok_and(|bytes| record.contains(&record_line(&name, &bytes)));
        let is_input = inputs.iter().any(|input| files::are_the_same(input, &path));
        ensure!(
            is_recorded && !is_input,
            "{} would pass for a result of this model, which has no such output. {}, so nothing \
             was changed; move it, or choose another `--output-dir`",
            path.display(),
            if is_input { "It is an input" } else { "dunnock has no record of writing it" }
        );
        stale.push(path);
    }
    Ok(stale)
}

/// Writes the layers' files, and removes those that an earlier run's index lists beyond them.
pub fn write_layers(folder: &Path, layers: &[(String, Vec<u8>)]) -> Result<()> {
    let index = fs::read_to_string(folder.join("index.csv")).unwrap_or_default();
    let is_ours = index.starts_with("file,position,")
        || fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_ours,
        "{} has other files; move them, or choose another `--output-dir`",
        folder.display()
    );
    files::write_all(folder, layers)?;
    let listed = (layers.len() - 1..index.lines().count().saturating_sub(1))
        .map(|number| folder.join(format!("layer_{number}.npy")));
    listed.filter(|path| path.is_file()).try_for_each(|path| {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    })
}
