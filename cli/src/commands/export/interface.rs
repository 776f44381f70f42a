//! What the library and its header both declare.

use dunnock_compiler::tooling::{self, Port, Program};

/// An input or output, with the word that names it in C.
pub struct Slot<'a> {
    pub word: String,
    pub port: &'a Port,
    pub writable: bool,
}

/// Several inputs or outputs go by their fields in Rust. Their positions would mislead, since
/// converters reorder them.
pub fn slots(program: &Program) -> Vec<Slot<'_>> {
    let sides = [
        ("input", &program.inputs, tooling::input_fields(program)),
        ("output", &program.outputs, tooling::output_fields(program)),
    ];
    let slots = sides.into_iter().flat_map(|(role, ports, fields)| {
        ports.iter().zip(fields).map(move |(port, field)| {
            let word = if ports.len() == 1 { role.into() } else { format!("{role}_{field}") };
            Slot { word, port, writable: role == "input" }
        })
    });
    // A stream takes its input as an argument.
    slots.filter(|slot| !slot.writable || program.stream.is_none()).collect()
}

/// Whether the state ends with a word that `init` sets. Without `init` a static state is all zeros,
/// which for most models is right.
pub fn state_is_marked(program: &Program) -> bool {
    program.stream.is_some() || program.plan.state.iter().any(|&byte| byte != 0)
}

/// The size of `State` in `firmware/library.rs`, without the padding at its end. That of a stream is a bound.
pub fn state_bytes(program: &Program) -> usize {
    match program.state_bytes() {
        bytes if state_is_marked(program) => bytes.next_multiple_of(8) + size_of::<u32>(),
        bytes => bytes,
    }
}
