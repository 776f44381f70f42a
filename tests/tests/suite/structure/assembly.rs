//! Assembly learns where a field lies from the compiler, never from a number.
//!
//! `[r0, #4]` may as well be the next element of an array, so the tests come from the other side:
//! each field that assembly could reach has its place taken from Rust, and each such place is used.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenTree};

use super::{Source, assert_none, inside, items, starts_with, tails};

const TUNED: &str = "kernels/src/tuned";

/// The name and the fields of a `#[repr(C)]` struct that `tokens` start with.
fn c_struct(tokens: &[TokenTree]) -> Option<(String, Vec<String>)> {
    let attribute = inside(tokens.get(1)?);
    if !starts_with(&attribute, &["repr"]) || !starts_with(&inside(&attribute[1]), &["C"]) {
        return None;
    }
    let keyword = (0..tokens.len()).find(|&at| starts_with(&tokens[at..], &["struct"]))?;
    let TokenTree::Group(body) =
        tokens[keyword..].iter().find(|token| matches!(token, TokenTree::Group(_)))?
    else {
        return None;
    };
    let body = (body.delimiter() == Delimiter::Brace).then(|| Vec::from_iter(body.stream()))?;
    let name = |field: &[TokenTree]| {
        let colon = (1..field.len()).find(|&at| starts_with(&field[at..], &[":"]))?;
        (!starts_with(&field[colon + 1..], &["PhantomData"])).then(|| field[colon - 1].to_string())
    };
    Some((tokens[keyword + 1].to_string(), items(&body).filter_map(name).collect()))
}

#[test]
fn every_field_has_its_offset_taken_or_its_order_asserted() {
    let sources = Source::below(TUNED, "rs");
    let (mut structs, mut placings, mut by_value) = (Vec::new(), Vec::new(), Vec::new());
    for source in &sources {
        for tail in tails(&source.tokens()) {
            // Assembly gets a shape's fields as symbols or through a job, and never reads the shape.
            let is_shape = |name: &String| {
                source.text.contains(&format!("impl {name} {{"))
                    && source.text.contains("fn reach(&self)")
            };
            structs.extend(
                c_struct(&tail)
                    .filter(|(name, _)| !is_shape(name))
                    .map(|found| (&source.path, found)),
            );
            if starts_with(&tail, &["fn", "assembly"]) {
                let arguments = tail.iter().map(inside).find(|list| !list.is_empty());
                by_value.extend(arguments.map(|list| (&source.path, list[2].to_string())));
            }
            if ["offset_of", "in_order"].iter().any(|name| starts_with(&tail, &[name, "!"])) {
                let words = BTreeSet::from_iter(inside(&tail[2]).iter().map(TokenTree::to_string));
                placings.push((&source.path, words));
            }
        }
    }
    assert!(structs.len() > 5, "only {structs:?} were found");

    let mut faults = Vec::new();
    for (path, (name, fields)) in &structs {
        // Several loops have a struct of one name, which then means the file's own.
        let is_unique = structs.iter().filter(|(_, (other, _))| other == name).count() == 1;
        let set = path.iter().next();
        let declares = |file| structs.iter().any(|(at, (other, _))| *at == file && other == name);
        let is_placed = |field: &&String| {
            placings.iter().any(|(file, words)| {
                let sees_it =
                    is_unique || file == path || (file.iter().next() == set && !declares(*file));
                let names_it = words.contains(name) || (file == path && words.contains("Self"));
                sees_it && names_it && words.contains(*field)
            })
        };
        // A first field needs no offset, and a first argument's first four words arrive in r0 to r3.
        let free = if by_value.contains(&(path, name.clone())) { 4 } else { 1 };
        let unplaced = fields.iter().skip(free).filter(|field| !is_placed(field));
        faults.extend(unplaced.map(|field| format!("{}: {name}::{field}", path.display())));
    }
    assert_none(faults);
}

/// The `symbol` of a `symbol = ..offset_of!(..)..` in a list.
fn offset_symbol(item: &[TokenTree]) -> Option<String> {
    let is_offset = || tails(item).iter().any(|tail| starts_with(tail, &["offset_of", "!"]));
    let [TokenTree::Ident(symbol), rest @ ..] = item else { return None };
    (starts_with(rest, &["="]) && is_offset()).then(|| symbol.to_string())
}

#[test]
fn every_offset_is_used_and_none_is_set_again() {
    let (listings, mut faults, mut count) = (Source::below(TUNED, "s"), Vec::new(), 0);
    for source in Source::below(TUNED, "rs") {
        let is_included = |listing: &&Source| {
            let name = listing.path.file_name().unwrap().to_str().unwrap();
            listing.path.parent() == source.path.parent()
                && (name == "common.s" || source.text.contains(&format!("\"{name}\"")))
        };
        let lines = listings.iter().filter(is_included).flat_map(|listing| listing.text.lines());
        let code = lines.flat_map(|line| line.split("//").next());
        let words = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();

        let lists = tails(&source.tokens()).into_iter().map(|tail| inside(&tail[0]));
        for symbol in lists.flat_map(|list| Vec::from_iter(items(&list).filter_map(offset_symbol)))
        {
            let label = format!("L{symbol}");
            let is_set = words.windows(2).any(|pair| pair == ["set", &label]);
            if is_set || !words.contains(&label.as_str()) {
                faults.push(format!("{}: .{label} is unused or set again", source.path.display()));
            }
            count += 1;
        }
    }
    assert_none(faults);
    assert!(count > 20, "only {count} offsets were found");
}
