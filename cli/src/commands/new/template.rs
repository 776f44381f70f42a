//! Fills in the files of `templates/`.

/// Starts a line that only a project with labels has.
const LABELLED: &str = "{{labelled}}";

/// Replaces each `{{key}}` by its value, in one pass, since a value may hold any text.
pub fn render(template: &str, values: &[(&str, &str)], labelled: bool) -> String {
    let lines =
        template.split_inclusive('\n').filter_map(|line| match line.strip_prefix(LABELLED) {
            Some(rest) => labelled.then_some(rest),
            None => Some(line),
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
        assert_eq!(render(template, &values, true), "{{b}}}\n2\n");
        assert_eq!(render(template, &values, false), "{{b}}}\n");
    }
}
