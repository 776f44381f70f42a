//! Finds a model's tensors by the names that people call them.

use anyhow::{Context, Result};
use dunnock_compiler::tooling::Port;

use crate::text::quoted;

/// The runs of letters and of digits in lower case, with `camelCase` taken apart.
pub fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in text.chars() {
        if last.is_numeric() != letter.is_numeric() || last.is_lowercase() && letter.is_uppercase()
        {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        last = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The words of a tensor's name, without those that TensorFlow's converter puts around it.
pub fn own_words(port: &Port) -> Vec<String> {
    let name = port.name.strip_prefix("serving_default_").unwrap_or(&port.name);
    words(name.strip_suffix(":0").unwrap_or(name))
}

/// The one port that has this name: exactly, or else in another letter case or punctuation.
pub fn find(name: &str, ports: &[Port]) -> Option<usize> {
    let only = |is_meant: &dyn Fn(&Port) -> bool| {
        let mut meant = (0..ports.len()).filter(|&index| is_meant(&ports[index]));
        meant.next().filter(|_| meant.next().is_none())
    };
    let name_words = words(name);
    let is_alike = |port: &Port| [words(&port.name), own_words(port)].contains(&name_words);
    only(&|port| port.name == name).or_else(|| only(&is_alike).filter(|_| !name_words.is_empty()))
}

/// The port that `NAME=` stands for in an option: by its name, or else by its position.
pub fn resolve(name: &str, ports: &[Port]) -> Result<usize> {
    let position = || name.parse().ok().filter(|&index| index < ports.len());
    find(name, ports).or_else(position).with_context(|| {
        let names = Vec::from_iter((0..ports.len()).map(|index| handle(index, ports)));
        format!(
            "{} is none of the model's names here; use one of: {}",
            quoted(name),
            names.join(", ")
        )
    })
}

/// What to type for a port: its name, unless that is shared or a shell would act on it.
pub fn handle(index: usize, ports: &[Port]) -> String {
    let name = &ports[index].name;
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_-.:/".contains(letter));
    if is_plain && find(name, ports) == Some(index) { name.clone() } else { index.to_string() }
}

/// An option's value for every input, or after `NAME=` for one.
#[derive(Clone)]
pub struct Scoped<T> {
    name: Option<String>,
    value: T,
}

impl<T> Scoped<T> {
    pub fn parse<E>(text: &str, value: impl Fn(&str) -> Result<T, E>) -> Result<Self, E> {
        let (name, text) =
            text.rsplit_once('=').map_or((None, text), |(name, text)| (Some(name), text));
        Ok(Self { name: name.map(str::to_owned), value: value(text)? })
    }

    /// The last value that names no input.
    pub fn general(given: &[Self]) -> Option<&T> {
        given.iter().rfind(|scoped| scoped.name.is_none()).map(|scoped| &scoped.value)
    }

    /// The last value that names this input, or else the general one.
    pub fn pick<'a>(given: &'a [Self], index: usize, ports: &[Port]) -> Result<Option<&'a T>> {
        let mut picked = Self::general(given);
        for Self { name, value } in given {
            if name.as_deref().map(|name| resolve(name, ports)).transpose()? == Some(index) {
                picked = Some(value);
            }
        }
        Ok(picked)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use dunnock_core::DType;

    use super::*;

    pub fn port(name: &str, dtype: DType, shape: &[usize]) -> Port {
        let (name, shape) = (name.to_owned(), shape.to_vec());
        Port { name, dtype, shape, quantization: None, quantized_as: None, span: 0..0 }
    }

    pub fn named(names: &[&str]) -> Vec<Port> {
        names.iter().map(|name| port(name, DType::Float32, &[1])).collect()
    }

    #[test]
    fn a_name_is_found_as_the_file_keras_or_rust_spells_it() {
        let ports = named(&["x", "serving_default_audioFrame:0", "X"]);
        for name in ["serving_default_audioFrame:0", "audioFrame", "serving_default_audio_frame_0"]
        {
            assert_eq!(find(name, &ports), Some(1), "{name}");
        }
        assert_eq!(
            ["x", "X", "_x", "y"].map(|name| find(name, &ports)),
            [Some(0), Some(2), None, None]
        );
    }

    #[test]
    fn every_port_has_a_handle_that_finds_it() {
        let ports = named(&["twin", "twin", "", "$(a b)", "plain"]);
        for index in 0..ports.len() {
            assert_eq!(resolve(&handle(index, &ports), &ports).unwrap(), index);
        }
        assert_eq!([3, 4].map(|index| handle(index, &ports)), ["3", "plain"]);
    }
}
