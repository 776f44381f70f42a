//! What the HTML pages share. `maud` escapes every name, and a page is one file without scripts.

pub mod plot;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::text::printable;

pub fn document(title: &str, subtitle: &str, body: Markup) -> Markup {
    let title = printable(title);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " " (subtitle) }
                style { (PreEscaped(include_str!("../../templates/report.css"))) }
            }
            body {
                h1 { (title) " " small { (subtitle) } }
                (body)
            }
        }
    }
}
