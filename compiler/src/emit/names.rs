//! Identifiers made from a model's names, which can be any text.

use std::collections::HashSet;

/// Converters join the names of merged operators, which makes some hundreds of letters long.
const MAX_LETTERS: usize = 48;

const KEYWORDS: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// The runs of ASCII letters and digits in lower case, with `camelCase` taken apart.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in text.chars() {
        if after_lower_case && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        after_lower_case = letter.is_ascii_lowercase();
    }
    let spaced = spaced.trim_start();
    spaced[..spaced.len().min(MAX_LETTERS)].split_whitespace().map(str::to_owned).collect()
}

/// The words of item `index`, led by `kind` where they could not start an identifier.
fn leading_letter(text: &str, kind: &str, index: usize) -> Vec<String> {
    let mut words = words(text);
    if words.is_empty() {
        words.push(index.to_string());
    }
    if words[0].starts_with(|letter: char| letter.is_ascii_digit()) {
        words.insert(0, kind.to_owned());
    }
    words
}

fn unless_keyword(name: String) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}

/// A field's name for item `index` of a `kind`, such as an input.
pub fn snake_case(text: &str, kind: &str, index: usize) -> String {
    unless_keyword(leading_letter(text, kind, index).join("_"))
}

/// A variant's name for item `index` of a `kind`.
pub fn camel_case(text: &str, kind: &str, index: usize) -> String {
    let mut name = String::new();
    for word in leading_letter(text, kind, index) {
        // `1.5` must not read as 15.
        if name.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            name.push('_');
        }
        name += &(word[..1].to_ascii_uppercase() + &word[1..]);
    }
    unless_keyword(name)
}

/// A part of a constant's name.
pub fn upper_case(text: &str) -> String {
    words(text).join("_").to_ascii_uppercase()
}

/// The identifiers that are in use in one place.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    /// Takes the identifiers that `spell` makes of `name`. While one is in use, it tries again with
    /// `suffix` appended to the name.
    pub fn claim<const N: usize>(
        &mut self,
        mut name: String,
        suffix: &str,
        spell: impl Fn(&str) -> [String; N],
    ) -> [String; N] {
        while spell(&name).iter().any(|identifier| self.0.contains(identifier)) {
            name = format!("{}{suffix}", name.trim_end_matches('_'));
        }
        self.0.extend(spell(&name));
        spell(&name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_a_field() {
        let texts = ["audioFrame:0", "type", "3d", "", "温度", "a\"*/\n<b>", "__x__"];
        let fields = ["audio_frame_0", "type_", "input_3d", "input_7", "input_7", "a_b", "x"];
        assert_eq!(texts.map(|text| snake_case(text, "input", 7)), fields);
    }

    #[test]
    fn any_text_becomes_a_variant() {
        let texts = ["_silence_", "great white shark", "self", "0", "猫"];
        let variants = ["Silence", "GreatWhiteShark", "Self_", "Class0", "Class4"];
        assert_eq!(texts.map(|text| camel_case(text, "class", 4)), variants);
    }

    #[test]
    fn a_name_in_use_gets_a_suffix() {
        let mut scope = Scope::default();
        let claims = [("x", "_0"), ("x_2", "_1"), ("x", "_2")];
        let claimed =
            claims.map(|(name, suffix)| scope.claim(name.into(), suffix, |name| [name.into()]));
        assert_eq!(claimed.as_flattened(), ["x", "x_2", "x_2_2"]);
    }
}
