//! A text file of class names, as an enum.

use super::names::{Scope, camel_case};
use super::wrap::wrap;
use crate::program::Port;

/// The names of a model's classes, in the order of its scores.
#[derive(Debug)]
pub struct Labels(Vec<String>);

impl Labels {
    /// Reads one class a line, for a model with these outputs. An error says what is wrong.
    pub fn parse(text: &str, outputs: &[Port]) -> Result<Self, String> {
        let lines = text.trim_start_matches('\u{FEFF}').trim_end().lines();
        let names: Vec<_> = lines.map(|line| line.trim().to_owned()).collect();
        if names.is_empty() {
            return Err("there are no labels. Write one class a line".to_owned());
        }
        if let Some(blank) = names.iter().position(String::is_empty) {
            return Err(format!("line {} is blank. Remove it, or name that class", blank + 1));
        }
        // A detector's several outputs, or plain integers, hold class numbers instead of scores.
        if let [Port { dtype, shape, quantization, .. }] = outputs
            && (quantization.is_some() || dtype.integer_range().is_none())
            && !shape.contains(&names.len())
        {
            return Err(format!(
                "there are {} labels, but the model's output has the shape {shape:?}. Write one \
                 line for each score",
                names.len()
            ));
        }
        Ok(Self(names))
    }

    /// The enum `Label`.
    pub fn source(&self) -> String {
        let mut scope = Scope::default();
        scope.claim("ALL".to_owned(), "", |name| [name.to_owned()]);
        let (mut variants, mut all, mut names) = (String::new(), Vec::new(), String::new());
        for (index, name) in self.0.iter().enumerate() {
            let variant = camel_case(name, "class", index);
            let [variant] = scope.claim(variant, &index.to_string(), |name| [name.to_owned()]);
            variants += &format!("    /// Class {index}.\n    {variant},\n");
            names += &format!("            Self::{variant} => {name:?},\n");
            all.push(format!("Self::{variant}"));
        }
        let all = format!("pub const ALL: &'static [Self] = &[{}];", all.join(", "));
        let all = wrap(&all, 1);
        format!(
            r"/// The model's classes. `as usize` gives the index of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {{
{variants}}}
generated::format_as!(Label, |label| label.name());

impl Label {{
    /// Every class, in the order of the scores.
{all}
    /// The class with this index.
    #[must_use]
    pub fn from_index(index: usize) -> Option<Self> {{
        Self::ALL.get(index).copied()
    }}

    /// The class with the highest score, by the rules of `dunnock::best`.
    #[must_use]
    pub fn best<T: Copy + PartialOrd>(scores: &[T; {count}]) -> Option<Self> {{
        Self::from_index(::dunnock::best(scores)?.index)
    }}

    /// The line in the labels file.
    #[must_use]
    pub const fn name(self) -> &'static str {{
        match self {{
{names}        }}
    }}
}}

impl ::core::fmt::Display for Label {{
    fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        formatter.pad(self.name())
    }}
}}
",
            count = self.0.len(),
        )
    }
}

#[cfg(test)]
mod tests {
    use dunnock_core::DType;

    use super::*;

    fn parse(text: &str, dtype: DType, shape: &[usize]) -> Result<Vec<String>, String> {
        let (name, shape) = (String::new(), shape.to_vec());
        let output =
            Port { name, dtype, shape, quantization: None, quantized_as: None, span: 0..0 };
        Labels::parse(text, &[output]).map(|labels| labels.0)
    }

    #[test]
    fn a_file_from_a_windows_editor_reads_the_same() {
        let labels = parse("\u{FEFF}yes \r\nno\r\n\r\n", DType::Float32, &[1, 2]);
        assert_eq!(labels.unwrap(), ["yes", "no"]);
    }

    #[test]
    fn labels_that_would_shift_the_classes_are_refused() {
        let refusal = |text| parse(text, DType::Float32, &[1, 3]).unwrap_err();
        assert!(refusal("a\n\nc").contains("line 2 is blank"));
        assert!(refusal("a\nb").contains("2 labels, but the model's output has the shape [1, 3]"));
        assert!(refusal("\n").contains("no labels"));
    }

    #[test]
    fn a_class_number_takes_any_count_of_labels() {
        assert!(parse("a\nb\nc", DType::Int32, &[1]).is_ok());
    }
}
