//! The costs that choose kernels and plans are close to what the tuned layers take in QEMU.

use std::fmt;
use std::path::Path;

use dunnock_cli::harness::{Firmware, Mode, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::LayerInfo;
use dunnock_tests::case::Case;
use dunnock_tests::measured::{self, Network};
use libtest_mimic::{Failed, Trial};

const CORES: [Cpu; 4] = [Cpu::CortexM0Plus, Cpu::CortexM3, Cpu::CortexM4, Cpu::CortexM55];
const PUBLIC: [&str; 5] = ["ad", "kws", "resnet", "str_ww", "vww"];

/// Layers that are known to miss, by their operator's index. Only their network's sum holds them.
/// Most have few pixels to a band, and a `Cost` counts a last partial tile as a whole one.
const LOOSE: &[(Cpu, &str, &[usize])] = &[
    (Cpu::CortexM0Plus, "nets/mobilenet-v2", &[17]),
    (Cpu::CortexM0Plus, "nets/mobilenet-v2:smallest", &[1, 5, 17]),
    (Cpu::CortexM0Plus, "nets/unet", &[5]),
    (Cpu::CortexM3, "nets/mobilenet-v2:smallest", &[1]),
    (Cpu::CortexM55, "nets/conv1d-activity", &[1]),
    (Cpu::CortexM55, "nets/mobilenet-v2:smallest", &[1]),
    (Cpu::CortexM55, "nets/unet", &[5, 11]),
];

/// How far estimates may be from the counts, in percent.
#[derive(Clone, Copy)]
struct Bounds {
    sum: f64,
    each: Option<f64>,
}

/// Holds each tuned layer of the repository's networks to 10%.
pub fn of_own_networks() -> impl Iterator<Item = Trial> {
    const BOUNDS: Bounds = Bounds { sum: 10.0, each: Some(10.0) };
    CORES
        .into_iter()
        .flat_map(|cpu| measured::networks().map(|network| trial(network, cpu, BOUNDS)))
}

/// Holds the sum of the tuned layers of MLPerf Tiny's networks, which lie in `folder`, to 5%.
pub fn of_public_networks(folder: &Path) -> impl Iterator<Item = Trial> {
    const BOUNDS: Bounds = Bounds { sum: 5.0, each: None };
    let network = |name| Network::new(Case::read(&folder.join(name)));
    CORES.into_iter().flat_map(move |cpu| PUBLIC.map(|name| trial(network(name), cpu, BOUNDS)))
}

fn trial(network: Network, cpu: Cpu, bounds: Bounds) -> Trial {
    let name = format!("estimates::{cpu}::{}", network.name);
    Trial::test(name, move || check(&network, cpu, bounds)).with_ignored_flag(true)
}

fn check(network: &Network, cpu: Cpu, bounds: Bounds) -> Result<(), Failed> {
    let layers = tuned_layers(network, cpu)?;
    let sum = Row {
        name: "the sum".into(),
        estimated: layers.iter().map(|(_, row)| row.estimated).sum(),
        measured: layers.iter().map(|(_, row)| row.measured).sum(),
    };
    let loose = LOOSE.iter().find(|row| (row.0, row.1) == (cpu, &network.name));
    let held = layers.iter().filter(|(index, _)| loose.is_none_or(|row| !row.2.contains(index)));
    let bounded = held.filter_map(|(_, row)| Some((row, bounds.each?))).chain([(&sum, bounds.sum)]);
    let misses = bounded.filter(|&(row, bound)| row.error_percent().abs() > bound);
    let misses: String = misses.map(|(row, _)| row.to_string()).collect();
    if misses.is_empty() { Ok(()) } else { Err(format!("too far off:\n{misses}").into()) }
}

/// A time in modelled cycles.
struct Row {
    name: String,
    estimated: f64,
    measured: u64,
}

impl Row {
    fn error_percent(&self) -> f64 {
        100.0 * (self.estimated / self.measured as f64 - 1.0)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { name, estimated, measured }, error) = (self, self.error_percent());
        writeln!(formatter, "{name:32} {estimated:10.0} for {measured:10} {error:+6.1}%")
    }
}

/// Each tuned layer, with its operator's index.
fn tuned_layers(network: &Network, cpu: Cpu) -> Result<Vec<(usize, Row)>, Failed> {
    let program = network.compile(cpu);
    let settings = Settings { mode: Mode::MarkLayers, ..Settings::default() };
    let firmware = Firmware::build(&program, cpu, settings)?;
    let (_, profile) = firmware.profile(&network.case.inputs()[..1])?;
    let layers = program.layers.iter().zip(profile.layers).filter(|(layer, _)| is_tuned(layer));
    let rows = layers.map(|(layer, cost)| {
        (
            layer.origin.index,
            Row {
                name: format!("{} {}", layer.origin.index, layer.kernels[0]),
                estimated: layer.estimated_cycles,
                measured: cost.cycles,
            },
        )
    });
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() { Err("no layer is tuned".into()) } else { Ok(rows) }
}

/// An LSTM has one name for its tuned and its general arithmetic.
fn is_tuned(layer: &LayerInfo) -> bool {
    let tuned = ["scalar::", "dsp::", "helium::", "recurrent::Lstm"];
    layer.kernels.iter().any(|kernel| tuned.iter().any(|start| kernel.starts_with(start)))
}
