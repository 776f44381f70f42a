//! Compiles the models of the test firmware.

#[path = "../ears.rs"]
mod ears;
#[allow(dead_code)]
#[path = "../../src/model/mod.rs"]
mod model;
#[path = "../written.rs"]
mod written;

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use dunnock_compiler::tooling::{self, Markers, Options};
use dunnock_compiler::{Build, Cpu, LstmState};
use model::{Field, Graph, Tensor, op};
use written::written;

const CASES: &str = "../../conformance";

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    if env::var_os("CARGO_FEATURE_EVERY_KERNEL").is_some() {
        fs::write(folder.join("every_kernel.rs"), every_kernel()?)?;
    }
    let digits = "../../../board-examples/models/digits";
    let digits = Build::new(format!("{digits}.tflite")).labels(format!("{digits}_labels.txt"));
    digits.compile()?;
    Build::new("../../../board-examples/models/shapes.tflite").input_by_rows().compile()?;
    let mobilenet = Build::new(format!("{CASES}/nets/mobilenet-v2/model.tflite"));
    mobilenet.clone().name("mobilenet").compile()?;
    let placed = mobilenet.name("placed").weights_section(".far_flash");
    placed.loops_section(".Far_code.of_the_2_hottest.loops", 4096).compile()?;
    Build::new(format!("{CASES}/nets/two-inputs-two-outputs/model.tflite"))
        .name("pair")
        .compile()?;
    ears::builds("../../audio")?.iter().try_for_each(Build::compile)?;
    Ok(Build::new(written("delay.tflite", &delay())?).compile()?)
}

/// Gives each input back one run later, from 16 KiB of state that starts as ones.
fn delay() -> Vec<u8> {
    let block = || Tensor::int8(&[16384], 1.0, 0);
    let variable = |graph: &mut Graph| {
        graph.op(op::VAR_HANDLE, &[], Tensor::resource(), &[(1, Field::Text("last".into()))])
    };
    let (mut main, mut set_up) = (Graph::default(), Graph::default());
    let operands = [variable(&mut set_up), set_up.constant(block(), &[1i8; 16384])];
    set_up.operator(op::ASSIGN_VARIABLE, &operands, &[], &[]);

    main.operator(op::CALL_ONCE, &[], &[], &[(0, Field::Int(1))]);
    let (last, input) = (variable(&mut main), main.input(block()));
    let output = main.op(op::READ_VARIABLE, &[last], block(), &[]);
    main.operator(op::ASSIGN_VARIABLE, &[last, input], &[], &[]);
    model::model(&[main.returning(&[output]), set_up])
}

/// Compiles each case that has a kernel which none before it had, and gives code that runs them.
/// `MORE_CASES` may name one more folder of cases.
fn every_kernel() -> Result<String, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CASES}");
    println!("cargo::rerun-if-env-changed=MORE_CASES");
    let cpus: &[Cpu] = match env::var("TARGET")?.split('-').next() {
        Some("thumbv6m") => &[Cpu::CortexM0],
        Some("thumbv7em") => &[Cpu::CortexM4, Cpu::CortexM3],
        _ => &[Cpu::CortexM55],
    };
    let mut paths = Vec::new();
    for folder in env::var("MORE_CASES").iter().map(String::as_str).chain([CASES]) {
        find_models(Path::new(folder), &mut paths)?;
    }
    let (mut kernels, mut names) = (BTreeSet::new(), Vec::new());
    for (path, &cpu) in paths.iter().flat_map(|path| cpus.iter().map(move |cpu| (path, cpu))) {
        // Some cases are there to be refused.
        let Ok(program) = tooling::compile(&fs::read(path)?, &Options::new(cpu)) else {
            continue;
        };
        let known = kernels.len();
        kernels.extend(
            program.plan.steps().map(|step| code_of(&step.kernel.literal(&mut Markers::default()))),
        );
        if kernels.len() > known {
            let name = format!("case_{}", names.len());
            Build::new(path).name(&name).cpu(cpu).lstm_state(LstmState::Keep).compile()?;
            names.push(format!("{name}: {name:?}"));
        }
    }
    assert!(kernels.len() > 50, "the cases have only {} kernels", kernels.len());
    Ok(format!("models!({});", names.join(", ")))
}

/// The paths in a kernel's literal, which say what code it links, without its numbers.
fn code_of(literal: &str) -> String {
    literal
        .split([' ', '(', ')'])
        .filter(|word| word.contains(['<', '>']) || word.contains("::"))
        .collect()
}

fn find_models(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let entries: BTreeSet<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    for path in entries {
        if path.is_dir() {
            find_models(&path, found)?;
        } else if path.ends_with("model.tflite") {
            found.push(path);
        }
    }
    Ok(())
}
