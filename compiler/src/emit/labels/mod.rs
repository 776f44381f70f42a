//! A text file of class names, as an enum.

mod file;

use std::collections::{BTreeSet, HashSet};

use dunnock_core::DType;

use super::names::camel_case;
use super::wrap::wrap;
use crate::program::{Port, Program};

/// The operator whose outputs are boxes, each with a class's number and one score.
const DETECTOR: &str = "TFLite_Detection_PostProcess";
/// The signs that tell one number from another.
const SIGNS: [(char, &str); 4] =
    [('-', "minus"), ('\u{2212}', "minus"), ('<', "below"), ('>', "above")];

/// The names of a model's classes, in the order of its scores.
#[derive(Debug)]
pub struct Labels(Vec<String>);

impl Labels {
    /// The largest file, with room for some 50,000 classes.
    pub const FILE_BYTES: usize = 1 << 20;

    /// Reads the labels file of `program`. An error says what is wrong.
    pub fn parse(file: &[u8], program: &Program) -> Result<Self, String> {
        let text = str::from_utf8(file).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("this is not UTF-8. Save it as that")?;
        let mut shapes = Vec::from_iter(program.outputs.iter().map(|output| &output.shape[..]));
        // An output of class numbers does not show how many there are.
        if !program.outputs.iter().all(|output| Self::could_score(output, program)) {
            shapes.clear();
        }
        let names = file::names(text, &class_counts(&shapes));
        let as_a_yolo = |refusal| {
            let counts = Some(yolo_counts(program)).filter(|counts| !counts.is_empty());
            counts.and_then(|counts| file::names(text, &counts).ok()).ok_or(refusal)
        };
        names.or_else(as_a_yolo).map(Self)
    }

    /// Whether an output could hold a score for each class, and not classes' numbers or boxes.
    pub fn could_score(output: &Port, program: &Program) -> bool {
        let is_real = output.quantization.is_some() || output.dtype.integer_range().is_none();
        is_real && output.dtype != DType::Bool && !program.operators.contains_key(DETECTOR)
    }

    /// The name of each class.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// Each class's variant. Those that their names spell come first, so that no other takes one.
    pub fn variants(&self) -> Vec<String> {
        let mut taken = HashSet::from(["ALL".to_owned()]);
        let spelled = Vec::from_iter(self.0.iter().enumerate().map(|(index, name)| {
            let variant = camel_case(&with_signs_spelled(name), "class", index);
            let is_own = name.contains(|letter: char| letter.is_ascii_alphanumeric());
            (is_own && taken.insert(variant.clone()), variant)
        }));
        let distinct = |(index, (is_taken, mut variant)): (usize, (bool, String))| {
            while !is_taken && !taken.insert(variant.clone()) {
                // Digits after digits would read as another number.
                let joint =
                    if variant.ends_with(|last: char| last.is_ascii_digit()) { "At" } else { "" };
                variant = format!("{}{joint}{index}", variant.trim_end_matches('_'));
            }
            variant
        };
        spelled.into_iter().enumerate().map(distinct).collect()
    }

    /// The enum `Label`.
    pub(crate) fn source(&self) -> String {
        let (mut variants, mut all, mut names) = (String::new(), Vec::new(), String::new());
        for (index, (name, variant)) in self.0.iter().zip(self.variants()).enumerate() {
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

    /// The name in the labels file.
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

/// The numbers of classes that a YOLO with this input and this one output could have.
fn yolo_counts(program: &Program) -> Vec<usize> {
    let ([input], [output]) = (&program.inputs[..], &program.outputs[..]) else {
        return Vec::new();
    };
    let counts = match (&input.shape[..], &output.shape[..]) {
        ([1, _, _, _], &[1, first, last]) if first > last => vec![last.saturating_sub(5)],
        ([1, _, _, _], &[1, first, _]) => vec![first.saturating_sub(4)],
        (&[1, _, pixels, _], &[1, _, cells, all])
            if pixels >= 8 * cells && !program.operators.contains_key("SOFTMAX") =>
        {
            let anchors = [1, 3, 5].into_iter().filter(|anchors| all % anchors == 0);
            anchors.map(|anchors| (all / anchors).saturating_sub(5)).collect()
        }
        _ => Vec::new(),
    };
    counts.into_iter().filter(|&count| count > 0).collect()
}

/// The numbers of classes that outputs of these shapes could score, or none if they do not show it.
fn class_counts(shapes: &[&[usize]]) -> Vec<usize> {
    let long =
        |lengths: &[usize]| Vec::from_iter(lengths.iter().copied().filter(|&length| length > 1));
    let after_batch = |shape: &[usize]| long(shape.get(1..).unwrap_or_default());
    let all_of_several = |holds: &dyn Fn(&[usize]) -> bool| {
        shapes.len() > 1 && shapes.iter().all(|shape| holds(shape))
    };
    // A detector's heads pack boxes and scores into one axis.
    if all_of_several(&|shape| after_batch(shape).len() > 1) {
        return Vec::new();
    }
    // Channels come last, or first after the batch.
    let mut counts = BTreeSet::from_iter(shapes.iter().flat_map(|shape| {
        let last = long(shape).pop().unwrap_or(1);
        [after_batch(shape).first().copied().unwrap_or(last), last]
    }));
    // Each class may have an output of its own, which says yes or no.
    if all_of_several(&|shape| shape.iter().product::<usize>() <= 2) {
        counts.insert(shapes.len());
    }
    counts.into_iter().collect()
}

/// `-1` as `minus 1`. A dash within a word is no sign.
fn with_signs_spelled(name: &str) -> String {
    let spell = |(at, letter): (usize, char)| {
        let (before, after) =
            (&name[..at], name[at + letter.len_utf8()..].trim_start_matches(['.', '=']));
        let is_sign = !before.ends_with(char::is_alphanumeric)
            && after.starts_with(|digit: char| digit.is_ascii_digit());
        let word = SIGNS.iter().find(|&&(sign, _)| is_sign && sign == letter);
        word.map_or(letter.to_string(), |(_, word)| format!(" {word} "))
    };
    name.char_indices().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variants(names: &str) -> String {
        Labels(names.split('/').map(str::to_owned).collect()).variants().join(" ")
    }

    #[test]
    fn a_variant_reads_as_no_other_number_than_its_labels() {
        assert_eq!(variants("-1/0/1"), "Minus1 Class0 Class1");
        assert_eq!(variants("1.5/15/0-9/<5/>5"), "Class1_5 Class15 Class0_9 Below5 Above5");
        assert_eq!(variants("1/+1/at -5/covid-19"), "Class1 Class1At1 AtMinus5 Covid19");
    }

    #[test]
    fn a_made_up_variant_never_takes_a_labels_own() {
        assert_eq!(variants("猫/0/A/a/A3"), "Class0At0 Class0 A A3At3 A3");
    }

    #[test]
    fn the_batch_is_no_class_axis() {
        for shape in [&[1, 10][..], &[4, 10], &[1, 1, 1, 10], &[10]] {
            assert_eq!(class_counts(&[shape]), [10], "{shape:?}");
        }
        assert_eq!(class_counts(&[&[1, 3, 8, 9]]), [3, 9]);
    }

    #[test]
    fn several_outputs_show_their_classes_unless_they_are_a_detectors() {
        assert_eq!(class_counts(&[&[1, 10], &[1, 64]]), [10, 64]);
        assert_eq!(class_counts(&[&[1, 1], &[1, 1], &[1, 1]]), [1, 3]);
        assert!(class_counts(&[&[1, 13, 13, 255], &[1, 26, 26, 255]]).is_empty());
    }
}
