//! Reads a labels file: a name a line, in order or each with its class's number.

use std::collections::{BTreeMap, BTreeSet};

/// The most classes that a file's numbers can ask for.
const MAX_CLASSES: usize = 1 << 16;
const SEPARATORS: [char; 7] = [' ', '\t', ':', ',', ';', '=', '|'];

/// A line that is not blank.
struct Line<'a> {
    place: usize,
    text: &'a str,
}

/// The name of each class. `counts` are the numbers of classes that the model could have, if it shows any.
pub fn names(text: &str, counts: &[usize]) -> Result<Vec<String>, String> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let lines = (1..).zip(text.lines()).map(|(place, text)| Line { place, text: text.trim() });
    let lines = Vec::from_iter(lines.filter(|line| !line.text.is_empty()));
    if lines.is_empty() {
        return Err("there are no labels. Write one class a line".to_owned());
    }
    match numbered(&lines, counts)? {
        Some(classes) => by_number(&classes, counts),
        None => by_line(&lines, counts),
    }
}

fn by_line(lines: &[Line<'_>], counts: &[usize]) -> Result<Vec<String>, String> {
    // A blank line could be a class without a name, unless the count shows otherwise.
    let blank = (1..).zip(lines).find(|(place, line)| line.place != *place).map(|(place, _)| place);
    let could_be_a_class = counts.is_empty() || counts.contains(&lines[lines.len() - 1].place);
    match blank {
        _ if counts.contains(&lines.len()) => {}
        Some(blank) if could_be_a_class => {
            return Err(format!("line {blank} is blank. Remove it, or name that class"));
        }
        _ if !counts.is_empty() => {
            return Err(format!(
                "there {}, but the model gives {}. Write one line for each score, with no title",
                if lines.len() == 1 {
                    "is 1 label".into()
                } else {
                    format!("are {} labels", lines.len())
                },
                scores(counts)
            ));
        }
        _ => {}
    }
    Ok(lines.iter().map(|line| line.text.to_owned()).collect())
}

/// A class that the file leaves out is named by its number.
fn by_number(classes: &BTreeMap<usize, &str>, counts: &[usize]) -> Result<Vec<String>, String> {
    let highest = classes.keys().last().copied().unwrap_or(0);
    let has_gaps = classes.len() <= highest;
    if counts.contains(&highest) && classes.keys().copied().eq(1..=highest) {
        return Ok(classes.values().map(|&name| name.to_owned()).collect());
    }
    // Without gaps the file means to be complete, so it is more likely another model's.
    let fitting =
        counts.iter().filter(|&&count| count == highest + 1 || has_gaps && count > highest);
    let count = fitting.min().copied().or(counts.is_empty().then_some(highest + 1));
    let count = count.ok_or_else(|| {
        let scores = scores(counts);
        format!("the labels' numbers go up to {highest}, but the model gives {scores}. Number each from 0")
    })?;
    let name =
        |class| classes.get(&class).map_or_else(|| class.to_string(), |&name| name.to_owned());
    Ok((0..count).map(name).collect())
}

/// The names by number, if most lines have a number that could be a class's.
fn numbered<'a>(
    lines: &[Line<'a>],
    counts: &[usize],
) -> Result<Option<BTreeMap<usize, &'a str>>, String> {
    let limit = counts.iter().max().map_or(MAX_CLASSES, |&count| count.min(MAX_CLASSES));
    // Spreadsheets keep the separators of an empty row.
    let lines =
        Vec::from_iter(lines.iter().filter(|line| !line.text.trim_matches(SEPARATORS).is_empty()));
    for (split, is_last) in [(number_first as Split, false), (number_last, true)] {
        let split = |line: &&Line<'a>| split(line.text).filter(|&(class, _)| class <= limit);
        let found = Vec::from_iter(lines.iter().filter_map(split));
        let numbers = BTreeSet::from_iter(found.iter().map(|&(class, _)| class));
        let has_zero = numbers.contains(&0);
        // In `20 km/h`, `level 0` and `Boeing 737` the number is a part of the name.
        let are_alike = found.len() > 1 && found.iter().all(|(_, name)| *name == found[0].1);
        let titles = lines.iter().take_while(|line| has_zero && split(line).is_none()).count();
        let is_most =
            found.len() * 2 > lines.len() || found.len() > 1 && titles + found.len() == lines.len();
        if !is_most || are_alike || is_last && !(has_zero && numbers.len() == found.len()) {
            continue;
        }
        let mut classes = BTreeMap::new();
        for line @ Line { place, text } in &lines[titles..] {
            let (class, name) = split(line).ok_or_else(|| {
                format!(
                    "most lines have the number of one of the model's classes, but line {place}, \
                     {text:?}, has none. Start every line with its class's number, from 0"
                )
            })?;
            if let Some(other) = classes.insert(class, name) {
                return Err(format!(
                    "line {place} names class {class}, which is already {other:?}. Start every line \
                     with its class's number, from 0"
                ));
            }
        }
        return Ok(Some(classes));
    }
    Ok(None)
}

