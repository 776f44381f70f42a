//! Reads files up to a limit, and writes them whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        check_size(file.metadata()?.len(), limit)?;
        read_within(file, limit)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads what has no length to check beforehand, such as a pipe or a compressed file.
pub fn read_within(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    check_size(reader.take(limit + 1).read_to_end(&mut bytes)? as u64, limit)?;
    Ok(bytes)
}

fn check_size(bytes: u64, limit: u64) -> Result<()> {
    ensure!(bytes <= limit, "it is larger than the limit of {} MiB", limit >> 20);
    Ok(())
}

/// Whether both paths lead to one file that exists.
pub fn are_the_same(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
}

/// Writes each file to a temporary folder in `folder`, and moves them into place once all are there.
pub fn write_all(folder: &Path, files: &[(impl AsRef<Path>, Vec<u8>)]) -> Result<()> {
    let write = || {
        ensure!(!folder.is_file(), "it is a file, not a folder");
        for (name, _) in files {
            // Renaming would replace a link or a device itself, not what lies behind it.
            let replaceable =
                folder.join(name).symlink_metadata().map_or(true, |old| old.is_file());
            ensure!(replaceable, "{} is there, and is not a plain file", name.as_ref().display());
        }
        fs::create_dir_all(folder)?;
        let staging = tempfile::Builder::new().prefix(".dunnock-").tempdir_in(folder)?;
        let staged = |index: usize| staging.path().join(index.to_string());
        for (index, (name, bytes)) in files.iter().enumerate() {
            fs::write(staged(index), bytes)?;
            fs::create_dir_all(folder.join(name).parent().unwrap_or(folder))?;
        }
        for (index, (name, _)) in files.iter().enumerate() {
            fs::rename(staged(index), folder.join(name))?;
        }
        Ok(())
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))
}

pub fn write(path: &Path, bytes: Vec<u8>) -> Result<()> {
    let name = path.file_name().filter(|_| !path.to_string_lossy().ends_with(path::is_separator));
    let name = name.with_context(|| format!("{} names a folder, not a file", path.display()))?;
    let folder = path.parent().filter(|parent| *parent != Path::new(""));
    write_all(folder.unwrap_or(Path::new(".")), &[(name, bytes)])
}

/// Writes all of `files` below `folder`, or none if any of them is there already.
pub fn create_all(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} exists, so nothing was written; choose another folder", taken.display());
    }
    let mut created = Vec::new();
    let written = paths.iter().zip(files).try_for_each(|(path, (_, bytes))| {
        let mut create = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mut file = File::create_new(path)?;
            created.push(path);
            file.write_all(bytes)
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    });
    if written.is_err() {
        // The error to report is the first one.
        created.into_iter().for_each(|path| drop(fs::remove_file(path)));
    }
    written
}
