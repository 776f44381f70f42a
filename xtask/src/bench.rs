//! Profiles a folder of models, and prints Markdown tables of them beside the baseline.
//!
//! `baseline.csv` holds TensorFlow Lite Micro with CMSIS-NN; docs/performance.md has its method.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::command::{cargo, read, root};

const BASELINE: &str = include_str!("../baseline.csv");
const CHIPS: [&str; 2] = ["stm32f405", "rp2350"];
const CORES: [&str; 6] = ["m4", "m55", "m33", "m7", "m3", "m0plus"];
/// The models of the README's table.
const SEVEN: [&str; 7] = ["kws", "vww", "resnet", "ad", "str_ww", "micro_speech", "person_detect"];

/// One inference's time, and the bytes of RAM (stack included) and of flash.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Figures([u64; 3]);

/// A model's name, our figures and the baseline's.
type Row<'a> = (&'a str, Figures, Option<Figures>);

impl Figures {
    /// Time as a speed-up over the baseline, and sizes as a share of its.
    fn ratios(self, Self([time, ram, flash]): Self) -> [f64; 3] {
        let ours = self.0.map(|figure| figure as f64);
        [time as f64 / ours[0], ours[1] / ram as f64, ours[2] / flash as f64]
    }
}

struct Model {
    name: String,
    file: PathBuf,
    input: Option<PathBuf>,
}

/// Prints a table for each of `cores`, which may be chips, or for all that the baseline has. Where the seven
/// benchmark models were measured, it writes the core's row in the README.
pub fn run(folder: &Path, cores: &[&str]) -> Result<()> {
    let models = models(
        &fs::canonicalize(folder).with_context(|| format!("cannot open {}", folder.display()))?,
    )?;
    ensure!(!models.is_empty(), "{} has no NAME.tflite and no NAME/model.tflite", folder.display());
    let all = [&CHIPS[..], &CORES].concat();
    for core in if cores.is_empty() { &all } else { cores } {
        let core = core.trim_start_matches("cortex-");
        let (mut rows, unit) = (Vec::new(), unit(core));
        for model in &models {
            eprintln!("{} on {}", model.name, title(core));
            rows.push((model.name.as_str(), profile(model, core)?, baseline(&model.name, core)?));
        }
        println!("### {}\n\n{}", title(core), table(&rows, unit));
        rows.retain(|(name, _, theirs)| SEVEN.contains(name) && theirs.is_some());
        if rows.len() == SEVEN.len() {
            let readme = root().join("README.md");
            fs::write(&readme, with_summary(&fs::read_to_string(&readme)?, core, &rows, unit)?)?;
        }
    }
    Ok(())
}

fn title(core: &str) -> String {
    let name = core.replace("plus", "+").to_uppercase();
    if CHIPS.contains(&core) { name } else { format!("Cortex-{name}") }
}

/// Whether the baseline has no cycles for this core, so that instructions are compared.
fn counts_instructions(core: &str) -> bool {
    ["m7", "m33", "m55"].contains(&core)
}

fn unit(core: &str) -> &'static str {
    if counts_instructions(core) { "Instructions" } else { "Modelled cycles" }
}

/// Each `NAME.tflite`, and each conformance case `NAME/model.tflite` with its only input.
fn models(folder: &Path) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if path.extension().is_some_and(|extension| extension == "tflite") {
            models.push(Model { name, file: path, input: None });
        } else if path.join("model.tflite").exists() {
            let input = Some(path.join("input_0.npy"));
            let input = input.filter(|input| input.exists() && !path.join("input_1.npy").exists());
            models.push(Model { name, file: path.join("model.tflite"), input });
        }
    }
    models.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(models)
}

fn profile(model: &Model, core: &str) -> Result<Figures> {
    let mut command = cargo(&["run", "--quiet", "--package", "dunnock-cli", "--", "profile"]);
    command.arg(&model.file).args([
        "--json",
        if CHIPS.contains(&core) { "--chip" } else { "--cpu" },
        core,
    ]);
    command.args(["--lstm-state", "keep"]);
    if let Some(input) = &model.input {
        command.arg("--input").arg(input);
    }
    let report: Value = serde_json::from_str(&read(&mut command)?)?;
    let field =
        |name: &str| report[name].as_u64().with_context(|| format!("the profile has no {name}"));
    let time = field(if counts_instructions(core) { "instructions" } else { "modelled_cycles" })?;
    let ram = field("arena_bytes")? + field("state_bytes")? + field("stack_bytes")?;
    Ok(Figures([time, ram, field("flash_bytes")?]))
}

