//! Packs the other crates' sources into the binary, which builds firmware from them wherever it is
//! installed. Each of those crates says where it lies through its `links` metadata.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Files by their path in the carried tree.
type Files = Vec<(String, PathBuf)>;

/// Each package with its folder.
const CRATES: [(&str, &str); 4] = [
    ("dunnock-core", "core"),
    ("dunnock-kernels", "kernels"),
    ("dunnock", "runtime"),
    ("dunnock-compiler", "compiler"),
];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let here = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let (mut device, mut compiler) = (Files::new(), Files::new());
    for (package, folder) in CRATES {
        let variable = format!("DEP_{}_ROOT", package.to_uppercase().replace('-', "_"));
        let root = PathBuf::from(env::var(variable)?);
        let manifest = out.join(format!("{folder}.toml"));
        fs::write(&manifest, standalone_manifest(&root)?.to_string())?;

        let files = if folder == "compiler" { &mut compiler } else { &mut device };
        files.push((format!("{folder}/Cargo.toml"), manifest));
        for name in ["build.rs", "src"] {
            watch(&root.join(name));
            collect(&root.join(name), format!("{folder}/{name}"), files)?;
        }
    }

    let mut hasher = DefaultHasher::new();
    for (name, path) in &device {
        (name, fs::read(path)?).hash(&mut hasher);
    }
    // A package has its lock file beside the manifest; a checkout has it one folder up.
    let lock = here.ancestors().map(|folder| folder.join("Cargo.lock")).find(|lock| lock.exists());
    let lock = lock.ok_or("no Cargo.lock")?;

    let mut code = format!("const DEVICE_HASH: u64 = {};\n", hasher.finish());
    writeln!(code, "const LOCK: &str = include_str!({lock:?});")?;
    for (constant, files) in [("DEVICE", device), ("COMPILER", compiler)] {
        writeln!(code, "const {constant}: &[(&str, &[u8])] = &[")?;
        for (name, path) in files {
            writeln!(code, "    ({name:?}, include_bytes!({path:?})),")?;
        }
        writeln!(code, "];")?;
    }
    Ok(fs::write(out.join("sources.rs"), code)?)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn collect(path: &Path, name: String, files: &mut Files) -> Result<()> {
    if !path.is_dir() {
        files.push((name, path.to_owned()));
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<std::io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        collect(&entry.path(), format!("{name}/{}", entry.file_name().display()), files)?;
    }
    Ok(())
}

fn read_manifest(folder: &Path) -> Result<Table> {
    let path = folder.join("Cargo.toml");
    watch(&path);
    Ok(fs::read_to_string(path)?.parse()?)
}

/// The crate's manifest with nothing left to inherit, and its siblings as path dependencies.
fn standalone_manifest(root: &Path) -> Result<Table> {
    let mut manifest = read_manifest(root)?;
    manifest
        .retain(|key, _| ["package", "lib", "features", "dependencies", "target"].contains(&key));
    for section in ["package", "dependencies"] {
        let entries = manifest[section].as_table_mut().ok_or("malformed manifest")?;
        entries.remove("readme");
        for (key, entry) in entries {
            if entry.get("workspace").is_some() {
                let workspace = read_manifest(&root.join(".."))?;
                *entry = inherit(entry, &workspace["workspace"][section][key]);
            }
            if let Some((_, folder)) = CRATES.iter().find(|(package, _)| package == key) {
                let dependency = entry.as_table_mut().ok_or("malformed dependency")?;
                dependency.insert("path".into(), format!("../{folder}").into());
            }
        }
    }
    Ok(manifest)
}

/// The workspace's entry, with what the crate adds to it.
fn inherit(own: &Value, inherited: &Value) -> Value {
    let additions = own.as_table().into_iter().flatten().filter(|(key, _)| *key != "workspace");
    additions.fold(inherited.clone(), |entry, (key, value)| {
        let mut table = match entry {
            Value::Table(table) => table,
            version => Table::from_iter([("version".to_owned(), version)]),
        };
        match (table.get_mut(key), value) {
            (Some(Value::Array(features)), Value::Array(more)) => features.extend(more.clone()),
            _ => drop(table.insert(key.clone(), value.clone())),
        }
        Value::Table(table)
    })
}
