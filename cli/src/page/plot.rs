//! Axes for inline SVG charts.

use maud::{Markup, html};

const HEIGHT: f64 = 230.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = 28.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 38.0;

/// A scale from `start` to `end`, with the values that get a label.
pub struct Axis {
    start: f64,
    end: f64,
    ticks: Vec<(f64, String)>,
}

/// The least of 1, 2 or 5 times a power of ten that reaches `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0) * power
}

impl Axis {
    /// Round numbers that reach from `least` to `largest`.
    pub fn count(least: f64, largest: f64) -> Self {
        match largest {
            1e6.. => Self::in_units(least, largest, 1e6, " M"),
            1e4.. => Self::in_units(least, largest, 1e3, " k"),
            _ => Self::in_units(least, largest, 1.0, ""),
        }
    }

    pub fn bytes(least: usize, largest: usize) -> Self {
        match largest {
            4096.. => Self::in_units(least as f64, largest as f64, 1024.0, " KiB"),
            _ => Self::in_units(least as f64, largest as f64, 1.0, " B"),
        }
    }

    fn in_units(least: f64, largest: f64, unit: f64, name: &str) -> Self {
        let step = round_step(((largest - least) / 6.0).max(1.0) / unit);
        let first = (least / unit / step).floor();
        let last = (largest / unit / step).ceil().max(first + 1.0);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let tick = |index: u64| {
            let value = index as f64 * step;
            (
                value * unit,
                if index == 0 { "0".into() } else { format!("{value:.decimals$}{name}") },
            )
        };
        let ticks = (first as u64..=last as u64).map(tick).collect();
        Self { start: first * step * unit, end: last * step * unit, ticks }
    }

    /// A slot for each label, of which as many are shown as stay readable.
    pub fn slots(labels: Vec<String>) -> Self {
        let end = labels.len().max(1) as f64;
        let shown =
            labels.into_iter().enumerate().step_by(round_step(end / 14.0).max(1.0) as usize);
        let ticks = shown.map(|(slot, label)| (slot as f64 + 0.5, label)).collect();
        Self { start: 0.0, end, ticks }
    }

    /// How far along `value` lies, from 0 to 1.
    fn fraction(&self, value: f64) -> f64 {
        (value - self.start) / (self.end - self.start)
    }
}

pub struct Plot {
    pub width: f64,
    pub across: Axis,
    pub up: Axis,
}

fn rounded(coordinate: f64) -> f64 {
    (coordinate * 100.0).round() / 100.0
}

impl Plot {
    pub fn x(&self, value: f64) -> f64 {
        rounded(LEFT + (self.width - LEFT - RIGHT) * self.across.fraction(value))
    }

    pub fn y(&self, value: f64) -> f64 {
        rounded(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * self.up.fraction(value))
    }

    /// A rectangle with a tooltip, never too thin to see.
    pub fn bar(&self, across: [f64; 2], up: [f64; 2], class: &str, tooltip: &str) -> Markup {
        let ([left, right], [bottom, top]) = (across.map(|x| self.x(x)), up.map(|y| self.y(y)));
        let [width, height] = [right - left, bottom - top].map(|size| rounded(size.max(0.5)));
        html! {
            rect x=(left) y=(top) width=(width) height=(height) class=(class) {
                title { (tooltip) }
            }
        }
    }

    /// The chart, with `marks` over its grid and `caption` below.
    pub fn draw(&self, caption: &str, marks: Markup) -> Markup {
        let width = self.width;
        html! {
            svg viewBox={ "0 0 " (width) " " (HEIGHT) } {
                @for (value, label) in &self.up.ticks {
                    @let y = self.y(*value);
                    line x1=(LEFT) x2=(width - RIGHT) y1=(y) y2=(y) {}
                    text x=(LEFT - 6.0) y=(y + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in &self.across.ticks {
                    text x=(self.x(*value)) y=(HEIGHT - BOTTOM + 16.0) text-anchor="middle" { (label) }
                }
                text x=((LEFT + width - RIGHT) / 2.0) y=(HEIGHT - 4.0) text-anchor="middle" { (caption) }
                (marks)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_reaches_its_largest_value_in_round_steps() {
        let labels = |axis: Axis| Vec::from_iter(axis.ticks.into_iter().map(|(_, label)| label));
        assert_eq!(labels(Axis::bytes(0, 13_000)), ["0", "5 KiB", "10 KiB", "15 KiB"]);
        assert_eq!(labels(Axis::count(0.0, 0.0)), ["0", "1"]);
        assert_eq!(labels(Axis::count(1.25e6, 1.58e6))[..2], ["1.2 M", "1.3 M"]);
    }
}