/// Takes a line apart into a class's number and its name.
type Split = fn(&str) -> Option<(usize, &str)>;

/// `3 cat`, `3: cat`, `3,"cat"`, `3. cat` or `3 - cat`.
fn number_first(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.split_once(SEPARATORS)?;
    let number = unquoted(number.trim_end_matches(['.', ')']));
    let name = rest.trim_matches(SEPARATORS);
    class(number, name.strip_prefix("- ").unwrap_or(name))
}

/// `cat 3`, `cat: 3` or `cat,3`.
fn number_last(line: &str) -> Option<(usize, &str)> {
    let (name, number) = line.rsplit_once(SEPARATORS)?;
    class(unquoted(number), name.trim_matches(SEPARATORS))
}

fn class<'a>(number: &str, name: &'a str) -> Option<(usize, &'a str)> {
    let is_plain = number.bytes().all(|digit| digit.is_ascii_digit()) && !name.is_empty();
    Some((number.parse().ok().filter(|_| is_plain)?, unquoted(name)))
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// `10 scores`, or `3 or 10 scores`.
fn scores(counts: &[usize]) -> String {
    let numbers = Vec::from_iter(counts.iter().map(usize::to_string)).join(" or ");
    format!("{numbers} score{}", if counts == [1] { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, counts: &[usize]) -> Result<String, String> {
        names(text, counts).map(|names| names.join("/"))
    }

    #[test]
    fn ordinary_variants_give_the_clean_names() {
        let variants = [
            "\u{FEFF}cat \r\nsea lion\r\nowl\r\n\r\n",
            "cat\rsea lion\rowl",
            "\ncat\n\nsea lion\nowl",
            "0 cat\n1 sea lion\n2 owl",
            "2\towl\n\n0\tcat\n01\tsea lion",
            "0: 'cat',\n1: 'sea lion',\n2: 'owl',",
            "Animals\nid;name\n0;cat\n;\n1;\"sea lion\"\n2;owl",
            "1. cat\n2. sea lion\n3. owl",
            "0 - cat\n1 - sea lion\n2 - owl",
            "owl,2\ncat,0\nsea lion,1",
        ];
        for text in variants {
            assert_eq!(read(text, &[3]).as_deref(), Ok("cat/sea lion/owl"), "{text:?}");
        }
    }

    #[test]
    fn classes_that_the_numbers_skip_keep_their_places() {
        assert_eq!(read("0 person\n3 motorcycle", &[]).unwrap(), "person/1/2/motorcycle");
        assert_eq!(read("0 person\n3 motorcycle", &[5]).unwrap(), "person/1/2/motorcycle/4");
        assert_eq!(read("1 cat\n2 owl", &[3]).unwrap(), "0/cat/owl");
    }

    #[test]
    fn numbers_that_belong_to_names_stay() {
        let files = [
            "1\n0\n-1",
            "1 euro\n2 euro\n5 euro",
            "level 2\nlevel 1\nlevel 0",
            "cola\n7 up\n3D",
            "walk 0\nwalk 1\nrun 0",
            "0.5 l\n1.5 l\n2 l",
        ];
        for text in files {
            assert_eq!(read(text, &[3]), Ok(text.replace('\n', "/")));
            assert_eq!(read(text, &[]), Ok(text.replace('\n', "/")));
        }
    }

    #[test]
    fn labels_that_would_shift_the_classes_are_refused() {
        let refusals = [
            ("a\n\nc", "line 2 is blank"),
            ("a\nb", "2 labels, but the model gives 3 scores"),
            ("a,b,c", "1 label, but"),
            ("Names\na\nb\nc", "with no title"),
            ("0 a\n1 b", "go up to 1"),
            ("0 a\n1 b\n2 c\n3 d", "go up to 3"),
            ("0 a\n1 b\n7 c", "line 3"),
            ("0 a\n1 b\n1 c", "already \"b\""),
            ("background\n1 a\n2 b", "line 1"),
            ("\n", "no labels"),
        ];
        for (text, cause) in refusals {
            let message = read(text, &[3]).unwrap_err();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
        assert!(read("a\n\nc", &[]).unwrap_err().contains("line 2 is blank"));
    }
}
