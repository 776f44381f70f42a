//! Any file is compiled or refused, and what compiles runs. docs/contributing.md has the command.
#![no_main]

use dunnock_compiler::tooling::{Cause, Executor, Isa, Options, compile, emit};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    // The last byte picks the options, so that a model is a seed as it stands.
    let choice = file.last().map_or(0, |&byte| usize::from(byte));
    let isa = Isa::ALL[choice % Isa::ALL.len()];
    let ram_budget = (choice >= 128).then(|| (choice - 128) * 32);
    match compile(file, &Options { ram_budget, ..Options::new(isa) }) {
        Ok(program) => {
            emit(&program, "model");
            let cycles: f64 = program.layers.iter().map(|layer| layer.estimated_cycles).sum();
            if cycles < 1e6 && program.plan.ram_bytes() < 1 << 16 {
                let bytes = |length| file.iter().copied().cycle().take(length).collect::<Vec<_>>();
                let inputs: Vec<_> =
                    program.inputs.iter().map(|port| bytes(port.span.len())).collect();
                let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
                if let Err(fault) = Executor::new(&program).run(&inputs) {
                    // Only values that arrive at run time may fault.
                    let kind = format!("{fault:?}");
                    let checks_a_shape =
                        kind == "Shape" && program.operators.contains_key("TRANSPOSE_CONV");
                    assert!(
                        checks_a_shape || ["Index", "Divisor", "Domain"].contains(&kind.as_str()),
                        "{fault}"
                    );
                }
            }
        }
        Err(error) => assert!(!matches!(error.cause(), Cause::Internal(_)), "{error}"),
    }
});
