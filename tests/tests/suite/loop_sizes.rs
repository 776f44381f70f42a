//! What a tuned loop repeats for each group of outputs fits an STM32F4's cache for code.

use std::fs;
use std::ops::Range;
use std::process::Command;

use dunnock_cli::harness::{Firmware, Settings};
use dunnock_compiler::Cpu;
use dunnock_tests::layers::{self, Layer, Types, Weights};

const CACHE_BYTES: u32 = 1024;

/// The longest passes of each loop, with each form of requantization.
fn layers() -> Vec<Layer> {
    let mut layers = Vec::new();
    for depth in [28, 32, 64, 128, 640] {
        layers.extend([Layer::conv([2, 4, depth], [1, 1], 8), Layer::dense(depth, 16)]);
    }
    layers.extend([
        Layer::conv([12, 12, 16], [3, 3], 8),
        Layer::conv([19, 40, 1], [10, 8], 8).stride(2, 2),
        Layer::depthwise([4, 14, 16], [3, 3], 1),
        Layer::depthwise([4, 48, 16], [3, 3], 1).stride(2, 2),
        Layer::depthwise([6, 12, 16], [5, 5], 1),
    ]);
    let forms = |layer: Layer| {
        let rectified = Layer { zero_points: [None, Some(-128)], ..layer };
        let [uniform, general] =
            [Weights::PerTensor, Weights::Shifted(1)].map(|it| rectified.weights(it));
        [
            rectified,
            uniform,
            general,
            layer.linear(),
            layer.types(Types::Int16),
            layer.types(Types::Float),
        ]
    };
    layers.into_iter().flat_map(forms).collect()
}

/// The shortest loops in a function's listing that both multiply and store.
fn hot_loops(function: &str) -> Vec<Range<u32>> {
    let hex = |text: &str| u32::from_str_radix(text.trim(), 16).ok();
    let parse = |line| {
        let (address, rest) = str::split_once(line, ":\t")?;
        let (mnemonic, operands) = rest.split_once('\t')?;
        Some((hex(address)?, mnemonic, operands))
    };
    let code: Vec<_> = function.lines().filter_map(parse).collect();
    let backwards = |&(address, _, operands): &(u32, &str, &str)| {
        let target = hex(operands.split_once(" <")?.0.rsplit(' ').next()?)?;
        (target < address).then_some(target..address + 4)
    };
    let has = |span: &Range<u32>, starts: &[&str]| {
        let mut inside = code.iter().filter(|(address, ..)| span.contains(address));
        inside.any(|(_, mnemonic, operands)| {
            starts.iter().any(|it| mnemonic.starts_with(it)) && !operands.contains("[sp")
        })
    };
    let is_hot = |span: &Range<u32>| {
        has(span, &["smla", "mla", "vmla", "vmul"]) && has(span, &["strb", "strh", "vstr", "vstm"])
    };
    let hot: Vec<_> = code.iter().filter_map(backwards).filter(is_hot).collect();
    let holds = |outer: &Range<u32>, inner: &Range<u32>| {
        outer != inner && outer.start <= inner.start && inner.end <= outer.end
    };
    hot.iter().filter(|outer| !hot.iter().any(|inner| holds(outer, inner))).cloned().collect()
}

fn assert_loops_fit(cpu: Cpu) {
    let program = layers::compile(&layers(), cpu);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Firmware::build(&program, cpu, Settings::default()).unwrap().elf()).unwrap();
    let mut objdump = Command::new("arm-none-eabi-objdump");
    // Left to itself, it takes Helium's instructions for a coprocessor's.
    objdump.args(["-dC", "--no-show-raw-insn", "-m", "armv8.1-m.main"]);
    let output = objdump.arg(file.path()).output().unwrap();
    let (listing, mut loops) = (String::from_utf8(output.stdout).unwrap(), Vec::new());
    for function in listing.split("\n\n") {
        let name = function.lines().next().filter(|name| name.contains("::assembly"));
        loops.extend(name.iter().flat_map(|name| {
            hot_loops(function).into_iter().map(move |it| (it.len() as u32, *name))
        }));
    }
    assert!(loops.len() > 30, "only {} loops were found", loops.len());
    loops.retain(|&(bytes, _)| bytes > CACHE_BYTES);
    assert!(loops.is_empty(), "{loops:#?}");
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn on_the_m4() {
    assert_loops_fit(Cpu::CortexM4);
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn on_the_m55() {
    assert_loops_fit(Cpu::CortexM55);
}
