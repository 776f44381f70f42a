//! The C header of an exported model.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::FAULTS;
use dunnock_compiler::tooling::{Choices, Program};
use dunnock_core::{Affine, DType};

use super::interface::{Slot, slots, state_bytes};

const OPENING: &str = "/* A model compiled by dunnock ";

/// Whether `file` is what [`write`] gives.
pub fn is_ours(file: &[u8]) -> bool {
    file.starts_with(OPENING.as_bytes())
}

pub fn write(program: &Program, choices: &Choices, name: &str, built_for: &str) -> Result<String> {
    let upper = name.to_uppercase();
    let mut tensors = String::new();
    for slot in slots(program) {
        declare(&mut tensors, name, &slot)?;
    }
    let mut faults = String::new();
    for fault in FAULTS {
        let word = format!("{fault:?}").to_uppercase();
        writeln!(faults, "#define {upper}_FAULT_{word} {} /* {fault} */", fault as i32 + 1)?;
    }
    let functions = match program.plan.state.is_empty() {
        true => format!(include_str!("../../../templates/stateless.h"), name = name),
        false => format!(include_str!("../../../templates/stateful.h"), name = name, upper = upper),
    };
    Ok(format!(
        include_str!("../../../templates/header.h"),
        opening = OPENING,
        name = name,
        upper = upper,
        version = env!("CARGO_PKG_VERSION"),
        built_for = built_for,
        choices = comment_lines(choices),
        // C has no empty arrays.
        arena_bytes = program.plan.arena_bytes.max(16),
        state_bytes = state_bytes(program),
        stack_bytes = program.footprint().stack_bytes,
        tensors = tensors,
        functions = functions,
        faults = faults,
    ))
}

/// The choices that no declaration shows. Those of shapes are beside each tensor.
fn comment_lines(choices: &Choices) -> String {
    let signature =
        choices.signature.as_deref().map(|key| format!(" * --signature {}\n", string_literal(key)));
    let lstm =
        choices.lstm_state.map(|state| format!(" * --lstm-state {state:?}\n").to_lowercase());
    signature.into_iter().chain(lstm).collect()
}

fn declare(text: &mut String, name: &str, Slot { word, port, writable }: &Slot<'_>) -> Result<()> {
    let prefix = format!("{name}_{word}").to_uppercase();
    writeln!(text, "/* {} {:?} */", port.dtype, port.shape)?;
    writeln!(text, "#define {prefix}_NAME {}", string_literal(&port.name))?;
    writeln!(text, "#define {prefix}_LENGTH {}", port.shape.iter().product::<usize>())?;
    if let Some(Affine { scale, zero_point }) = port.quantization {
        writeln!(text, "#define {prefix}_SCALE {scale:?}f")?;
        writeln!(text, "#define {prefix}_ZERO_POINT ({zero_point})")?;
    }
    let element = match port.dtype {
        DType::Bool => "bool".into(),
        DType::Float32 => "float".into(),
        DType::Float16 | DType::Bfloat16 => "uint16_t".into(),
        integer => format!("{integer}_t"),
    };
    let constant = if *writable { "" } else { "const " };
    Ok(writeln!(text, "{constant}{element} *{name}_{word}({constant}{name}_arena *arena);\n")?)
}

/// Escapes in octal, which unlike hex ends after three digits. A question mark could start a trigraph.
fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b" _:;.,-/()[]".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_stays_one_string() {
        assert_eq!(string_literal("a\"*/\n??/é1"), r#""a\042\052/\012\077\077/\303\2511""#);
    }
}
