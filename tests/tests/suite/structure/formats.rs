//! The compiler's graph is its own: a file format stays in its importer, and passes match on `Op`.

use proc_macro2::TokenTree;

use super::{Source, assert_none, starts_with, tails};

const COMPILER: &str = "compiler/src";
const TFLITE: &str = "import/tflite";

/// Fails for each place in `sources` at which `is_forbidden` holds for the tokens from there on.
#[track_caller]
fn assert_absent<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
    is_forbidden: impl Fn(&[TokenTree]) -> bool,
) {
    let sources = Vec::from_iter(sources);
    assert!(!sources.is_empty());
    assert_none(sources.into_iter().flat_map(|source| {
        let found = tails(&source.tokens()).into_iter().filter(|tail| is_forbidden(tail));
        found.map(|tail| format!("{} has `{}`", source.path.display(), tail[0]))
    }));
}

#[test]
fn only_its_importer_knows_the_tflite_format() {
    let sources = Source::below(COMPILER, "rs");
    let (within, without): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| source.path.starts_with(TFLITE));
    let advising = without.iter().filter(|source| source.text.contains("tf.lite"));
    assert_none(advising.map(|source| format!("{} has `tf.lite`", source.path.display())));

    // The readers lie in a private module, so their types can leave only through a `pub use`.
    let root = within.iter().find(|source| source.path.ends_with("tflite/mod.rs")).unwrap();
    assert!(root.text.contains("\nmod file;"));
    let exports =
        root.text.lines().filter(|line| line.starts_with("pub") && line.contains("file::"));
    assert_none(exports.map(|line| format!("{TFLITE} has `{line}`")));

    // The root hands the schema to the tests' model writer.
    let others = without.into_iter().filter(|source| source.path.as_os_str() != "lib.rs");
    let names = ["flatbuffer", "flatbuffers", "flexbuffer", "schema"];
    assert_absent(others, |tail| names.iter().any(|name| starts_with(tail, &[name])));
}

/// The reader takes ids as `Field`s, so it is enough that only the schema makes those.
#[test]
fn no_field_id_is_a_bare_number() {
    let sources = Source::below(&format!("{COMPILER}/{TFLITE}"), "rs");
    let (makers, users): (Vec<_>, Vec<_>) = sources.iter().partition(|source| {
        source.path.ends_with("schema.rs") || source.path.ends_with("flatbuffer.rs")
    });
    assert_absent(makers, |tail| starts_with(tail, &["id", ":", "usize"]));
    assert!(sources.iter().any(|source| source.text.contains("pub struct Field(")));
    assert_absent(users, |tail| {
        let is_call = tail.get(1).is_some_and(|next| next.to_string().starts_with('('));
        let is_mapped = starts_with(tail, &["map"]) && is_call && tail[1].to_string() == "(Field)";
        (starts_with(tail, &["Field"]) && is_call) || is_mapped
    });
}

#[test]
fn no_operator_is_found_by_a_downcast() {
    for folder in ["ir", "lower", "passes"] {
        assert_absent(&Source::below(&format!("{COMPILER}/{folder}"), "rs"), |tail| {
            let is_downcast = matches!(&tail[0], TokenTree::Ident(name) if name.to_string().starts_with("downcast"));
            is_downcast
                || starts_with(tail, &["any", ":", ":"])
                || starts_with(tail, &["dyn", "Any"])
        });
    }
}
