//! Fills in the files of `templates/`.

/// Replaces each `{{key}}` by its value, in one pass, since a value may hold any text. A line that starts
/// with one of the `flags` stays only if that is set.
pub fn render(template: &str, values: &[(&str, &str)], flags: &[(&str, bool)]) -> String {
    let lines = template.split_inclusive('\n').filter_map(|line| {
        let after = |&(flag, is_set): &(&str, bool)| {
            Some((line.strip_prefix(&format!("{{{{{flag}}}}}"))?, is_set))
        };
        flags.iter().find_map(after).map_or(Some(line), |(rest, is_set)| is_set.then_some(rest))
    });
    let template = String::from_iter(lines);
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (key, rest) = piece.split_once("}}").expect("a template closes each key");
        let known = values.iter().find(|(known, _)| *known == key);
        text.extend([known.expect("each key of a template has a value").1, rest]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_looks_like_a_key_stays_as_it_is() {
        let (template, values) = ("{{a}}}\n{{labelled}}{{b}}\n", [("a", "{{b}}"), ("b", "2")]);
        assert_eq!(render(template, &values, &[("labelled", true)]), "{{b}}}\n2\n");
        assert_eq!(render(template, &values, &[("labelled", false)]), "{{b}}}\n");
    }
}
