//! A model that is held as an array in C or C++ source, as `xxd -i` and TFLM's tools write it.

use super::{onnx, tflite};
use crate::base::limits;

/// The most arrays that a message names.
const NAMED: usize = 8;

struct Array<'a> {
    name: &'a str,
    bytes: Vec<u8>,
    /// What is wrong with it after those bytes.
    flaw: Option<String>,
}

/// The bytes of the model in `source`, if one is there. Of several, the one with the `wanted` name.
pub fn model(source: &[u8], wanted: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    limits::check(source.len(), limits::FILE_BYTES, "bytes in the file")
        .map_err(|problem| problem.to_string())?;
    let source = String::from_utf8_lossy(source);
    let mut models = models(&mut Tokens { rest: &source, line: 1 });
    let names = Vec::from_iter(models.iter().take(NAMED).map(|array| array.name)).join(", ");
    models.retain(|array| wanted.is_none_or(|name| name == array.name));
    match (models.pop(), models.is_empty(), wanted) {
        (None, ..) if names.is_empty() => Ok(None),
        (Some(Array { bytes, flaw: None, .. }), true, _) => Ok(Some(bytes)),
        (Some(Array { name, flaw: Some(flaw), .. }), true, _) => {
            Err(format!("the array {name} {flaw}. Write it again with `xxd -i`."))
        }
        (None, ..) => Err(format!(
            "no model is in an array {:?}. Choose from {names}.",
            wanted.unwrap_or_default()
        )),
        (_, _, Some(name)) => {
            Err(format!("several arrays are called {name}. Keep one of them in the file."))
        }
        _ => Err(format!(
            "the file holds several models: {names}. Choose one with `--array NAME` or `Build::array`."
        )),
    }
}

/// Every `name[length] = { .. }` that starts as a model does. Attributes may stand before the `=`.
fn models<'a>(tokens: &mut Tokens<'a>) -> Vec<Array<'a>> {
    let (mut models, mut declared, mut previous) = (Vec::new(), None, "");
    while let Some(token) = tokens.next() {
        match token {
            "[" if previous.starts_with(is_word) => {
                declared = Some((previous, tokens.clone().next().and_then(number)))
            }
            ";" | "}" => declared = None,
            "{" => {
                let array = declared.take().map(|(name, length)| elements(tokens, name, length));
                models.extend(array.filter(|array| {
                    tflite::recognises(&array.bytes) || onnx::recognises(&array.bytes)
                }));
            }
            _ => {}
        }
        previous = token;
    }
    models
}

fn elements<'a>(tokens: &mut Tokens<'a>, name: &'a str, length: Option<i64>) -> Array<'a> {
    let mut bytes = Vec::new();
    let flaw = loop {
        let (sign, token) = match tokens.next() {
            Some("-") => (-1, tokens.next()),
            token => (1, token),
        };
        let mut next = token;
        if let Some(value @ -128..=255) = token.and_then(number).map(|value| sign * value) {
            bytes.push(value as u8);
            next = tokens.next();
            if next == Some(",") {
                continue;
            }
        }
        break match (next, length) {
            (Some("}"), Some(length)) if length > bytes.len() as i64 => {
                Some(format!("has {} of its {length} bytes", bytes.len()))
            }
            (Some("}"), _) => None,
            (Some(other), _) => Some(format!(
                "has `{:.20}` on line {}, among its bytes",
                other.escape_debug().to_string(),
                tokens.line
            )),
            (None, _) => Some("is cut off before its closing brace".to_owned()),
        };
    };
    Array { name, bytes, flaw }
}

/// The value of an integer literal.
fn number(token: &str) -> Option<i64> {
    let (digits, radix) = match token.trim_end_matches(['u', 'U', 'l', 'L']) {
        digits if digits.starts_with("0x") || digits.starts_with("0X") => (&digits[2..], 16),
        digits if digits.starts_with('0') => (digits, 8),
        digits => (digits, 10),
    };
    i64::from_str_radix(digits, radix).ok()
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Words, strings and single marks, without the comments.
#[derive(Clone)]
struct Tokens<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let (text, first) = (self.rest, self.rest.chars().next()?);
            let (length, counts) = match text.as_bytes() {
                [b'/', b'/', ..] => (text.find(['\n', '\r']), false),
                [b'/', b'*', ..] => (text[2..].find("*/").map(|end| end + 4), false),
                [b'"', ..] => (text[1..].find(['"', '\n']).map(|end| end + 2), true),
                _ if is_word(first) => (text.find(|letter| !is_word(letter)), true),
                _ => (Some(first.len_utf8()), !first.is_whitespace() && first != '\\'),
            };
            let (token, rest) = text.split_at(length.unwrap_or(text.len()));
            (self.rest, self.line) =
                (rest, self.line + token.bytes().filter(|&byte| byte == b'\n').count());
            if counts {
                return Some(token);
            }
        }
    }
}
