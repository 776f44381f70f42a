//! The costs that choose kernels and plans add up to what a network's tuned layers take in QEMU.

use std::fmt;
use std::path::Path;

use dunnock_cli::harness::{Firmware, Machine, Mode, Settings};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::LayerInfo;
use dunnock_tests::case::Case;
use dunnock_tests::measured::{self, Network};
use libtest_mimic::{Failed, Trial};

const CORES: [Cpu; 4] = [Cpu::CortexM0Plus, Cpu::CortexM3, Cpu::CortexM4, Cpu::CortexM55];
const PUBLIC: [&str; 5] = ["ad", "kws", "resnet", "str_ww", "vww"];

/// Estimates that are known to be out of bounds. Their tests fail once they are not.
const MISSES: &[(Cpu, &str)] = &[
    (Cpu::CortexM0Plus, "state/lstm-int8-wide"),
    (Cpu::CortexM3, "state/lstm-int8-wide"),
    (Cpu::CortexM55, "state/lstm-int8-wide"),
];

/// Holds the repository's networks to 10%.
pub fn of_own_networks() -> impl Iterator<Item = Trial> {
    CORES.into_iter().flat_map(|cpu| measured::networks().map(|network| trial(network, cpu, 10.0)))
}

/// Holds the networks of MLPerf Tiny, which lie in `folder`, to 5%.
pub fn of_public_networks(folder: &Path) -> impl Iterator<Item = Trial> {
    let network = |name| Network::new(Case::read(&folder.join(name)));
    CORES.into_iter().flat_map(move |cpu| PUBLIC.map(|name| trial(network(name), cpu, 5.0)))
}

fn trial(network: Network, cpu: Cpu, percent: f64) -> Trial {
    let trial = Trial::test(format!("estimates::{cpu}::{}", network.name), move || {
        let mut rows = tuned_layers(&network, cpu)?;
        let total = Row {
            name: "all of them".into(),
            estimated: rows.iter().map(|row| row.estimated).sum(),
            measured: rows.iter().map(|row| row.measured).sum(),
        };
        let is_close = total.error_percent().abs() <= percent;
        rows.push(total);
        let table: String = rows.iter().map(Row::to_string).collect();
        match (is_close, MISSES.contains(&(cpu, &network.name))) {
            (false, false) => Err(format!("the estimate is over {percent}% off:\n{table}").into()),
            (true, true) => Err(format!("it is no longer a miss:\n{table}").into()),
            _ => Ok(()),
        }
    });
    trial.with_ignored_flag(true)
}

/// A time in modelled cycles, or in instructions on a core that has no timing model.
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

fn tuned_layers(network: &Network, cpu: Cpu) -> Result<Vec<Row>, Failed> {
    let program = network.compile(cpu);
    let settings = Settings { mode: Mode::MarkLayers, ..Settings::default() };
    let firmware = Firmware::build(&program, cpu, settings)?;
    let (_, profile) = firmware.profile(&network.case.inputs()[..1])?;
    let has_cycles = Machine::of(cpu)?.pipeline.is_some();
    let layers = program.layers.iter().zip(profile.layers).filter(|(layer, _)| is_tuned(layer));
    let rows = layers.map(|(layer, cost)| Row {
        name: format!("{} {}", layer.origin.index, layer.kernels[0]),
        estimated: layer.estimated_cycles,
        measured: if has_cycles { cost.cycles } else { cost.instructions },
    });
    Ok(rows.collect())
}

/// An LSTM has one name for its tuned and its general arithmetic.
fn is_tuned(layer: &LayerInfo) -> bool {
    let tuned = ["scalar::", "dsp::", "helium::", "recurrent::Lstm"];
    layer.kernels.iter().any(|kernel| tuned.iter().any(|start| kernel.starts_with(start)))
}
