//! The files that make a folder of libraries a CMake project, a Zephyr module and a PlatformIO library.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::member::parse_name;
use super::platform::Platform;

/// In the first lines of each of these files.
const SIGNATURE: &str = "Written by dunnock export";

pub fn is_ours(file: &[u8]) -> bool {
    String::from_utf8_lossy(file).lines().take(4).any(|line| line.contains(SIGNATURE))
}

/// `<name>.cmake`, which defines the library's target.
pub fn target(name: &str, platform: &Platform) -> String {
    let cores = Vec::from_iter(platform.like_cores().into_iter().map(|cpu| cpu.name()));
    format!(
        include_str!("../../../templates/export/target.cmake"),
        signature = SIGNATURE,
        name = name,
        platform = platform,
        cores = cores.join("|"),
    )
}

/// The files that list the library `name` and those that earlier exports left in `folder`.
pub fn indexes(folder: &Path, name: &str) -> Result<[(&'static str, String); 3]> {
    let mut libraries = BTreeSet::from([name.to_owned()]);
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(Ok(other)) = file.strip_suffix(".cmake").map(parse_name) else { continue };
        if folder.join(format!("lib{other}.a")).is_file()
            && fs::read(&path).is_ok_and(|it| is_ours(&it))
        {
            libraries.insert(other);
        }
    }
    let include = |name| format!("include(\"${{CMAKE_CURRENT_LIST_DIR}}/{name}.cmake\")\n");
    let (includes, first) =
        (String::from_iter(libraries.iter().map(include)), libraries.first().map_or(name, |it| it));
    let flags = String::from_iter(libraries.iter().map(|name| format!(", \"-l{name}\"")));
    let manifest = format!(
        include_str!("../../../templates/export/library.json"),
        signature = SIGNATURE,
        name = first,
        flags = flags
    );
    Ok([
        ("CMakeLists.txt", format!("# {SIGNATURE}.\n{includes}")),
        ("zephyr/module.yml", format!("# {SIGNATURE}.\nname: \"{first}\"\nbuild:\n  cmake: .\n")),
        ("library.json", manifest),
    ])
}
