//! Sets the compiler's bounds on flash and stack beside what firmware takes. A case that ends in
//! `:smallest` is planned for the least RAM.
//!
//! ```sh
//! cargo run -p dunnock-tests --example compare-bounds m0plus,m4 tests/conformance/nets/*
//! ```

use std::env;
use std::path::Path;

use dunnock_cli::harness::{Firmware, Settings};
use dunnock_compiler::Cpu;
use dunnock_tests::case::Case;
use dunnock_tests::measured::Network;

fn main() {
    let mut arguments = env::args().skip(1);
    let cores = arguments.next().expect("name the cores, then the cases' folders");
    for folder in arguments {
        let network = match folder.strip_suffix(":smallest") {
            Some(folder) => Network::smallest(Case::read(Path::new(folder))),
            None => Network::new(Case::read(Path::new(&folder))),
        };
        if network.case.mentions().is_some() {
            continue; // It must be refused.
        }
        for cpu in cores.split(',').map(|name| name.parse::<Cpu>().unwrap()) {
            let program = network.compile(cpu);
            let firmware = Firmware::build(&program, cpu, Settings::default()).unwrap();
            let (bound, linked) = (program.footprint(), firmware.sizes().unwrap());
            let stack = firmware.run(&network.case.inputs()[..1]).unwrap().stack_bytes;
            println!(
                "{:36} {cpu:14} flash {:.3} {:7} for {:7}  code {:6} for {:6}  stack {:4} for {stack:4}",
                network.name,
                bound.flash_bytes() as f64 / linked.total() as f64,
                bound.flash_bytes(),
                linked.total(),
                bound.code_bytes,
                linked.code,
                bound.stack_bytes,
            );
        }
    }
}
