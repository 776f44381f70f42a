//! The C header of an exported model.

use std::fmt::Write;

use anyhow::Result;
use dunnock_cli::harness::FAULTS;
use dunnock_compiler::tooling::{Choices, Port, Program};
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
    let run = match (&program.stream, &program.audio) {
        (Some(_), Some(audio)) => {
            let rate = audio.front_end().sample_rate;
            format!(
                include_str!("../../../templates/listener.h"),
                name = name,
                upper = upper,
                rate = rate
            )
        }
        (Some(stream), None) => {
            let port = Port { shape: vec![stream.frame_length], ..program.inputs[0].clone() };
            describe(&mut tensors, &format!("{upper}_FRAME"), &port)?;
            format!(
                include_str!("../../../templates/stream.h"),
                name = name,
                upper = upper,
                element = element(port.dtype),
                window = stream.window,
                hop = stream.hop
            )
        }
        (None, _) => format!(include_str!("../../../templates/run.h"), name = name),
    };
    let functions = match state_bytes(program) {
        0 => format!(include_str!("../../../templates/stateless.h"), name = name),
        _ => {
            format!(include_str!("../../../templates/stateful.h"), name = name, upper = upper)
                + &run
        }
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
    let layout = choices.channels_last.then(|| " * --channels-last\n".to_owned());
    signature.into_iter().chain(lstm).chain(layout).collect()
}

fn declare(text: &mut String, name: &str, Slot { word, port, writable }: &Slot<'_>) -> Result<()> {
    describe(text, &format!("{name}_{word}").to_uppercase(), port)?;
    let (constant, element) = (if *writable { "" } else { "const " }, element(port.dtype));
    Ok(writeln!(text, "{constant}{element} *{name}_{word}({constant}{name}_arena *arena);\n")?)
}

fn describe(text: &mut String, prefix: &str, port: &Port) -> Result<()> {
    writeln!(text, "/* {} {:?} */", port.dtype, port.shape)?;
    writeln!(text, "#define {prefix}_NAME {}", string_literal(&port.name))?;
    writeln!(text, "#define {prefix}_LENGTH {}", port.shape.iter().product::<usize>())?;
    if let Some(Affine { scale, zero_point }) = port.quantization {
        writeln!(text, "#define {prefix}_SCALE {scale:?}f")?;
        writeln!(text, "#define {prefix}_ZERO_POINT ({zero_point})")?;
    }
    Ok(())
}

fn element(dtype: DType) -> String {
    match dtype {
        DType::Bool => "bool".into(),
        DType::Float32 => "float".into(),
        DType::Float16 | DType::Bfloat16 => "uint16_t".into(),
        integer => format!("{integer}_t"),
    }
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
