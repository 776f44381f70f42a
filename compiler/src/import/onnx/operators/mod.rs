//! A function for each of ONNX's operators, which says it in the graph's.

mod elementwise;
mod index;
mod ml;
mod movement;
mod normalize;
mod quantized;
mod recurrent;
mod resize;
mod weighted;
mod windows;

use super::call::Call;
use super::value::{Outcome, Value};
use crate::base::Problem;

/// The operators of each domain, by family.
const DOMAINS: [(&str, &[&[Operator]]); 3] = [
    (
        "",
        &[
            elementwise::OPERATORS,
            index::OPERATORS,
            movement::OPERATORS,
            normalize::OPERATORS,
            quantized::OPERATORS,
            recurrent::OPERATORS,
            resize::OPERATORS,
            weighted::OPERATORS,
            windows::OPERATORS,
        ],
    ),
    ("ai.onnx.ml", &[ml::OPERATORS]),
    ("com.microsoft", &[quantized::RUNTIME_OPERATORS, quantized::OPERATORS]),
];

#[derive(Clone, Copy)]
enum Read {
    One(fn(&mut Call<'_>) -> Outcome),
    Several(fn(&mut Call<'_>) -> Outcome<Vec<Value>>),
}

struct Operator {
    name: &'static str,
    /// Those that it honours, or refuses by their values, with spaces between.
    attributes: &'static str,
    read: Read,
}

/// An operator with one output.
const fn one(
    name: &'static str,
    attributes: &'static str,
    read: fn(&mut Call<'_>) -> Outcome,
) -> Operator {
    Operator { name, attributes, read: Read::One(read) }
}

const fn several(
    name: &'static str,
    attributes: &'static str,
    read: fn(&mut Call<'_>) -> Outcome<Vec<Value>>,
) -> Operator {
    Operator { name, attributes, read: Read::Several(read) }
}

/// What reads a node with these attributes.
pub fn find(
    domain: &str,
    name: &str,
    attributes: Vec<String>,
) -> Outcome<impl FnOnce(&mut Call<'_>) -> Outcome<Vec<Value>> + use<>> {
    let families = DOMAINS
        .iter()
        .filter(|(known, _)| *known == domain || known.is_empty() && domain == "ai.onnx");
    let operator = families
        .flat_map(|(_, families)| families.iter().copied().flatten())
        .find(|it| it.name == name);
    let operator = operator.ok_or_else(|| missing(name))?;
    let unknown = Vec::from_iter(
        attributes
            .into_iter()
            .filter(|name| !operator.attributes.split(' ').any(|known| known == name)),
    );
    if !unknown.is_empty() {
        let what = format!("its attributes {unknown:?} are not supported");
        return Err(Problem::new(what, "Export the model without them, for opset 11 or later."));
    }
    Ok(move |call: &mut Call<'_>| match operator.read {
        Read::One(read) => read(call).map(|value| vec![value]),
        Read::Several(read) => read(call),
    })
}

fn missing(name: &str) -> Problem {
    let remedy = match name {
        "DynamicQuantizeLinear" | "ConvInteger" | "MatMulInteger" | "DynamicQuantizeLSTM" => {
            "Quantize with `quantize_static` and samples, not with `quantize_dynamic`."
        }
        "If" | "Loop" | "Scan" => "Export the model with fixed shapes and no branches on its data.",
        _ => "Express it with those in docs/operators.md, or move it into the firmware.",
    };
    Problem::new("this operator is not supported", remedy)
}

/// The names of each domain's operators, as a Markdown table.
pub fn operator_list() -> String {
    let rows = DOMAINS.map(|(domain, families)| {
        let mut names = Vec::from_iter(families.iter().copied().flatten().map(|it| it.name));
        names.sort_unstable();
        format!(
            "| `{}` | {} |\n",
            if domain.is_empty() { "ai.onnx" } else { domain },
            names.join(", ")
        )
    });
    "| Domain | Operators |\n|---|---|\n".to_owned() + &rows.concat()
}
