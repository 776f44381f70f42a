//! The samples that a new project runs, and what they give, as Rust would write them.

use std::iter;

use anyhow::Result;
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::{self, Executor, Port, Program};
use dunnock_core::DType;

use crate::input::array::{Encoding, Number};

const SIGNATURE: &str = "<Model as dunnock::Model>::InputMut<'_>";

/// The sample whose real values are all zero.
pub fn zeros(program: &Program) -> Result<Sample> {
    let zeros = |port: &Port| {
        let zero = Number::Real(port.quantization.map_or(0, |affine| affine.zero_point).into());
        Ok(Encoding::of(port.dtype)?.encode(iter::repeat_n(zero, port.shape.iter().product())))
    };
    program.inputs.iter().map(zeros).collect()
}

/// The function `fill`, or for input by rows the body of `start`. An input that holds one value
/// throughout takes no flash.
pub fn fill(program: &Program, samples: &[Sample]) -> Result<String> {
    let [mut statements, mut each_row, mut tables] = [const { String::new() }; 3];
    let fields = tooling::input_fields(program);
    for (index, (port, field)) in program.inputs.iter().zip(&fields).enumerate() {
        let (statements, place, part) = match program.rows {
            Some(rows) if rows.input == index => {
                (&mut each_row, "    inference.row()?".into(), "[start..][..ROW_LENGTH]")
            }
            _ if fields.len() == 1 => (&mut statements, "input".into(), ""),
            _ => (&mut statements, format!("input.{field}"), ""),
        };
        let rows = samples.iter().map(|sample| literals(port.dtype, &sample[index]));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let Some(first) = rows[0].first() else { continue };
        if rows.iter().flatten().all(|value| value == first) {
            *statements += &format!("    {place}.fill({first});\n");
            continue;
        }
        let (element, length) = (tooling::element(port.dtype), rows[0].len());
        *statements += &format!("    {place}.copy_from_slice(&SAMPLES_{index}[sample]{part});\n");
        tables += "\n\n#[allow(clippy::approx_constant)]\n#[rustfmt::skip]\n";
        tables += &format!("static SAMPLES_{index}: [[{element}; {length}]; SAMPLES] = [\n");
        tables.extend(rows.iter().map(|row| format!("    [{}],\n", row.join(", "))));
        tables += "];";
    }
    let unused = |text: &str| if text.is_empty() { "_" } else { "" };
    if program.rows.is_some() {
        let others = match fields.len() {
            1 => String::new(),
            _ => format!(", |input| {{\n    {}}}", statements.replace('\n', "\n    ")),
        };
        let (ignore, start) = match tables.is_empty() {
            true => ("    _ = sample;\n", "_"),
            false => ("", if each_row.contains("[start..]") { "start" } else { "_" }),
        };
        return Ok(format!(
            "{ignore}    let mut inference = model.start_rows(arena{others})?;\n    \
             for {start} in (0..ROWS * ROW_LENGTH).step_by(ROW_LENGTH) {{\n\
             {each_row}        inference.commit_row()?;\n    }}\n    Ok(inference)\n}}{tables}"
        ));
    }
    let parameters =
        format!("{}input: {SIGNATURE}, {}sample: usize", unused(&statements), unused(&tables));
    Ok(format!("pub fn fill({parameters}) {{\n{statements}}}{tables}"))
}

/// The result of each sample, a line each, as `{:?}` prints it.
pub fn expected(program: &Program, samples: &[Sample]) -> Result<String> {
    let (mut executor, fields) = (Executor::new(program), tooling::output_fields(program));
    let line = |sample: &Sample| {
        let outputs = match executor.run(&Vec::from_iter(sample.iter().map(Vec::as_slice))) {
            Ok(outputs) => outputs,
            Err(fault) => return Ok(format!("Err({fault:?})\n")),
        };
        let list =
            |(port, bytes): (&Port, _)| Ok(format!("[{}]", shown(port.dtype, bytes)?.join(", ")));
        let lists = program.outputs.iter().zip(outputs.iter().map(AsRef::as_ref)).map(list);
        Ok(match &lists.collect::<Result<Vec<_>>>()?[..] {
            [] => "Ok(())\n".to_owned(),
            [only] => format!("Ok({only})\n"),
            lists => {
                let members =
                    fields.iter().zip(lists).map(|(field, list)| format!("{field}: {list}"));
                format!("Ok(Outputs {{ {} }})\n", Vec::from_iter(members).join(", "))
            }
        })
    };
    let lines: Result<Vec<_>> = samples.iter().map(line).collect();
    Ok(lines?[program.warm_ups()..].concat())
}

/// Each value as `{:?}` prints it.
fn shown(dtype: DType, bytes: &[u8]) -> Result<Vec<String>> {
    let encoding = Encoding::of(dtype)?;
    let show = |number: Number| match number.whole().filter(|_| !encoding.is_float()) {
        Some(flag) if dtype == DType::Bool => (flag != 0).to_string(),
        Some(integer) => integer.to_string(),
        None => format!("{:?}", number.real() as f32),
    };
    Ok(encoding.decode(bytes).map(show).collect())
}

/// Each value as a constant expression.
pub fn literals(dtype: DType, bytes: &[u8]) -> Result<Vec<String>> {
    let literal = |value: String| {
        let value = value.replace("NaN", "f32::NAN").replace("inf", "f32::INFINITY");
        match dtype {
            DType::Float16 | DType::Bfloat16 => {
                format!("{}::from_f32_const({value})", tooling::element(dtype))
            }
            _ => value,
        }
    };
    Ok(shown(dtype, bytes)?.into_iter().map(literal).collect())
}
