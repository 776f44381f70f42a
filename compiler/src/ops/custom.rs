//! Custom operators, which the user maps to Rust functions.

use std::ops::Range;
use std::rc::Rc;

use dunnock_core::Fault;
use dunnock_kernels::base::{Layer, MAX_INPUTS, MAX_OUTPUTS, Operands};

use super::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::emit::element;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::task::{Cost, Kernel, Literal, Markers, Task, plain};
use crate::tflite::FileOperator;

/// Options are printed as an array in the source, so they stay small.
const OPTION_BYTES: usize = 1 << 16;

pub struct Custom {
    function: String,
    options: Vec<u8>,
}

impl Custom {
    /// Admits any operands, as `verify` explains its own limits. Below `MANY`, inputs are optional.
    pub const REGISTRATION: Registration =
        Registration::new("CUSTOM", Registration::ANY_TYPE, |_| {
            unreachable!("see `Custom::import`")
        })
        .inputs(0, Registration::MANY - 1)
        .outputs(0, Registration::MANY);

    pub fn import(source: &FileOperator<'_>, function: &str) -> Imported {
        if !is_path(function) {
            return Err(Problem::new(
                format!("{function:?} is not the path of a Rust function"),
                "Give `Build::custom_op` a path such as \"crate::ops::noise_gate\".",
            ));
        }
        let options = source.custom_options()?;
        crate::base::limits::check(options.len(), OPTION_BYTES, "bytes of options")?;
        Ok(Rc::new(Self { function: function.to_owned(), options: options.to_vec() }))
    }
}

/// Whether `text` is a crate's name and further identifiers, joined by `::`. Nothing else may reach
/// the generated source.
fn is_path(text: &str) -> bool {
    let is_identifier = |segment: &str| {
        let name = segment.strip_prefix("r#").unwrap_or(segment);
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let text = text.strip_prefix("::").unwrap_or(text);
    text.contains("::") && text.split("::").all(is_identifier)
}

impl Operator for Custom {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(site.outputs().map(|output| output.shape.clone()).collect())
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (inputs, outputs) = (site.inputs().count(), site.outputs().len());
        if inputs > MAX_INPUTS || outputs > MAX_OUTPUTS {
            let what = format!(
                "it has {inputs} inputs and {outputs} outputs, and a custom operator can have \
                 {MAX_INPUTS} and {MAX_OUTPUTS}"
            );
            return vec![Err(Problem::new(what, "Join some tensors, or split the operator."))];
        }
        let check = |tensor: &Tensor| {
            tensor.expect_type(Registration::ANY_TYPE)?;
            match tensor.quantization.len() {
                0 => Ok(()),
                _ => tensor.channel_affines(tensor.quantized_axis).map(drop),
            }
        };
        site.inputs().chain(site.outputs()).map(check).collect()
    }

    /// The function may do anything, and cannot be called at build time.
    fn has_effects(&self, _: Site<'_>) -> bool {
        true
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (inputs, mut arguments): (Vec<_>, Vec<_>) = describe("input", site.inputs()).unzip();
        let (outputs, results): (Vec<_>, Vec<_>) = describe("output", site.outputs()).unzip();
        arguments.extend(results);
        arguments.push(format!("&{}", plain(&self.options[..])));
        let call = Call(format!(
            "kernels::general::control::custom::Custom {{ inputs: &[{}], outputs: &[{}], call: |tensors| {}({}) }}",
            inputs.join(", "),
            outputs.join(", "),
            self.function,
            arguments.join(", ")
        ));
        let elements: usize = site.inputs().chain(site.outputs()).map(Tensor::elements).sum();
        let mut task = Task::new(call, 1, Cost::per_unit(10.0 * elements as f64));
        task.inputs.extend(site.inputs().map(|input| lowering.view(input).whole()));
        task.outputs.extend(site.outputs().map(|output| lowering.view(output).whole()));
        lowering.push(task);
        Ok(())
    }
}

/// For each tensor, an expression for its descriptor and one for its typed view.
fn describe<'a>(
    side: &str,
    tensors: impl Iterator<Item = &'a Tensor>,
) -> impl Iterator<Item = (String, String)> {
    tensors.enumerate().map(move |(index, tensor)| {
        (descriptor(tensor), format!("tensors.{side}::<{}>({index})?", element(tensor.dtype)))
    })
}

fn descriptor(tensor: &Tensor) -> String {
    let (name, dtype, shape) = (&tensor.name, plain(&tensor.dtype), plain(&tensor.shape[..]));
    let quantization = match &*tensor.quantization {
        [] => String::new(),
        [affine] => format!(".quantized(::dunnock::Quantization::PerTensor({}))", plain(affine)),
        channels => format!(
            ".quantized(::dunnock::Quantization::PerAxis {{ axis: {}, channels: &{} }})",
            tensor.quantized_axis,
            plain(channels)
        ),
    };
    format!("::dunnock::TensorInfo::new({name:?}, {dtype}, &{shape}){quantization}")
}

/// The source of a layer whose function exists only in the user's firmware, so the host cannot run it.
struct Call(String);

impl Layer for Call {
    fn run(&self, _: Range<usize>, _: &mut Operands<'_>) -> Result<(), Fault> {
        Err(Fault::Domain)
    }
}

impl Kernel for Call {
    fn name(&self) -> &'static str {
        "custom::Custom"
    }
}

impl Literal for Call {
    fn literal(&self, _: &mut Markers) -> String {
        self.0.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_reach_the_generated_source() {
        for path in ["crate::gate", "::dsp::filters::r#loop", "my_ops::größe_2"] {
            assert!(is_path(path), "{path}");
        }
        for text in ["", "gate", "crate::", "crate::2", "crate::f(); g", "a::b c", "crate::f::<u8>"]
        {
            assert!(!is_path(text), "{text}");
        }
    }
}