fn baseline(model: &str, core: &str) -> Result<Option<Figures>> {
    for row in csv::Reader::from_reader(BASELINE.as_bytes()).into_deserialize() {
        let row: HashMap<String, String> = row?;
        if row["model"] == model && row["core"] == core {
            let sum = |names: &[&str]| {
                names.iter().map(|&name| row[name].parse::<u64>()).sum::<Result<u64, _>>()
            };
            let time = sum(&[if counts_instructions(core) { "instructions" } else { "cycles" }])?;
            let ram = sum(&["arena_bytes", "stack_bytes", "object_bytes"])?;
            return Ok(Some(Figures([time, ram, sum(&["flash_bytes", "model_bytes"])?])));
        }
    }
    Ok(None)
}

/// The geometric mean of each ratio, if several models have a baseline.
fn means(rows: &[Row<'_>]) -> Option<[f64; 3]> {
    let ratios =
        Vec::from_iter(rows.iter().filter_map(|&(_, ours, theirs)| Some(ours.ratios(theirs?))));
    let logarithm = |column: usize| ratios.iter().map(|ratios| ratios[column].ln()).sum::<f64>();
    (ratios.len() > 1)
        .then(|| [0, 1, 2].map(|column| (logarithm(column) / ratios.len() as f64).exp()))
}

fn table(rows: &[Row<'_>], unit: &str) -> String {
    let mut text = format!(
        "| Model | {unit} | TFLM | Speed-up | RAM | TFLM | Ratio | Flash | TFLM | Ratio |\n|---|{}\n",
        "--:|".repeat(9)
    );
    for &(name, ours, theirs) in rows {
        text += &format!("| `{}` |", name.replace('|', "\\|"));
        for column in 0..3 {
            text += &format!(" {} |", grouped(ours.0[column]));
            text += &theirs.map_or(" | |".into(), |theirs| {
                format!(" {} | {:.2} |", grouped(theirs.0[column]), ours.ratios(theirs)[column])
            });
        }
        text += "\n";
    }
    if let Some(means) = means(rows) {
        let means = means.map(|mean| format!(" | | **{mean:.2}** |"));
        text += &format!("| Geometric mean |{}\n", means.concat());
    }
    text
}

/// The README with a new row for `core`.
fn with_summary(readme: &str, core: &str, rows: &[Row<'_>], unit: &str) -> Result<String> {
    let start = format!("| {} |", title(core));
    let old = readme.lines().find(|line| line.starts_with(&start));
    let old = old.with_context(|| format!("README.md has no row that starts with {start}"))?;
    let [speed, ram, flash] = means(rows).context("too few models")?;
    let (ram, flash) = (100.0 * ram, 100.0 * flash);
    Ok(readme.replace(old, &format!("{start} {speed:.1} | {unit} | {ram:.0}% | {flash:.0}% |")))
}

fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_counts_cycles_where_it_has_them() {
        assert_eq!(baseline("ad", "m4").unwrap(), Some(Figures([715_619, 3424, 304_336])));
        assert_eq!(baseline("ad", "m55").unwrap().unwrap().0[0], 63_302);
        assert_eq!(baseline("digits", "m4").unwrap(), None);
    }

    #[test]
    fn each_core_has_a_row_of_its_own_in_the_readme() {
        let readme = include_str!("../../README.md");
        let rows = [("a", Figures([10, 1, 1]), Some(Figures([123, 4, 5]))); 2];
        for core in CHIPS.into_iter().chain(CORES) {
            let written = with_summary(readme, core, &rows, "Instructions").unwrap();
            let changed = written.lines().zip(readme.lines()).filter(|(new, old)| new != old);
            let [(row, _)] = Vec::from_iter(changed)[..] else { panic!("{written}") };
            assert!(row.ends_with(" | 12.3 | Instructions | 25% | 20% |"), "{row}");
        }
    }

    #[test]
    fn the_mean_leaves_out_models_without_a_baseline() {
        let ours = Figures([1000, 10, 10]);
        let rows = [
            ("a", ours, Some(Figures([2000, 10, 20]))),
            ("b", ours, Some(Figures([8000, 40, 20]))),
            ("c", ours, None),
        ];
        let table = table(&rows, "Instructions");
        assert!(
            table.contains("| `a` | 1,000 | 2,000 | 2.00 | 10 | 10 | 1.00 | 10 | 20 | 0.50 |\n")
        );
        assert!(table.contains("| `c` | 1,000 | | | 10 | | | 10 | | |\n"));
        assert!(table.ends_with("mean | | | **4.00** | | | **0.50** | | | **0.50** |\n"));
    }
}
