//! What Cargo makes of the crates' manifests in a user's project.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use xtask::command::{cargo, read, root};

/// Firmware that has the compiler as a build dependency or not, and `more` beside the runtime.
fn project(name: &str, resolver: u32, more: &str, with_compiler: bool) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manifests").join(name);
    let [runtime, compiler] = ["runtime", "compiler"].map(|name| root().join(name));
    let mut manifest = format!(
        "[package]\nname = 'firmware'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n\
         [workspace]\nresolver = '{resolver}'\n\
         [dependencies]\ndunnock.path = {runtime:?}\n{more}\n"
    );
    if with_compiler {
        manifest += &format!("[build-dependencies]\ndunnock-compiler.path = {compiler:?}\n");
    }
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    folder
}

/// A line in `format` for each package that `cargo tree` finds.
fn packages(project: &Path, format: &str, options: &[&str]) -> BTreeSet<String> {
    let mut tree = cargo(&["tree", "--quiet", "--prefix=none", "--no-dedupe", "--format", format]);
    tree.arg("--target=thumbv7em-none-eabihf").args(options).current_dir(project);
    read(&mut tree).unwrap().lines().map(str::to_owned).collect()
}

fn names(project: &Path, options: &[&str]) -> BTreeSet<String> {
    packages(project, "{lib}", options)
}

#[test]
fn the_compiler_turns_on_no_feature_of_what_firmware_links() {
    let [alone, beside_compiler] = [false, true].map(|with_compiler| {
        let project = project(&format!("resolver-1-{with_compiler}"), 1, "", with_compiler);
        fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
        let mut linked = packages(&project, "{lib} {f}", &["--edges=normal,no-proc-macro"]);
        linked.retain(|line| !line.starts_with("firmware"));
        linked
    });
    assert!(alone.iter().any(|line| line.starts_with("bytemuck ")), "{alone:?}");
    assert_eq!(beside_compiler, alone);
}

/// With `syn` below it, each project would also need a build of the compiler of its own.
#[test]
fn a_clean_build_goes_without_the_slow_crates_where_it_can() {
    let project = project("clean", 3, "", true);
    let for_build_script = names(&project, &["--package=dunnock-compiler"]);
    assert!(for_build_script.contains("dunnock_kernels"), "{for_build_script:?}");
    for slow in ["fixed", "half", "syn", "proc_macro2"] {
        assert!(!for_build_script.contains(slow), "the build script needs {slow}");
    }
    assert!(!names(&project, &[]).contains("zerocopy"));
}

#[test]
fn firmware_may_ask_for_a_later_half_and_shares_it_with_dunnock() {
    let project = project("later-half", 3, "half = '2.7'", true);
    let mut halves = packages(&project, "{p}", &[]);
    halves.retain(|package| package.starts_with("half "));
    assert_eq!(halves.len(), 1, "{halves:?}");
}
