//! NumPy's `.npz` archives of named arrays.

use std::io::{Cursor, Read, Seek};

use anyhow::{Context, Result, bail};
use dunnock_compiler::tooling::Port;
use zip::ZipArchive;

use super::binding::{Given, Source};
use super::names::find;
use crate::files;
use crate::text::quoted;

/// The name and the `.npy` file of the array for port `index`. `option` starts the advice.
pub fn extract(
    file: &[u8],
    source: &Source,
    port: (usize, &[Port]),
    option: &str,
) -> Result<(String, Vec<u8>)> {
    with_array(Cursor::new(file), source, port, option, |array| {
        files::read_within(array, super::MAX_FILE_BYTES)
    })
}

/// The same, with what `read` makes of that file.
pub fn with_array<T>(
    file: impl Read + Seek,
    source: &Source,
    (index, ports): (usize, &[Port]),
    option: &str,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<(String, T)> {
    let mut archive =
        ZipArchive::new(file).context("it is not a whole .npz file; write it with numpy.savez")?;
    let mut names = Vec::new();
    for entry in archive.file_names() {
        names.extend(entry?.strip_suffix(".npy").map(str::to_owned));
    }
    let own = |name: &&String| find(name, ports) == Some(index);
    let chosen = match (&source.array, &names[..]) {
        (_, []) => bail!("it holds no arrays; write it with numpy.savez"),
        (Some(wanted), _) => names.iter().find(|name| *name == wanted),
        (None, [only]) if source.given == Given::ByName => Some(only),
        (None, [only]) if source.given == Given::ByPosition && find(only, ports).is_none() => {
            Some(only)
        }
        // `numpy.savez` numbers the arrays that it gets without names.
        (None, _) => names.iter().find(own).or_else(|| {
            let is_complete = source.given == Given::ForSeveral && names.len() == ports.len();
            names.iter().find(|name| is_complete && **name == format!("arr_{index}"))
        }),
    };
    let name = chosen.with_context(|| {
        format!(
            "none of its arrays has that name: it has {}; choose one with `{option}{}:ARRAY`",
            Vec::from_iter(names.iter().map(|name| quoted(name))).join(", "),
            source.path.display()
        )
    })?;
    let read = || read(&mut archive.by_name(&format!("{name}.npy"))?);
    Ok((name.clone(), read().with_context(|| format!("cannot unpack its array {}", quoted(name)))?))
}
