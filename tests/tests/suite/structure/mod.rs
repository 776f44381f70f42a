//! The sources keep the structure that docs/architecture.md describes.

mod assembly;
mod formats;
mod imports;

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// A file of the repository.
struct Source {
    /// From the folder that was searched.
    path: PathBuf,
    text: String,
}

impl Source {
    /// The files with `extension` below a folder such as `kernels/src`, of which there must be some.
    fn below(folder: &str, extension: &str) -> Vec<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
        let (mut unread, mut sources) = (vec![root.clone()], Vec::new());
        while let Some(path) = unread.pop() {
            if path.is_dir() {
                unread.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|found| found == extension) {
                let text = fs::read_to_string(&path).unwrap();
                sources.push(Self { path: path.strip_prefix(&root).unwrap().to_owned(), text });
            }
        }
        assert!(!sources.is_empty(), "{folder} has no .{extension} file");
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        sources
    }

    /// Rust's tokens, among which no comment or string passes for code.
    fn tokens(&self) -> Vec<TokenTree> {
        self.text.parse::<TokenStream>().unwrap().into_iter().collect()
    }
}

/// What a token holds between its brackets, if it has any.
fn inside(token: &TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Whether `tokens` start with these identifiers and punctuation marks.
fn starts_with(tokens: &[TokenTree], words: &[&str]) -> bool {
    let is = |(token, word): (&TokenTree, &&str)| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Punct(mark) => word.chars().eq([mark.as_char()]),
        _ => false,
    };
    tokens.len() >= words.len() && tokens.iter().zip(words).all(is)
}

/// The items of a list with commas.
fn items(list: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    list.split(|token| starts_with(std::slice::from_ref(token), &[","]))
        .filter(|item| !item.is_empty())
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// The tokens from each position on, at every depth of brackets.
fn tails(tokens: &[TokenTree]) -> Vec<Vec<TokenTree>> {
    /// More than any pattern that the tests look for.
    const LENGTH: usize = 32;
    let from = |at: usize| {
        let tail = tokens[at..].iter().take(LENGTH).cloned().collect();
        std::iter::once(tail).chain(tails(&inside(&tokens[at])))
    };
    (0..tokens.len()).flat_map(from).collect()
}
