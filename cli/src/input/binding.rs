//! Decides which file is for which of a model's tensors.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use dunnock_compiler::tooling::Port;

use super::names::{handle, own_words, resolve, words};
use crate::model::tensor;
use crate::text::{count, describe, quoted};

/// What the files hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    /// Saved outputs, to compare with.
    Output,
}

impl Role {
    pub fn noun(self) -> &'static str {
        if self == Self::Input { "input" } else { "output" }
    }

    pub fn option(self) -> &'static str {
        if self == Self::Input { "--input" } else { "--expected" }
    }
}

/// Where one tensor's values are.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// The array that `FILE.npz:ARRAY` names.
    pub array: Option<String>,
    pub given: Given,
}

/// How a file came to its tensor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Given {
    ByName,
    ByPosition,
    /// It is one archive for several tensors.
    ForSeveral,
}

impl Source {
    pub fn new(argument: &Path, given: Given) -> Self {
        let text = argument.to_str().filter(|_| !argument.exists()).unwrap_or_default();
        let (path, array) = match text.to_ascii_lowercase().rfind(".npz:") {
            Some(dot) => (text[..dot + 4].into(), Some(text[dot + 5..].to_owned())),
            None => (argument.to_owned(), None),
        };
        Self { path, array, given }
    }

    /// The file's extension, in lower case.
    pub fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    fn stem(&self) -> String {
        let stem = || self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.array.clone().unwrap_or_else(stem)
    }

