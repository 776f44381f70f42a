//! The report's three charts.

use dunnock_compiler::tooling::TradeOff;
use maud::{Markup, html};

use super::page::Page;
use crate::page::plot::{Axis, Plot};
use crate::text::{grouped, position, printable};

const FULL_WIDTH: f64 = 1100.0;
const HALF_WIDTH: f64 = 538.0;
const BY_LAYER: &str = "Operator, in the order of running";
/// How many colours report.css has for the arena's regions.
const COLOURS: usize = 5;

impl Page<'_> {
    fn by_layer(&self, width: f64, up: Axis) -> Plot {
        let labels = self.program.layers.iter().map(|layer| position(&layer.origin));
        Plot { width, across: Axis::slots(labels.collect()), up }
    }

    pub fn arena(&self) -> Markup {
        let plan = &self.program.plan;
        let plot = self.by_layer(FULL_WIDTH, Axis::bytes(0, plan.arena_bytes));
        let regions = plan.regions.iter().enumerate().map(|(index, region)| {
            let (span, layers, name) = (&region.span, &region.layers, printable(&region.name));
            plot.bar(
                [layers.start as f64 + 0.04, layers.end as f64 - 0.04],
                [span.start as f64, span.end as f64],
                &format!("region colour-{}", index % COLOURS),
                &format!("{name}: {} bytes at {}", grouped(span.len()), grouped(span.start)),
            )
        });
        let (top, right) = (plot.y(plan.arena_bytes as f64), self.program.layers.len() as f64);
        let marks = html! {
            line.limit x1=(plot.x(0.0)) x2=(plot.x(right)) y1=(top) y2=(top) {}
            @for region in regions { (region) }
        };
        html! {
            h2 { "Arena over time" }
            p {
                "Each box is a tensor or a buffer; point at it for its name. Boxes overlap where a "
                "layer writes over input that it has finished with. The dashes mark the arena's end."
            }
            (plot.draw(BY_LAYER, marks))
        }
    }

    pub fn costs(&self) -> Markup {
        let (layers, times) = (&self.program.layers, self.layer_times());
        let largest = times.iter().max().map_or(0.0, |&time| time as f64);
        let plot = self.by_layer(HALF_WIDTH, Axis::count(0.0, largest));
        let bars = html! {
            @for (index, (layer, &time)) in layers.iter().zip(&times).enumerate() {
                a href={ "#layer-" (index) } {
                    (plot.bar(
                        [index as f64 + 0.1, index as f64 + 0.9],
                        [0.0, time as f64],
                        if layer.slow { "cost slow" } else { "cost" },
                        &format!("{}: {}", layer.origin, grouped(time)),
                    ))
                }
            }
        };
        html! {
            section {
                h2 { "Cost by layer" }
                p {
                    (self.time_unit()) ". Click a bar for its row."
                    @if layers.iter().any(|layer| layer.slow) { " Slow kernels are orange." }
                }
                (plot.draw(BY_LAYER, bars))
            }
        }
    }

    pub fn curve(&self) -> Markup {
        let own = TradeOff {
            ram_bytes: self.program.ram_bytes(),
            estimated_cycles: self.program.estimated_cycles,
        };
        let mut plans = self.trade_offs.clone();
        plans.retain(|plan| plan.ram_bytes != own.ram_bytes);
        plans.push(own);
        plans.sort_by_key(|plan| plan.ram_bytes);
        let (smallest, widest) = (plans[0], plans[plans.len() - 1].ram_bytes);
        let times = || plans.iter().map(|plan| plan.estimated_cycles);
        let (fastest, slowest) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
        // The margins keep a small difference looking small.
        let plot = Plot {
            width: HALF_WIDTH,
            across: Axis::bytes(smallest.ram_bytes * 19 / 20, widest * 21 / 20),
            up: Axis::count(fastest * 0.95, slowest * 1.05),
        };
        let at = |ram: usize, plan: &TradeOff| (plot.x(ram as f64), plot.y(plan.estimated_cycles));
        // A budget between two plans gets the smaller one.
        let steps = plans.iter().enumerate().flat_map(|(index, plan)| {
            let until = plans.get(index + 1).unwrap_or(plan).ram_bytes;
            [at(plan.ram_bytes, plan), at(until, plan)].map(|(x, y)| format!("{x},{y} "))
        });
        let marks = html! {
            polyline points=(steps.collect::<String>()) {}
            @for plan in plans.iter().filter(|&plan| *plan != own).chain([&own]) {
                @let (x, y) = at(plan.ram_bytes, plan);
                circle.chosen[*plan == own] cx=(x) cy=(y) r=(if *plan == own { 5 } else { 3 }) {
                    title {
                        "--ram-budget " (plan.ram_bytes) ": " (grouped(plan.estimated_cycles as u64))
                    }
                }
            }
        };
        let change = 100.0 * (smallest.estimated_cycles / own.estimated_cycles.max(1.0) - 1.0);
        html! {
            section {
                h2 { "RAM budget against time" }
                p {
                    "Estimated cycles. This plan is orange"
                    @if smallest == own {
                        ", and the smallest."
                    } @else {
                        ". The smallest: " (grouped(smallest.ram_bytes)) " B, time "
                        (format!("{change:+.1}%")) "."
                    }
                }
                (plot.draw("RAM budget", marks))
            }
        }
    }
}
