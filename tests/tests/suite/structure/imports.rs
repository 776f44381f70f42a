//! A crate's docs list its modules, and each uses only those above it.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::TokenTree;

use super::{Source, assert_none, inside, items, starts_with};

/// The modules that the crate's docs name at the start of a table's row or a numbered item.
fn documented_order(root: &Source) -> Vec<&str> {
    let heads = root.text.lines().filter_map(|line| {
        let line = line.strip_prefix("//! ")?;
        let numbered = line.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok());
        line.strip_prefix('|').or(numbered.map(|(_, item)| item))?.split(['|', ':']).next()
    });
    heads.flat_map(|head| head.split('`').skip(1).step_by(2)).collect()
}

/// The modules that a file declares with a file of their own.
fn declared(root: &Source) -> BTreeSet<String> {
    let tokens = root.tokens();
    let is_declaration =
        |three: &&[_]| starts_with(three, &["mod"]) && starts_with(&three[2..], &[";"]);
    tokens.windows(3).filter(is_declaration).map(|three| three[1].to_string()).collect()
}

/// Adds the names that paths take from the crate's root, in code that is `depth` modules below it.
fn add_from_root(tokens: &[TokenTree], depth: usize, names: &mut BTreeSet<String>) {
    let mut at = 0;
    while at < tokens.len() {
        let start = at;
        let mut level = depth;
        if starts_with(&tokens[at..], &["crate", ":", ":"]) {
            (level, at) = (0, at + 3);
        }
        while starts_with(&tokens[at..], &["super", ":", ":"]) {
            (level, at) = (level - 1, at + 3);
        }
        match &tokens[at] {
            list @ TokenTree::Group(_) if level == 0 => {
                names.extend(items(&inside(list)).map(|path| path[0].to_string()));
            }
            name if level == 0 => drop(names.insert(name.to_string())),
            // In `super::{super::a, b}`, the paths of the list carry on from where it stands.
            list if at > start => add_from_root(&inside(list), level, names),
            token => {
                let is_module = at >= 2 && starts_with(&tokens[at - 2..], &["mod"]);
                add_from_root(&inside(token), depth + usize::from(is_module), names);
            }
        }
        at += 1;
    }
}

/// The top-level module that a file belongs to, and the names that it takes from the crate's root.
fn imports(source: &Source) -> (String, BTreeSet<String>) {
    let path = source.path.with_extension("");
    let modules: Vec<_> = path.iter().filter(|&name| name != "mod").collect();
    let mut names = BTreeSet::new();
    add_from_root(&source.tokens(), modules.len(), &mut names);
    (modules[0].display().to_string(), names)
}

/// A name that the root re-exports counts as below everything, since it hides where it points.
fn assert_layered(folder: &str, root: &str) {
    let sources = Source::below(folder, "rs");
    let root = sources.iter().find(|source| source.path == Path::new(root)).unwrap();
    let order = documented_order(root);
    let listed = BTreeSet::from_iter(order.iter().map(|name| name.to_string()));
    assert_eq!(listed, declared(root), "the crate's docs must list its modules");

    let mut faults = Vec::new();
    for source in &sources {
        let (module, names) = imports(source);
        // The others are a crate's root, or belong to the other crate of the package.
        let Some(place) = order.iter().position(|&name| name == module) else { continue };
        let below = names.iter().filter(|name| !order[..=place].contains(&name.as_str()));
        faults.extend(below.map(|name| format!("{} uses crate::{name}", source.path.display())));
    }
    assert_none(faults);
}

#[test]
fn the_kernels_point_one_way() {
    assert_layered("kernels/src", "lib.rs");
}

#[test]
fn the_compiler_points_one_way() {
    assert_layered("compiler/src", "lib.rs");
}

#[test]
fn the_command_points_one_way() {
    assert_layered("cli/src", "main.rs");
}

#[test]
fn every_form_of_path_to_the_root_is_seen() {
    let text = r#"
        use crate::{a::{A, x}, b};
        use super::super::c::C;
        use super::{sibling, super::d};
        pub(crate) fn f() -> crate::e::E { m!($crate::f::F, "crate::text") } // crate::comment
        mod tests { use super::super::sibling; use super::super::super::*; }
    "#;
    let (module, names) = imports(&Source { path: "top/inner/mod.rs".into(), text: text.into() });
    assert_eq!(module, "top");
    assert_eq!(Vec::from_iter(names), ["*", "a", "b", "c", "d", "e", "f"]);
}