    /// The words of the file's name and of its folder's.
    fn words(&self) -> Vec<String> {
        let folder = self.path.parent().and_then(Path::file_name).unwrap_or_default();
        words(&format!("{} {}", folder.to_string_lossy(), self.stem()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.path.display())?;
        self.array.iter().try_for_each(|array| write!(formatter, ":{array}"))
    }
}

/// The source of each port. Files without `NAME=` go to the ports that are left, in order.
pub fn bind(arguments: &[PathBuf], ports: &[Port], role: Role) -> Result<Vec<Source>> {
    let (noun, option) = (role.noun(), role.option());
    let (mut named, mut unnamed) = (vec![None; ports.len()], Vec::new());
    for argument in arguments {
        let Some((index, source)) = split_name(argument, ports)? else {
            unnamed.push(Source::new(argument, Given::ByPosition));
            continue;
        };
        let name = quoted(&ports[index].name);
        ensure!(
            named[index].replace(source).is_none(),
            "the {noun} {name} got two files; give it one"
        );
    }
    let open = named.iter().filter(|source| source.is_none()).count();
    if let [archive @ Source { array: None, .. }] = &unnamed[..]
        && archive.extension() == "npz"
        && open > 1
    {
        unnamed = vec![Source { given: Given::ForSeveral, ..archive.clone() }; open];
    }
    ensure!(
        unnamed.len() == open,
        "the model has {}, but got {}; give one `{option} {}FILE` for each of these:{}",
        count(ports.len(), noun),
        count(arguments.len(), "file"),
        if ports.len() > 1 { "NAME=" } else { "" },
        String::from_iter(ports.iter().map(|port| format!("\n  {}", describe(&tensor(port)))))
    );
    let mut unnamed = unnamed.into_iter();
    let sources = named.into_iter().filter_map(|source| source.or_else(|| unnamed.next()));
    let sources = Vec::from_iter(sources);
    check_order(&sources, ports, role)?;
    Ok(sources)
}

/// Takes `NAME=FILE` apart. Names and paths can both have a `=` of their own.
fn split_name(argument: &Path, ports: &[Port]) -> Result<Option<(usize, Source)>> {
    let is_file = |text: &Path| Source::new(text, Given::ByName).path.exists();
    let text = argument.to_str().filter(|_| !is_file(argument)).unwrap_or_default();
    let mut splits =
        text.match_indices('=').map(|(at, _)| (&text[..at], Path::new(&text[at + 1..])));
    let known = splits.clone().find(|(name, _)| resolve(name, ports).is_ok());
    let Some((name, file)) = known.or_else(|| splits.find(|(_, file)| is_file(file))) else {
        return Ok(None);
    };
    Ok(Some((resolve(name, ports)?, Source::new(file, Given::ByName))))
}

/// Stops at a file that goes to one port by its position, and to another by its name.
fn check_order(sources: &[Source], ports: &[Port], role: Role) -> Result<()> {
    let meant = meant_ports(sources, ports, role);
    for (index, source) in sources.iter().enumerate() {
        // Two files may well be named after one port, if it has one of them.
        let Some(other) = meant[index].filter(|&other| meant[other] != Some(other)) else {
            continue;
        };
        if source.given != Given::ByPosition {
            continue;
        }
        let (noun, option) = (role.noun(), role.option());
        let advice = (0..ports.len()).map(|port| {
            let file = meant.iter().position(|&meant| meant == Some(port));
            let file = file.map_or("FILE".into(), |file| sources[file].to_string());
            format!("{option} {}={file}", handle(port, ports))
        });
        bail!(
            "{source} is named like the {noun} {}, but by its position it would go to {}; say \
             which file is for which {noun}, as in\n  {}",
            quoted(&ports[other].name),
            quoted(&ports[index].name),
            Vec::from_iter(advice).join(" ")
        );
    }
    Ok(())
}

/// The port that each file is named after, if there is one.
fn meant_ports(sources: &[Source], ports: &[Port], role: Role) -> Vec<Option<usize>> {
    let files = Vec::from_iter(sources.iter().map(Source::words));
    let names = Vec::from_iter(ports.iter().map(own_words));
    let by_name = Vec::from_iter(files.iter().map(|file| {
        let scores = Vec::from_iter(names.iter().map(|name| likeness(file, &files, name, &names)));
        let best = scores.iter().max().filter(|&&best| best != (false, 0))?;
        let mut leaders = (0..ports.len()).filter(|&index| scores[index] == *best);
        leaders.next().filter(|_| leaders.next().is_none())
    }));
    // `run` numbers its files by position, from 0, whatever the tensors are called.
    let number = |source: &Source| {
        let number = source.stem().strip_prefix(role.noun())?.strip_prefix('_')?.parse().ok();
        number.filter(|&number| number < ports.len())
    };
    let by_number = Vec::from_iter(sources.iter().map(number));
    let covers = |meant: &[Option<usize>]| (0..ports.len()).all(|port| meant.contains(&Some(port)));
    let names_win = role == Role::Input && covers(&by_name);
    if covers(&by_number) && !names_win { by_number } else { by_name }
}

/// Whether a file's name has all of a port's, and how many words they have in common. A word that
/// all files or all ports have tells nothing, and nor does a number alone.
fn likeness(
    file: &[String],
    files: &[Vec<String>],
    name: &[String],
    names: &[Vec<String>],
) -> (bool, usize) {
    let tells = |word: &String, all: &[Vec<String>]| !all.iter().all(|words| words.contains(word));
    let is_word = |word: &str| word.chars().any(char::is_alphabetic);
    let shortens =
        |short: &str, long: &str| short.len() >= 3 && is_word(short) && long.starts_with(short);
    let is_shared = |word: &String| {
        let mut telling = file.iter().filter(|other| tells(other, files));
        telling.any(|other| other == word || shortens(other, word) || shortens(word, other))
    };
    match name.iter().all(|word| file.contains(word)) && name.iter().any(is_shared) {
        true => (true, name.len()),
        false => {
            let telling = name.iter().filter(|word| is_word(word) && tells(word, names));
            (false, telling.filter(|word| is_shared(word)).count())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::names::tests::named;
    use super::*;

    fn bound(names: &str, arguments: &str, role: Role) -> Result<String, String> {
        let ports = named(&Vec::from_iter(names.split(' ')));
        let arguments = Vec::from_iter(arguments.split(' ').map(PathBuf::from));
        let sources = bind(&arguments, &ports, role).map_err(|error| error.to_string())?;
        Ok(Vec::from_iter(sources.iter().map(Source::to_string)).join(" "))
    }

    #[test]
    fn files_named_after_other_inputs_are_refused() {
        let swapped = [
            ("accel gyro mag", "mag.csv gyro.csv accel.csv"),
            ("accel gyro", "run3_Gyro.csv run3_Accel.csv"),
            ("accel gyro", "gyroscope.csv acc.csv"),
            ("accel gyro", "gyro/1.csv accel/1.csv"),
            ("accel gyro", "gyro.csv other.csv"),
            ("accel gyro", "all.npz:gyro all.npz:accel"),
            ("serving_default_left_input:0 serving_default_right_input:0", "right.png left.png"),
            ("image image_mask", "image_mask.png image.png"),
            ("x1 x0", "x0.npy x1.npy"),
            ("input_2 input_1", "input_1.npy input_2.npy"),
            ("input_1 input_0", "input_0.npy input_1.npy"),
            ("a b", "input_1.npy input_0.npy"),
        ];
        for (names, files) in swapped {
            let message = bound(names, files, Role::Input).expect_err(files);
            assert!(message.contains("is named like the input"), "{message}");
        }
    }

    #[test]
    fn other_files_go_by_position() {
        let in_order = [
            ("accel gyro", "accel.csv gyro.csv"),
            ("accel gyro", "gyro_test/1.csv gyro_test/2.csv"),
            ("a b", "a.npy a.npy"),
            ("a b", "a_1.npy a_2.npy"),
            ("a b", "input_1.npy input_2.npy"),
            ("x1 x0", "input_0.npy input_1.npy"),
            ("input_1 input_2", "input_0.npy input_1.npy"),
            ("input_1 input_2", "in0.npy in1.npy"),
            ("input_1 input_0", "input_1.npy input_0.npy"),
            ("a b", "lr=0.1.npy lr=0.2.npy"),
        ];
        for (names, files) in in_order {
            assert_eq!(bound(names, files, Role::Input).as_deref(), Ok(files));
        }
        let written_by_run = "output_0.npy output_1.npy";
        assert!(bound("output_1 output_0", written_by_run, Role::Output).is_ok());
    }

    #[test]
    fn a_name_overrides_the_position_and_the_files_own_name() {
        assert_eq!(bound("a b", "b=a.npy a=b.npy", Role::Input).unwrap(), "b.npy a.npy");
        assert_eq!(
            bound("a b c", "1.npy a=x=2.npy 3.npy", Role::Input).unwrap(),
            "x=2.npy 1.npy 3.npy"
        );
        assert!(bound("a b", "a=1.npy a=2.npy", Role::Input).unwrap_err().contains("two files"));
    }
}
