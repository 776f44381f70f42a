//! Words and numbers for people to read.

use std::fmt::Write;

use dunnock_compiler::tooling::{LayerInfo, Origin};
use dunnock_core::{Affine, TensorInfo};

/// Controls that steer a terminal, or that reorder the text around them.
fn steers(character: char) -> bool {
    let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && character != '\n')
}

fn escape_controls(text: &str, escape: impl Fn(char) -> String) -> String {
    text.chars().fold(String::new(), |mut escaped, character| {
        match steers(character) {
            true => escaped += &escape(character),
            false => escaped.push(character),
        }
        escaped
    })
}

/// `text` with nothing that a terminal would act on but line breaks.
pub fn printable(text: &str) -> String {
    escape_controls(text, |control| control.escape_default().to_string())
}

/// JSON that is safe to print, and reads back as the same text.
pub fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string_pretty(value)?;
    Ok(escape_controls(&json, |control| format!("\\u{:04x}", u32::from(control))))
}

/// `1 sample`, `2 samples`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `1,234,567`.
pub fn grouped(number: impl std::fmt::Display) -> String {
    let mut digits = number.to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, ','));
    digits
}

/// A name on one line. Unlike `{:?}`, it leaves the accents and vowel signs of any script alone.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.escape_debug())
}

/// The map of a tensor that holds quantized integers.
pub fn affine(tensor: &TensorInfo) -> Option<Affine> {
    tensor.dtype.integer_range().and(tensor.quantization.per_tensor())
}

/// `"image" int8 [1, 8, 8, 1], scale 0.5, zero point -128`.
pub fn describe(tensor: &TensorInfo) -> String {
    let mut text = format!("{} {} {:?}", quoted(tensor.name), tensor.dtype, tensor.shape);
    if let Some(Affine { scale, zero_point }) = affine(tensor) {
        let _ = write!(text, ", scale {scale}, zero point {zero_point}");
    }
    text
}

/// `1x25x5x64`.
pub fn dimensions(shape: &[usize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    if shape.is_empty() { "scalar".into() } else { lengths.join("x") }
}

/// An operator's index in the file, after its subgraph's unless that is the main one.
pub fn position(origin: &Origin) -> String {
    match origin.subgraph {
        0 => origin.index.to_string(),
        subgraph => format!("{subgraph}:{}", origin.index),
    }
}

/// What computes a layer.
pub fn kernels(layer: &LayerInfo) -> String {
    let remarks = [(layer.slow, " (slow)"), (layer.fused, " (fused)")];
    let remarks = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark));
    layer.kernels.join(", ") + &remarks.collect::<String>()
}

/// A name that C, Rust and Cargo all take, from a file's or a folder's.
pub fn identifier(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase();
    match joined.chars().next() {
        None => "model".into(),
        Some('0'..='9') => format!("model_{joined}"),
        Some(_) => joined,
    }
}

/// A signal-to-noise ratio, from the noise as a share of the signal's power.
pub fn decibels(noise: f64) -> String {
    if noise > 0.0 { format!("{:.1} dB", -10.0 * noise.log10()) } else { "exact".into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_and_other_scripts_kept() {
        let name = "\u{1b}[2J\r\u{9b}\u{202e}模型";
        assert_eq!(printable(name), "\\u{1b}[2J\\r\\u{9b}\\u{202e}模型");
        let json = json(&name).unwrap();
        assert_eq!(printable(&json), json);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), name);
    }

    #[test]
    fn a_quoted_name_keeps_its_vowel_signs() {
        assert_eq!(quoted("नमस्ते\n\""), r#""नमस्ते\n\"""#);
    }

    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 1234567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
    }

    #[test]
    fn any_name_gives_an_identifier() {
        let names = ["My Model (v2)", "3d", "模型", "*/x"];
        assert_eq!(names.map(identifier), ["my_model_v2", "model_3d", "model", "x"]);
    }
}
