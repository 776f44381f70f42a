//! The report's HTML.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dunnock_compiler::tooling::{Program, TradeOff};
use maud::{Markup, html};

use crate::device::Device;
use crate::measure::{Measurement, caveat, milliseconds};
use crate::model::{macs, tensor};
use crate::page::document;
use crate::text::{count, describe, dimensions, grouped, kernels, position, printable};

pub struct Page<'a> {
    pub title: String,
    pub device: Device,
    pub mhz: f64,
    pub program: &'a Program,
    pub measured: Option<Measurement>,
    pub trade_offs: Vec<TradeOff>,
}

impl Page<'_> {
    pub fn render(&self) -> Markup {
        let front_end =
            self.measured.as_ref().and_then(|it| it.describe_front_end(self.program, self.mhz));
        document(
            &self.title,
            &format!("on {}", self.device),
            html! {
                (self.summary())
                @if let Some(cost) = front_end { p { "The audio front end takes " (cost) } }
                (self.arena())
                div.pair { (self.costs()) (self.curve()) }
                div.pair { (self.operators()) (self.interface()) }
                (self.layers())
                (self.graph())
                (self.method())
            },
        )
    }

    pub fn time_unit(&self) -> &'static str {
        match &self.measured {
            Some(_) => "Modelled cycles",
            None => "Estimated cycles",
        }
    }

    pub fn layer_times(&self) -> Vec<u64> {
        match &self.measured {
            Some(measured) => measured.layers.iter().map(|cost| cost.cycles).collect(),
            None => self.program.layers.iter().map(|layer| layer.estimated_cycles as u64).collect(),
        }
    }

    fn summary(&self) -> Markup {
        let (plan, layers) = (&self.program.plan, &self.program.layers);
        let bytes = |size: usize| grouped(size) + " B";
        let memory = format!(
            "arena {}, state {}",
            grouped(plan.arena_bytes),
            grouped(self.program.state_bytes())
        );
        let bound = self.program.footprint();
        let (time, method, flash, parts, stack) = match &self.measured {
            Some(measured @ Measurement { total, flash, .. }) => (
                total.cycles,
                {
                    let stalls =
                        self.device.chip.map(|_| format!("; {} are stalls", grouped(total.stalls)));
                    let time = milliseconds(total.cycles, self.mhz);
                    format!("{time:.2} ms at {} MHz{}", self.mhz, stalls.unwrap_or_default())
                },
                flash.total() as usize,
                {
                    let [constants, schedule] =
                        measured.constants_and_schedule(self.program).map(grouped);
                    format!(
                        "constants {constants}, schedule and tables {schedule}, code {}",
                        grouped(flash.code)
                    )
                },
                format!("; the stack adds {}", grouped(measured.stack_bytes)),
            ),
            None => (
                self.layer_times().iter().sum(),
                "from the planner, not measured".into(),
                bound.flash_bytes(),
                format!(
                    "at most: constants {}, schedule and tables {}, code {}",
                    grouped(bound.constant_bytes),
                    grouped(bound.schedule_bytes),
                    grouped(bound.code_bytes)
                ),
                format!("; the stack adds at most {}", grouped(bound.stack_bytes)),
            ),
        };
        let macs = macs(self.program);
        let cards = [
            (self.time_unit(), grouped(time), method),
            ("RAM", bytes(self.program.ram_bytes()), memory + &stack),
            ("Flash", bytes(flash), parts),
            ("Multiply-accumulates", grouped(macs), format!("in {}", count(layers.len(), "layer"))),
        ];
        let option = match self.device.chip {
            Some(chip) => format!("--chip {}", chip.name),
            None => format!("--cpu {}", self.device.cpu()),
        };
        html! {
            dl { @for (name, value, detail) in cards { div { dt { (name) } dd { (value) small { (detail) } } } } }
            p {
                "The RAM and the constants are those of " code { "dunnock check " (option) }
                " with the same options, which bounds the flash at " (bytes(bound.flash_bytes()))
                " and the stack at " (bytes(bound.stack_bytes)) ". Another core has other kernels, and so other sizes."
            }
        }
    }

    /// The layers' sums for each kind of operator, the costliest first.
    fn operators(&self) -> Markup {
        let times = self.layer_times();
        let total = times.iter().sum();
        let mut sums = BTreeMap::<&str, (u64, usize)>::new();
        for (layer, time) in self.program.layers.iter().zip(times) {
            let sum = sums.entry(&layer.origin.operator).or_default();
            *sum = (sum.0 + time, sum.1 + 1);
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|&(_, sum)| Reverse(sum));
        html! {
            section {
                h2 { "Cost by operator" }
                div.scroll { table {
                    thead { tr {
                        th { "Operator" }
                        @for heading in ["Layers", self.time_unit(), "Share"] { th.number { (heading) } }
                    } }
                    tbody { @for (operator, (time, layers)) in sums {
                        tr {
                            td { (operator) }
                            td.number { (layers) }
                            td.number { (grouped(time)) }
                            (share(time, total, total))
                        }
                    } }
                } }
            }
        }
    }

    fn layers(&self) -> Markup {
        let times = self.layer_times();
        let (total, largest) = (times.iter().sum(), times.iter().copied().max().unwrap_or(0));
        let on_chip = self.device.chip.and(self.measured.as_ref());
        html! {
            h2 { "Layers" }
            div.scroll { table {
                thead { tr {
                    th.number { "#" }
                    @for heading in ["Operator", "Output", "Shape", "Kernel"] { th { (heading) } }
                    @for heading in ["MACs", self.time_unit()] { th.number { (heading) } }
                    @if on_chip.is_some() { th.number { "Stalls" } }
                    @for heading in ["Share", "Live RAM", "Constants"] { th.number { (heading) } }
                } }
                tbody { @for (index, (layer, time)) in self.program.layers.iter().zip(times).enumerate() {
                    @let name = printable(&layer.name);
                    tr id={ "layer-" (index) } {
                        td.number { (position(&layer.origin)) }
                        td { (layer.origin.operator) }
                        td.name title=(name) { (name) }
                        td { (dimensions(&layer.shape)) }
                        td.kernel.slow[layer.slow] { (kernels(layer)) }
                        td.number { (grouped(layer.macs)) }
                        td.number { (grouped(time)) }
                        @if let Some(measured) = on_chip { td.number { (grouped(measured.layers[index].stalls)) } }
                        (share(time, total, largest))
                        td.number { (grouped(layer.live_bytes)) }
                        td.number { (grouped(layer.constant_bytes)) }
                    }
                } }
            } }
        }
    }

    fn interface(&self) -> Markup {
        let Program { inputs, outputs, notes, .. } = self.program;
        html! {
            section {
                h2 { "Inputs and outputs" }
                ul {
                    @for (role, ports) in [("Input", inputs), ("Output", outputs)] {
                        @for port in ports { li { (role) " " (describe(&tensor(port))) } }
                    }
                }
                @if !notes.is_empty() {
                    h2 { "What the compiler changed" }
                    ul { @for note in notes { li { (printable(note)) } } }
                }
            }
        }
    }

    fn method(&self) -> Markup {
        html! {
            footer { p {
                "Written by dunnock " (env!("CARGO_PKG_VERSION")) ". "
                @match &self.measured {
                    Some(_) => { "Instructions were counted in QEMU. Cycles: " (caveat(self.device)) }
                    None => "Nothing was run: the times are the planner's estimates, without stalls.",
                }
                " A layer's live RAM leaves out the state, and its constants leave out padding."
            } }
        }
    }
}

/// A cell with a percentage of `total`, over a bar that `largest` would fill.
fn share(time: u64, total: u64, largest: u64) -> Markup {
    let percent = |whole: u64| format!("{:.1}%", 100.0 * time as f64 / whole.max(1) as f64);
    html! { td.number.share style={ "--share:" (percent(largest)) } { (percent(total)) } }
}
