//! Builds the programs of `c/` around exported libraries, and runs them.

use dunnock_cli::harness::Machine;
use dunnock_compiler::Cpu;

use crate::support::{Outcome, Sandbox, repository};

pub const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Werror -ffreestanding";

/// Copies a program into the sandbox, with `arrays` of samples for it.
pub fn prepare(sandbox: &Sandbox, program: &str, arrays: &[(&str, Vec<u8>)]) {
    let declare = |(name, bytes): &(&str, Vec<u8>)| {
        let values = Vec::from_iter(bytes.iter().map(u8::to_string));
        format!("static const uint8_t {name}[] = {{{}}};\n", values.join(","))
    };
    sandbox.write("samples.h", String::from_iter(arrays.iter().map(declare)));
    for file in [program, "start.h"] {
        let source = repository().join("cli/tests/commands/c").join(file);
        std::fs::copy(source, sandbox.path(file)).unwrap();
    }
}

/// GCC's flags for firmware on the core's QEMU machine.
pub fn flags(cpu: Cpu) -> String {
    let (code, ram) = match Machine::of(cpu).unwrap().name {
        "mps2-an505" => (0x1000_0000, 0x3800_0000),
        _ => (0, 0x2000_0000),
    };
    format!(
        "-std=c99 -mcpu={cpu} {WARNINGS} -DRAM={ram:#x} -nostdlib -Wl,--fatal-warnings,-e,start \
         -Wl,--section-start=.vectors={code:#x},-Ttext={:#x},-Tdata={ram:#x}",
        code + 0x100
    )
}

/// Runs firmware, with more `options` for QEMU.
pub fn emulate(sandbox: &Sandbox, cpu: Cpu, firmware: &str, options: &str) -> Outcome {
    let machine = Machine::of(cpu).unwrap().qemu_arguments().join(" ");
    sandbox.run(&format!("qemu-system-arm {machine} -kernel {firmware} {options}")).exits(0)
}

/// Links `main.elf` by hand, against the folder `lib`.
pub fn link(sandbox: &Sandbox, program: &str, cpu: Cpu, more_flags: &str) {
    let gcc = format!("arm-none-eabi-gcc {} -Ilib -Llib", flags(cpu));
    sandbox.run(&format!("{gcc} {program} {more_flags} -o main.elf")).exits(0);
}

/// Builds `build/main` as a user's CMake project would: for a core with a float ABI, or for this computer.
pub fn cmake(
    sandbox: &Sandbox,
    program: &str,
    libraries: &str,
    device: Option<(Cpu, &str)>,
) -> Outcome {
    let project = format!(
        "cmake_minimum_required(VERSION 3.13)\nproject(test C)\nadd_subdirectory(lib)\n\
         add_executable(main {program})\ntarget_link_libraries(main {libraries}{})\n",
        if device.is_some() { " gcc" } else { "" }
    );
    sandbox.write("CMakeLists.txt", project);
    _ = std::fs::remove_dir_all(sandbox.path("build"));
    let mut configure = sandbox.command("cmake -S . -B build -DCMAKE_C_COMPILER_WORKS=1");
    match device {
        Some((cpu, abi)) => configure
            .args(["-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER=arm-none-eabi-gcc"])
            .arg(format!("-DCMAKE_C_FLAGS={} -mfloat-abi={abi}", flags(cpu))),
        None => configure.arg(format!("-DCMAKE_C_FLAGS=-std=c99 {WARNINGS}")),
    };
    let configured = Outcome::of(&mut configure);
    if configured.code == Some(0) { sandbox.run("cmake --build build") } else { configured }
}
