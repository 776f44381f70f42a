//! The report's drawing of the model: a layer a line, with an arc from each one that it reads.

use maud::{Markup, html};

use super::page::Page;
use crate::text::{dimensions, position};

/// The height of a line, and where the layers' dots lie across.
const LINE: usize = 22;
const DOTS: usize = 180;
/// An unrolled model has more layers than anyone follows.
const MOST_LAYERS: usize = 400;

impl Page<'_> {
    pub fn graph(&self) -> Markup {
        let layers = &self.program.layers[..self.program.layers.len().min(MOST_LAYERS)];
        let y = |layer: usize| LINE * layer + LINE / 2;
        html! {
            h2 { "Graph" }
            p { "Values flow downwards." @if layers.len() < self.program.layers.len() { " These are the first " (MOST_LAYERS) " layers." } }
            svg viewBox={ "0 0 1100 " (LINE * layers.len()) } {
                @for (index, layer) in layers.iter().enumerate() {
                    @for &source in &layer.sources {
                        @let bend = DOTS - (24 * (index - source - 1)).min(DOTS);
                        path.edge d=(format!("M{DOTS} {0}C{bend} {0} {bend} {1} {DOTS} {1}", y(source), y(index))) {}
                    }
                    a href={ "#layer-" (index) } {
                        circle.slow[layer.slow] cx=(DOTS) cy=(y(index)) r="5" {}
                        text x=(DOTS + 14) y=(y(index) + 4) { (position(&layer.origin)) " " (layer.origin.operator) ", " (dimensions(&layer.shape)) }
                    }
                }
            }
        }
    }
}
